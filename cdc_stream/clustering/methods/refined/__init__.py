"""The default method: narrow contexts, sharpened and merged by the Information Bottleneck."""

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.clustering.information.bottleneck import size_costs
from cdc_stream.clustering.method import Method
from cdc_stream.clustering.methods.refined.reselection import Reselection
from cdc_stream.clustering.methods.refined.weights import weighted
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.sample import Sample
from cdc_stream.settings import Recipe


class Refined(Method):
    filters_noise = anchors = True
    reads_counters = False
    corpus_sample = 100_000

    def fit(self, sample: Sample, recipe: Recipe, parent: Model | None) -> Model:
        return Reselection(sample, recipe, parent).run()

    def distributions(self, counts: Rows, columns: Ints, weights: Floats) -> Rows:
        return weighted(counts.renumbered(columns).damped(), weights).normalized()

    def size_costs(self, sizes: Floats) -> Floats:
        return size_costs(sizes)


METHOD = Refined()
