"""Choosing the reader for a stream of bytes. A new format is a module and a line of FORMATS."""

import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.formats.binary import refuse_binary
from cdc_stream.transport.formats.blocks import Block
from cdc_stream.transport.formats.compression import PACKED_SUFFIX, DamagedError, unpacked
from cdc_stream.transport.formats.file import BUFFER_BYTES, File, Stream
from cdc_stream.transport.formats.values import SCRIPT_START

__all__ = ["BUFFER_BYTES", "BY_SUFFIX", "read_blocks", "read_file", "suffix_of"]


@dataclass(frozen=True)
class Format:
    reader: str
    """A module here and its function, which is imported only for a file of this format."""
    suffixes: str
    magic: bytes | None = None
    """A pattern for the first bytes of a binary format. It counts for more than any name."""


FORMATS = {
    "jsonl": Format("lines.read_json_lines", ".jsonl .ndjson"),
    "json": Format("whole.read_json", ".json"),
    "csv": Format("delimited.read_csv", ".csv"),
    "tsv": Format("delimited.read_tsv", ".tsv .tab"),
    "text": Format("lines.read_text_lines", ".txt .text .md"),
    "html": Format("whole.read_document", ".html .htm .xhtml"),
    "feed": Format("feed.read_feed_file", ".rss .atom .rdf .xml"),
    "mail": Format("mail.read_mail", ".mbox .mbx .eml"),
    "sheet": Format("sheets.read_workbook", ".xlsx .xlsm .xlsb .xls .ods", rb"\xd0\xcf\x11\xe0"),
    "parquet": Format("parquet.read_parquet", ".parquet", rb"PAR1[\x00-\x1f]"),
    "zip": Format("archives.read_zip", ".zip", rb"PK\x03\x04|PK\x05\x06"),
    "tar": Format("archives.read_tar", ".tar .tgz", rb"(?s).{257}ustar[\0 ]"),
}
BY_SUFFIX = {suffix: name for name, kind in FORMATS.items() for suffix in kind.suffixes.split()}

_MAGIC = {name: re.compile(kind.magic) for name, kind in FORMATS.items() if kind.magic}
_FEED_START = re.compile(r"<(rss|feed|rdf:RDF)[\s>]")
_MAIL_START = re.compile(
    r"From \S+ .*\d:\d\d.*\n[\w-]+:"
    r"|(?:[\w-]+:.*\n(?:[ \t].*\n)*)+?(?i:message-id|mime-version|content-type):"
)


def suffix_of(name: str) -> str:
    return PurePath(PACKED_SUFFIX.sub("", name.lower())).suffix


def read_blocks(
    stream: Stream, name: str, settings: Settings, *, document: str | None = None
) -> Iterator[Block]:
    """In a folder, `document` is the id that a text file takes as one document."""
    first = stream.tell() if stream.seekable() else None

    def rewound() -> Stream:
        stream.seek(first or 0)
        return stream

    reopen = None if first is None else rewound
    return read_file(name, lambda: File(name, settings, stream, reopen, document))


def read_file(name: str, opened: Callable[[], File]) -> Iterator[Block]:
    """Whatever goes wrong with the file's bytes is a CdcError that names it."""
    try:
        file = unpacked(opened())
        module, _, function = FORMATS[_format_of(file)].reader.partition(".")
        yield from getattr(importlib.import_module(f"{__package__}.{module}"), function)(file)
    except UnicodeError as error:
        raise CdcError(f"{name} is not in the --encoding that is named: {error}") from None
    except (OSError, EOFError, DamagedError) as error:
        raise CdcError(f"cannot read {name}: {error}") from None


def _format_of(file: File) -> str:
    for name, magic in _MAGIC.items():
        if magic.match(file.start):
            return name
    kind = file.settings.format if file.settings.format != "auto" else _text_format(file)
    if kind != "feed" or not file.opening.replace("\0", "").startswith("<"):
        refuse_binary(file)
    return "html" if kind == "text" and file.document else kind


def _text_format(file: File) -> str:
    suffix, opening = suffix_of(file.name), file.opening
    named = BY_SUFFIX.get(suffix)
    if named in _MAGIC:  # not what its name says: many an "Excel export" is a table in text
        if opening.startswith("<"):
            raise CdcError(
                f"{file.name} is HTML or XML under the name {suffix}: if a spreadsheet program "
                "opens it, save it there as .xlsx or CSV"
            )
        named = "csv" if named == "sheet" else None
    if named in (None, "json", "jsonl", "text") and (kind := _json_format(opening, named)):
        return kind
    if named is None and opening.startswith("<"):
        if _FEED_START.search(opening[:2000]):
            return "feed"
        if re.match(r"(<\?xml.*?>\s*)?<(!doctype html|html)", opening, re.IGNORECASE):
            return "html"
        if opening.startswith("<?xml"):  # refused there, if it is any other XML
            return "feed"
    if named not in (None, "text") or suffix == ".md":
        return named or "text"
    if _MAIL_START.match(opening, 0, 20_000) and (not file.document or opening[:5] == "From "):
        return "mail"
    # A folder may hold thousands of texts, so there only a tab in the first line raises the doubt.
    if not file.document or "\t" in opening.partition("\n")[0]:
        from cdc_stream.transport.formats.delimited import is_table

        if is_table(file):
            return "csv"
    return "text"


def _json_format(opening: str, named: str | None) -> str | None:
    if SCRIPT_START.match(opening):
        return "json"
    first_line, _, rest = opening.partition("\n")
    first_line = first_line.strip()
    if re.match(r'\[[\s\[]*(\{|"[^\n]*"\s*[,\]]|\]\s*$)', opening) or (
        named == "json" and first_line[:1] == "["
    ):
        return "json"
    if re.match(r'\{\s*["}]', opening):
        spans_lines = first_line.endswith(("{", "[", ",")) and not rest.startswith('{"')
        is_alone = named == "json" and not rest.strip()
        is_feed = "jsonfeed.org" in first_line[:200].replace("\\", "")
        return "json" if spans_lines or is_alone or is_feed else "jsonl"
    return None
