"""Tables as help desks, forms and spreadsheets export them."""

import gzip
import tracemalloc

import pytest

from cdc_stream.errors import CdcError
from tests.support.exports import TEXTS, read, table

ROWS = [[str(number), text] for number, text in enumerate(TEXTS, 1)]
CSV, TSV = table(["id", "text"], ROWS), table(["id", "text"], ROWS, "\t")
ODD = table(["No", "Remark"], ROWS)


@pytest.mark.parametrize(
    "content",
    [
        "Title,Tickets in March\nExported,2024-04-01\n\n" + CSV,
        "Title,Tickets in March\nExported,2024-04-01\n" + CSV,
        "Title,Tickets\n\n" + table(["No", "Feedback"], ROWS),
        "Report name:,Open cases\nDate:,1 April\n,\n" + CSV,
        "Summary\n" + CSV,
        "Description,All tickets that were opened in March\n\n" + CSV,
        "Tickets in March\n" + ODD,
        "Tickets, as of March 2024\n\n" + table(["No", "Remark", "Stars"], [[*r, 1] for r in ROWS]),
        "Title,Tickets,\nOwner,Support,\n,,\n" + table(["No", "Remark", "Stars"], ROWS),
        "# Exported from the help desk, version 2\n# Filter: all\n" + CSV,
        table(["text", "Rating\n(1 to 5)"], [[text, 4] for text in TEXTS]),
        table(["id", "What went wrong?\r\nTell us, in your own words"], [])
        + CSV.partition("\n")[2],
        "id, text\n" + "".join(f'{n}, "{text}"\n' for n, text in ROWS),
        "id;text\n" + "".join(f'{n}; "{text}"\n' for n, text in ROWS),
        table(["Id", "Title", "Feedback"], [[n, "Ms", text] for n, text in ROWS]),
        table(["Title", "Description"], [["Mr.", text] for text in TEXTS]),
        table(["Name", "Message", "Remark"], [["Ann B Cole", "n/a", text] for text in TEXTS]),
        table(["kind", "words"], [["message", text] for text in TEXTS]),
        table(["Review"], [[text] for text in TEXTS]),
        "text\n" + "\n".join(TEXTS),
        "Remark\n" + "\n".join(TEXTS),
        ODD.partition("\n2")[0] + "\n\ufeffNo,Remark\r\n2" + ODD.partition("\n2")[2],
    ],
    ids=lambda content: repr(content[:25]),
)
def test_the_header_and_the_text_are_found(content):
    found = read("a.csv", content)
    assert (found.texts, found.rejected) == (TEXTS, [])


@pytest.mark.parametrize("content", [CSV, TSV, ODD, "Title,X\n\n" + CSV])
@pytest.mark.parametrize("name", ["piped", "a.txt", "export", "a.xls"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_table_is_a_table_under_any_name(name, content, encoding):
    assert read(name, content.encode(encoding), piped=name == "piped").texts == TEXTS


@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, world", "Well, it broke again today", "No, it did not come at all"],
        ["Title, author and date of the book are missing", "Sorry, it is late"],
        ["red,green", "blue,yellow", "pink,grey"],
        ["Thanks", "It came late, and it was broken"],
        ["Subject: my order", "Date: unknown", "It has not come"],
        TEXTS,
    ],
)
def test_lines_of_prose_are_no_table(lines):
    assert read("a.txt", "\n".join(lines)).texts == lines


def test_a_table_with_no_header_loses_no_row_in_silence():
    with pytest.raises(CdcError, match="line 1: this does not look like a header"):
        read("a.csv", table(ROWS[0], ROWS[1:]))


def test_a_stray_quote_in_a_tsv_swallows_no_rows_and_a_real_one_still_quotes():
    texts = ['"' + TEXTS[0], TEXTS[1], TEXTS[2] + ' on my 27"']
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert read("a.tsv", content).texts == texts
    broken = ["one\ntwo", 'a "b"\tc\nd']
    assert read("a.tsv", table(["id", "text"], enumerate(broken), "\t")).texts == broken


def test_jira():
    header = ["Summary", "Issue key", "Due Date", "Created", "Description", "Comment", "Comment"]
    rows = [["Help", n, "01/Apr/24", "05/Mar/24 2:30 PM", t, "Seen", f"No {n}"] for n, t in ROWS]
    found = read("a.csv", table(header, rows))
    assert found.texts == [f"Help\n\n{text}" for text in TEXTS]
    assert found.times == ["2024-03-05T14:30"] * 3
    assert read("a.csv", table(header, rows), text_field="comment").texts[0] == "Seen\n\nNo 1"


def test_repeated_columns_are_all_read_with_no_option():
    rows = [["A", text, "Courier was called"] for text in TEXTS]
    found = read("a.csv", table(["Key", "Comment", "Comment"], rows))
    assert found.texts == [f"{text}\n\nCourier was called" for text in TEXTS]


def test_a_form():
    question = "In a few words, what could we do better?"
    header = ["Timestamp", "Email Address", "How did you hear of us?", question]
    rows = [["2024/03/05 1:00:00 PM GMT+1", "a@example.com", "From a friend", t] for t in TEXTS]
    for options in ({}, {"text_field": question}):
        found = read("a.csv", table(header, rows), **options)
        assert (found.texts, found.times) == (TEXTS, ["2024-03-05T12:00"] * 3)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (["Date/Time Opened"], ["3/25/2024 12:00 PM"]),
        (["Due by Time", "Created time"], ["2024-04-01 00:00", "2024-03-25 12:00:00"]),
        (["Date", "Time"], ["25/03/2024", "12:00"]),
        (["Date of birth", "Start time"], ["1980-01-01", "3/25/24 12:00:00"]),
        (["Time", "Review date"], ["35", "25 March 2024 at 12:00"]),
    ],
)
def test_the_time_is_found(header, cells):
    found = read("a.csv", table([*header, "text"], [[*cells, text] for text in TEXTS]))
    assert found.times == ["2024-03-25T12:00"] * 3


def dated(*dates):
    return table(["date", "text"], [[date, TEXTS[0]] for date in dates])


@pytest.mark.parametrize("way", ["held", "read twice", "packed", "piped"])
@pytest.mark.parametrize(("last", "first"), [("25/03/2024", "03-05"), ("03/25/2024", "05-03")])
def test_the_last_row_can_decide_the_order_of_a_whole_column(monkeypatch, way, last, first):
    content = dated(*["05/03/2024"] * 2000, last).encode()
    if way in ("read twice", "packed"):
        monkeypatch.setattr("cdc_stream.transport.formats.survey.HELD_BYTES", 100)
    found = read(
        "a.csv", gzip.compress(content) if way == "packed" else content, piped=way == "piped"
    )
    assert found.times == [f"2024-{first}T00:00"] * 2000 + ["2024-03-25T00:00"]


def test_another_column_can_decide_it():
    content = table(["Created", "Solved", "text"], [["05/03/2024", "14/03/2024", TEXTS[0]]])
    assert read("a.csv", content).times == ["2024-03-05T00:00"]


@pytest.mark.parametrize("others", [[], ["25/03/2024", "03/25/2024"], ["2024-03-25"]])
def test_dates_that_nothing_decides_are_asked_about(others):
    content = dated(*others, "05/03/2024")
    with pytest.raises(CdcError, match=r"05/03/2024 in date .* --date-order"):
        read("a.csv", content)
    assert read("a.csv", content, date_order="mdy").times[-1] == "2024-05-03T00:00"


def test_unreadable_times_are_counted_and_blank_ones_are_not():
    found = read("a.csv", dated("2024-03-05", "soon", "", "2999-01-01", "31/02/2024"))
    assert (found.times, found.unreadable_times) == (["2024-03-05T00:00", *[None] * 4], 3)


@pytest.mark.parametrize("before", [0, 100])
def test_one_huge_line_is_never_held_whole(before):
    rows = "id,text\n" + "1,fine\n" * before + "2," + "a" * 40_000_000 + "\n3,last\n"
    content = gzip.compress(rows.encode(), 1)
    tracemalloc.start()
    try:
        found = read("a.csv.gz", content, max_record_bytes=100_000)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert found.texts == ["fine"] * before + ["last"]
    assert f"line {before + 2}: the record is larger" in found.rejected[0]


def test_rows_of_units_and_sums_are_no_documents():
    rows = [["", "", "$"], *([*row, 2] for row in ROWS), ["Total", "", 6]]
    assert read("a.csv", table(["id", "text", "price"], rows)).texts == TEXTS
    assert read("a.csv", "text,stars\nTotal,1\n-,\n").texts == ["Total", "-"]


@pytest.mark.parametrize("name", ["a.csv", "piped"])
def test_long_headings_above_values_are_a_header(name):
    header = ["Package Name", "Review Submit Date and Time", "Review Text"]
    content = table(header, [["a.b", "2024-03-05T12:00:00Z", text] for text in TEXTS])
    found = read(name, content, piped=name == "piped")
    assert (found.texts, found.times) == (TEXTS, ["2024-03-05T12:00"] * 3)
