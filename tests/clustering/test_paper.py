"""`batch --method paper` against the dense reference."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from cdc_stream.clustering.methods import paper
from cdc_stream.window.sampling import take_sample
from tests.support import reference
from tests.support.runs import run
from tests.support.texts import real_documents, word


def compare(texts, split, clusters, **bands):
    """`split` gives a text's term counts."""
    counts = [split(text) for text in texts]
    terms = sorted(set().union(*counts))
    tf = np.array([[count[term] for term in terms] for count in counts], float)
    words = reference.narrow_words(tf, terms, clusters, **bands)
    if not words:
        reject()
    result = run(texts, batch=True, method="paper", clusters=clusters, **bands)
    assert [cluster.words[0].term for cluster in result.clusters] == [terms[z] for z in words]

    window, contexts = result.engine.window, reference.contexts(tf)
    sample = take_sample(window, len(texts), stream=False)
    postings = sample.counts.transposed(len(sample.terms))
    selection = paper.select(sample, postings, result.engine.recipe)
    expected = dict(zip(terms, entropy(contexts, axis=1), strict=True))
    candidates = sample.terms[selection.candidates]
    assert selection.entropies == pytest.approx([expected[term] for term in candidates], abs=1e-9)

    ids = [cluster.id for cluster in result.clusters]
    with np.errstate(invalid="ignore"):
        divergences = reference.divergences(tf, contexts[words])
    for answer, js, row in zip(result.answers, divergences, tf, strict=True):
        if (contexts[words] @ row).any():
            assert js[ids.index(answer["cluster"])] == pytest.approx(js.min(), abs=1e-6)
            assert answer["divergence"] == pytest.approx(js.min(), abs=1e-4)
        else:
            assert answer["status"] == ("unrecognized" if row.any() else "empty")
    return result


@settings(max_examples=60)
@given(
    documents=st.lists(st.lists(st.integers(0, 25), max_size=12), min_size=4, max_size=40),
    clusters=st.integers(1, 20),
    df_min=st.integers(1, 4),
    alpha=st.sampled_from([1.5, 2.0, 3.0]),
    bands=st.integers(1, 7),
)
def test_generated_corpora(documents, clusters, df_min, alpha, bands):
    texts = [" ".join(map(word, document)) for document in documents]
    assume(any(texts))
    compare(texts, lambda t: Counter(t.split()), clusters, df_min=df_min, alpha=alpha, bands=bands)


def test_real_text():
    texts = [document["text"] for document in real_documents()]
    counts = run(texts, batch=True, method="paper").engine.window
    rows, names = counts.rows(), counts.lexicon.terms
    by_text = {
        text: Counter(dict(zip(names[rows.row(n)[0]], rows.row(n)[1], strict=True)))
        for n, text in enumerate(texts)
    }
    result = compare(texts, by_text.get, 40)
    assert all(cluster.label == cluster.context_word for cluster in result.clusters)
