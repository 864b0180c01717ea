"""Workbooks, Parquet, mail, archives and compression."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import random
import subprocess
import sys
from compression import zstd
from datetime import datetime
from email.message import EmailMessage

import openpyxl
import pandas as pd
import pytest

from cdc_stream.errors import CdcError
from tests.support.exports import TEXTS, read, table, tarred, zipped

NOON = datetime(2024, 3, 5, 12)
FRAME = pd.DataFrame({"id": [1, 2, 3], "Created": [NOON] * 3, "text": TEXTS})
CSV = FRAME.to_csv(index=False).encode()


def written(method, **options):
    stream = io.BytesIO()
    method(stream, **options)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def message(text, number=1, subject="", **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "customer@example.com", subject
    mail["Date"], mail["Message-ID"] = "Tue, 5 Mar 2024 04:00:00 -0800", f"<{number}>"
    mail.set_content(text, **options)
    return mail


def mbox(*messages):
    line = b"From 179@xxx Tue Mar 05 12:00:00 +0000 2024\n"
    return b"".join(line + mail.as_bytes() + b"\n" for mail in messages)


FILES = {
    "a.xlsx": written(FRAME.to_excel, index=False),
    "a.ods": written(FRAME.to_excel, index=False, engine="odf"),
    "a.parquet": written(FRAME.astype({"Created": "datetime64[ns]"}).to_parquet),
    "a.mbox": mbox(*(message(text, number) for number, text in enumerate(TEXTS, 1))),
    "a.csv.bz2": bz2.compress(CSV),
    "a.csv.xz": lzma.compress(CSV),
    "a.csv.zst": zstd.compress(CSV[:30]) + zstd.compress(CSV[30:]),
    "a.zip": zipped({"export/a.csv": CSV, "__MACOSX/export/._a.csv": b"\0\5"}),
    "a.tar.gz": tarred("./a.csv", CSV),
    "a.txt": table(list(FRAME), FRAME.astype(str).values, "\t").encode("utf-16"),
}


WAYS = {
    "named": FILES,
    "piped": FILES,
    "gzipped": [name for name in FILES if name.endswith(("xlsx", "ods", "parquet", "mbox", "txt"))],
    "zipped": [name for name in FILES if not name.endswith(("zip", "gz"))],
}


@pytest.mark.parametrize(("name", "way"), [(name, way) for way in WAYS for name in WAYS[way]])
def test_each_format_gives_the_same_documents(name, way):
    content = FILES[name]
    if way == "gzipped":
        name, content = f"{name}.gz", gzip.compress(content)
    if way == "zipped":
        name, content = "b.zip", zipped({name: content})
    found = read("-" if way == "piped" else name, content, piped=way == "piped")
    assert (found.ids, found.texts, found.rejected) == (["1", "2", "3"], TEXTS, [])
    assert found.times == ["2024-03-05T12:00"] * 3


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_in_part_or_refused_by_name(name):
    draw, content = random.Random(0), FILES[name]
    for _ in range(25):
        at = draw.randrange(len(content))
        rest = draw.choice([b"", draw.randbytes(4) + content[at + 4 :]])
        try:
            found = read(name, content[:at] + rest)
        except CdcError as error:
            assert name in str(error)
        else:
            assert len(found.texts) + len(found.rejected) == len(found.raws)


def test_sheets_are_chosen_joined_or_named(caplog):
    rows = [["No", "Remark"], *enumerate(TEXTS)]
    notes = [["About this export"], ["It has every ticket that was opened in March"]]
    totals = [["Team", "Count"], ["Billing", 2]]
    titled = [[], [None, "Tickets in March"], [], *([None, *row] for row in rows)]
    assert read("a.xlsx", workbook(Notes=notes, Totals=totals, Tickets=titled)).texts == TEXTS
    assert "not read, unless --records names one: Notes, Totals" in caplog.text
    assert read("a.xlsx", workbook(March=rows, April=rows)).texts == TEXTS * 2
    two = workbook(Tickets=rows, Replies=[["id", "body"], [1, "We are looking into it"]])
    with pytest.raises(CdcError, match="--records from: Tickets, Replies"):
        read("a.xlsx", two)
    assert read("a.xlsx", two, records="replies").texts == ["We are looking into it"]


def test_a_row_is_placed_as_the_spreadsheet_numbers_it():
    content = workbook(Tickets=[[], [], ["id", "text"], [1, "fine"], [2, "word " * 100]])
    (reason,) = read("a.xlsx", content, max_record_bytes=100).rejected
    assert reason.startswith("a.xlsx, sheet Tickets, row 5: the record is larger")


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_takes_the_memory():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "x"
    with pytest.raises(CdcError, match="reaches XFD1048576"):
        read("a.xlsx", written(book.save))


def test_an_archive_of_several_files_is_read_as_a_folder(caplog):
    day = json.dumps([{"text": text, "ts": "1709640000.000200"} for text in TEXTS])
    members = {"users.json": '[{"id": "U1", "name": "a"}]', "general/2024-03-05.json": day}
    found = read("a.zip", zipped(members | {"notes/a.txt": "one\ntwo", "logo.png": b"\x89PNG"}))
    assert (found.texts, found.ids[-1]) == ([*TEXTS, "one\ntwo"], "notes/a.txt")
    assert [reason.partition(",")[0] for reason in found.rejected] == ["a.zip/users.json"]
    assert "a.zip: passing over 1 file that cannot be read (.png: 1)" in caplog.text


def test_archives_in_a_folder_may_hold_files_of_the_same_name():
    content = zipped({"1.txt": "one comet", "2.txt": "two comets"})
    assert read("jan.zip", content, document="jan.zip").ids == ["jan.zip/1.txt", "jan.zip/2.txt"]


def test_mail_gives_what_its_sender_wrote():
    reply = (
        f"{TEXTS[0]}\n\nOn Mon, 4 Mar 2024 at 10:00, Support <\ns@example.com> wrote:\n\n> Hi\n>\n"
    )
    outlook = f"{TEXTS[0]}\n\nFrom: Support\nSent: Monday\n\nPlease wait"
    both = message(TEXTS[0], cte="base64")
    both.add_alternative(f"<p>{TEXTS[0]}</p>", subtype="html")
    both.add_attachment("A long log", filename="log.txt")
    html = message(f"<p>{TEXTS[0]}</p>", subtype="html")
    assert read("a.mbox", mbox(message(reply), message(outlook), both, html)).texts == TEXTS[:1] * 4
    latin = message("Grüße\nFrom here on, 10:30", subject="Re: AW: Rückgabe", charset="latin-1")
    assert read("a.eml", latin.as_bytes()).texts == ["Rückgabe\n\nGrüße\nFrom here on, 10:30"]
    assert "Please wait" in read("a.eml", message(outlook, subject="FW: x").as_bytes()).texts[0]


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image"),
        (b"%PDF-1.7\n", "a PDF"),
        (b"Obj\x01\x04\x14avro", "an Avro file"),
        (pickle.dumps(TEXTS), "a Python pickle"),
        (zipped({"word/document.xml": "<w/>"}), "a Word document"),
        (zipped({"a.zip": FILES["a.zip"]}), "an archive inside an archive"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "another Office file"),
        (random.Random(0).randbytes(3000), "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("name", ["a.csv", "a.rss", "a"])
def test_other_binary_files_are_refused_as_what_they_are(name, content, what):
    with pytest.raises(CdcError, match=what) as refusal:
        read(name, content)
    assert "encoding" not in str(refusal.value)


@pytest.mark.parametrize(
    ("limit", "name", "content", "cause"),
    [
        ("compression.FREE_BYTES", "a.zst", zstd.compress(b"a" * 10**7), "500 times its size"),
        ("compression.FREE_BYTES", "a.zip", zipped({"a.txt": b"a" * 10**7}), "500 times its size"),
        ("archives.MAX_MEMBERS", "a.zip", zipped(dict.fromkeys("abc", "x")), "holds over 2 files"),
        ("file.MAX_COPIED_BYTES", "a.tar.gz", FILES["a.tar.gz"], "over 2 bytes"),
        ("whole.MAX_JSON_BYTES", "a.json", '["a"]', "save it as JSON Lines"),
        ("whole.MAX_JSON_BYTES", "a.json.zst", zstd.compress(b'["a"]'), "save it as JSON Lines"),
        ("sheets.MAX_WORKBOOK_BYTES", "a.ods", FILES["a.ods"], "bytes unpacked"),
        ("parquet.MAX_GROUP_BYTES", "a.parquet", FILES["a.parquet"], "smaller groups"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_past_a_limit_a_file_is_refused(monkeypatch, limit, name, content, cause):
    monkeypatch.setattr(f"cdc_stream.transport.formats.{limit}", 2)
    with pytest.raises(CdcError, match=cause):
        read(name, content)


def test_a_huge_message_is_refused_alone(monkeypatch):
    monkeypatch.setattr("cdc_stream.transport.formats.mail.MAX_MESSAGE_BYTES", 1000)
    found = read("a.mbox", mbox(message("word\n" * 1000), message(TEXTS[0])))
    assert found.texts == TEXTS[:1]
    assert found.rejected == ["a.mbox, message 1: the message is larger than 1,000 bytes"]


def test_without_pyarrow_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(CdcError, match="`parquet` extra"):
        read("a.parquet", FILES["a.parquet"])


def test_plain_files_import_no_other_reader():
    program = """
import sys
from tests.support.exports import read
assert read("a.csv", "id,text\\n1,a").texts == read("a.jsonl", '{"text": "a"}').texts == ["a"]
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"python_calamine", "pyarrow", "feedparser", "isal", "dateutil"} & set(loaded)


def test_xml_that_is_no_feed_is_refused_on_a_pipe_too():
    with pytest.raises(CdcError, match="other XML is not read"):
        read("piped", "<?xml version='1.0'?><tickets><a>Refund</a></tickets>", piped=True)
