"""Each input format at two sizes: python -m benchmarks.formats CORPORA_FOLDER [FILE_NAME...]"""

import bz2
import gzip
import io
import json
import lzma
import os
import sys
from collections.abc import Callable
from compression import zstd
from datetime import UTC, datetime
from html import escape
from pathlib import Path

from benchmarks.inputs import input_file
from benchmarks.product import print_table
from benchmarks.timing import Timing
from tests.support.command import COMMAND
from tests.support.exports import table, tarred, zipped
from tests.support.texts import read_rows

SIZES = (20_000, 200_000)
HEADER = ("id", "created_at", "text")

Rows = list[tuple[str, str, str]]


def records(rows: Rows) -> list[dict[str, str]]:
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def json_lines(rows: Rows) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records(rows)).encode()


def excel(rows: Rows) -> bytes:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [HEADER, *rows]:
        sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def open_document(rows: Rows) -> bytes:
    """Written directly, since odfpy takes minutes at this size."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ("".join(cell.format(escape(text)) for text in row) for row in [HEADER, *rows])
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="a">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def parquet(rows: Rows) -> bytes:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records(rows)), data := io.BytesIO())
    return data.getvalue()


def mbox(rows: Rows) -> bytes:
    return "".join(
        f"From a@example.org Tue Mar  5 12:00:00 2024\nMessage-ID: <{name}@example.org>\n"
        f"From: a@example.org\nDate: {datetime.fromisoformat(time):%a, %d %b %Y %T %z}\n"
        f"Content-Type: text/plain; charset=utf-8\n\n{text}\n\n"
        for name, time, text in rows
    ).encode()


WRITERS: dict[str, Callable[[Rows], bytes]] = {
    "a.jsonl": json_lines,
    "a.csv": lambda rows: table(HEADER, rows).encode(),
    "utf-16.txt": lambda rows: table(HEADER, rows, "\t").encode("utf-16"),
    "envelope.json": lambda rows: json.dumps({"data": {"tickets": records(rows)}}).encode(),
    "a.jsonl.gz": lambda rows: gzip.compress(json_lines(rows), 6),
    "a.jsonl.bz2": lambda rows: bz2.compress(json_lines(rows)),
    "a.jsonl.xz": lambda rows: lzma.compress(json_lines(rows), preset=1),
    "a.jsonl.zst": lambda rows: zstd.compress(json_lines(rows)),
    "a.zip": lambda rows: zipped({"a.jsonl": json_lines(rows)}),
    "a.tgz": lambda rows: tarred("a.jsonl", json_lines(rows)),
    "a.parquet": parquet,
    "a.xlsx": excel,
    "a.ods": open_document,
    "a.mbox": mbox,
}


def saved(corpora: Path, name: str, count: int) -> Path:
    """Short texts, a minute apart, since with them reading is the largest share of a run."""
    source = input_file(corpora, "short", count)
    path = source.with_name(f"{count}-{name}")
    if not path.exists():
        rows = [
            (row["id"], datetime.fromtimestamp(1.7e9 + 60 * number, UTC).isoformat(), row["text"])
            for number, row in enumerate(read_rows(source))
        ]
        path.write_bytes(WRITERS[name](rows))
    return path


def cost(path: Path) -> str:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    before = os.times()
    megabytes = Timing().add([*COMMAND, "run", path, "--quiet"]).megabytes
    after = os.times()
    user = after.children_user - before.children_user
    return f"{user + after.children_system - before.children_system:.1f} s, {megabytes:,.0f} MB"


if __name__ == "__main__":
    corpora, names = Path(sys.argv[1]), sys.argv[2:] or WRITERS
    results = ([name, *(cost(saved(corpora, name, size)) for size in SIZES)] for name in names)
    print_table(["File", *(f"{size:,} documents" for size in SIZES)], results)
