"""The two levels, and what their ids mean."""

import csv
from collections import Counter

import numpy as np
import pytest

from cdc_stream import ContextClusterer, StreamClusterer
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Theme
from cdc_stream.clustering.naming.identity import next_catalogue
from cdc_stream.text.scan import scan
from tests.support.command import cdc
from tests.support.runs import nmi, run
from tests.support.texts import Writer, feed, real_documents, write


def nested_feed(count):
    """Each text is part a broad subject's, and part one of its narrow subjects'."""
    writer, documents, broad, narrow = Writer(length=9, focus=0.6), [], 3, 4
    for _ in range(count):
        subject = writer.random.randrange(broad * narrow)
        text = f"{writer.text(10 + subject // narrow)} {writer.text(20 + subject)}"
        documents.append({"text": text, "label": subject, "broad": subject // narrow})
    return documents


@pytest.mark.parametrize("subjects", [2, 3, 4])
@pytest.mark.parametrize("options", [{"batch": True}, {}, {"warm_up": 10_000}], ids=str)
def test_there_are_as_many_themes_as_subjects(subjects, options):
    documents = feed(1500, subjects)
    result = run(documents, **options)
    assert len(result.themes) == subjects
    assert nmi(documents, result.answers, "theme") > 0.8


def test_clusters_are_the_narrow_subjects_and_themes_the_broad_ones():
    documents = nested_feed(3000)
    result = run(documents, batch=True)
    assert nmi(documents, result.answers) > 0.9
    assert nmi([{"label": d["broad"]} for d in documents], result.answers, "theme") > 0.9
    pairs = set(zip(result.column("cluster"), result.column("theme"), strict=True))
    assert pairs == {(cluster.id, cluster.theme) for cluster in result.clusters}
    leads = {theme.words[0].word for theme in result.themes}
    assert leads == {Writer.keywords(10 + broad)[0] for broad in range(3)}


@pytest.mark.parametrize("method", ["refined", "paper"])
@pytest.mark.parametrize("count", [1, 12])
def test_a_number_of_clusters_is_a_limit_and_themes_group_them(count, method):
    result = run(nested_feed(1500), clusters=count, method=method)
    assert len(result.clusters) <= count
    assert {cluster.theme for cluster in result.clusters} == {theme.id for theme in result.themes}
    assert len(result.themes) < max(count, 2)
    assert [c is None for c in result.column("cluster")] == [
        label is None for label in result.column("theme_label")
    ]


@pytest.mark.parametrize("clusters", [12, "auto"])
def test_a_named_theme_has_clusters_found_inside_it(clusters):
    topics = [
        {"name": "First", "words": Writer.keywords(10), "level": "theme"},
        {"name": "Never comes", "words": ["zeppelin"], "level": "theme"},
    ]
    documents = nested_feed(2500)
    result = run(documents, topics=topics, clusters=clusters)
    pairs = list(zip(documents, result.answers, strict=True))
    assert np.mean([(d["broad"] == 0) == (a["theme_label"] == "First") for d, a in pairs]) > 0.95
    inside = {a["cluster"] for _, a in pairs[-500:] if a["theme_label"] == "First"}
    assert len(inside) >= 3
    assert "First" not in result.column("label")
    assert result.column("theme_label").count("Never comes") < 10
    assert {theme.name for theme in result.themes if theme.topic} == {"First", "Never comes"}


@pytest.mark.parametrize(
    "source", [real_documents, lambda: Writer(focus=0.25).feed(5000, range(25))]
)
def test_an_id_still_fits_the_first_documents_that_it_was_given(source):
    documents = source()
    result = run(list(documents))
    now = result.engine.assign(result.engine.count(scan([d["text"] for d in documents])))
    numbers = now.tags.clusters[:, 0]
    for field, live, ids in (
        ("cluster", result.clusters, now.cluster_ids),
        ("theme", result.themes, [theme for theme, _ in now.themes]),
    ):
        given, final = np.array(result.column(field)), np.array([*ids, None])[numbers]
        kept = [final[given == own.id][:30] == own.id for own in live if own.id in given]
        assert np.mean([flags.mean() >= 1 / 3 for flags in kept]) >= 0.95


def test_a_subject_at_one_percent_gets_a_cluster():
    writer = Writer()
    documents = writer.feed(12_000, [*range(11)] * 9 + [11])
    clusters = run(documents).column("cluster")
    own = Counter(c for c, d in zip(clusters, documents, strict=True) if d["label"] == 11)
    assert max(2 * n / (own.total() + clusters.count(c)) for c, n in own.items()) >= 0.5


@pytest.mark.parametrize(
    ("heir", "expected"),
    [
        ("c1", [("cluster_created", None), ("cluster_split", ["c1", "c3"])]),
        (
            "c2",
            [
                *[("cluster_created", None)] * 2,
                ("cluster_split", ["c2", "c3"]),
                ("cluster_retired", None),
            ],
        ),
    ],
)
def test_a_split_names_its_parts(heir, expected):
    def cluster(own):
        return Cluster(id=own, name=own, words=[], keywords=[], size=1, context_word="", theme="t1")

    themes = [Theme(id="t1", words=[], keywords=[], size=1)]
    before = Catalogue(clusters=[cluster("c1")], themes=themes)
    clusters, shared = [cluster(heir), cluster("c3")], np.array([[60, 40]])
    after = next_catalogue(before, clusters, themes, shared, np.zeros(1, bool), 100)
    assert [(event.type, event.parts) for event in after.events] == expected
    assert after.resolve("c1").id == heir


def test_the_events_account_for_every_id_and_label():
    result, live = run(list(real_documents())), {}
    for event in result.events:
        if event["type"] in ("cluster_created", "cluster_relabelled"):
            assert (event["subject"] in live) == (event["type"] == "cluster_relabelled")
            live[event["subject"]] = event["level"], event["label"]
        elif event["type"] in ("cluster_merged", "cluster_retired"):
            del live[event["subject"]]
        elif event["type"] == "cluster_split":
            assert live.keys() >= set(event["parts"])
    assert result.events_of("cluster_split")
    assert live == {c.id: ("cluster", c.label) for c in result.clusters} | {
        theme.id: ("theme", theme.label) for theme in result.themes
    }


def test_both_classes_and_a_table_show_themes(tmp_path):
    documents = nested_feed(900)
    texts = [document["text"] for document in documents]
    model = ContextClusterer().fit(texts)
    assert len(model.theme_ids_) == len(model.theme_labels_) == 3 < model.n_clusters_
    themes = [{"theme": theme} for theme in model.cluster_themes_[model.labels_]]
    assert nmi([{"label": d["broad"]} for d in documents], themes, "theme") > 0.9
    with StreamClusterer() as stream:
        stream.learn(texts)
        (answer,) = stream.tag(texts[:1])
        assert (answer.theme, answer.theme_label) in [(t.id, t.label) for t in stream.themes()]
    cdc("batch", write(tmp_path / "in.jsonl", documents), "--out", tmp_path / "out.csv")
    header, first, *_ = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    at = header.index("model") + 1
    assert header[at : at + 2] == ["theme", "theme_label"]
    assert first[at + 1] in model.theme_labels_
