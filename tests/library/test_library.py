import itertools
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.pipeline import make_pipeline

from cdc_stream import CdcError, ContextClusterer, StreamClusterer
from tests.support.runs import run
from tests.support.texts import feed, real_documents

TEXTS = [document["text"] for document in feed(1000)]
LABELS = [document["label"] for document in feed(1000)]


def test_learning_gives_the_commands_answers():
    with StreamClusterer(clusters=5) as stream:
        answers = [answer.model_dump() for answer in stream.learn(feed(1000))]
        assert {event.subject for event in stream.events()} >= {c.id for c in stream.clusters()}
    assert answers == run(feed(1000), clusters=5).answers


def test_one_document_at_a_time_warms_up_and_then_tags():
    with StreamClusterer(clusters=5) as stream:
        answers = [stream.learn([text])[0] for text in TEXTS]
    assert {answer.status for answer in answers[:19]} == {"warming_up"}
    assert (
        normalized_mutual_info_score(LABELS[500:], [str(a.cluster) for a in answers[500:]]) > 0.75
    )


def test_a_state_reopens_with_its_settings(state):
    with StreamClusterer(state, clusters=4, stemmer="none") as stream:
        stream.learn(TEXTS)
        before = stream.clusters(), stream.tag(TEXTS[:50]), stream.search(TEXTS[0])
    with StreamClusterer(state) as stream:
        assert (stream.clusters(), stream.tag(TEXTS[:50]), stream.search(TEXTS[0])) == before
        assert stream.settings.stemmer == "none"


def test_tagging_is_the_same_singly_in_a_batch_and_shuffled():
    texts = [document["text"] for document in real_documents()]
    some = [*texts[:60], "Die Matrix ist nicht mit dem Vektor gleich", "东京 matrix", ""]
    with StreamClusterer() as stream:
        stream.learn(texts)
        together = stream.tag(some)
        assert [stream.tag([text])[0] for text in some] == together
        assert stream.tag(some[::-1]) == together[::-1]
        assert sum(cluster.size for cluster in stream.clusters()) <= len(texts)
    model = ContextClusterer().fit(texts)
    assert [model.predict([text])[0] for text in some] == model.predict(some).tolist()


@pytest.mark.parametrize("documents", ["one text", [1], pd.DataFrame({"a": ["x"]}), ["ok", {}]])
def test_what_is_not_a_list_of_documents_is_refused_and_nothing_is_learnt(documents):
    with StreamClusterer() as stream:
        with pytest.raises(CdcError):
            stream.learn(documents)
        assert stream.search("ok").total == 0


@pytest.mark.parametrize("kind", [list, iter, np.array, pd.Series])
def test_the_estimator_takes_any_iterable(kind):
    model = ContextClusterer(5).fit(kind(TEXTS))
    assert normalized_mutual_info_score(LABELS, model.labels_) > 0.8
    shares, divergences = model.predict_proba(kind(TEXTS)), model.transform(kind(TEXTS))
    tagged = model.labels_ >= 0
    assert (shares.argmax(axis=1) == model.predict(kind(TEXTS)))[tagged].all()
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (divergences.argmin(axis=1) == model.labels_).mean() > 0.9


def test_a_missing_value_has_no_cluster():
    model = ContextClusterer(5).fit(TEXTS)
    assert (model.predict(pd.Series([TEXTS[0], None], index=[7, 3])) >= 0).tolist() == [True, False]


def test_partial_fit_keeps_ids():
    model = ContextClusterer(5).partial_fit(TEXTS[:600])
    ids = set(model.cluster_ids_)
    assert set(model.partial_fit(TEXTS[600:]).cluster_ids_) == ids
    assert normalized_mutual_info_score(LABELS, model.predict(TEXTS)) > 0.8


def test_it_clones_pickles_and_works_in_a_pipeline():
    pipeline = clone(make_pipeline(ContextClusterer(3), LogisticRegression(C=100)))
    pipeline.set_params(contextclusterer__n_clusters=5).fit(TEXTS[:800], LABELS[:800])
    assert pipeline.score(TEXTS[800:], LABELS[800:]) > 0.85
    copy = pickle.loads(pickle.dumps(pipeline))
    assert copy.predict(TEXTS).tolist() == pipeline.predict(TEXTS).tolist()
    assert copy[0].partial_fit(["comet seen", *TEXTS]).n_clusters_ == 5
    with pytest.raises(ValueError, match="call fit"):
        clone(pipeline[0]).predict(TEXTS)


def test_scikit_learn_is_not_needed():
    program = (
        "import sys; sys.modules['sklearn'] = None; from cdc_stream import ContextClusterer;"
        "print(ContextClusterer().fit_predict(['comet ice', 'comet dust']))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).startswith("[0")


def learnt_in_calls(documents, first, size):
    """The counts at which models were fitted after the warm-up, and the clusters it answered."""
    counts, answers = [], []
    with StreamClusterer() as stream:
        publish = stream._replica.publish
        stream._replica.publish = lambda old, new: counts.append(new.seen) or publish(old, new)
        for start, end in itertools.pairwise([0, *range(first, len(documents), size), None]):
            answers += stream.learn(documents[start:end])
    return [count for count in counts if count >= 200], [str(a.cluster) for a in answers[200:]]


def test_models_are_fitted_at_the_same_counts_whatever_the_size_of_the_calls():
    documents = feed(3000, 30)
    counts, clusters = learnt_in_calls(documents, len(documents), 1)
    assert len(counts) > 8
    assert learnt_in_calls(documents, 333, 333) == (counts, clusters)
    assert learnt_in_calls(documents, 200, 31) == (counts, clusters)
    # Calls that are smaller than the warm-up get early models, whose clusters last.
    assert learnt_in_calls(documents, 31, 31)[0] == counts


def test_a_state_that_is_opened_for_each_call_still_gets_new_models(tmp_path):
    documents, models = feed(4000), []
    for start, end in itertools.pairwise([0, *range(2500, 4001, 250)]):
        with StreamClusterer(tmp_path / "state.db", clusters=5) as stream:
            models.append(stream.learn(documents[start:end])[-1].model)
    assert models[-1] > models[0]


def test_a_table_with_times_and_missing_cells_is_read():
    times = pd.to_datetime(["2024-03-05T12:00Z", None])
    bodies = ["Refund is late", pd.NA]
    records = [{"id": pd.NA, "body": b, "date": t} for b, t in zip(bodies, times, strict=True)]
    with StreamClusterer() as stream:
        assert stream.learn(records)[1].status == "empty"
        assert stream.search("refund").folders[0].documents[0].time == times[0].timestamp()


def test_where_takes_several_values_and_a_wildcard_is_refused():
    with StreamClusterer(facets="label") as stream:
        documents = feed(200, 4)
        stream.learn(documents)
        chosen = [document["id"] for document in documents if document["label"] in (0, 2)]
        assert [own["id"] for own in stream.documents(where={"label": [0, 2]})] == chosen
        with pytest.raises(CdcError, match="no wildcards"):
            stream.search("jur*")
        for level in "cluster", "theme", "story":
            with pytest.raises(CdcError):
                stream.documents(**{level: ""})
        with pytest.raises(CdcError, match="is a theme"):
            stream.documents(cluster=stream.themes()[0].id)
