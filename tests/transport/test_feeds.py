"""Feeds, from files and from a local server that misbehaves."""

import json
import threading
from collections import defaultdict

import pytest
from xxhash import xxh3_64_intdigest

from cdc_stream.service.delivery.runner import Runner
from cdc_stream.service.pipeline.schedule import SCHEDULE
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.backend import Write
from cdc_stream.transport.formats.feed import read_feed
from cdc_stream.transport.sources import feeds as polling
from tests.servers.process import wait_for
from tests.servers.web import Receiver
from tests.support.command import Service, cdc
from tests.support.exports import read
from tests.support.forked import crash
from tests.support.runs import run
from tests.support.state import opened

RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel><title>Sky</title>
<item><guid>e1</guid><title>Comète</title><link>https://example.com/1</link>
<pubDate>Fri, 15 Mar 2024 10:30:00 GMT</pubDate><description>&lt;p&gt;ice&lt;/p&gt;</description>
</item></channel></rss>""".encode("latin-1")
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Sky</title><entry><id>e1</id>
<title>Comète</title><link href="https://example.com/1"/><updated>2024-03-15T10:30:00Z</updated>
<content type="html">&lt;p&gt;ice&lt;/p&gt;</content></entry></feed>""".encode()


def json_feed(*ids):
    entry = {"title": "Comète", "url": "https://example.com/1", "content_html": "<p>ice</p>"}
    items = [{"id": name, **entry, "date_published": "2024-03-15T10:30:00Z"} for name in ids]
    version = "https://jsonfeed.org/version/1.1"
    return json.dumps({"version": version, "title": "Sky", "items": items}).encode()


@pytest.mark.parametrize(
    ("name", "content"), [("a.rss", RSS), ("a.xml", ATOM), ("a.json", json_feed("e1")), ("a", ATOM)]
)
def test_an_entry_carries_its_title_link_source_and_time(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (answer,) = run(tmp_path / name).answers
    assert sorted(answer["label"].split(", ")) == ["Comète", "ice"]
    assert [answer[field] for field in ("id", "title", "link", "source", "timestamp")] == [
        *("e1", "Comète", "https://example.com/1", "Sky", "2024-03-15T10:30:00Z")
    ]


class Site(Receiver):
    def __init__(self):
        super().__init__()
        self.ids, self.requests, self.closing = ["e2", "e1"], defaultdict(list), threading.Event()

    def reply(self, request):
        path, known = request.path.partition("?")[0], request.headers["If-None-Match"]
        self.requests[path].append(known)
        body, tag = json_feed(*self.ids), f'"{len(self.ids)}"'
        match path:
            case "/moved":
                return 301, b"", {"Location": "/feed"}
            case "/late":
                self.closing.wait(SCHEDULE.first_model_seconds + 0.5)  # a quiet feed's patience
                late = json_feed(*"abcde").replace(b"Com", b"Harbour Gu")
                return 200, late.replace(b">ice", b">tide")
            case "/busy":
                return 429, b"", {"Retry-After": "3600"}
            case "/broken":
                return 200, iter([body[:40]]), {"Content-Length": len(body)}
            case "/huge":
                return 200, b" " * (polling.MAX_FEED_BYTES + 100)
            case "/slow":
                spaces = (b" " for _ in iter(lambda: self.closing.wait(0.05), True))
                return 200, spaces, {"Content-Length": 10**6}
            case "/own":
                return 200, self.body, {"ETag": self.tag}
        return (304, b"") if known == tag else (200, body, {"ETag": tag})


@pytest.fixture
def site():
    with Site() as server:
        yield server
        server.closing.set()


def test_the_first_model_knows_every_feed_however_late_one_answers(site):
    site.ids = [f"e{number}" for number in range(30)]
    urls = [f"{site.url}/feed", f"{site.url}/late"]
    answers = cdc("run", *urls, "--state", "memory", "--until-idle").lines
    assert [(answer["status"], answer["model"]) for answer in answers] == [("assigned", 1)] * 35


def test_each_entry_comes_once_across_polls_and_restarts_beside_dead_feeds(site, tmp_path):
    urls = [f"{site.url}/{path}?key=hunter2" for path in ("slow", "busy", "broken", "moved")]
    options = ["--state", tmp_path / "state.db", "--poll-seconds", 0.05]
    with Service("run", *urls, *options) as service:
        wait_for(lambda: len(service.lines) == 2, "the first entries")
        site.ids = ["e3", "e2", "e1"]
        wait_for(lambda: len(service.lines) == 3, "the new entry")
        wait_for(lambda: site.requests["/feed"].count('"3"') > 20, "conditional requests")
        assert service.stop() == 0
        assert [answer["id"] for answer in service.lines] == ["e1", "e2", "e3"]
        assert "answered 429" in service.log
        assert "hunter2" not in service.log
    assert len(site.requests["/busy"]) == 1
    assert 1 < len(site.requests["/broken"]) < len(site.requests["/feed"]) / 2
    site.ids = ["e4", "e3", "e2", "e1"]
    assert [a["id"] for a in cdc("run", urls[-1], *options, "--until-idle").lines] == ["e4"]


@pytest.mark.parametrize("step", ["append", "write_file"])
def test_an_entry_counts_as_seen_only_once_answered(site, tmp_path, step):
    command = ["run", f"{site.url}/feed", "--state", tmp_path / "state.db", "--until-idle"]
    crash(tmp_path / "trap", step, *command)
    assert [answer["id"] for answer in cdc(*command).lines] == ["e1", "e2"]
    assert cdc("check", "--state", tmp_path / "state.db", "--json").lines[0]["documents"] == 2


@pytest.mark.parametrize(
    ("path", "cause"), [("slow", "took more than"), ("huge", "larger than"), ("broken", "closed")]
)
def test_a_fetch_that_fails_says_why(site, monkeypatch, path, cause):
    monkeypatch.setattr(polling, "TIMEOUT_SECONDS", 0.5 if path == "slow" else 60)
    settings = Settings.of({"state": "memory", "until_idle": True})
    with Runner([f"{site.url}/{path}"], settings, Status()) as runner:
        runner.run()
    (failure,) = runner.sources[0].failures
    assert cause in failure


def rss(*items, head=""):
    body = "".join(f"<item><title>посылка {n}</title>{item}</item>" for n, item in enumerate(items))
    return f'{head}<rss version="2.0"><channel><title>Sky</title>{body}</channel></rss>'


def test_a_feed_may_start_with_a_blank_line_and_declare_its_encoding():
    content = rss("", head='\r\n<?xml version="1.0" encoding="windows-1251"?>').encode("cp1251")
    assert read("a.rss", content).texts == ["посылка 0"]


def test_a_feeds_dates_are_read_or_counted():
    dates = ["2024/03/05 12:00:00", "Tue, 05 Mar 2024 13:00:00 GMT+1", "2024/13/45"]
    found = read("a.rss", rss(*(f"<pubDate>{date}</pubDate>" for date in dates)))
    assert (found.times, found.unreadable_times) == (["2024-03-05T12:00"] * 2 + [None], 1)


def test_an_entry_with_too_many_tags_is_refused_alone():
    found = read("a.rss", rss(f"<description><![CDATA[{'<br>' * 50_001}]]></description>", ""))
    assert found.texts == ["посылка 1"]
    assert found.rejected == ["a.rss, item 1: the text is HTML with more than 50,000 tags"]


def test_a_relative_link_is_resolved_and_its_id_is_as_it_was():
    content = rss("<link>../posts/1</link>").encode()
    ((_, _, entry),) = read_feed(content, "feed", base="https://example.com/blog/feeds/all")
    assert (entry["id"], entry["link"]) == ("../posts/1", "https://example.com/blog/posts/1")


def polled(site, state, *items, tag='"a"'):
    """The titles that one poll answers. An item is its link and its title."""
    listed = "".join(f"<item><link>{at}</link><title>{title}</title></item>" for at, title in items)
    site.body, site.tag = f'<rss version="2.0"><channel>{listed}</channel></rss>'.encode(), tag
    return run(f"{site.url}/own", state=str(state), until_idle=True).column("title")


def test_entries_that_share_a_link_and_differ_in_text_are_each_answered(site, tmp_path):
    first, second, third = (("urn:quakes", f"Quake of magnitude {size}") for size in (4, 5, 6))
    assert polled(site, tmp_path / "s.db", second, first, first) == [first[1], second[1]]
    assert polled(site, tmp_path / "s.db", third, second) == [third[1]]
    assert polled(site, tmp_path / "s.db", third, second, first) == []


def test_entries_that_the_first_release_saw_stay_seen(site, tmp_path):
    state, url = tmp_path / "s.db", f"{site.url}/own"
    polled(site, state)
    position = json.dumps({"seen": [xxh3_64_intdigest(b"urn:a") >> 1]}).encode()
    with opened(state) as backend:
        name = f"feed:{url} {xxh3_64_intdigest(url.encode()):x}"
        backend.write(Write(put={("positions", name): position}))
    assert polled(site, state, ("urn:b", "Oil"), ("urn:a", "Comet")) == ["Oil"]
    assert polled(site, state, ("urn:a", "Comet fades")) == ["Comet fades"]


@pytest.mark.parametrize("sent", ['"caf\xe9"', '"东京"'.encode().decode("latin-1")])
def test_an_etag_goes_back_as_the_bytes_that_it_came_as(site, tmp_path, sent):
    for title in ("Comet", "Oil"):
        assert polled(site, tmp_path / "s.db", (title, title), tag=sent) == [title]
    assert site.requests["/own"] == [None, sent]
