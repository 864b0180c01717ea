"""Search against brute force."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from cdc_stream import CdcError, StreamClusterer
from tests.support.texts import real_documents, word

WORDS = st.integers(0, 7).map(word)
LEAVES = st.lists(WORDS, min_size=1, max_size=3).map(lambda words: ("PHRASE", words))
QUERIES = st.recursive(
    LEAVES,
    lambda inner: (
        st.tuples(st.sampled_from(["AND", "OR"]), st.lists(inner, min_size=2, max_size=3))
        | st.tuples(st.just("NOT"), st.lists(inner, min_size=1, max_size=1))
    ),
    max_leaves=5,
)
CORPORA = st.lists(
    st.lists(WORDS, min_size=1, max_size=7).map(" ".join), min_size=1, max_size=40, unique=True
)
WINDOW = 25


def written(query):
    kind, parts = query
    if kind == "PHRASE":
        return f'"{" ".join(parts)}"' if len(parts) > 1 else parts[0]
    inner = f" {kind} ".join(map(written, parts))
    return f"(NOT {inner})" if kind == "NOT" else f"({inner})"


def matches(query, text):
    kind, parts = query
    if kind == "PHRASE":
        return f" {' '.join(parts)} " in f" {text} "
    results = [matches(part, text) for part in parts]
    return {"AND": all(results), "OR": any(results), "NOT": not results[0]}[kind]


def wanted_words(query, wanted=True):
    kind, parts = query
    if kind == "PHRASE":
        return set(parts) if wanted else set()
    return set().union(*(wanted_words(part, wanted != (kind == "NOT")) for part in parts))


def vector(words, window):
    df = Counter(term for text in window for term in set(text.split()))
    tf = Counter(words)
    return [tf[t] and (1 + math.log(tf[t])) * math.log(1 + len(window) / df[t]) for t in sorted(df)]


def scores(result):
    for folder in result.folders:
        ranked = [document.score for document in folder.documents]
        assert ranked == sorted(ranked, reverse=True)
        assert {document.cluster for document in folder.documents} == {folder.cluster}
    assert sum(folder.count for folder in result.folders) == result.total
    return {d.id: d.score for folder in result.folders for d in folder.documents}


@settings(max_examples=150)
@given(CORPORA, QUERIES)
def test_boolean_phrase_and_ranked_results_as_the_window_moves(texts, query):
    with StreamClusterer(window=WINDOW) as stream:
        for end in range(15, len(texts) + 15, 15):
            stream.learn([{"id": text, "text": text} for text in texts[end - 15 : end]])
            window = texts[:end][-WINDOW:]
            probe, expected = vector(wanted_words(query), window), {}
            for text in (text for text in window if matches(query, text)):
                own = vector(text.split(), window)
                product = sum(a * b for a, b in zip(own, probe, strict=True))
                expected[text] = product and product / math.hypot(*own) / math.hypot(*probe)
            found = scores(stream.search(written(query), folders=30, per_folder=30))
            assert found == pytest.approx(expected, abs=1e-4)


@settings(max_examples=40)
@given(CORPORA)
def test_examples_and_contexts(texts):
    example = texts[0].split()
    with StreamClusterer() as stream:
        stream.learn([{"id": text, "text": text} for text in texts])
        found = scores(stream.similar(texts[0], folders=40, per_folder=40))
        context = stream.context(example[0])
    expected = {
        text: 1 - jensenshannon(vector(text.split(), texts), vector(example, texts), 2) ** 2
        for text in texts
        if set(text.split()) & set(example)
    }
    expected = {text: 1 if math.isnan(score) else score for text, score in expected.items()}
    assert found == pytest.approx(expected, abs=1e-4)
    having = [text for text in texts if example[0] in text.split()]
    counts = Counter(" ".join(having).split())
    assert context.df == len(having)
    assert context.entropy == pytest.approx(entropy(list(counts.values()), base=2), abs=1e-4)
    probabilities = {other.word: other.probability for other in context.context}
    assert probabilities == pytest.approx({t: n / counts.total() for t, n in counts.items()})


@pytest.fixture(scope="module")
def scipy_stream():
    with StreamClusterer() as stream:
        stream.learn(real_documents())
        yield stream


def test_folders_have_phrases_and_marked_snippets(scipy_stream):
    result = scipy_stream.search("transforms")
    assert len(result.folders) > 1
    assert "fourier" in " ".join(result.folders[0].phrases).lower()
    for document in result.folders[0].documents:
        marked = [piece.text.lower() for piece in document.snippet if piece.marked]
        assert marked and all(text.startswith("transform") for text in marked)


def test_a_trailing_not_excludes(scipy_stream):
    queries = ("filter spline NOT digital", "(filter OR spline) AND NOT digital", "filter spline")
    short, long, wide = (scipy_stream.search(query).total for query in queries)
    assert 0 < short == long < wide


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('comet "ice dust', 'never closed, at character 7: comet ▸"ice'),
        ("(comet OR ice", "never closed, at character 1"),
        ("comet AND", "missing, at character 10"),
        ("comet ) ice", "closes nothing, at character 7"),
        ("(" * 50, "nested"),
        ("comet " * 500, "ends at 1000"),
        ("the of", "only stop words"),
    ],
)
def test_a_malformed_query_is_pointed_at(scipy_stream, query, message):
    with pytest.raises(CdcError, match=message):
        scipy_stream.search(query)
