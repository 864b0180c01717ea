"""Revisions and the catalogue in files, webhooks, alerts, messages for people, and contracts."""

import base64
import json
import re
from pathlib import Path

import pytest
from standardwebhooks import Webhook

from cdc_stream import CdcError, StreamClusterer
from cdc_stream.messages import CONTRACTS, Listing, Revision
from cdc_stream.service.downstream import queue
from tests.servers.process import wait_for
from tests.servers.web import Receiver
from tests.support.command import SERVE, Service, cdc, refusal
from tests.support.erasure import SECRET, traces
from tests.support.runs import run, run_into
from tests.support.tables import assert_mirrors
from tests.support.texts import Writer, feed, read_rows, write

KEY = "whsec_" + base64.b64encode(b"k" * 32).decode()
START = 1.7e9


def test_files_mirror_the_views_after_corrections_erasures_and_repeated_ids(state, tmp_path):
    paths = {name: str(tmp_path / name) for name in ("out", "revisions", "catalogue")}
    writer, source = Writer(focus=0.3), tmp_path / "in.jsonl"

    def told():
        run_into(write(source, documents), state=state, warm_up=50, **paths)
        return assert_mirrors(state, *map(read_rows, paths.values()))

    documents = [SECRET, *writer.feed(2000, range(6))]
    told()
    documents += [{**d, "id": f"d{n}"} for n, d in enumerate(writer.feed(900, range(9)))]
    with StreamClusterer(state) as stream:
        one, other = (cluster.id for cluster in stream.clusters()[:2])
        stream.edit(one, merge=other)
        stream.erase(SECRET["id"])
    assert SECRET["id"] not in told()
    assert traces(state) == set()
    before = read_rows(paths["revisions"])
    told()
    assert read_rows(paths["revisions"]) == before
    with StreamClusterer(state) as stream:
        stream.edit(undo=True)
    told()
    for name, shape in ("revisions", Revision), ("catalogue", Listing):
        assert all(shape(**own).model_dump() == own for own in read_rows(paths[name]))


def test_a_webhook_gets_every_event_though_it_was_down_and_the_worker_killed(state):
    documents, env = feed(2000, 8), {"CDC_WEBHOOK_SECRET": KEY}
    with Receiver() as receiver:
        receiver.is_down = True
        command = *SERVE, "--state", state, "--events", f"{receiver.url}/hunter2"
        with Service(*command, env=env) as service, service.client() as client:
            for first in range(0, 2000, 500):
                client.post(
                    "/api/documents", json=documents[first : first + 500]
                ).raise_for_status()
            wait_for(lambda: not client.get("/api/health").json()["well"], "the concern")
            assert re.search(
                r'cdc_events_waiting{endpoint="events"} [1-9]', client.get("/metrics").text
            )
            assert "hunter2" not in service.log + client.get("/api/health").text
            known = {event["id"] for event in client.get("/api/events?limit=100").json()}
        receiver.is_down = False
        with Service(*command, env=env):

            def verified():
                return {
                    Webhook(KEY).verify(body, own)["id"] for own, body in list(receiver.requests)
                }

            assert known
            wait_for(lambda: known <= verified(), "the events")


def test_a_backlog_is_bounded_and_a_refused_event_stops_no_other(tmp_path, monkeypatch):
    class Picky(Receiver):
        def reply(self, request):
            self.refused = getattr(self, "refused", request.body)
            return (400, {}) if request.body == self.refused else super().reply(request)

    monkeypatch.setattr(queue, "MAX_WAITING", 5)
    source = write(tmp_path / "in.jsonl", feed(500, 8))
    with Picky() as receiver:
        options = {"events": receiver.url, "webhook_secret": KEY, "state": str(tmp_path / "s.db")}
        receiver.is_down = True
        status = run_into(source, out=str(tmp_path / "out"), **options)
        assert (status.backlogs["events"], status.dropped["events"] > 0) == (5, True)
        receiver.is_down = False
        with Service(*SERVE, *(f"--{n.replace('_', '-')}={v}" for n, v in options.items())):
            wait_for(lambda: len(receiver.requests) == 4, "the others")


def timed(documents):
    return [{**d, "timestamp": START + 60 * n} for n, d in enumerate(documents)]


def test_an_alert_is_raised_once_for_each_episode():
    documents = timed(feed(3000))
    for at in (100, 900, 1000, 1001, 1002, 1003, 1020, 1021, 1022, 2500, 2505, 2510):
        documents[at]["text"] += " outage"
    alerts = [{"name": "Many", "query": "outages", "count": 3, "minutes": 30}]
    alerts.append({"name": "Any", "query": "outage", "minutes": 120})
    result = run(documents, alerts=alerts, window=500, dashboard_url="https://example.com/tags")
    raised = sorted((e["label"], (e["time"] - START) / 60) for e in result.events_of("alert"))
    assert raised == [("Any", 100), ("Any", 900), ("Any", 2500), ("Many", 1002), ("Many", 2510)]
    first = next(e for e in result.events_of("alert") if e["label"] == "Many")
    assert [example["id"] for example in first["examples"]] == ["d1002", "d1001", "d1000"]
    assert (first["count"], first["link"]) == (3, "https://example.com/tags/#/search?q=outages")


def test_an_alert_for_a_rise_in_a_named_cluster():
    writer, topics = Writer(focus=0.6), [{"name": "Cards", "words": Writer.keywords(0)}]
    options = {"alerts": [{"name": "Up", "cluster": "cards", "rise": True}], "topics": topics}
    steady = writer.feed(3000, range(6))
    assert run(timed(steady), clusters=6, **options).events_of("alert") == []
    surging = timed(steady + writer.feed(500, [0, 0, 0, 0, *range(6)]))
    assert len(run(surging, clusters=6, **options).events_of("alert")) == 1


def test_two_workers_raise_one_alert_and_a_restart_none(redis, tmp_path):
    alerts = json.dumps([{"name": "Comets", "query": "comet", "count": 2}])

    def worker(name):
        return Service(
            *SERVE, "--state", redis.url, "--alerts", alerts, "--events", tmp_path / name
        )

    def raised():
        return [e for path in tmp_path.iterdir() for e in read_rows(path) if e["type"] == "alert"]

    for _ in range(2):
        with worker("a") as one, worker("b") as other, one.client() as a, other.client() as b:
            for number, client in enumerate([a, b] * 3):
                client.post("/api/documents", json=[*feed(20, seed=number), f"comet {number}"])
                wait_for(lambda number=number: raised() or not number, "the alert")
            assert (one.stop(), other.stop()) == (0, 0)
        assert len(raised()) == 1


def test_people_get_one_message_with_no_mention_or_markup(tmp_path):
    text = "comet <!channel> @here *now* [x](https://evil.example) `a`\n# big"
    source = write(tmp_path / "in.jsonl", [*feed(300, 20), {"text": text}])
    alerts = [{"name": "Comets", "query": "comet"}]
    with Receiver() as receiver:
        url = receiver.url.replace("http", "json")
        run_into(source, out=str(tmp_path / "out"), notify=url, alerts=alerts, clusters=20)
    messages = [json.loads(body)["message"] for _, body in receiver.requests]
    assert 1 <= len(messages) <= 2  # the last comes at the close
    assert all(
        part in "".join(messages) for part in ("Alert: Comets", "channel", "New cluster", "more")
    )
    assert not re.search(r"[<>@*`\[\]#]|://|evil\.example", "".join(messages))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--events", "https://127.0.0.1:1/hunter2"], "CDC_WEBHOOK_SECRET"),
        (["--notify", "nothing://hunter2"], "no such URL"),
        (["--alerts", '[{"name": "a", "query": "b"}]'], "--events or --notify"),
        (["--alerts", '[{"name": "a", "query": "(b"}]', "--events", "-"], "alert 'a': this ("),
        (["--alerts", '[{"name": "a"}]'], "`query` or `cluster`"),
        (["--out-format", "avro"], "--schema-registry"),
    ],
)
def test_a_slip_is_refused_and_shows_no_secret(options, message):
    line = refusal("run", "-", "--state", "memory", *options)
    assert (message in line, "hunter2" in line) == (True, False)


def test_nest_on_files(tmp_path):
    (tmp_path / "in.csv").write_text("ticket,text\n7,comet ice\n8,comet dust\n")
    for command in ("run", "batch"):
        record = cdc(command, tmp_path / "in.csv", "--nest", "tags").lines[0]
        assert (list(record), record["tags"]["status"]) == (["ticket", "text", "tags"], "assigned")
    with pytest.raises(CdcError, match="--nest is for JSON"):
        run_into(tmp_path / "in.csv", nest="tags", out=str(tmp_path / "out.csv"))


def assert_still_reads(old, new, place):
    """Fields may be added at the end, and kinds to a list of kinds. Nothing else may change."""
    for key, value in old.items():
        if key in ("properties", "$defs"):
            assert list(value) == [name for name in new[key] if name in value], place
            for name, own in value.items():
                assert_still_reads(own, new[key][name], f"{place}.{name}")
        elif key in ("enum", "required"):
            assert set(value) <= set(new[key]), place
        elif key not in ("description", "title"):
            assert new[key] == value, place


@pytest.mark.parametrize("name", CONTRACTS)
def test_a_contract_stays_backward_compatible(name):
    old = json.loads((Path(__file__).with_name("contracts") / f"{name}.json").read_text())
    new = json.loads(cdc("schema", name).out)
    assert_still_reads(old, new, name)
    assert new["required"] == old["required"]
    assert list(new["properties"])[: len(old["properties"])] == list(old["properties"])
