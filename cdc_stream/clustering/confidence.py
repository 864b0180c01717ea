"""Setting β in confidence ∝ exp(−β·cost): the β that best predicts a document's cluster from a
random half of its terms."""

import numpy as np

from cdc_stream.arrays.jit import Floats, Ints
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.divergence import merge_costs
from cdc_stream.clustering.model import evidence, softmin

PROBES = 300
_CANDIDATES = np.geomspace(0.25, 256, 16)


def fit_sharpness(
    probes: Rows, labels: Ints, table: Floats, size_costs: Floats, random: np.random.Generator
) -> float:
    kept = random.random(len(probes.terms)) < 0.5
    kept[probes.starts[:-1][probes.lengths > 0]] = True
    lengths = probes.sums(kept.astype(np.float32)).astype(np.int64)
    halves = Rows.of(lengths, probes.terms[kept], probes.values[kept]).normalized()
    costs, strength = merge_costs(halves, table, size_costs), evidence(halves)
    own = np.arange(len(labels)), labels
    fits = [np.log(softmin(costs, beta * strength)[own] + 1e-3).sum() for beta in _CANDIDATES]
    return float(_CANDIDATES[np.argmax(fits)])
