"""What a method must give, and the one place that chooses it."""

import importlib
from typing import TYPE_CHECKING, Protocol

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.clustering.sample import Sample
from cdc_stream.settings import Recipe

if TYPE_CHECKING:
    from cdc_stream.clustering.model import Model


class Method(Protocol):
    """A model's costs, confidences and explanations all follow from the last two functions."""

    filters_noise: bool
    """It learns nothing from duplicates and boilerplate, and reselects early for a burst."""
    anchors: bool
    """It can hold a cluster to a subject, as named topics and pins need."""
    reads_counters: bool
    """Where there is a store, a sample's df comes from its counters, which all workers share."""
    corpus_sample: int
    """From a whole corpus, it learns on an even sample of at most this many documents."""

    def fit(self, sample: Sample, recipe: Recipe, parent: Model | None) -> Model: ...

    def distributions(self, counts: Rows, columns: Ints, weights: Floats) -> Rows:
        """p(y|x) over a model's terms. `columns` numbers the terms of `counts` for that model."""

    def size_costs(self, sizes: Floats) -> Floats:
        """For attractors of these masses, the cost of a document that shares no term with each."""


def method_named(name: str) -> Method:
    method: Method = importlib.import_module(f"cdc_stream.clustering.methods.{name}").METHOD
    return method
