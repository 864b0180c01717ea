"""gzip, bzip2, xz and zstd, unpacked as they are read."""

import importlib
import io
import re
from dataclasses import replace
from typing import IO, Any

from cdc_stream.errors import CdcError
from cdc_stream.transport.formats.file import BUFFER_BYTES, File, Stream

FREE_BYTES, MAX_RATIO = 1_000_000_000, 500
"""Past the first, a file may unpack to the second times its size. Text gives about 3 to 30."""

PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")
_MODULES = {
    "isal.igzip": re.compile(rb"\x1f\x8b"),
    "compression.bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"),
    "compression.lzma": re.compile(rb"\xfd7zXZ\0"),
    "compression.zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
}
_ZSTD_WINDOW_LOG = 31  # Reddit's dumps are made with --long=31


class DamagedError(Exception):
    """Stands for the error of its own that each library has."""


def unpacked(file: File) -> File:
    """The file itself, unless it is compressed."""
    name = next((name for name, magic in _MODULES.items() if magic.match(file.start)), None)
    if name is None:
        return file
    module, options = importlib.import_module(name), {}
    if name.endswith("zstd"):
        options["options"] = {module.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}

    def opened() -> Stream:
        packed = _Counted(file.bytes())
        return guarded(module.open(packed, "rb", **options), file.name, packed)

    return replace(file, stream=opened(), reopen=file.reopen and opened, is_packed=True)


def guarded(stream: IO[bytes], name: str, packed: _Counted | None = None) -> Stream:
    return io.BufferedReader(_Unpacking(stream, name, packed), BUFFER_BYTES)


def check_ratio(name: str, packed: int, size: int) -> None:
    if size > max(FREE_BYTES, MAX_RATIO * packed):
        raise CdcError(
            f"{name} unpacks to over {FREE_BYTES:,} bytes and {MAX_RATIO} times its size: "
            "if that is meant, unpack it first"
        )


class _Counted(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream, self.count = stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self.count += count
        return count


class _Unpacking(_Counted):
    def __init__(self, stream: IO[bytes], name: str, packed: _Counted | None) -> None:
        super().__init__(stream)
        self._name, self._packed = name, packed

    def readinto(self, buffer: Any) -> int:
        try:
            count = super().readinto(buffer)
        except CdcError:
            raise
        except Exception as error:
            raise DamagedError(error) from None
        if self._packed:
            check_ratio(self._name, self._packed.count, self.count)
        return count
