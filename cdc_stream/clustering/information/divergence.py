"""The one divergence kernel.

Give distributions p and q masses a and b, and let u = a·p, v = b·q and f(t) = t·ln t. Then

    cost = f(a+b) − f(a) − f(b) − Σ_y [f(u_y+v_y) − f(u_y) − f(v_y)] = (a+b)·JS_π(p, q)

with π = (a, b)/(a+b). Only shared terms add to the sum. With a = b = 1, cost/2 is the plain
Jensen-Shannon divergence. With a = 1 for a document and b a cluster's size, it is the information
that is lost by merging the two: the Information Bottleneck's merge cost.

Attractors are the columns of a term-major table, so one step handles sixteen of them.
"""

import math
from typing import Any

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, float32, helper, int64, kernel
from cdc_stream.arrays.lanes import (
    HALF,
    WIDTH,
    index_of_least,
    load,
    log,
    maximum,
    minimum,
    same_bits,
    splat,
    store,
    store_half,
    total,
    zero_table,
)
from cdc_stream.arrays.machine import CACHE_LINE, prefetch, trailing_zeros
from cdc_stream.arrays.parts import in_parts

_AHEAD_BYTES = 2 * CACHE_LINE


def xlogx(values: Floats) -> Floats:
    result: Floats = np.log(np.maximum(values, 1e-30))
    result *= values
    return result


@helper
def ask_for_terms(rows: Rows, row: int, table: Floats) -> None:
    """Have the cache fetch what a later row needs, while this one is worked on."""
    for cell in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        for offset in range(0, min(table.strides[0], _AHEAD_BYTES), CACHE_LINE):
            prefetch(table, rows.terms[cell], offset)


@helper
def _overlap(u: Any, v: Any) -> Any:
    """f(u+v) − f(u) − f(v) in each lane, where u is positive.

    With r the ratio of the lesser to the greater, it is the lesser times f(1+r)/r − ln r. That
    takes one logarithm, and nothing cancels.
    """
    lesser = minimum(u, v)
    r = lesser / maximum(v, u)
    # f(1+r)/r for r in [0, 1]: a Chebyshev fit, good to 2e-5.
    smooth = (splat(-0.0137075) * r + splat(0.06041918)) * r + splat(-0.15962046)
    smooth = (smooth * r + splat(0.49917704)) * r + splat(1.00001624)
    return lesser * (smooth - log(r))


@helper
def row_costs(
    rows: Rows, row: int, scale: float, table: Floats, base: Floats, out: Floats, out_row: int
) -> None:
    """For each column, its cost in row 0 of `base` less its overlap with a scaled row."""
    first, end = np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])
    for column in range(0, table.shape[1], WIDTH):
        store(out, out_row, column, load(base, 0, column))
    padding = same_bits(load(base, 0, table.shape[1] - WIDTH), splat(np.inf))
    ends_early = padding >> np.uint64(HALF) == 2**HALF - 1
    whole = table.shape[1] - WIDTH * ends_early
    for cell in range(first, end):
        u, term = splat(rows.values[cell] * np.float32(scale)), np.uint32(rows.terms[cell])
        later = rows.terms[min(cell + np.uint64(2), end - np.uint64(1))]
        for column in range(0, whole, WIDTH):
            prefetch(table, later, 4 * column)
            shared = _overlap(u, load(table, term, column))
            store(out, out_row, column, load(out, out_row, column) - shared)
        if ends_early:
            shared = _overlap(u, load(table, term, whole))
            store_half(out, out_row, whole, load(out, out_row, whole) - shared)


@helper
def paired_overlap(pairs: Floats, count: int) -> float:
    """The overlap of `count` pairs: u in row 0 and v in row 1, each with a spare lane's room."""
    store(pairs, 0, count, splat(0.0))
    summed = splat(0.0)
    for column in range(0, count, WIDTH):
        u, v = load(pairs, 0, column), load(pairs, 1, column)
        summed = summed + _overlap(maximum(u, splat(1e-15)), maximum(v, splat(0.0)))
    return float32(total(summed))


def steps(rows: Rows, table: Floats) -> int:
    return len(rows.terms) * int(table.shape[1]) // WIDTH


def sum_by_cluster(rows: Rows, labels: Ints, vocabulary_size: int, count: int) -> Floats:
    """The table of attractors: column k sums the rows with label k. Label −1 counts nowhere."""
    table = zero_table(vocabulary_size, count)
    _sum_by_cluster(rows, np.asarray(labels, np.int64), table)
    return table


def merge_costs(rows: Rows, table: Floats, base_costs: Floats) -> Floats:
    """The cost between every row and every attractor, given their costs with nothing shared."""
    costs = np.empty((rows.size, table.shape[1]), np.float32)
    _all_costs(rows, table, padded(base_costs[None]), costs)
    return costs[:, : len(base_costs)]


def nearest(rows: Rows, table: Floats, base_costs: Floats) -> tuple[Ints, Floats]:
    """Each row's cheapest attractor, and how far that is ahead of the next."""
    best, leads = np.empty(rows.size, np.int64), np.empty(rows.size, np.float32)

    def fill(at: slice) -> None:
        _nearest(rows.part(at), table, padded(np.stack([base_costs] * 2)), best[at], leads[at])

    in_parts(fill, rows.size, steps(rows, table))
    return best, leads


def padded(costs: Floats) -> Floats:
    """In whole lanes, where the clusters that are not there cost without end."""
    table = zero_table(*costs.shape)
    table[:, : costs.shape[1]], table[:, costs.shape[1] :] = costs, np.inf
    return table


def column_overlaps(table: Floats, count: int) -> Floats:
    """Σ_y [f(u_y+v_y) − f(u_y) − f(v_y)] for each pair of the first `count` columns."""
    shared = zero_table(count, count)
    _column_overlaps(table, shared)
    above = np.triu(shared[:, :count], 1).astype(float)
    return np.asarray(above + above.T)


def row_xlogx(table: Floats, added: Floats) -> Floats:
    """Σ_k f(table[y, k] + added[0, k]) for each row y."""
    sums = np.empty(len(table))
    _row_xlogx(table, added, sums)
    return sums


def mass_costs(a: Floats, b: Floats) -> Floats:
    """f(a+b) − f(a) − f(b): the cost of merging two distributions with no term in common."""
    return xlogx(a + b) - xlogx(a) - xlogx(b)


def jensen_shannon(rows: Rows, attractor_values: Floats) -> Floats:
    """Plain JS in bits, given the other distribution's probability at each cell of the rows."""
    shared, pairs = np.empty(rows.size), zero_table(2, int(rows.lengths.max(initial=0)) + WIDTH)
    _paired_overlaps(rows, np.asarray(attractor_values, np.float32), pairs, shared)
    divergences: Floats = np.clip(1 - shared / (2 * math.log(2)), 0, 1)
    return divergences


@kernel
def _paired_overlaps(rows: Rows, others: Floats, pairs: Floats, out: Floats) -> None:
    for row in range(len(out)):
        first, end = np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])
        for cell in range(first, end):
            pairs[0, cell - first], pairs[1, cell - first] = rows.values[cell], others[cell]
        out[row] = paired_overlap(pairs, int64(end - first))


@kernel
def _sum_by_cluster(rows: Rows, labels: Ints, table: Floats) -> None:
    for row in range(len(labels)):
        label = labels[row]
        if label >= 0:
            for cell in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
                table[np.uint32(rows.terms[cell]), label] += rows.values[cell]


@kernel
def _column_overlaps(table: Floats, out: Floats) -> None:
    """Fills the upper triangle, passing over the many empty cells."""
    for term in range(len(table)):
        for first in range(0, table.shape[1], WIDTH):
            filled = same_bits(load(table, term, first), splat(0.0)) ^ np.uint64(2**WIDTH - 1)
            while filled:
                own = first + trailing_zeros(filled)
                filled &= filled - np.uint64(1)
                u = splat(table[term, own])
                for column in range(first, table.shape[1], WIDTH):
                    shared = _overlap(u, load(table, term, column))
                    store(out, own, column, load(out, own, column) + shared)


@kernel
def _row_xlogx(table: Floats, added: Floats, sums: Floats) -> None:
    for term in range(len(table)):
        summed = splat(0.0)
        for column in range(0, table.shape[1], WIDTH):
            values = load(table, term, column) + load(added, 0, column)
            summed = summed + values * log(values)
        sums[term] = total(summed)


@kernel
def _all_costs(rows: Rows, table: Floats, base: Floats, out: Floats) -> None:
    for row in range(len(out)):
        ask_for_terms(rows, min(row + 1, len(out) - 1), table)
        row_costs(rows, row, 1.0, table, base, out, row)


@kernel
def _nearest(rows: Rows, table: Floats, costs: Floats, best: Ints, leads: Floats) -> None:
    """Row 0 of `costs` holds the base costs, and row 1 is scratch."""
    for row in range(len(best)):
        ask_for_terms(rows, min(row + 1, len(best) - 1), table)
        row_costs(rows, row, 1.0, table, costs, costs, 1)
        best[row] = index_of_least(costs, 1, costs.shape[1])
        least, costs[1, best[row]] = costs[1, best[row]], np.inf
        leads[row] = costs[1, index_of_least(costs, 1, costs.shape[1])] - least
