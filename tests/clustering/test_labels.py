"""Labels read well, last while they are right, and differ."""

import numpy as np
import pytest

from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Keyword
from cdc_stream.clustering.naming.labels import labels
from cdc_stream.clustering.naming.themes import named_themes
from tests.support.runs import run
from tests.support.texts import Writer


def keywords(text):
    return [Keyword(word, word, 0.8**rank) for rank, word in enumerate(text.split())]


def texts(chosen):
    return [" ".join(keyword.word for keyword in words) for words in chosen]


@pytest.mark.parametrize(
    ("now", "label"),
    [
        ("crude barrel opec prices oil", "oil prices crude"),
        ("crude barrel opec prices", "crude barrel opec"),
        ("gas pipe well field oil prices crude", "gas pipe well"),
    ],
)
def test_a_label_changes_only_when_it_is_wrong(now, label):
    assert texts(labels([keywords(now)], [keywords("oil prices crude")])) == [label]


def test_no_two_labels_have_the_same_words_and_the_older_keeps_its_own():
    new, old = keywords("card lost stolen wallet"), keywords("lost stolen card phone")
    assert texts(labels([new, old], [None, old[:3]])) == ["card lost wallet", "lost stolen card"]
    assert texts(labels([new], [None], ["Stolen card, lost"])) == ["card lost wallet"]
    assert len(set(texts(labels([keywords("comet")] * 3, [None] * 3)))) == 3


def label_with(insertion, share=1.0):
    """That of a subject whose texts have these words in their midst."""
    writer = Writer(length=6, focus=0.6)
    documents = [
        f"{writer.text(n % 3)} {insertion * (n % 3 == 0 and n < 900 * share)} {writer.text(n % 3)}"
        for n in range(900)
    ]
    return run(documents, batch=True, clusters=3).answers[0]["label"].split(", ")


def test_a_whole_phrase_is_one_part_of_a_label_and_a_template_is_none():
    assert "exchange rate" in label_with("exchange rate")
    assert "世界杯" in label_with("世界杯")
    assert all(" " not in part for part in label_with("exchange rate", 0.1))
    assert all(" " not in part for part in label_with("foreign secretary visits harbour town"))


def test_reporting_verbs_and_filler_name_nothing():
    assert label_with("said please thanks")[0] == Writer.keywords(0)[0]


def test_a_themes_label_speaks_for_all_its_clusters():
    subjects = {"pin blocked reset": 50, "pin unblock code": 45, "passport": 20, "address": 15}
    clusters = [
        Cluster(id=f"c{size}", words=[], keywords=keywords(words), size=size, context_word="")
        for words, size in subjects.items()
    ]
    _, (theme,) = named_themes(Catalogue(), clusters, np.zeros(4, int), np.zeros((0, 4), int), 0)
    assert theme.label == "pin, passport, address"
