"""Saying what a file is, when it is none of the formats that are read."""

import re

from cdc_stream.errors import CdcError
from cdc_stream.transport.formats.file import File

_EXPORT = "export it as UTF-8 CSV, JSON Lines or Parquet"
_KNOWN = {
    rb"%PDF-": "a PDF: extract its text first",
    rb"\{\\rtf": "an RTF document: save it as text",
    rb"SQLite format": "a database; a state is named with --state",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "an image, which has no text to read",
    rb"RIFF....(WEBP|WAVE|AVI )|\0...ftyp|ID3[\2-\4]|OggS\0|fLaC\0": "an image, a sound or a video",
    rb"7z\xbc\xaf": "a 7-Zip archive: unpack it first",
    rb"Rar!\x1a": "a RAR archive: unpack it first",
    rb"\x04\x22\x4d\x18": "compressed with LZ4: unpack it first",
    rb"!BDN": "an Outlook data file: export the mail as mbox or .eml",
    rb"Obj\x01": f"an Avro file: {_EXPORT}",
    rb"ORC[\0-\x1f]": f"an ORC file: {_EXPORT}",
    rb"ARROW1\0|FEA1\0": f"an Arrow or Feather file: {_EXPORT}",
    rb"\x80[\2-\5]": f"a Python pickle: {_EXPORT}",
    rb"\x93NUMPY|\x89HDF": f"a NumPy or HDF5 file: {_EXPORT}",
    rb"\$FL[23]@": f"an SPSS file: {_EXPORT}",
    rb"...\0\x07_id\0": "MongoDB's BSON: export it with mongoexport",
    rb"\x7fELF|MZ.\0": "a program",
}
_MAGIC = re.compile(
    b"|".join(b"(?P<n%d>%b)" % (number, magic) for number, magic in enumerate(_KNOWN)), re.DOTALL
)
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1e]")
_JUDGED = 200


def refuse_binary(file: File) -> None:
    if known := _MAGIC.match(file.start):
        raise CdcError(f"{file.name} is {list(_KNOWN.values())[int(str(known.lastgroup)[1:])]}")
    controls = _CONTROL.findall(file.opening, 0, _JUDGED)
    if controls.count("\0") > 3 or len(controls) > _JUDGED // 20:
        raise CdcError(f"{file.name} is a binary file of a kind that is not read: {_EXPORT}")
