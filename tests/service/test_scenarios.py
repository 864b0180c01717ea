"""What feeds do, and what must hold when they do it."""

import string
from collections import Counter

import numpy as np
import pytest

from cdc_stream.clustering.corrections.edits import with_fields
from cdc_stream.entry import Documents
from cdc_stream.text.scan import scan
from tests.support.runs import commonest_labels, new_engine, nmi, run
from tests.support.texts import Writer, feed, real_documents, word


def clusters_of(subject, documents, answers):
    pairs = zip(documents, answers, strict=True)
    return Counter(answer["cluster"] for document, answer in pairs if document["label"] == subject)


@pytest.mark.parametrize("clusters", [10, "auto"])
def test_a_new_subject_is_announced_and_gets_a_cluster(clusters):
    writer = Writer()
    documents = writer.feed(6000, range(9)) + writer.feed(6000, range(10))
    result = run(documents, clusters=clusters)
    own = clusters_of(9, documents, result.answers)
    ((cluster, hits),) = own.most_common(1)
    assert 2 * hits / (own.total() + result.column("cluster")[6000:].count(cluster)) >= 0.7
    thirtieth = [number for number, d in enumerate(documents, 1) if d["label"] == 9][29]
    (announced,) = result.events_of("word_emerging")
    assert announced["subject"] in Writer.keywords(9)
    assert announced["documents"] <= thirtieth
    assert cluster in [event["subject"] for event in result.events_of("cluster_created")]


@pytest.mark.parametrize("clusters", [8, "auto"])
def test_a_subject_that_stops_is_retired_and_its_id_never_passes_on(clusters):
    writer = Writer()
    documents = writer.feed(3000, range(8)) + writer.feed(7000, range(1, 8))
    result = run(documents, clusters=clusters, window=2000)
    ((cluster, _),) = clusters_of(0, documents, result.answers).most_common(1)
    ends = result.events_of("cluster_retired", "cluster_merged")
    (end,) = [event for event in ends if event["subject"] == cluster]
    assert 3000 < end["documents"] <= 3000 + 2000 + 1000
    assert cluster not in result.column("cluster")[7000:]
    assert result.engine.model.catalogue.resolve(cluster) in result.clusters


def test_a_subject_that_is_silent_for_an_hour_comes_back_under_its_id():
    """The clock jumps between windows, as it would over all that a fast feed brings between."""
    writer, engine = Writer(), new_engine(window=3000)

    def live(subjects, now):
        texts = [document["text"] for document in writer.feed(1500, subjects)]
        engine.decide(Documents(texts, scan(texts), np.full(1500, now)), 1500 / 5000)
        engine.model = engine.method.fit(engine.sample(now), engine.recipe, engine.model)

    def cluster():
        assignments = engine.assign(engine.count(scan([writer.text(0) for _ in range(200)])))
        return assignments.cluster_ids[
            np.bincount(assignments.tags.clusters[:, 0] + 1).argmax() - 1
        ]

    for step in range(3):
        live(range(8), 0.3 * step)
    before = cluster()
    for now in (1, 1.3, 1.6, 600, 1800, 3000, 3600):
        live(range(1, 8), now)
    assert engine.model.catalogue.resolve(before).dormant
    assert cluster() == before
    for step in range(3):
        live(range(8), 3601 + 0.3 * step)
    assert cluster() == before
    assert not engine.model.catalogue.resolve(before).dormant
    for now in (4000, 4001, 4002, 4003 + 86400):
        live(range(1, 8), now)
    assert before in engine.model.catalogue.retired


def test_an_unchanging_feed_keeps_its_ids_and_labels_and_stays_quiet():
    result = run(feed(16_000, 12))
    halfway, end = (set(result.column("cluster")[at - 500 : at]) for at in (8000, 16_000))
    assert len(halfway & end) >= 0.9 * len(halfway)
    assert len(result.events_of("story_trending", "word_emerging")) <= 8
    assert [e for e in result.events_of("cluster_relabelled") if e["documents"] > 8000] == []


def test_a_footer_changes_neither_clusters_nor_stories():
    documents, writer = feed(6000, 8), Writer(1)
    footer = " ".join(word(10**5 + number) for number in range(30))
    signed = [
        {**d, "text": f"{d['text']}\n{footer}"} if writer.random.random() < 0.3 else d
        for d in documents
    ]
    clean, result = run(documents), run(signed)
    for field in ("cluster", "story"):
        assert nmi(signed, result.answers, field) > nmi(documents, clean.answers, field) - 0.02


def test_copies_are_marked_and_not_learnt_from():
    documents, mixed = feed(5000, 8), []
    for number, document in enumerate(documents):
        mixed.append(document)
        if number % 10 == 0:
            text = f"Win a <b>free</b> cruise today https://example.com/{number}"
            mixed.append({"id": f"spam{number}", "text": text.upper() if number % 20 else text})
    result = run(mixed)
    assert Counter(result.column("duplicate_of")) == {None: 5001, "spam0": 499}
    assert len({a["story"] for a in result.answers if a["id"].startswith("spam")}) == 1
    assert nmi(mixed, result.answers) > nmi(documents, run(documents).answers) - 0.02
    lexicon = result.engine.window.lexicon
    assert lexicon.df[lexicon.terms.tolist().index("cruis")] == 1


def test_other_numbers_make_another_document_and_copies_reach_back_only_through_the_window():
    texts = ["shares rose 5 percent", "shares rose 7 percent", "Shares rose 5 percent!"]
    documents = [{"id": f"n{number}", "text": text} for number, text in enumerate(texts)]
    marks = run([*documents, *feed(500), documents[1]], window=100).column("duplicate_of")
    assert [*marks[:3], marks[-1]] == [None, None, "n0", None]


def test_random_letters_get_no_cluster():
    random, documents = Writer().random, list(real_documents())
    for _ in range(len(documents) // 9):
        words = [
            "".join(random.choices(string.ascii_lowercase, k=random.randint(3, 9)))
            for _ in range(12)
        ]
        documents.insert(random.randrange(len(documents)), {"text": " ".join(words)})
    pairs = zip(documents, run(documents).column("cluster"), strict=True)
    counts = Counter(("label" in document, cluster is not None) for document, cluster in pairs)
    assert counts[False, True] <= 0.05 * (counts[False, True] + counts[False, False])
    assert counts[True, False] < 0.02 * len(real_documents())


def test_the_more_confident_half_makes_at_most_half_the_errors():
    documents = Writer(focus=0.25).feed(5000, range(10))
    pairs = [
        (a, d["label"])
        for a, d in zip(run(documents).answers, documents, strict=True)
        if a["cluster"]
    ]
    meaning = commonest_labels((answer["cluster"], label) for answer, label in pairs)
    pairs.sort(key=lambda pair: -pair[0]["confidence"])
    wrong = np.array([meaning[answer["cluster"]] != label for answer, label in pairs])
    assert wrong.mean() > 0.05
    assert wrong[: len(wrong) // 2].mean() <= wrong.mean() / 2


def test_a_text_on_two_subjects_shows_both():
    writer = Writer(length=30)
    documents = writer.feed(3000, range(8))
    pairs = [writer.random.sample(range(8), 2) for _ in range(100)]
    answers = run(documents + [" ".join(map(writer.text, pair)) for pair in pairs]).answers
    home = [clusters_of(s, documents, answers[:3000]).most_common(1)[0][0] for s in range(8)]
    shown = [{a["cluster"], *(o["cluster"] for o in a["alternatives"])} for a in answers[3000:]]
    assert sum({home[a], home[b]} <= ids for (a, b), ids in zip(pairs, shown, strict=True)) >= 80


@pytest.mark.parametrize("pinned", [False, True])
def test_no_cluster_takes_in_all_the_new_subjects_of_a_feed_that_drifts(pinned):
    writer, engine, largest = Writer(), new_engine(window=12_000), []
    for step in range(96):
        texts = [d["text"] for d in writer.feed(500, range(step, step + 12))]
        entry = engine.decide(Documents(texts, scan(texts), np.zeros(500)))
        if step % 6 == 5 and step > 20:
            engine.model = engine.method.fit(engine.sample(None), engine.recipe, engine.model)
            clusters = engine.assign(entry.counts).tags.clusters[:, 0]
            largest.append(max(Counter(clusters).values()) / 500)
        if pinned and step == 59:
            for cluster in engine.model.catalogue.clusters[::3]:
                engine.model = with_fields(engine.model, cluster.id, pinned=True)
    assert max(largest) < 0.25
