"""Sparse rows, strings as bytes, and the numba machinery that the hot loops share."""

from cdc_stream.arrays.growing import Column, grown
from cdc_stream.arrays.jit import Flags, Floats, Hashes, Ints, float32, helper, int64, kernel, mix
from cdc_stream.arrays.numbering import Numbering, Strings, hashes_of
from cdc_stream.arrays.packed import PackedBytes
from cdc_stream.arrays.rows import Rows, picked, sort_keys, starts_of

__all__ = [
    "Column", "Flags", "Floats", "Hashes", "Ints", "Numbering", "PackedBytes", "Rows", "Strings",
    "float32", "grown", "hashes_of", "helper", "int64", "kernel", "mix", "picked", "sort_keys",
    "starts_of",
]  # fmt: skip
