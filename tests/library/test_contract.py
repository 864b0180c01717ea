"""ContextClusterer, as scikit-learn expects an estimator to behave."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

from cdc_stream import CdcError, ContextClusterer
from tests.support.texts import feed

TABLE = pd.DataFrame(feed(150, 3), index=range(1000, 1150))
PROSE = ["the comet is in the sky", "the comet is here", "the oil is up", "the oil is dear"]


def test_set_output_gives_a_table_with_the_inputs_index():
    columns = clone(make_column_transformer((ContextClusterer(3), "text")))
    assert columns.set_output(transform="pandas").fit_transform(TABLE).shape == (150, 3)
    model = clone(ContextClusterer(3).set_output(transform="pandas"))
    table = model.fit_transform(TABLE["text"])
    assert (list(table), list(table.index)) == (model.cluster_labels_, list(TABLE.index))
    assert isinstance(model.set_output(transform="default").transform(PROSE), np.ndarray)
    with config_context(transform_output="pandas"):
        assert isinstance(ContextClusterer(2).fit_transform(iter(PROSE)), pd.DataFrame)


@pytest.mark.parametrize("kind", [np.random.RandomState, np.random.default_rng, np.int64])
def test_random_state_may_be_a_generator(kind):
    first, second = (ContextClusterer(np.int64(3), random_state=kind(7)) for _ in range(2))
    assert first.fit_predict(TABLE["text"]).tolist() == second.fit_predict(TABLE["text"]).tolist()


@pytest.mark.parametrize("words", ["english", ENGLISH_STOP_WORDS, np.array(["the", "is"])])
def test_stop_words_are_given_as_to_a_vectorizer(words):
    model = ContextClusterer(2, stop_words=words).fit(PROSE)
    assert np.sign(model.predict(["the is", "comet", "oil"]) + 1).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "transform", "get_feature_names_out"]
)
def test_an_unfitted_estimator_raises_scikit_learns_error(method):
    with pytest.raises(NotFittedError) as caught:
        getattr(ContextClusterer(), method)(PROSE)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), CdcError)


def test_a_fit_that_fails_is_a_value_error_and_leaves_no_model():
    model = ContextClusterer(2).fit(PROSE)
    check_is_fitted(model)
    with pytest.raises(ValueError, match="no terms"):
        model.fit(["", "the"])
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    with pytest.raises(ValueError, match=r"^n_clusters: give auto") as caught:
        ContextClusterer(0).fit(PROSE)
    assert isinstance(caught.value, CdcError)


def test_it_shows_its_parameters_and_can_be_searched():
    assert repr(ContextClusterer(3, bigrams=True)) == "ContextClusterer(n_clusters=3, bigrams=True)"
    pipeline = make_pipeline(ContextClusterer(), KNeighborsClassifier())
    grid = {"contextclusterer__n_clusters": np.array([1, 3])}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    assert search.fit(TABLE["text"], TABLE["label"]).best_estimator_[0].n_clusters_ == 3


@pytest.mark.parametrize(
    "check",
    "estimator_cloneable estimator_repr no_attributes_set_in_init get_params_invariance set_params "
    "parameters_default_constructible do_not_raise_errors_in_init_or_set_params valid_tag_types "
    "estimators_unfitted".split(),
)
def test_scikit_learns_own_checks_that_need_no_numbers(check):
    getattr(estimator_checks, f"check_{check}")("ContextClusterer", ContextClusterer())
