"""A document's cluster, its alternatives, and the confidence in each.

Confidence ∝ exp(−β·cost), with β = sharpness / (spread + doubt). A document's spread is its
greatest cost less its least. That is far wider for some documents than for others, and against one
β for all, the long ones would always look certain.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, float32, helper, kernel
from cdc_stream.arrays.lanes import (
    WIDTH,
    index_of_least,
    least,
    load,
    maximum,
    minimum,
    power_of_two,
    splat,
    store,
    total,
    zero_table,
)
from cdc_stream.arrays.parts import in_parts
from cdc_stream.clustering.information.divergence import (
    ask_for_terms,
    merge_costs,
    padded,
    row_costs,
    steps,
)
from cdc_stream.clustering.information.meaning import NO_COSTS
from cdc_stream.clustering.sample import evenly
from cdc_stream.clustering.tuning import TUNING

CHOICES = 3
"""A cluster and two alternatives."""
_PROBES = 300
_WHOLE, _REST, _SHARES, _THEMES = range(4)


class Choices(NamedTuple):
    clusters: Ints
    """For each row its clusters, best first; −1 where there are too few."""
    confidences: Floats
    masses: Floats
    """For each cell of the rows, that term's mass in the row's best cluster."""


class Attractors(NamedTuple):
    table: Floats
    size_costs: Floats
    """One padded row."""
    sizes: Floats
    background: Floats
    """Each term's probability over all clusters. If it is given, the second alternative is the
    best cluster for the words that the first choice leaves unexplained: a text's other subject,
    rather than one more sibling of its first."""
    sharpness: Floats
    doubt: float
    theme_table: Floats
    theme_size_costs: Floats
    """One padded row."""
    themes: Ints
    """Each cluster's column there, or nothing. Its cost is added to the cluster's, as a theme knows
    many more words than any of its clusters does."""
    theme_weight: float


def all_costs(rows: Rows, among: Attractors, added: Floats = NO_COSTS) -> Floats:
    """`added` has more costs for each row and attractor, or no rows."""
    costs = merge_costs(rows, among.table, among.size_costs[0, : len(among.sizes)])
    if len(among.themes):
        by_theme = merge_costs(rows, among.theme_table, among.theme_size_costs[0])
        costs += among.theme_weight * by_theme[:, among.themes]
    return costs + added if len(added) else costs


def usual_doubt(
    rows: Rows, among: Attractors, added: Callable[[Ints], Floats] = lambda rows: NO_COSTS
) -> float:
    probes = evenly(rows.size, _PROBES)
    costs = all_costs(rows.take(probes).normalized(), among, added(probes))
    return TUNING.doubt_share * float(np.mean(np.ptp(costs, axis=1))) + 1e-6


def sharpness(sizes: Floats) -> Floats:
    crowding = np.maximum(sizes / sizes.mean(), 1) ** TUNING.crowding_exponent
    return np.asarray((TUNING.sharpness + math.log(len(sizes))) / crowding)


def confidences(costs: Floats, among: Attractors) -> Floats:
    """For every cluster, given every cost."""
    shares = padded(costs)
    _all_confidences(shares, among)
    return shares[:, : costs.shape[1]]


def choose(rows: Rows, attractors: Attractors, added: Floats = NO_COSTS) -> Choices:
    choices = Choices(
        np.full((rows.size, CHOICES), -1, np.int32),
        np.zeros((rows.size, CHOICES), np.float32),
        np.empty(len(rows.terms), np.float32),
    )
    width = max(attractors.table.shape[1], attractors.theme_table.shape[1])
    room = int(rows.lengths.max(initial=0)) + 1

    def fill(at: slice) -> None:
        rest = Rows.of([0], np.empty(room, np.int32), np.empty(room, np.float32))
        part = Choices(choices.clusters[at], choices.confidences[at], choices.masses)
        _choose(rows.part(at), attractors, added[at], zero_table(4, width), rest, part)

    in_parts(fill, rows.size, steps(rows, attractors.table))
    return choices


def best_clusters(rows: Rows, attractors: Attractors, added: Floats = NO_COSTS) -> Ints:
    """The first of the choices, with no time spent on the others."""
    alone = attractors._replace(background=attractors.background[:0])
    return choose(rows, alone, added).clusters[:, 0]


@helper
def _soften(costs: Floats, row: int, among: Attractors, out_row: int) -> float:
    """Fill `out_row` with the confidences times the number that is returned."""
    count = len(among.sizes)
    best = index_of_least(costs, row, count)
    lowest, below = splat(costs[row, best]), splat(0.0)
    for column in range(0, count, WIDTH):
        lead = lowest - load(costs, row, column)
        below = minimum(lead + (lead - lead), below)  # the padding turns to NaN, and is passed over
    beta = splat(among.sharpness[best] / (among.doubt - least(below)) / math.log(2))
    summed = splat(0.0)
    for column in range(0, count, WIDTH):
        power = beta * (lowest - load(costs, row, column))
        shares = power_of_two(maximum(power, splat(-100.0)))
        store(costs, out_row, column, shares)
        summed = summed + shares
    return float32(total(summed))


@kernel
def _all_confidences(costs: Floats, among: Attractors) -> None:
    for row in range(len(costs)):
        summed = _soften(costs, row, among, row)
        for cluster in range(len(among.sizes)):
            costs[row, cluster] /= summed


@kernel
def _choose(
    rows: Rows, among: Attractors, added: Floats, scratch: Floats, rest: Rows, out: Choices
) -> None:
    count = len(among.sizes)
    for row in range(len(out.clusters)):
        ask_for_terms(rows, min(row + 1, len(out.clusters) - 1), among.table)
        row_costs(rows, row, 1.0, among.table, among.size_costs, scratch, _WHOLE)
        if len(among.themes):
            row_costs(rows, row, 1.0, among.theme_table, among.theme_size_costs, scratch, _THEMES)
            for cluster, theme in enumerate(among.themes):
                scratch[_WHOLE, cluster] += among.theme_weight * scratch[_THEMES, np.uint32(theme)]
        if len(added):
            for cluster in range(count):
                scratch[_WHOLE, cluster] += added[row, cluster]
        summed = _soften(scratch, _WHOLE, among, _SHARES)
        first = index_of_least(scratch, _WHOLE, count)
        left, mass = np.uint64(0), 0.0
        for cell in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
            term = np.uint32(rows.terms[cell])
            out.masses[cell] = among.table[term, first]
            if len(among.background):
                unexplained = out.masses[cell] < among.sizes[first] * among.background[term]
                rest.terms[left], rest.values[left] = term, rows.values[cell]
                left, mass = left + np.uint64(unexplained), mass + unexplained * rows.values[cell]
        rest.starts[1] = left
        if left:
            row_costs(rest, 0, 1 / mass, among.table, among.size_costs, scratch, _REST)
        for rank in range(min(CHOICES, count)):
            cluster = index_of_least(scratch, _REST if rank == 2 and left else _WHOLE, count)
            scratch[_WHOLE, cluster] = scratch[_REST, cluster] = np.inf
            out.clusters[row, rank] = cluster
            out.confidences[row, rank] = scratch[_SHARES, cluster] / summed
