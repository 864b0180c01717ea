import random
from collections import Counter

import numpy as np
import pytest

from cdc_stream import StreamClusterer
from cdc_stream.store.encoding import encode_entry
from cdc_stream.stories.table import story_ids
from tests.support.runs import logged, new_engine, nmi, run
from tests.support.texts import Writer, feed, word

QUAKE = "earthquake shakes harbour city, buildings collapse"


def decide(engine, texts):
    return logged(engine, texts, texts, np.zeros(len(texts)))


def stories(entry):
    return [f"s{row.tobytes().decode()}" for row in story_ids(entry.stories).data.reshape(-1, 24)]


def test_an_event_has_its_id_from_its_first_document_and_trends():
    documents = feed(6000)
    for number in range(30):
        documents.insert(5000 + 10 * number, {"id": "quake", "text": f"{QUAKE} {word(number)}"})
    result = run(documents)
    (story,) = {answer["story"] for answer in result.answers if answer["id"] == "quake"}
    assert result.column("story").count(story) == 30
    (trend,) = [event for event in result.events_of("story_trending") if event["subject"] == story]
    assert 5000 < trend["documents"] < 5150
    assert set(trend["label"].split(", ")) <= set(QUAKE.replace(",", "").split())


def test_events_that_come_in_bursts_are_told_apart():
    writer = Writer(length=10, focus=0.7)
    documents = [d for first in range(5, 100) for d in writer.feed(40, range(first, first + 4))]
    assert nmi(documents, run(documents).answers, "story") > 0.85


def earnings_reports(draw):
    """Two fifths of the feed, each about a firm of its own."""
    form = "quarter profit loss share cents revenue million average dividend payable year note"
    for number, document in enumerate(feed(8000, 12)):
        firm = [word(10**5 + 2 * number + part) for part in range(2)]
        report = " ".join([*firm, *draw.sample(form.split(), 9)])
        yield report if draw.random() < 0.4 else document["text"]


def card_questions(draw):
    """Sixty matters, each in three words of its own and the same few that everyone uses."""
    stock = "card card card account money payment help need app transfer top get".split()
    for _ in range(8000):
        matter = draw.randrange(60)
        own = [word(10**5 + 3 * matter + part) for part in draw.sample(range(3), 2)]
        yield " ".join(["my", *draw.sample(stock, 4), *own, word(draw.randrange(1500))])


@pytest.mark.parametrize("warm_up", [200, 10_000])
@pytest.mark.parametrize("texts", [earnings_reports, card_questions])
def test_shared_wording_does_not_snowball(texts, warm_up):
    engine = run(list(texts(random.Random(0))), warm_up=warm_up, clusters=5).engine
    sizes = Counter(engine.stories.current(engine.window.story_slots.values).tolist())
    assert max(sizes.values()) < 0.03 * sizes.total()


def test_an_event_that_floods_the_feed_stays_one_story():
    draw, documents = random.Random(0), list(card_questions(random.Random(0)))[:5000]
    flood = draw.sample(range(3500, 5000), 600)
    for number in flood:
        words = draw.sample(QUAKE.split(), 4)
        documents[number] = " ".join(["card", *words, word(draw.randrange(1500))])
    given = run(documents, clusters=5).column("story")
    assert max(Counter(given[number] for number in flood).values()) > 0.95 * len(flood)


def test_the_headline_is_the_most_central_document():
    texts = [
        "Earthquake shakes harbour, says the mayor",
        QUAKE,
        "Buildings collapse in city earthquake, schools shut",
        "Harbour city earthquake: football match postponed",
    ]
    with StreamClusterer() as stream:
        stream.learn(texts)
        (story,) = stream.stories()
    assert (story.size, story.headline) == (4, QUAKE)


def test_a_story_ages_out_with_the_window():
    def is_remembered(window):
        ids = run([QUAKE, *feed(1000), f"{QUAKE} again today"], window=window).column("story")
        return ids[0] == ids[-1]

    assert is_remembered(2000)
    assert not is_remembered(200)


def test_twins_from_two_workers_merge_and_the_older_id_wins():
    one, other = new_engine(), new_engine()
    older = decide(one, [f"{QUAKE} overnight"])
    younger = decide(other, ["violin recital", f"{QUAKE} downtown"])
    one.apply(younger)
    other.apply(older)
    merging = decide(other, [f"{QUAKE} rescue"])
    one.apply(merging)
    (event,) = merging.events
    assert event.type == "story_merged"
    assert (event.subject, event.successor) == (stories(younger)[1], stories(older)[0])
    assert stories(merging) == stories(decide(one, [f"{QUAKE} downtown aid"])) == stories(older)


@pytest.mark.parametrize("window", [100_000, 500])
def test_an_engine_that_applied_the_log_decides_as_the_one_that_wrote_it(window):
    writer = Writer(length=10, focus=0.7)
    leader, follower = new_engine(window=window), new_engine(window=window)
    batches = [[d["text"] for d in writer.feed(200, range(n, n + 6))] for n in range(20)]
    log = [decide(leader, texts + texts[:5]) for texts in batches[:16]]
    assert sum(len(entry.story_merges) for entry in log) > 5
    for entry in log:
        follower.apply(entry)
    assert follower.stories.state.masses.tobytes() == leader.stories.state.masses.tobytes()
    for texts in batches[16:]:
        assert encode_entry(decide(follower, texts)) == encode_entry(decide(leader, texts))


def test_an_endless_vocabulary_levels_off(monkeypatch):
    monkeypatch.setattr("cdc_stream.engine.SPARE_TERMS", 1000)
    documents = Writer().feed(12_000, range(5, 3000))
    engine = run(documents, window=300).engine
    assert len({word for document in documents for word in document["text"].split()}) > 30_000
    assert len(engine.window.lexicon) < 3 * np.count_nonzero(engine.window.lexicon.df) + 2000
    assert len(engine.stories.state.stories) < 1500
