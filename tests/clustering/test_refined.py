"""Quality, ids and labels."""

from collections import Counter

import numba
import numpy as np
import pytest

from cdc_stream import StreamClusterer
from cdc_stream.arrays import Rows, parts
from cdc_stream.clustering.information.bottleneck import Members, Partition
from cdc_stream.clustering.information.neighbours import Links
from cdc_stream.clustering.naming.identity import heirs
from cdc_stream.entry import ASSIGNED, UNRECOGNIZED
from cdc_stream.text.scan import scan
from cdc_stream.text.stop_words import STOP_WORDS
from tests.support.runs import nmi, run
from tests.support.texts import Writer, feed, real_documents, word


def test_scipys_modules_are_recovered_better_than_by_the_paper():
    documents = real_documents()
    modules = len({document["label"] for document in documents})
    settled, streamed, published = (
        nmi(documents, run(documents, clusters=modules, **options).answers)
        for options in ({"batch": True}, {}, {"batch": True, "method": "paper"})
    )
    assert settled > 0.45
    assert streamed > 0.38
    assert settled > published + 0.1


@pytest.mark.parametrize("subjects", [5, 12])
def test_auto_finds_the_subjects_and_names_them(subjects):
    documents = feed(4000, subjects)
    result = run(documents, batch=True)
    assert nmi(documents, result.answers, "theme") > 0.85
    leading = {theme.keywords[0].word for theme in result.themes}
    assert leading >= {Writer.keywords(subject)[0] for subject in range(subjects)}
    assert len(result.themes) == subjects
    assert all(c.context_word in [k.word for k in c.keywords] for c in result.clusters)


def test_granularity_moves_the_count():
    coarse, fine = (run(real_documents(), batch=True, granularity=g).clusters for g in (0.5, 2))
    assert len(coarse) < len(fine)


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("method", ["refined", "paper"])
def test_tiny_inputs(batch, method):
    def answers(texts, **options):
        return run(texts, batch=batch, method=method, **options)

    assert answers([]).answers == []
    assert answers(["lone comet"]).column("status") == ["assigned"]
    assert answers(["the", "123", ""]).column("status") == ["empty"] * 3
    assert answers(["comet", "harbour", "violin"]).column("status") == ["assigned"] * 3
    assert len(set(answers(["the same old comet"] * 300).column("cluster")) - {None}) == 1
    many = answers(feed(10), clusters=50)
    assert many.column("status").count("assigned") >= 9
    assert method == "paper" or len(many.clusters) <= 10


def test_a_mixed_language_feed_has_no_function_words_in_its_labels():
    writer, documents = Writer(), []
    glue = {
        "german": "der die das und ist nicht mit für über auch".split(),
        "french": "le la les des est pas avec pour dans être".split(),
        "english": "the of and is not with for about also were".split(),
    }
    for document in writer.feed(1500, range(6)):
        words = list(glue.values())[document["label"] % 3]
        text = " ".join(f"{writer.random.choice(words)} {w}" for w in document["text"].split())
        documents.append({**document, "text": text})
    result = run(documents)
    shown = {word for label in result.column("label") if label for word in label.split(", ")}
    assert shown.isdisjoint(set().union(*(STOP_WORDS[language] for language in glue)))
    assert nmi(documents, result.answers) > 0.75


def test_named_topics_keep_their_names_while_others_are_found_around_them():
    topics = [{"name": f"topic {s}", "words": Writer.keywords(s)} for s in range(2)]
    topics.append({"name": "topic 2", "examples": [Writer(9, 40, 0.8).text(2)]})
    topics.append({"name": "never comes", "words": ["zeppelin"]})
    documents = feed(3000)
    result = run(documents, topics=topics, clusters=6)
    assert {event["label"] for event in result.events if event["documents"] == 200} >= {
        topic["name"] for topic in topics
    }
    for subject in range(5):
        labels = [
            a["label"]
            for a, d in zip(result.answers, documents, strict=True)
            if d["label"] == subject
        ]
        named = labels.count(f"topic {subject}")
        assert named > 0.85 * len(labels) if subject < 3 else named == 0
    assert result.column("label").count("never comes") < 30
    assert {c.name for c in result.clusters if c.topic} == {topic["name"] for topic in topics}
    assert nmi(documents, result.answers) > 0.75


def test_a_rare_named_topic_gets_its_documents_and_few_others():
    documents, writer = feed(3000, 8), Writer(3, length=40)
    for number in range(15):
        text = f"cocoa {writer.text(30)} {Writer(number, length=8).text(0)}"
        documents.insert(200 * number, {"text": text, "label": "cocoa"})
    labels = run(documents, topics=[{"name": "Cocoa", "words": ["cocoa"]}], batch=True).column(
        "label"
    )
    named = [d["label"] for d, label in zip(documents, labels, strict=True) if label == "Cocoa"]
    assert named.count("cocoa") >= 13
    assert len(named) <= 20


def test_five_named_topics_name_the_right_one():
    topics = [{"name": str(subject), "words": Writer.keywords(subject)} for subject in range(5)]
    documents = feed(2000)
    labels = run(documents, topics=topics, clusters=5).column("label")
    assert (
        sum(str(d["label"]) == label for d, label in zip(documents, labels, strict=True))
        > 0.85 * 2000
    )


@pytest.mark.parametrize("name", ["Mine", None])
def test_a_name_and_a_pin_outlast_the_subject(name):
    writer = Writer()
    with StreamClusterer(window=1000, clusters=5) as stream:
        answers = stream.learn(writer.feed(1000, range(5)))
        pinned = stream.tag([" ".join(Writer.keywords(0))])[0].cluster
        assert Counter(answer.cluster for answer in answers)[pinned] > 100
        stream.edit(pinned, name=name, pinned=True)
        stream.learn(writer.feed(4000, range(1, 7)))
        answer = stream.tag([" ".join(Writer.keywords(0))])[0]
    assert answer.cluster == pinned
    assert answer.label.split(", ")[0] == (name or Writer.keywords(0)[0])


def test_an_id_follows_its_leading_keyword_rather_than_the_strangers_that_it_drew():
    shared = np.array([[70, 30]])
    allowed = np.ones(shared.shape, bool)
    assert heirs(shared, allowed) == {0: 0}
    assert heirs(shared, allowed, np.array([[False, True]])) == {1: 0}


def test_a_short_text_needs_one_known_word_and_a_long_one_more():
    engine, known = run(feed(600)).engine, Writer.keywords(0)[0]
    unknown = [word(10**6 + number) for number in range(20)]
    texts = [" ".join(words) for words in (unknown[:5], [known, *unknown[:5]], [known, *unknown])]
    statuses = engine.assign(engine.count(scan(texts))).statuses
    assert statuses.tolist() == [UNRECOGNIZED, ASSIGNED, UNRECOGNIZED]


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_the_answers_are_the_same_when_kernels_are_shared_among_cores(method, monkeypatch):
    documents = feed(600)
    alone = run(documents, method=method).answers
    monkeypatch.setattr(parts, "STEPS_PER_PART", 1)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    assert run(documents, method=method).answers == alone


@pytest.mark.parametrize("is_apart", [True, False])
def test_a_challenger_gives_back_a_small_cluster_only_if_its_links_stay_inside(is_apart):
    old = np.repeat(range(21), [100] * 19 + [80, 20])
    new, random = np.minimum(old, 19), np.random.default_rng(0)
    members = Members(Rows.of([1] * 2000, old, np.ones(2000)), 21)
    subjects = old if is_apart else new
    targets = [random.choice(np.flatnonzero(subjects == own)) for own in subjects]
    links = Links(np.arange(2000), np.array(targets))
    found = links.restored(Partition(members, old), Partition(members, new), 1)
    assert found.labels.tolist() == subjects.tolist()
