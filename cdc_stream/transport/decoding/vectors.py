"""A record's vector. Only its direction counts, so it is kept in a byte a number."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic_core import from_json

from cdc_stream.arrays import Floats, Ints
from cdc_stream.errors import BadRecordError
from cdc_stream.transport.decoding.fields import MISSING

MAX_DIMENSION = 8192


def quantized(vectors: Floats) -> Ints:
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-300, dtype=float)
    return np.asarray(np.rint(vectors / largest * 127), np.int8)


def read_vector(value: Any, dimension: int | None) -> Ints:
    """From a list of numbers, or a table's cell that holds one."""
    if value is MISSING or value is None or (isinstance(value, str) and not value.strip()):
        raise BadRecordError("there is no vector")
    try:
        if isinstance(value, str):
            with suppress(ValueError):
                value = from_json(value)
        if isinstance(value, str):  # as NumPy prints it, or with no brackets
            value = value.strip(" []()\r\n").replace(",", " ").split()
        vector = np.array(value, float)
    except TypeError, ValueError, OverflowError:
        vector = np.empty(0)
    if vector.ndim != 1 or not 2 <= len(vector) <= MAX_DIMENSION:
        raise BadRecordError(f"the vector is not a list of 2 to {MAX_DIMENSION:,} numbers")
    if dimension not in (None, len(vector)):
        raise BadRecordError(f"the vector has {len(vector)} numbers, not {dimension}")
    if not np.isfinite(vector).all():
        raise BadRecordError("the vector holds a NaN, a null or an infinity")
    return quantized(vector)


def usual_dimension(values: Iterable[Any]) -> int | None:
    """So that a first record of the wrong length does not set a state's dimension."""
    sizes = Counter[int]()
    for value in values:
        with suppress(BadRecordError):
            sizes[len(read_vector(value, None))] += 1
    return sizes.most_common(1)[0][0] if sizes else None
