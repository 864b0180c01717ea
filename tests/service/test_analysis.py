"""The analyst's job: learn once, tag the next file, list, count and report."""

import csv
import io
import json
import re
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdc_stream import CdcError, StreamClusterer
from cdc_stream.service.counters import volumes
from cdc_stream.service.views.flat import flat_file
from cdc_stream.transport.sinks.columns import cell
from tests.support.command import Service, cdc, refusal
from tests.support.runs import run
from tests.support.state import cells
from tests.support.texts import Writer, feed, jsonl, write

JANUARY, DAY = 1_704_067_200, 86400
MARKUP = "<img src=x onerror=alert(1)> [a](http://b.example) | @here"


def tickets(documents, days=121, start=JANUARY):
    step = days * DAY / len(documents)
    return [
        {
            **document,
            "timestamp": start + number * step,
            "channel": ("chat", "email")[number % 3 > 0],
        }
        for number, document in enumerate(documents)
    ]


def surging():
    """Four months, in the last of which subject 0 has five times its weight."""
    writer = Writer()
    return tickets(writer.feed(1800, range(6)) + writer.feed(600, [*range(6), 0, 0, 0, 0]))


def test_batch_saves_what_tag_run_and_another_batch_go_on_from(state, tmp_path):
    documents = feed(1500, 6)
    first, second = (write(tmp_path / f"{n}.jsonl", documents[n : n + 1000]) for n in (0, 1000))
    answers = run(first, batch=True, clusters=6, state=state).answers
    assert answers == run(first, batch=True, clusters=6).answers
    ids = {answer["cluster"] for answer in answers}
    cdc("edit", answers[0]["cluster"], "--name", "Mine", "--state", state)

    before = cells(state)
    tagged = cdc("tag", first, "-", "--state", state, stdin=jsonl(documents[1000:])).lines
    assert cells(state) == before
    assert [a["cluster"] for a in tagged[:1000]] == [a["cluster"] for a in answers]
    assert (tagged[0]["label"], tagged[0]["story"], len(tagged)) == ("Mine", None, 1500)

    write(first, documents[:1200])
    again = run(first, batch=True, state=state).answers
    assert [a["id"] for a in again] == [d["id"] for d in documents[:1200]]
    assert ({a["cluster"] for a in again}, again[0]["label"]) == (ids, "Mine")
    assert all(answer["story"] for answer in again)

    write(second, feed(1500, 6)[1200:])
    assert run(first, state=state).answers == []
    assert {answer["cluster"] for answer in run(second, state=state).answers} == ids
    with StreamClusterer(state) as stream:
        assert stream.settings.clusters == 6
        assert sum(row["documents"] for row in stream.counts()) == 1500
    cdc("check", "--state", state)


def test_tag_follows_new_models_and_needs_one(tmp_path):
    state = tmp_path / "s.db"
    with StreamClusterer(state, clusters=3) as stream:
        assert "no model yet" in refusal("tag", "-", "--state", state)
        cluster = stream.learn(feed(300, 3))[0].cluster
        with Service("tag", "-", "--state", state) as service:
            service.send(jsonl(feed(1, 3)))
            service.await_lines(1)
            stream.edit(cluster, name="Renamed")
            service.send(jsonl(feed(1, 3)))
            assert [line["label"] == "Renamed" for line in service.await_lines(2)] == [False, True]


def test_counts_agree_with_pandas_on_the_documents(tmp_path):
    state, source = tmp_path / "s.db", write(tmp_path / "in.jsonl", surging())
    run(source, batch=True, state=str(state), facets="channel,label", clusters=6)
    cdc("documents", "--state", state, "--out", tmp_path / "d.csv")
    frame = pd.read_csv(tmp_path / "d.csv", parse_dates=["time"])
    assert list(frame["input_label"]) == [document["label"] for document in surging()]
    times = frame["time"].dt.tz_localize(None)
    with StreamClusterer(state) as stream:
        for per, code in ("hour", "h"), ("day", "D"), ("week", "W"), ("month", "M"):
            form = "%Y-%m-%dT%H:00:00Z" if per == "hour" else "%Y-%m-%d"
            starts = times.dt.to_period(code).dt.start_time.dt.strftime(form)
            rows = [row for row in stream.counts(per, by="Channel") if row["documents"]]
            found = {(r["period"], r["cluster"], r["channel"]): r["documents"] for r in rows}
            assert found == frame.groupby([starts, "cluster", "channel"]).size().to_dict()
        choice = {"since": "2024-02", "until": "2024-03-10", "where": {"channel": "chat"}}
        chosen = frame[(times >= "2024-02") & (times < "2024-03-10") & (frame["channel"] == "chat")]
        assert [row["id"] for row in stream.documents(**choice)] == list(chosen["id"])
        themes = Counter()
        for row in stream.counts(themes=True, **choice):
            themes[row["theme"]] += row["documents"]
        assert themes == Counter(chosen["theme"])
        word, theme = Writer.keywords(1)[0], frame["theme"][0]
        assert (
            stream.search(word, **choice).total == chosen["text"].str.contains(rf"\b{word}").sum()
        )
        assert len(stream.documents(theme=theme)) == (frame["theme"] == theme).sum()
        rising = stream.tag([" ".join(Writer.keywords(0))])[0].cluster
    table = cdc("counts", "--state", state, "--per", "month").out.splitlines()
    assert [line.split()[0] for line in table if "▲" in line] == [rising]
    (printed,) = cdc("counts", "--state", state, "--per", "month", "--json").lines
    assert list(printed[0]) == ["period", "cluster", "label", "documents"]


def test_counts_add_up_beyond_the_window_and_show_gaps(state, monkeypatch):
    monkeypatch.setattr(volumes, "KEPT_HOURS", 100)
    monkeypatch.setattr(volumes, "MAX_COMBINATIONS", 5)
    documents = tickets(feed(1000), 31) + tickets(feed(1000, seed=1), 30, JANUARY + 60 * DAY)
    documents.append({"text": "the", "timestamp": JANUARY + 89 * DAY})
    with StreamClusterer(state, window=300, clusters=5, facets="channel,id") as stream:
        stream.learn(documents)
    with StreamClusterer(state) as stream:
        months, channels = Counter(), Counter()
        for row in stream.counts("month", by="channel"):
            months[row["period"]] += row["documents"]
            channels[row["channel"]] += row["documents"]
        assert months == {"2024-01-01": 1000, "2024-02-01": 0, "2024-03-01": 1001}
        assert channels == Counter(document.get("channel") for document in documents)
        assert sum(r["documents"] for r in stream.counts(where="channel=chat")) == channels["chat"]
        assert sum(row["documents"] for row in stream.counts(by="id")) == 2001
        with pytest.raises(CdcError, match="too many values"):
            stream.counts(where="id=d1")
        with pytest.raises(CdcError, match=r"kept by the day.*--since (\S+)") as refused:
            stream.counts("hour")
        assert stream.counts("hour", since=str(refused.value).split()[-1])


@pytest.mark.parametrize(
    ("choice", "problem"),
    [
        ({"where": "chanel=chat"}, "'chanel' was not stored with --facets; these are: channel"),
        ({"where": "channel"}, "FIELD=VALUE"),
        ({"since": "01/02/2024"}, "--since: write a time"),
        ({"since": "2024-03", "until": "2024-02"}, "must be before"),
    ],
)
def test_a_slip_in_a_selection_is_refused(choice, problem):
    with StreamClusterer(facets="channel") as stream, pytest.raises(CdcError, match=problem):
        stream.documents(**choice)


def test_an_empty_state_has_empty_counts_and_a_report():
    with StreamClusterer() as stream:
        assert (stream.counts(), stream.documents()) == ([], [])
        assert "There are none" in stream.report()
        assert stream.report("md") == "# 0 documents\n"


def test_a_report_tells_what_rose_and_keeps_text_as_text(tmp_path):
    state = tmp_path / "s.db"
    with StreamClusterer(state, clusters=6, warm_up=2400, facets="channel") as stream:
        stream.learn([*surging(), {"text": "=1+1", "channel": "=cmd()", "timestamp": JANUARY}])
        stream.edit(stream.tag([" ".join(Writer.keywords(0))])[0].cluster, name=MARKUP)
        page, digest = stream.report(), stream.report("md")
    assert "<img" not in page and "&lt;img src=x" in page
    assert not re.search(r"<script|<link|src=\"|url\(", page)
    (rose,) = [line for line in digest.splitlines() if "Rose" in line]
    assert r"\<img src=x onerror=alert(1)\> \[a\](http\://b.example) \| \@here" in rose
    assert "Since 2024-04-01" in digest and digest.startswith("# 2,401 documents")
    out = tmp_path / "out.csv"
    cdc("documents", "--state", state, "--where", "channel==cmd()", "--out", out)
    (row,) = csv.DictReader(out.open())
    assert (row["text"], row["channel"]) == ("'=1+1", "'=cmd()")
    assert "exists" in refusal("counts", "--state", state, "--out", out)


def test_a_feed_stores_its_title_link_and_source(tmp_path):
    item = {"id": "e1", "title": "Comet", "url": "https://example.com/1", "content_text": "ice"}
    content = {"version": "https://jsonfeed.org/version/1.1", "title": "Sky", "items": [item]}
    (tmp_path / "a.json").write_text(json.dumps(content))
    for kept, title in ("full", "Comet"), ("none", None):
        run(tmp_path / "a.json", state=str(tmp_path / kept), store_text=kept)
        with StreamClusterer(tmp_path / kept) as stream:
            (row,) = stream.documents(where={"source": "Sky"})
        assert (row.get("title"), row["link"]) == (title, "https://example.com/1")


@given(st.lists(st.text() | st.none() | st.integers() | st.booleans(), min_size=2))
def test_a_row_is_what_the_csv_module_would_write(values):
    record, text = {f"k{n}": value for n, value in enumerate(values)}, io.StringIO()
    csv.writer(text).writerows([record, map(cell, values)])
    assert flat_file([record], list(record), as_csv=True) == text.getvalue().encode()


def test_an_ignored_surge_raises_no_theme_in_the_counts(tmp_path):
    state, documents = str(tmp_path / "s.db"), surging()
    answers = run(documents, batch=True, clusters=6, state=state).answers
    spam = Counter(answer["cluster"] for answer in answers[-600:]).most_common(1)[0][0]
    command = "counts", "--themes", "--per", "month", "--state", state
    assert "▲" in cdc(*command).out
    cdc("edit", spam, "--ignore", "--state", state)
    assert "▲" not in cdc(*command).out


def test_two_spellings_of_a_field_are_one_field():
    with StreamClusterer(facets=["channel"]) as stream:
        stream.learn(tickets(feed(90)))
        assert len(stream.documents(where=["Channel=email", "channel=chat"])) == 90
