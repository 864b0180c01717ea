"""Reading a backlog ahead of its answers."""

from types import SimpleNamespace

from cdc_stream.service.feeding import read_live
from cdc_stream.service.status import Status
from cdc_stream.transport.records import Reading, Source
from cdc_stream.transport.submissions import chunk_of
from tests.support.runs import new_engine

REWOUND = Reading(rewound=True)


class Scripted(Source):
    def __init__(self, readings, rewinds):
        self.readings, self.rewinds, self.reads = readings, rewinds, 0

    def read(self, limit, wait):
        self.reads += 1
        self.finished = not self.readings
        return self.readings.pop(0) if self.readings else Reading()


def backlog(text):
    return Reading([chunk_of([text])], backlog=True)


def handed_on(*readings, rewinds=True):
    """Each batch's text, and how many reads had been made by then."""
    source, engine = Scripted(list(readings), rewinds), new_engine()
    engine.model = object()
    replica = SimpleNamespace(engine=engine)
    batches = read_live([source], lambda read: read.chunks[0].values[0], replica, Status())
    return [(text, source.reads) for _, text in batches if text]


def test_a_backlog_is_read_one_batch_ahead_to_its_end():
    last = Reading([chunk_of(["c"])])
    assert handed_on(backlog("a"), backlog("b"), last) == [("a", 2), ("b", 3), ("c", 4)]


def test_a_batch_that_will_be_read_again_is_dropped():
    assert handed_on(backlog("a"), backlog("b"), REWOUND, backlog("b")) == [("a", 2), ("b", 5)]


def test_a_quiet_feed_and_a_source_that_cannot_rewind_are_answered_at_once():
    assert handed_on(Reading([chunk_of(["a"])])) == [("a", 1)]
    assert handed_on(backlog("a"), backlog("b"), rewinds=False) == [("a", 1), ("b", 2)]
