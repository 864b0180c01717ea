"""Entries, texts and models as MessagePack. A dataclass is stored by its fields' names."""

import functools
from typing import Any, get_args

import msgspec
import numpy as np
import zstandard
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from pydantic import BaseModel

from cdc_stream.arrays import Numbering
from cdc_stream.entry import Entry, Habits
from cdc_stream.text.scan import Words

MAX_TEXT_BYTES = 50_000
"""How much of a document is kept for display and for phrase search. All of it is clustered."""
_WORTH_NARROWING = 256
_KINDS = {kind.__name__: kind for kind in get_args(Entry.__value__)}


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_plain)


def decode[Value](packed: bytes | msgspec.Raw, kind: type[Value]) -> Value:
    value: Value = _decoder(kind).decode(packed)  # type: ignore[arg-type]
    return value


def encode_entry(entry: Entry) -> bytes:
    return encode((type(entry).__name__, entry))


def decode_entry(packed: bytes) -> Entry:
    name, fields = decode(packed, tuple[str, msgspec.Raw])
    entry: Entry = decode(fields, _KINDS[name])
    return entry


def decode_habits(packed: bytes) -> Habits:
    return decode(packed, tuple[str, Habits])[1]


def compress(value: object) -> bytes:
    """For text, which costs a store more to copy and to log than it costs to compress."""
    return zstandard.compress(encode(value), 1)


def decompress[Value](packed: bytes, kind: type[Value]) -> Value:
    return decode(zstandard.decompress(packed), kind)


def kept_texts(words: Words) -> list[bytes]:
    starts = words.bounds[:-1]
    ends = starts + np.minimum(words.text_bytes, MAX_TEXT_BYTES)
    spans = map(slice, starts.tolist(), ends.tolist(), strict=True)
    return list(map(words.utf8.__getitem__, spans))


@functools.cache
def _decoder(kind: type) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_restored)


def _plain(value: Any) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    if isinstance(value, Numbering):
        return _plain(value.hashes), value.names.tolist()
    if isinstance(value, np.generic):
        return value.item()
    stored = _narrowed(value)
    return dtype_to_descr(value.dtype), dtype_to_descr(stored.dtype), value.shape, stored.tobytes()


def _restored(kind: Any, plain: Any) -> object:
    if isinstance(plain, str):
        return kind.model_validate_json(plain)
    if kind is Numbering:
        return Numbering.of(_array(*plain[0]), np.array(plain[1], object))
    return _array(*plain)


def _array(dtype: Any, stored: Any, shape: list[int], data: bytes) -> np.ndarray:
    # A copy: kernels are compiled for aligned, writable arrays.
    return np.frombuffer(data, descr_to_dtype(stored)).astype(descr_to_dtype(dtype)).reshape(shape)


def _narrowed(array: np.ndarray) -> np.ndarray:
    """Whole numbers in the smallest type that holds them."""
    is_small = array.size < _WORTH_NARROWING or array.itemsize == 1
    if is_small or array.dtype.kind not in "if" or array.flat[0] % 1:
        return array
    ends = map(np.min_scalar_type, (int(array.min()), int(array.max())))
    narrow = array.astype(np.result_type(*ends))
    return narrow if array.dtype.kind == "i" or np.array_equal(narrow, array) else array
