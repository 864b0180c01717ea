"""JSON as APIs and databases give it."""

import json

import pytest

from cdc_stream.errors import CdcError
from tests.support.exports import TEXTS, read

ITEMS = [{"id": str(number), "text": text} for number, text in enumerate(TEXTS)]
NOON = "2024-03-05T12:00"


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def each(make):
    return [make(number, text) for number, text in enumerate(TEXTS)]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "piped"])
@pytest.mark.parametrize(
    "value",
    [
        {"status": "ok", "message": "Fetched successfully", "data": ITEMS},
        {"title": "Weekly export", "result": {"page": 1, "items": ITEMS}},
        {"description": "All the tickets that were opened in March", "tickets": ITEMS},
        {"title": "Feedback", "responses": TEXTS},
        {"data": ITEMS, "errors": [{"message": "One of the shards did not answer in time"}]},
        {"tickets": ITEMS, "users": [{"id": 1, "name": "A", "notes": "Prefers to be called"}]},
        {"count": 3, "antworten": ITEMS, "links": [{"rel": "next", "href": "https://a.example"}]},
        {"data": {"repository": {"issues": {"edges": [{"node": item} for item in ITEMS]}}}},
        {"took": 3, "hits": {"hits": each(lambda n, t: {"_id": n, "_source": {"body": t}})}},
        {"items": each(lambda n, t: {"number": n, "What went wrong": t}), "total": 3},
        TEXTS,
        [ITEMS[:2], ITEMS[2:]],
        [{"page": 1, "results": ITEMS[:2]}, {"page": 2, "results": ITEMS[2:]}],
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_documents_are_found_inside_a_wrapper(name, value):
    for indent in (None, 2):
        found = read(name, json.dumps(value, indent=indent), piped=name == "piped")
        assert (found.texts, found.rejected) == (TEXTS, [])


@pytest.mark.parametrize(
    "value",
    [
        {f"-N{number}": {"text": text, "stars": 1} for number, text in enumerate(TEXTS)},
        {"stars": dict.fromkeys("012", 1), "text": dict(zip("012", TEXTS, strict=True))},
        {"id": [1, 2, 3], "text": TEXTS},
        {"name": "Support", "type": "private_group", "id": 77, "messages": ITEMS},
    ],
    ids=["by key", "pandas", "by column", "chat"],
)
def test_other_shapes_of_a_whole_file(value):
    assert read("a.json", json.dumps(value)).texts == TEXTS


def test_a_page_on_each_line():
    pages = [{"message": "ok", "results": part} for part in (ITEMS[:2], [], ITEMS[2:])]
    found = read("a.jsonl", lines([*pages, {"message": "Rate limit reached"}]))
    assert found.texts == TEXTS
    assert found.rejected == [
        "a.jsonl, line 4: there is no list of documents at results (--records)"
    ]


@pytest.mark.parametrize(
    "value", [{"message": "No tickets matched", "data": []}, {"count": 0, "faelle": []}, []]
)
def test_an_empty_list_is_no_documents(value):
    assert read("a.json", json.dumps(value)).raws == []


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "make",
    [
        lambda n, t: {"id": n, "description": t, "comments": [{"body": "We are looking into it"}]},
        lambda n, t: {"description": t, "comments": [{"body": "We are looking into it"}]},
        lambda n, t: {"text": t, "items": [{"title": "A blue shirt of soft cotton"}]},
        lambda n, t: {"message": t, "attachments": [], "tags": ["late", "refund"]},
        lambda n, t: {"id": n, "message": t, "data": []},
    ],
)
def test_a_record_with_a_list_of_its_own_stays_one_record(make, name, count):
    assert read(name, lines(each(make)[:count])).texts == TEXTS[:count]


def test_two_lists_are_named_and_the_option_chooses():
    content = json.dumps({"posts": ITEMS, "more": {"comments": ITEMS[:1]}})
    with pytest.raises(CdcError, match=r"--records from: posts, more\.comments"):
        read("a.json", content)
    assert read("a.json", content, records="more.Comments").texts == TEXTS[:1]
    with pytest.raises(CdcError, match=r"--records post: .* only at posts, more\.comments"):
        read("a.json", content, records="post")
    assert len(read("a.json", content, records=".", text_field="posts.text").texts) == 1


def adf(text):
    return {"type": "doc", "content": [{"type": "paragraph", "content": [{"text": text}]}]}


def jira(number, description):
    status = {"name": "Open", "description": f"The issue is open and waits in queue {number}"}
    fields = {"status": status, "summary": f"Trouble {'ABC'[number]}x", "description": description}
    fields |= {"updated": "2024-04-01T09:00:00.000+0000", "created": "2024-03-05T13:00:00.000+0100"}
    comments = {
        "comments": [{"body": f"We have asked the {'red green blue'.split()[number]} team"}]
    }
    return {"id": str(number), "key": f"S-{number}", "fields": fields | {"comment": comments}}


EXPORTS = {
    "zendesk": lambda n, t: {
        "id": n, "subject": "Help", "raw_subject": "Help", "description": t, "tags": ["a"],
        "via": {"channel": "web"}, "created_at": "2024-03-05T12:00:00Z",
    },
    "freshdesk": lambda n, t: {
        "id": n, "subject": "Help", "description": f"<div>{t}</div>", "description_text": t,
        "due_by": "2024-04-01T00:00:00Z", "created_at": "2024-03-05T12:00:00Z",
    },
    "jira": jira,
    "jira cloud": lambda n, t: jira(n, adf(t)),
    "slack": lambda n, t: {
        "type": "message", "text": t, "ts": "1709640000.000200",
        "blocks": [{"elements": [{"type": "text", "text": t}]}],
    },
    "reddit": lambda n, t: {
        "id": n, "title": "Help", "selftext": t, "selftext_html": f"<div><p>{t}</p></div>",
        "created_utc": 1709640000.0, "edited": False,
    },
    "reddit listing": lambda n, t: {
        "kind": "t3", "data": {"id": n, "title": "Help", "selftext": t, "created_utc": 1709640000},
    },
    "newsapi": lambda n, t: {
        "source": {"id": None, "name": "The Example Times"}, "title": "Help", "content": None,
        "description": t, "publishedAt": "2024-03-05T12:00:00Z",
    },
    "newsapi, some null": lambda n, t: {
        "content": t if n else None, "description": "A short teaser" if n else t,
        "publishedAt": "2024-03-05T12:00:00Z",
    },
    "elasticsearch": lambda n, t: {
        "_id": n, "_source": {"message": t, "@timestamp": "2024-03-05T12:00:00Z"},
    },
    "mongodb": lambda n, t: {
        "_id": {"$oid": f"65e{n}"}, "comment": t, "createdAt": {"$date": "2024-03-05T12:00:00Z"},
    },
    "mongodb, canonical": lambda n, t: {
        "note": t, "when_created": {"$date": {"$numberLong": "1709640000000"}},
    },
    "salesforce": lambda n, t: {
        "attributes": {"type": "Case"}, "Id": f"500{n}", "Subject": "Help", "Description": t,
        "CreatedDate": "2024-03-05T12:00:00.000+0000",
    },
    "wordpress": lambda n, t: {
        "id": n, "date": "2024-03-05T12:00:00", "title": {"rendered": "Help me"},
        "content": {"rendered": f"<p>{t}</p>"}, "excerpt": {"rendered": f"<p>{t[:22]}</p>"},
    },
    "outlook": lambda n, t: {
        "subject": "Help", "bodyPreview": t[:25], "body": {"contentType": "text", "content": t},
        "receivedDateTime": "2024-03-05T12:00:00Z",
    },
    "twitter": lambda n, t: {
        "created_at": "Tue Mar 05 12:00:00 +0000 2024", "full_text": t,
        "user": {"description": f"I write about {'cats dogs owls'.split()[n]} " * 9},
    },
    "discord": lambda n, t: {"content": t, "message": None, "timestamp": "2024-03-05T12:00:00Z"},
    "a status": lambda n, t: {"message": "ok", "Remark": t, "sent": "2024-03-05 12:00"},
    "reviews": lambda n, t: {"summary": "Help", "reviewText": t, "unixReviewTime": 1709640000},
}  # fmt: skip


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("product", EXPORTS)
def test_an_export_gives_its_text_once_and_its_time(product, piped):
    found = read("a.jsonl", lines(each(EXPORTS[product])), piped=piped)
    assert [text.split("\n")[-1] for text in found.texts] == TEXTS
    assert all(len(text.replace("\n\n", "\n").split("\n")) <= 2 for text in found.texts)
    assert ("Help" in found.texts[0]) == ('"Help' in json.dumps(EXPORTS[product](0, "")))
    assert found.times == [NOON] * 3


def test_the_fields_are_said_once(caplog):
    caplog.set_level("INFO")
    found = read("a.jsonl", lines(each(jira) * 2000))
    assert found.texts[0] == f"Trouble Ax\n\n{TEXTS[0]}"
    assert caplog.messages == [
        "text: fields.summary + fields.description; id: id; time: fields.created"
    ]


def test_records_may_differ_in_the_name_of_their_text():
    records = [*({"body": text} for text in TEXTS * 9), {"message": "Late"}, {"text": "Lost"}]
    assert read("a.jsonl", lines(records[:-1])).texts == [*TEXTS * 9, "Late"]
    assert read("a.jsonl", lines(records)).texts == [*TEXTS * 9, "Late", "Lost"]


def test_two_fields_of_prose_are_named():
    records = each(lambda n, t: {"form": {"Liked": t, "Disliked": TEXTS[n - 1]}})
    with pytest.raises(CdcError, match=r"could be the text \(form\.\w+ \| form\.\w+\)"):
        read("a.jsonl", lines(records))
    assert read("a.jsonl", lines(records), text_field="FORM.liked").texts == TEXTS


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("option", ["text_field", "id_field", "timestamp_field", "keep"])
def test_a_named_field_that_no_record_has_is_an_error(option, piped):
    content = lines(each(lambda n, t: {"title": "Help", "post": {"text": t}}))
    named = "title,post.txet" if option == "text_field" else "post.txet"
    with pytest.raises(CdcError, match=r"post\.txet: no record .* only post\.text, title"):
        read("a.jsonl", content, piped=piped, **{option: named})


@pytest.mark.parametrize("held", [0, 10**9])
def test_a_named_field_may_first_come_late(monkeypatch, held):
    monkeypatch.setattr("cdc_stream.transport.formats.survey.HELD_BYTES", held)
    content = lines([*ITEMS * 4000, {"note": "At last"}])
    assert read("a.jsonl", content, text_field="text,note").texts == [*TEXTS * 4000, "At last"]


@pytest.mark.parametrize("depth", [300, 200_000])
def test_an_item_that_is_nested_too_deep_is_refused_alone(depth):
    deep = '{"text": "a ] [", "x": ' + "[" * depth + "]" * depth + "}"
    found = read("a.json", f"[{json.dumps(ITEMS[0])}, {deep}, {json.dumps(ITEMS[1])}]")
    assert found.texts == TEXTS[:2]
    assert found.rejected == ["a.json, item 2: the record is nested more than 200 levels deep"]


@pytest.mark.parametrize("half", [rb"\ud83d", rb"\uDCC8"])
@pytest.mark.parametrize(("name", "form"), [("a.jsonl", b"%b\n"), ("a.json", b"[%b]")])
def test_half_an_emoji_does_not_cost_its_record(name, form, half):
    content = form % (rb'{"text": "late \ud83d\ude00 \\ud83d again ' + half + b'"}')
    assert read(name, content).texts == ["late 😀 \\ud83d again \ufffd"]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([["id", "text"], *enumerate(TEXTS)]),
        json.dumps({"range": "A1:B4", "values": [["id", "text"], *enumerate(TEXTS)]}),
        json.dumps({"columns": ["id", "text"], "index": [0, 1, 2], "data": [*enumerate(TEXTS)]}),
        "window.YTD.tweets.part0 = " + json.dumps([{"tweet": item} for item in ITEMS], indent=2),
    ],
    ids=lambda content: content[:20],
)
def test_rows_and_scripts_hold_records_too(content):
    found = read("export", content)
    assert (found.ids, found.texts) == (["0", "1", "2"], TEXTS)


@pytest.mark.parametrize("wrap", [dict, lambda record: {"data": record}])
def test_each_kind_of_record_gives_its_own_text(wrap):
    records = [{"id": 0, "selftext": TEXTS[0]}, *({"id": 1, "body": text} for text in TEXTS[1:])]
    assert read("a.jsonl", lines(map(wrap, records))).texts == TEXTS


def test_a_post_after_many_links_keeps_its_text():
    posts = [{"title": "A link", "selftext": ""}] * 300 + [{"title": "Help", "selftext": TEXTS[0]}]
    assert read("a.jsonl", lines(posts)).texts[-1] == f"Help\n\n{TEXTS[0]}"


def test_a_message_in_pieces_is_read_whole():
    message = {"text": ["Refund", {"type": "bold", "text": "today"}, "please"]}
    assert read("a.jsonl", lines([message])).texts[0].split() == ["Refund", "today", "please"]
