"""Files as people save them."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.decoder import Decoded, Decoder
from cdc_stream.transport.kafka.values import record_value
from cdc_stream.transport.sources.files import FileSource
from cdc_stream.transport.sources.submissions import chunk_of
from tests.support import exports
from tests.support.exports import NOW
from tests.support.runs import run
from tests.support.strategies import TEXTS
from tests.support.texts import feed, jsonl

CLEAN = [("1", "Café opens, at last"), ("2", 'A "quoted"\nline')]
RECORDS = [{"id": name, "text": text} for name, text in CLEAN]
CSV = 'id,text\n1,"Café opens, at last"\n2,"A ""quoted""\nline"\n'


def read(path, **options):
    settings, decoded = Settings.of(options), Decoded()
    source = FileSource([str(path)], settings)
    source.open(None)
    for chunk in source.read(1000, 0).chunks:
        for reason in Decoder(settings).decode(chunk, (), NOW, decoded).values():
            raise CdcError(reason)
    return list(zip(decoded.ids, decoded.texts, strict=True))


def saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl(RECORDS)),
        ("a.jsonl", b"\xef\xbb\xbf" + jsonl(RECORDS).replace(b"}\n", b"}\r\n\r\n")),
        ("a.jsonl", jsonl({"ID": int(name), "Body": text} for name, text in CLEAN)),
        ("a.jsonl.gz", gzip.compress(jsonl(RECORDS))),
        ("a.json", jsonl(RECORDS)),
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", json.dumps({"count": 2, "results": RECORDS})),
        ("export", json.dumps(RECORDS)),
        ("a.csv", CSV),
        ("A.CSV", "\ufeff" + CSV.replace("text\n", "Text \r\n\r\n,\r\n")),
        ("a.csv", CSV.replace(',"', ';"').replace("id,", "id;")),
        ("a.csv", "sep=|\n" + CSV.replace(',"', '|"').replace("id,", "id|")),
        ("a.csv", "Customer messages,\nExported on Monday\n\n" + CSV),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.tsv", CSV.replace(',"', '\t"').replace("id,", "id\t")),
        ("a.csv.gz", gzip.compress(CSV.encode())),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_every_way_to_save_gives_the_same_documents(tmp_path, name, content):
    assert read(saved(tmp_path, name, content)) == CLEAN


@pytest.mark.parametrize(("encoding", "cause"), [("cp1252", "--encoding"), ("utf-16-le", "UTF-8")])
def test_another_encoding_is_named_and_the_option_reads_it(tmp_path, encoding, cause):
    path = saved(tmp_path, "a.csv", CSV.encode(encoding))
    with pytest.raises(CdcError, match=cause):
        read(path)
    assert read(path, encoding=encoding) == CLEAN


def test_lines_and_folders(tmp_path):
    lines = read(saved(tmp_path, "a.txt", "one comet\r\n\r\ntwo comets"))
    assert [text for _, text in lines] == ["one comet", "two comets"]
    (tmp_path / "deep").mkdir()
    saved(tmp_path, "deep/b.html", "<html><script>x()</script><p>fish &amp; chips</p></html>")
    saved(tmp_path, ".hidden.txt", "no")
    saved(tmp_path, "photo.png", b"\x89PNG")
    assert read(tmp_path) == [("a.txt", "one comet\n\ntwo comets"), ("deep/b.html", "fish & chips")]


def test_fields_are_found_named_or_listed(tmp_path):
    record = {"key": 7, "post": {"head": "Comet", "tags": ["ice", "dust"]}, "note": "seen"}
    path = saved(tmp_path, "a.jsonl", jsonl([record]))
    fields = {"text_field": "post.head,post.tags,NOTE", "id_field": "key"}
    assert read(path, **fields) == [("7", "Comet\n\nice\n\ndust\n\nseen")]
    with pytest.raises(CdcError, match=r"--text-field from: post\.tags, post\.head, note, key"):
        read(path)
    with pytest.raises(CdcError, match=r"more than one field.*Body, Content"):
        read(saved(tmp_path, "a.csv", "Body,Content\na,b\n"))
    assert read(saved(tmp_path, "a.csv", "id,Title,Text\n1,A,b\n")) == [("1", "A\n\nb")]


@pytest.mark.parametrize("option", ["id_field", "timestamp_field", "keep"])
def test_a_field_that_is_named_and_absent_is_reported(tmp_path, caplog, option):
    with pytest.raises(CdcError, match=r"slip: .*has such a field, only text, id"):
        read(saved(tmp_path, "a.csv", CSV), **{option: "slip"})
    Decoder(Settings.of({option: "slip"})).decode(chunk_of(RECORDS), (), NOW, Decoded())
    (warning,) = caplog.messages
    assert "slip: a record has no such field" in warning


def test_the_header_is_found_and_not_a_row_below_it(tmp_path):
    rows = 'No;Remark\n1;"it broke\nand then; it was sent back to us again; twice; sadly"\n'
    assert read(saved(tmp_path, "a.csv", rows), id_field="no") == [("1", rows[13:-2])]


def test_a_stray_quote_does_not_swallow_the_rows_below(tmp_path):
    path = saved(tmp_path, "a.csv", 'id,text\n1,"open\n2,a 5" disk\n3,last\n')
    assert read(path) == [("1", '"open'), ("2", 'a 5" disk'), ("3", "last")]


def test_records_past_a_limit_are_refused_and_the_rest_go_on(tmp_path):
    deep = b'{"text": "a", "x": ' + b"[" * 300 + b"]" * 300 + b"}\n"
    lines = [jsonl([{"text": "word " * 2000}]), deep, b"{oops\n", b"7\n", jsonl(feed(5))]
    result = run(saved(tmp_path, "a.jsonl", b"".join(lines)), max_record_bytes=5000)
    assert len(result.answers) == 5
    causes = ["--max-record-bytes", "200 levels", "not valid JSON", "not 7"]
    for number, (letter, cause) in enumerate(zip(result.dead_letters, causes, strict=True), 1):
        assert cause in letter["error"]
        assert letter["place"].endswith(f"a.jsonl, line {number}")


def test_html_with_too_many_tags_is_refused():
    (letter,) = run(["<div>" * 60_000 + "</div>"]).dead_letters
    assert "50,000 tags" in letter["error"]


def test_a_cut_gzip_file_is_named_and_what_came_before_is_answered(tmp_path):
    path = saved(tmp_path, "a.jsonl.gz", gzip.compress(jsonl(feed(20_000)))[:-2000])
    with pytest.raises(CdcError, match=r"cannot read .*a\.jsonl\.gz"):
        run(path, out=str(tmp_path / "out.jsonl"))
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) > 15_000


def test_a_bad_timestamp_never_costs_a_tag():
    odd = ["soon", "9999-01-01", "0001-01-01", -1e30, None, {}, True, "01/02/2024", 10**400]
    decoded, chunk = Decoded(), chunk_of([{"text": "a", "timestamp": value} for value in odd])
    Decoder(Settings()).decode(chunk, (), NOW, decoded)
    assert (decoded.times, decoded.unreadable_times) == ([NOW] * len(odd), len(odd) - 1)
    documents = [{**d, "timestamp": odd[n % len(odd)]} for n, d in enumerate(feed(100))]
    assert run(documents, date_order="dmy").answers == run(feed(100)).answers


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "text", "title", "timestamp", "x"]), inner)
    ),
    max_leaves=6,
)
RAW = st.binary() | VALUES.map(lambda value: json.dumps(value).encode())


@settings(max_examples=150)
@given(st.lists(RAW, max_size=8))
def test_each_line_of_any_bytes_gets_an_answer_or_a_dead_letter(tmp_path, raws):
    lines = [b"x" + raw if not raw.strip(b" \t\x1a") else raw for raw in raws]
    lines = [line.replace(b"\n", b"n").replace(b"\r", b"r") for line in lines]
    path = saved(tmp_path, "a.jsonl", jsonl(feed(3)) + b"\n".join(lines))
    result = run(path, keep="all")
    assert len(result.answers) + len(result.dead_letters) == 3 + len(lines)


@settings(max_examples=300)
@given(RAW)
def test_any_kafka_value_is_a_document_or_has_a_reason(raw):
    decoded = Decoded()
    reasons = Decoder(Settings()).decode(chunk_of([record_value(raw, Settings())]), (), 0, decoded)
    assert len(decoded.ids) + len(reasons) == 1


@settings(max_examples=200)
@given(st.sampled_from(["csv", "tsv", "json", "txt", "html", "rss", "gz"]), RAW)
def test_any_file_is_read_or_refused_by_name(tmp_path, suffix, raw):
    start = {"csv": b"id,text\n", "tsv": b"text\n", "json": b"[", "gz": b"\x1f\x8b"}
    try:
        result = run(saved(tmp_path, f"a.{suffix}", start.get(suffix, b"") + raw))
    except CdcError as error:
        assert f"a.{suffix}" in str(error)
    else:
        assert all(answer["id"] for answer in result.answers)
        assert all(letter["error"] for letter in result.dead_letters)


def test_html_past_the_limit_costs_only_its_own_record():
    records = [*RECORDS, {"id": "3", "text": "<p>" * 50_001}, {"id": "4", "text": "<p>Fine</p>"}]
    found = exports.read("a.jsonl", jsonl(records))
    assert (found.ids, found.texts[-1]) == (["1", "2", "4"], "Fine")
    assert found.rejected == ["a.jsonl, line 3: the text is HTML with more than 50,000 tags"]
