"""Reading a backlog ahead of its answers."""

from types import SimpleNamespace

import pytest

from cdc_stream.service.delivery.reader import read_live
from cdc_stream.service.status import Status
from cdc_stream.transport.records import Reading, Source
from cdc_stream.transport.sources.submissions import chunk_of
from tests.support.runs import new_engine

REWOUND = Reading(rewound=True)


class Scripted(Source):
    def __init__(self, readings, rewinds):
        self.readings, self.rewinds, self.reads = readings, rewinds, 0

    @property
    def is_rewinding(self):
        return bool(self.readings) and self.readings[0] is REWOUND

    def read(self, limit, wait):
        self.reads += 1
        self.finished = not self.readings
        return self.readings.pop(0) if self.readings else Reading()


def backlog(text):
    return Reading([chunk_of([text])], backlog=True)


def quiet(text):
    return Reading([chunk_of([text])])


def handed_on(*readings, rewinds=True):
    """Each batch's text, and how many reads had been made by then."""
    source, engine = Scripted(list(readings), rewinds), new_engine()
    engine.model = object()
    replica = SimpleNamespace(engine=engine, brought=0)
    options = replica, Status(), lambda: 0, True
    batches = read_live([source], lambda read: read.chunks[0].values[0], *options)
    return [(text, source.reads) for _, text in batches if text]


def test_a_backlog_is_read_one_batch_ahead_and_what_follows_it_does_not_wait():
    handed = handed_on(backlog("a"), backlog("b"), quiet("c"), quiet("d"))
    assert handed == [("a", 2), ("b", 3), ("c", 3), ("d", 4)]


class Lagging(Source):
    """A hundred at each read, with so many left after it."""

    live = True

    def __init__(self, lags):
        self.lags = iter(lags)

    def read(self, limit, wait):
        self.lag = next(self.lags)
        return Reading([chunk_of(["a"] * 100)])


@pytest.mark.parametrize(
    ("lags", "size"), [([300, 200, 100, 0], 400), ([250, 220, 150, 80, 30], 400), ([30] * 100, 200)]
)
def test_the_first_model_waits_for_what_was_there_and_not_for_what_keeps_coming(lags, size):
    replica = SimpleNamespace(engine=new_engine(), brought=0)
    options = replica, Status(), lambda: 10_000, True
    assert next(read_live([Lagging(lags)], lambda read: read.size, *options))[1] == size


def test_a_batch_that_will_be_read_again_is_dropped():
    assert handed_on(backlog("a"), backlog("b"), REWOUND, backlog("b")) == [("a", 2), ("b", 5)]
    assert handed_on(backlog("a"), quiet("b"), REWOUND, quiet("b")) == [("a", 2), ("b", 4)]


def test_a_quiet_feed_and_a_source_that_cannot_rewind_are_answered_at_once():
    assert handed_on(quiet("a")) == [("a", 1)]
    assert handed_on(backlog("a"), backlog("b"), rewinds=False) == [("a", 1), ("b", 2)]
