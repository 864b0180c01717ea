"""A document's cluster, its alternatives, and the confidence in each.

Confidence ∝ exp(−β·cost), with β = (4 + ln K) / (lead + doubt). A document's lead is its mean
cost less its least. Costs spread far wider for some documents than for others, and against one β
for all, the long ones would always look certain.
"""

import math
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays.jit import Floats, Ints, helper, kernel
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.divergence import merge_costs, overlaps
from cdc_stream.clustering.sample import evenly

CHOICES = 3
"""A cluster and two alternatives."""
SHARPNESS = 4.0
DOUBT = 0.15
"""As a part of the usual lead. It keeps a document that leads by almost nothing uncertain."""
_PROBES = 300


class Choices(NamedTuple):
    clusters: Ints
    """For each row its clusters, best first; −1 where there are too few."""
    confidences: Floats
    masses: Floats
    """For each cell of the rows, that term's mass in the row's best cluster."""


class Attractors(NamedTuple):
    table: Floats
    size_costs: Floats
    sizes: Floats
    background: Floats
    """Each term's probability over all clusters. If it is given, the second alternative is the
    best cluster for the words that the first choice leaves unexplained: a text's other subject,
    rather than one more sibling of its first."""
    doubt: float


def usual_doubt(rows: Rows, table: Floats, size_costs: Floats) -> float:
    costs = merge_costs(rows.take(evenly(rows.size, _PROBES)), table, size_costs)
    return DOUBT * float(np.mean(costs.mean(axis=1) - costs.min(axis=1))) + 1e-6


def confidences(costs: Floats, doubt: float) -> Floats:
    """For every cluster, given every cost."""
    shares = costs.astype(np.float32)
    _all_confidences(shares, doubt)
    return shares


def choose(rows: Rows, attractors: Attractors) -> Choices:
    choices = Choices(
        np.full((rows.size, CHOICES), -1, np.int32),
        np.zeros((rows.size, CHOICES), np.float32),
        np.empty(len(rows.terms), np.float32),
    )
    scratch = np.empty((2, attractors.table.shape[1]), np.float32)
    room = int(rows.lengths.max(initial=0)) + 1
    rest = Rows.of([0], np.empty(room, np.int32), np.empty(room, np.float32))
    _choose(rows, attractors, scratch, rest, choices)
    return choices


@helper
def _cost(rows: Rows, row: int, scale: float, of: Attractors, out: Floats, out_row: int) -> None:
    overlaps(rows, row, scale, of.table, out, out_row)
    for cluster in range(len(of.sizes)):
        out[out_row, cluster] = of.size_costs[cluster] - out[out_row, cluster]


@helper
def _cheapest(costs: Floats, taken: int, also_taken: int) -> int:
    best, least = -1, np.float32(np.inf)
    for cluster in range(len(costs)):
        if costs[cluster] < least and cluster != taken and cluster != also_taken:
            best, least = cluster, costs[cluster]
    return best


@helper
def _soften(costs: Floats, doubt: float) -> None:
    """Costs become confidences, in place."""
    least, total = costs[0], 0.0
    for cost in costs:
        least, total = min(least, cost), total + cost
    beta = np.float32((SHARPNESS + math.log(len(costs))) / (total / len(costs) - least + doubt))
    total = 0.0
    for cluster in range(len(costs)):
        costs[cluster] = math.exp(beta * (least - costs[cluster]))
        total += costs[cluster]
    for cluster in range(len(costs)):
        costs[cluster] *= np.float32(1 / total)


@kernel
def _all_confidences(costs: Floats, doubt: float) -> None:
    for row in range(len(costs)):
        _soften(costs[row], doubt)


@kernel
def _choose(rows: Rows, among: Attractors, scratch: Floats, rest: Rows, out: Choices) -> None:
    costs, rest_costs = scratch[0, : len(among.sizes)], scratch[1, : len(among.sizes)]
    for row in range(len(out.clusters)):
        _cost(rows, row, 1.0, among, scratch, 0)
        first = _cheapest(costs, -1, -1)
        second = _cheapest(costs, first, -1)
        left, mass = 0, 0.0
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            term = rows.terms[cell]
            out.masses[cell] = among.table[term, first]
            if len(among.background):
                unexplained = out.masses[cell] < among.sizes[first] * among.background[term]
                rest.terms[left], rest.values[left] = term, rows.values[cell]
                left, mass = left + unexplained, mass + unexplained * rows.values[cell]
        rest.starts[1] = left
        if left:
            _cost(rest, 0, 1 / mass, among, scratch, 1)
        third = _cheapest(rest_costs if left else costs, first, second)
        _soften(costs, among.doubt)
        for rank, cluster in enumerate((first, second, third)):
            if cluster >= 0:
                out.clusters[row, rank], out.confidences[row, rank] = cluster, costs[cluster]
