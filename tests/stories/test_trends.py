import itertools
import random

import numpy as np
import pytest

from cdc_stream import StreamClusterer
from cdc_stream.store.encoding import encode_entry
from tests.support.runs import logged, new_engine, run
from tests.support.texts import Writer, feed, word

OUTAGE = ["payments", "outage", "checkout", "frozen", "gateway", "timeout"]
LAST_MONTH = 1.7e9
ALARMS = "story_trending", "word_emerging"


def surging(count, *starts):
    """A minute apart. From each start, 40 of 400 documents tell of one event in their own words."""
    documents, draw = feed(count, 12), random.Random(0)
    for number in (start + at for start in starts for at in draw.sample(range(400), 40)):
        words = [*draw.sample(OUTAGE, 4), *(word(draw.randrange(1500)) for _ in range(5))]
        documents[number] = {"id": f"outage{number}", "text": " ".join(words), "label": "outage"}
    return [{**d, "timestamp": LAST_MONTH + 60 * number} for number, d in enumerate(documents)]


def outage_times(documents):
    return sorted(d["timestamp"] for d in documents if d["label"] == "outage")


def decide(engine, documents):
    texts, times = [d["text"] for d in documents], np.array([d["timestamp"] for d in documents])
    return logged(engine, [d["id"] for d in documents], texts, times)


def log_of(documents, size, engine=None):
    engine = engine or new_engine()
    return [decide(engine, part) for part in itertools.batched(documents, size, strict=False)]


def alarms(log):
    return [event for entry in log for event in entry.events if event.type in ALARMS]


@pytest.mark.parametrize("warm_up", [200, 10_000])
def test_each_surge_trends_once_within_its_first_fifteen_documents(warm_up):
    documents = surging(6000, 2500, 5000)
    result, times = run(documents, warm_up=warm_up, clusters=5), outage_times(documents)
    first, second = result.events_of("story_trending")
    assert first["time"] in times[:15]
    assert second["time"] in times[40:55]
    assert result.answers[first["documents"] - 1]["story"] == first["subject"]
    assert set(first["label"].split(", ")) <= set(OUTAGE)


def test_words_that_emerge_together_are_one_event():
    (event,) = [e for e in alarms(log_of(surging(3000, 2000), 100)) if e.type == "word_emerging"]
    words = event.label.split(", ")
    assert len(words) > 1
    assert set(words) <= set(OUTAGE)
    assert words[0].startswith(event.subject)


def test_a_surge_that_goes_on_is_one_surge():
    found = alarms(log_of(surging(6000, *range(1500, 5600, 400)), 250))
    assert sorted(event.type for event in found) == list(ALARMS)


def test_copies_count_for_a_trend():
    documents = [
        {**d, "text": "The site is down again"} if d["label"] == "outage" else d
        for d in surging(3000, 2000)
    ]
    (event,) = alarms(log_of(documents, 100))
    assert event.type == "story_trending"
    assert event.time in outage_times(documents)[:15]


@pytest.mark.parametrize("size", [200, 10_000])
@pytest.mark.parametrize("order", ["newest first", "unsorted", "a third without times"])
def test_a_surge_is_found_at_its_own_time_in_any_order(order, size):
    documents = surging(8000, 2000)
    times = outage_times(documents)
    if order == "newest first":
        documents.reverse()
    elif order == "unsorted":
        random.Random(0).shuffle(documents)
    else:  # they get the time of their arrival
        for document in documents[::3]:
            document["timestamp"] = LAST_MONTH + 40 * 86400
    found = alarms(log_of(documents, size))
    assert sorted(event.type for event in found) == list(ALARMS)
    assert all(times[0] <= event.time <= times[-1] for event in found)


def test_the_end_of_a_subject_is_no_surge_in_a_file_that_is_newest_first():
    writer = Writer()
    documents = writer.feed(2500, range(10)) + writer.feed(2500, range(9))
    timed = [{**d, "timestamp": LAST_MONTH + number} for number, d in enumerate(documents)]
    assert alarms(log_of(timed[::-1], 200)) == []


@pytest.mark.parametrize("size", [200, 10_000])
@pytest.mark.parametrize("in_order", [True, False])
def test_a_shuffled_feed_is_quiet(size, in_order):
    documents, draw = surging(10_000, 1000, 4000), random.Random(0)
    times = sorted(LAST_MONTH + draw.uniform(0, 70 * 86400) for _ in documents)
    draw.shuffle(documents)
    documents = [{**d, "timestamp": time} for d, time in zip(documents, times, strict=True)]
    if not in_order:
        draw.shuffle(documents)
    assert len(alarms(log_of(documents, size))) <= len(documents) / 2000


def test_events_and_stories_do_not_depend_on_the_size_of_batches():
    documents = surging(2500, 1800)
    small, large = log_of(documents, 7), log_of(documents, 10_000)
    assert len(alarms(small)) == 2
    assert [(e.type, e.time) for e in alarms(small)] == [(e.type, e.time) for e in alarms(large)]
    assert np.array_equal(np.concatenate([entry.stories for entry in small]), large[0].stories)


@pytest.mark.parametrize("in_order", [True, False])
def test_a_restart_repeats_no_event_and_loses_none(in_order):
    documents = surging(5000, 1500, 4000)
    if not in_order:
        random.Random(0).shuffle(documents)
    log = log_of(documents, 250)
    assert [event.type for event in alarms(log)].count("story_trending") == 2
    for done in (n + 1 for n, entry in enumerate(log) if alarms([entry])):
        restarted = new_engine()
        for entry in log[:done]:
            restarted.apply(entry)
        rest = log_of(documents[250 * done :], 250, restarted)
        assert list(map(encode_entry, rest)) == list(map(encode_entry, log[done:]))


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize(("start", "is_trending"), [(500, False), (2500, True)])
def test_a_story_is_shown_as_trending_while_its_surge_is_recent(start, is_trending, newest_first):
    documents = surging(3000, start)
    with StreamClusterer(clusters=5) as stream:
        stream.learn(documents[::-1] if newest_first else documents)
        (event,) = [event for event in stream.events() if event.type == "story_trending"]
        trending = [story.id for story in stream.stories(1000) if story.trending]
    assert trending == [event.subject] * is_trending


def test_an_event_with_two_names_trends_once():
    documents, draw = feed(3000, 12), random.Random(0)
    for count, number in enumerate(sorted(2000 + at for at in draw.sample(range(400), 40))):
        names = OUTAGE[:3] if count < 14 else OUTAGE[3:] + OUTAGE[:1] * (count % 3 == 0)
        words = [*names, *(word(draw.randrange(1500)) for _ in range(4))]
        documents[number] = {"id": f"outage{number}", "text": " ".join(words)}
    assert len(run(documents, clusters=5).events_of("story_trending")) == 1
