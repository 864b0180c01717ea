"""An estimator in scikit-learn's style, which does not need scikit-learn."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from cdc_stream.clustering.model import Model
from cdc_stream.engine import Engine
from cdc_stream.errors import CdcError
from cdc_stream.library.documents import Document, listed
from cdc_stream.service.delivery.corpus import UNBOUNDED, fit_window
from cdc_stream.service.delivery.intake import Intake, decode_all
from cdc_stream.service.pipeline import schedule
from cdc_stream.settings import Method, Settings, Stemmer
from cdc_stream.text.counts import TermCounts
from cdc_stream.text.scan import scan
from cdc_stream.transport.decoding.decoder import Decoded, Decoder


class NotFittedError(CdcError, ValueError, AttributeError):
    """Has the bases of scikit-learn's error of this name."""


class ContextClusterer:
    """Clusters texts. A cluster is a number, and −1 is a text that has none.

    After fitting, `cluster_labels_[k]` and `cluster_ids_[k]` describe cluster k. `partial_fit`
    may number the clusters anew; their ids last.
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        method: Method = "refined",
        granularity: float = 1.0,
        topics: Sequence[dict[str, Any]] = (),
        language: str = "auto",
        stemmer: Stemmer = "snowball",
        stop_words: Sequence[str] | str | None = None,
        bigrams: bool = False,
        window: int = 50_000,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.granularity = granularity
        self.topics = topics
        self.language = language
        self.stemmer = stemmer
        self.stop_words = stop_words
        self.bigrams = bigrams
        self.window = window
        self.random_state = random_state

    def fit(self, X: Iterable[Document], y: object = None) -> Self:
        """Learn from all of the texts at once, as `cdc-stream batch` does."""
        self._start(UNBOUNDED)
        counts = self._learn(X)
        self._reselect(settled=True)
        self.labels_ = np.concatenate([self._predict(part) for part in counts])
        return self

    def partial_fit(self, X: Iterable[Document], y: object = None) -> Self:
        """Add the texts to the window, and reselect when enough are new."""
        if not hasattr(self, "_engine"):
            self._start(self.window)
        engine = self._engine
        engine.window.max_documents = self.window
        counts = self._learn(X)
        model = engine.model
        due = model.seen + schedule.gap(model.seen, self.window, len(model.sizes)) if model else 0
        if engine.seen >= due:
            self._reselect(settled=False)
        self.labels_ = np.concatenate([self._predict(part) for part in counts])
        return self

    def predict(self, X: Iterable[Document]) -> NDArray[np.int64]:
        return self._predict(self._count(X))

    def predict_proba(self, X: Iterable[Document]) -> NDArray[np.float64]:
        """Each cluster's confidence. A text with no cluster is equally likely in all."""
        counts = self._count(X)
        model = self._model
        shares = model.responsibilities(counts.rows, model.columns(counts.vocabulary.hashes))
        shares[self._predict(counts) < 0] = 1 / shares.shape[1]
        return shares.astype(np.float64)

    def transform(self, X: Iterable[Document]) -> NDArray[np.float64]:
        """The Jensen-Shannon divergence, in bits, of each text from each attractor."""
        counts = self._count(X)
        columns = self._model.columns(counts.vocabulary.hashes)
        return self._model.divergences(counts.rows, columns).astype(np.float64)

    def fit_predict(self, X: Iterable[Document], y: object = None) -> NDArray[np.int64]:
        return self.fit(X).labels_

    def fit_transform(self, X: Iterable[Document], y: object = None) -> NDArray[np.float64]:
        documents = listed(X)
        return self.fit(documents).transform(documents)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array([cluster.label for cluster in self._model.catalogue.clusters], object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"ContextClusterer has no parameter {', '.join(sorted(unknown))}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags("clusterer", TargetTags(required=False), TransformerTags(), input_tags=inputs)

    def __repr__(self) -> str:
        return f"ContextClusterer(n_clusters={self.n_clusters!r}, method={self.method!r})"

    @property
    def _model(self) -> Model:
        model = self._engine.model if hasattr(self, "_engine") else None
        if model is None:
            raise NotFittedError("call fit or partial_fit first")
        return model

    def _start(self, window: int) -> None:
        values = self.get_params()
        values["clusters"], values["seed"] = (
            values.pop("n_clusters"),
            values.pop("random_state") or 0,
        )
        settings = Settings.of(values)
        self._engine = Engine(settings.text_settings(), settings.recipe(), window, UNBOUNDED)

    def _decode(self, X: Iterable[Document]) -> Decoded:
        return decode_all(Decoder(Settings()), listed(X), None)

    def _learn(self, X: Iterable[Document]) -> list[TermCounts]:
        decoded = self._decode(X)
        size = min(schedule.MAX_BATCH, self._engine.window.max_documents)
        parts = [slice(start, start + size) for start in range(0, max(len(decoded.ids), 1), size)]
        return [self._engine.decide(Intake.of_decoded(decoded, p).documents)[1] for p in parts]

    def _reselect(self, *, settled: bool) -> None:
        fit_window(self._engine, settled=settled)
        if self._engine.model is None:
            raise CdcError("the texts have no terms to cluster by")
        clusters = self._model.catalogue.clusters
        self.n_clusters_ = len(clusters)
        self.cluster_ids_ = [cluster.id for cluster in clusters]
        self.cluster_labels_ = [cluster.label for cluster in clusters]

    def _count(self, X: Iterable[Document]) -> TermCounts:
        _ = self._model
        return self._engine.count(scan(self._decode(X).texts))

    def _predict(self, counts: TermCounts) -> NDArray[np.int64]:
        columns = self._model.columns(counts.vocabulary.hashes)
        return self._model.assign(counts.rows, columns).clusters[:, 0].astype(np.int64)
