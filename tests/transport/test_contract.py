"""What every source and every sink promises. One that joins the table of schemes joins here."""

import csv
import json
import os
from contextlib import ExitStack, closing

import pytest

from cdc_stream.arrays.packed import PackedBytes
from cdc_stream.settings import Settings
from cdc_stream.transport.records import Rejected, Target
from cdc_stream.transport.schemes import SINKS, SOURCES, find_sink, find_sources
from tests.servers.process import wait_for
from tests.servers.web import Receiver
from tests.support.runs import run

DOCUMENTS = [{"id": f"d{n}", "text": f"comète number {n}"} for n in range(7)]
IDS = [document["id"] for document in DOCUMENTS]
LINES = [json.dumps(document).encode() for document in DOCUMENTS]


class Claims:
    """The store's side, which keeps the positions of what was acknowledged."""

    def __init__(self):
        self.claimed, self.positions = set(), {}

    def claim(self, partitions, alias=""):
        self.claimed.update(partitions)

    def position(self, partition):
        is_alias = self.claimed and partition.startswith("inode:")
        assert partition in self.claimed or is_alias
        return self.positions.get(partition)

    def seen(self):
        return 0

    def settle(self, partition, through):
        assert partition in self.claimed


class Feed(Receiver):
    def reply(self, request):
        items = [{"id": item["id"], "content_text": item["text"]} for item in reversed(DOCUMENTS)]
        return 200, {"version": "https://jsonfeed.org/version/1.1", "items": items}


def a_file(request, stack, path):
    path.write_bytes(b"\n".join([*LINES, b""]))
    return str(path)


def standard_input(request, stack, path):
    stack.callback(os.close, saved := os.dup(0))
    stack.callback(os.dup2, saved, 0)
    os.dup2(stack.enter_context(open(a_file(request, stack, path), "rb")).fileno(), 0)  # noqa: SIM115
    return "-"


def a_feed(request, stack, path):
    return f"{stack.enter_context(Feed()).url}/feed"


def a_topic(request, stack, path):
    kafka = request.getfixturevalue("kafka")
    kafka.produce(topic := kafka.topic(), LINES)
    return kafka.url(topic)


FILLED = {"": a_file, "-": standard_input, "http://": a_feed, "kafka://": a_topic}


def test_every_source_and_sink_is_tried():
    assert {SOURCES[scheme] for scheme in FILLED} == set(SOURCES.values())
    assert set(SINKS) == {"", "-", "kafka://"}


@pytest.fixture(params=FILLED.values())
def name(request, tmp_path):
    """Of a source that holds DOCUMENTS."""
    with ExitStack() as stack:
        yield request.param(request, stack, tmp_path / "in.jsonl")


def drain(name, group, claims, *, acknowledge):
    settings = Settings.of({"state": "memory", "until_idle": True, "group": group})
    (source,) = find_sources([name], settings)
    source.open(claims)
    chunks = []

    def read():
        reading = source.read(3, 0.05)
        chunks.extend(reading.chunks)
        if acknowledge and reading.chunks:
            source.acknowledge(reading.chunks)
            claims.positions |= {c.partition: c.position for c in reading.chunks if c.position}
        return source.finished

    with closing(source):
        wait_for(read, "the source's end")
    return chunks


def ids(chunks):
    return [value["id"] for chunk in chunks for value in chunk.values]


def test_a_source_hands_over_each_record_once_and_in_order(name, group):
    claims = Claims()
    chunks = drain(name, group, claims, acknowledge=True)
    assert ids(chunks) == IDS
    assert all(len(chunk.offsets) == len(chunk.raws) for chunk in chunks)
    assert all(max(chunk.offsets) <= chunk.through for chunk in chunks)
    assert len({offset for chunk in chunks for offset in chunk.offsets}) == len(IDS)
    assert len({c.location(index) for c in chunks for index in range(len(c.raws))}) == len(IDS)
    assert {chunk.partition for chunk in chunks} - {None} == claims.claimed


def test_a_record_with_a_partition_comes_again_unchanged_until_it_is_acknowledged(name, group):
    def records(*, acknowledge):
        chunks = drain(name, group, claims, acknowledge=acknowledge)
        return [(c.partition, *r) for c in chunks for r in zip(c.offsets, c.raws, strict=True)]

    claims = Claims()
    first = records(acknowledge=False)
    assert len(first) == len(IDS)
    assert records(acknowledge=True) == [record for record in first if record[0]]
    assert records(acknowledge=True) == []


@pytest.fixture(params=["out.jsonl", "out.csv", "-", "kafka://"])
def end(request, tmp_path, capfdbinary):
    """A sink's name, and a function that gives the lines which it has delivered."""
    if request.param == "kafka://":
        kafka = request.getfixturevalue("kafka")
        topic = kafka.topic()
        return kafka.url(topic), lambda: [record.value() for record in kafka.consume(topic)]
    if request.param == "-":
        return "-", lambda: capfdbinary.readouterr().out.splitlines()
    path = tmp_path / request.param
    return str(path), lambda: path.read_bytes().splitlines()


def opened(option, name, *, resumed=False):
    sink = find_sink(Target(option, name, Settings.of({option: name})))
    sink.open(resumed=resumed, durable=True)
    return closing(sink)


def test_a_sink_has_delivered_all_in_order_once_flushed_also_across_a_restart(end):
    name, delivered = end
    lines = [json.dumps(answer).encode() for answer in run(DOCUMENTS).answers]
    with opened("out", name) as sink:
        sink.send([], PackedBytes.of_lines([]))
        sink.send(IDS[:3], PackedBytes.of_lines(lines[:3]))
        sink.flush()
    with opened("out", name, resumed=True) as sink:
        sink.send(IDS[3:], PackedBytes.of_lines(lines[3:]))
        sink.flush()
        if sink.tabular:
            assert [row["id"] for row in csv.DictReader(map(bytes.decode, delivered()))] == IDS
        else:
            assert delivered() == lines


def test_a_sink_keeps_each_dead_letter_whatever_its_bytes(end):
    name, delivered = end
    with opened("dead_letters", name) as sink:
        sink.reject([])
        sink.reject([Rejected("line 1", "no text", raw, None) for raw in (b"one\xff", b"two\n")])
        sink.flush()
        first, second = delivered()
    assert b"one" in first
    assert b"two" in second
