"""Search against brute force."""

import math
import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from cdc_stream import CdcError, StreamClusterer
from tests.support.texts import feed, real_documents, word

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
        ("?!", "only signs"),
    ],
)
def test_a_malformed_query_is_pointed_at(scipy_stream, query, message):
    with pytest.raises(CdcError, match=message):
        scipy_stream.search(query)


NEWS = {
    "games": "Athens hosts the games again, as in 1896",
    "budget": "Athens passes its 2004 budget",
    "inquiry": "The 9/11 inquiry thanks 3M",
    "cleared": "Jury finds him not guilty",
    "jailed": "Jury finds her guilty, and not by a little",
    "accent": "Chávez wants dearer oil",
    "plain": "CHAVEZ meets OPEC on oil",
    "cartel": "OPEC picks a chief",
    "search": "Google buys maps",
    "rivals": "Google sues Microsoft",
    "portal": "Yahoo joins Microsoft",
    "language": "The US teaches C++",
    "pronoun": "They teach us vitamin C",
    "chinese": "北京大学的学生",
}


def found(result):
    return {document.id for folder in result.folders for document in folder.documents}


@pytest.fixture(scope="module")
def news():
    with StreamClusterer() as stream:
        stream.learn([*({"id": key, "text": text} for key, text in NEWS.items()), *feed(30)])
        yield stream


@pytest.mark.parametrize(
    ("query", "reading", "expected"),
    [
        ("Athens AND 1896", "Athens AND 1896", "games"),
        ("Athens AND 1900", "Athens AND 1900", ""),
        ("2004 9/11", "2004 OR 9/11", "budget inquiry"),
        ("3M", "3M", "inquiry"),
        ('"not guilty"', '"not guilty"', "cleared"),
        ("not guilty", "guilty", "cleared jailed"),
        ("Chavez", "Chavez", "accent plain"),
        ("chávez", "chávez", "accent plain"),
        ("oil -opec", "oil AND NOT opec", "accent"),
        ('oil -"meets opec"', 'oil AND NOT "meets opec"', "accent"),
        ("oil - opec", "oil OR opec", "accent plain cartel"),
        ("oil and opec", "oil AND opec", "plain"),
        ("oil not opec", "oil AND NOT opec", "accent"),
        ("oil and not opec", "oil AND NOT opec", "accent"),
        ("google NOT microsoft OR yahoo", "(google AND NOT microsoft) OR yahoo", "search portal"),
        ("google OR yahoo NOT microsoft", "(google OR yahoo) AND NOT microsoft", "search"),
        ("C++", "C++", "language"),
        ("US", "US", "language"),
        ("hosted", "hosted", "games"),
        ('"hosted"', '"hosted"', ""),
        ("大学", "大学", "chinese"),
    ],
)
def test_how_a_query_is_read(news, query, reading, expected):
    result = news.search(query, folders=30, per_folder=30)
    assert (result.reading, found(result)) == (reading, set(expected.split()))
    assert result.left_out == ["not"] * (query == "not guilty") + ["-"] * (" - " in query)
    for folder in result.folders:
        assert all(any(piece.marked for piece in own.snippet) for own in folder.documents)


def test_a_misspelt_word_gets_a_suggestion(news):
    assert news.search("micorsoft AND gogle").suggestion == "Microsoft AND Google"
    assert news.search("microsoft").suggestion is news.search("zzzzqq").suggestion is None


def test_an_english_word_in_a_german_feed():
    german = [f"Der Zug ist nicht mit dem {word(n)} und der Bahn gefahren" for n in range(40)]
    with StreamClusterer() as stream:
        stream.learn([*german, {"id": "en", "text": "The companies have been running out of it"}])
        assert found(stream.search("company")) == found(stream.search("running")) == {"en"}
        assert stream.context("company").df == 1


def test_a_match_far_into_a_text_is_in_the_snippet():
    with StreamClusterer() as stream:
        stream.learn([" ".join(d["text"] for d in feed(200)) + " and then a Comet of 1910 came"])
        for query, marked in ("comets", "Comet"), ("1910", "1910"):
            (document,) = stream.search(query).folders[0].documents
            assert [piece.text for piece in document.snippet if piece.marked] == [marked]


def test_phrases_and_numbers_agree_with_a_plain_scan(scipy_stream):
    draw, documents = random.Random(0), scipy_stream.documents()
    searchable = scipy_stream._replica.snapshot().window.searchable
    spelt = [re.findall(r"[^\W_]+", d["text"].lower()) for d in documents]
    spelt = [words for words, is_there in zip(spelt, searchable, strict=True) if is_there]
    texts = [f" {' '.join(words)} " for words in spelt]
    numbers = sorted({own for words in spelt for own in words if own.isdecimal()})

    def leaf():
        words = draw.choice(spelt)
        start = draw.randrange(len(words) - 3)
        text = " ".join(words[start : start + draw.randint(1, 3)])
        return (
            (number := draw.choice(numbers), number) if draw.random() < 0.3 else (f'"{text}"', text)
        )

    for _ in range(300):
        (a, one), (b, other) = leaf(), leaf()
        pairs = [(f" {one} " in text, f" {other} " in text) for text in texts]
        if (one + other).isascii():
            assert scipy_stream.search(f"{a} AND {b}").total == pairs.count((True, True)), (a, b)
            assert scipy_stream.search(f"{a} -{b}").total == pairs.count((True, False)), (a, b)
