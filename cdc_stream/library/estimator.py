"""An estimator in scikit-learn's style, which does not need scikit-learn."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from cdc_stream.clustering.model import Model
from cdc_stream.errors import CdcError
from cdc_stream.library.conventions import Estimator, InvalidError, not_fitted
from cdc_stream.library.documents import Document, Vectors, listed
from cdc_stream.service.delivery.intake import decode_all
from cdc_stream.service.delivery.share import documents_of
from cdc_stream.service.pipeline.pipeline import Pipeline, corpus_pipeline
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.pipeline.schedule import SCHEDULE, Pace
from cdc_stream.service.status import Status
from cdc_stream.settings import Method, Settings, Stemmer, flag
from cdc_stream.text.counts import TermCounts
from cdc_stream.text.scan import scan
from cdc_stream.text.stop_words import STOP_WORDS
from cdc_stream.transport.decoding.decoder import Decoded, Decoder

_PARAMETERS = {"--clusters": "n_clusters", "--seed": "random_state"}


class ContextClusterer(Estimator):
    """Clusters texts. A cluster is a number, and −1 is a text that has none.

    After fitting, `cluster_labels_[k]` and `cluster_ids_[k]` describe cluster k, and
    `cluster_themes_[k]` is its theme's place in `theme_labels_` and `theme_ids_`. `partial_fit`
    may number clusters and themes anew; their ids last.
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
        stop_words: Iterable[str] | str | None = None,
        bigrams: bool = False,
        meaning: bool = False,
        encoder: str | None = None,
        window: int = 50_000,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.granularity = granularity
        self.topics = topics
        self.language = language
        self.stemmer = stemmer
        self.stop_words = stop_words
        self.bigrams = bigrams
        self.meaning = meaning
        self.encoder = encoder
        self.window = window
        self.random_state = random_state

    def fit(self, X: Iterable[Document], y: object = None, vectors: Vectors | None = None) -> Self:
        """Learn from all of the texts at once, as `cdc-stream batch` does."""
        self._start()
        return self._fit(X, vectors, settled=True)

    def partial_fit(
        self, X: Iterable[Document], y: object = None, vectors: Vectors | None = None
    ) -> Self:
        """Add the texts to the window, and reselect when enough are new."""
        if not hasattr(self, "_engine"):
            self._start()
        self._engine.window.max_documents = self.window
        return self._fit(X, vectors, settled=False)

    def predict(self, X: Iterable[Document], vectors: Vectors | None = None) -> NDArray[np.int64]:
        return self._predict(self._count(X, vectors))

    def predict_proba(
        self, X: Iterable[Document], vectors: Vectors | None = None
    ) -> NDArray[np.float64]:
        """Each cluster's confidence. A text with no cluster is equally likely in all."""
        counts, model = self._count(X, vectors), self._model
        columns = model.columns(counts.vocabulary.hashes)
        shares = model.responsibilities(counts.rows, columns, counts.vectors)
        shares[self._predict(counts) < 0] = 1 / shares.shape[1]
        return shares.astype(np.float64)

    def transform(self, X: Iterable[Document]) -> Any:
        """The Jensen-Shannon divergence, in bits, of each text from each attractor."""
        return self._transform(X, X)

    def fit_predict(
        self, X: Iterable[Document], y: object = None, vectors: Vectors | None = None
    ) -> NDArray[np.int64]:
        return self.fit(X, vectors=vectors).labels_

    def fit_transform(
        self, X: Iterable[Document], y: object = None, vectors: Vectors | None = None
    ) -> Any:
        documents = listed(X)
        return self.fit(documents, vectors=vectors)._transform(documents, X)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array([cluster.label for cluster in self._model.catalogue.clusters], object)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags("clusterer", TargetTags(required=False), TransformerTags(), input_tags=inputs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_engine") and self._engine.model is not None

    @property
    def _model(self) -> Model:
        model = self._engine.model if hasattr(self, "_engine") else None
        if model is None:
            raise not_fitted()
        return model

    def _start(self) -> None:
        values = self.get_params()
        values["clusters"] = values.pop("n_clusters")
        values["seed"] = _seed(values.pop("random_state"))
        values["stop_words"] = _stop_words(self.stop_words)
        try:
            replica = corpus_pipeline(Settings.of(values), Status()).replica
            self._engine, self._vectors = replica.engine, replica.vectors
        except CdcError as error:
            option, colon, problem = str(error).partition(": ")
            names = {flag(name): name for name in values} | _PARAMETERS
            raise InvalidError(names.get(option, option) + colon + problem) from None

    def _decode(self, X: Iterable[Document], vectors: Vectors | None = None) -> Decoded:
        try:
            decoded = decode_all(Decoder(Settings()), listed(X), None)
            if vectors is not None:
                decoded.vectors = self._vectors.read(vectors, len(decoded.ids))
            return decoded
        except CdcError as error:
            raise InvalidError(error) from None

    def _fit(self, X: Iterable[Document], vectors: Vectors | None, *, settled: bool) -> Self:
        decoded = self._decode(X, vectors)
        size = min(SCHEDULE.max_batch, self._engine.window.max_documents)
        every = range(len(decoded.ids))
        parts = [every[start : start + size] for start in range(0, max(len(every), 1), size)]
        # Only the engine is kept between calls: threads and locks cannot be pickled.
        with closing(Pipeline(Replica(self._engine, self._vectors), Status())) as pipeline:
            learnt = [pipeline.learn(documents_of(decoded, self._vectors, part)) for part in parts]
            if self._engine.model is None or pipeline.curator.is_due(Pace()):
                pipeline.reselect(settled=settled)
        if self._engine.model is None:
            raise InvalidError("the texts have no terms to cluster by")
        clusters = self._model.catalogue.clusters
        self.n_clusters_ = len(clusters)
        self.cluster_ids_ = [cluster.id for cluster in clusters]
        self.cluster_labels_ = [cluster.label for cluster in clusters]
        themes = self._model.catalogue.themes
        self.theme_ids_ = [theme.id for theme in themes]
        self.theme_labels_ = [theme.label for theme in themes]
        self.cluster_themes_ = self._model.catalogue.theme_numbers
        self.labels_ = np.concatenate([self._predict(part.entry.counts) for part in learnt])
        return self

    def _count(self, X: Iterable[Document], vectors: Vectors | None = None) -> TermCounts:
        _ = self._model
        documents = documents_of(self._decode(X, vectors), self._vectors)
        return self._engine.count(documents.words, documents.vectors)

    def _transform(self, X: Iterable[Document], given: object) -> Any:
        model, counts = self._model, self._engine.count(scan(self._decode(X).texts))
        columns = model.columns(counts.vocabulary.hashes)
        divergences = model.divergences(counts.rows, columns).astype(np.float64)
        return self._contained(divergences, self.cluster_labels_, given)

    def _predict(self, counts: TermCounts) -> NDArray[np.int64]:
        columns = self._model.columns(counts.vocabulary.hashes)
        return (
            self._model.assign(counts.rows, columns, counts.vectors).clusters[:, 0].astype(np.int64)
        )


def _seed(state: object) -> object:
    if isinstance(state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(state.bytes(4))
    return state or 0


def _stop_words(words: Iterable[str] | str | None) -> object:
    """A language's name stands for its built-in list, and another text for a file or `none`."""
    if isinstance(words, str):
        return tuple(STOP_WORDS[words]) if words in STOP_WORDS else words
    return tuple(words) if isinstance(words, Iterable) else words
