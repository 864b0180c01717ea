"""The kernels against their formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import entropy

from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.information.bottleneck import Members, Partition
from cdc_stream.clustering.information.choices import Attractors, confidences, sharpness
from cdc_stream.clustering.information.divergence import (
    mass_costs,
    merge_costs,
    nearest,
    sum_by_cluster,
)
from cdc_stream.clustering.tuning import TUNING
from tests.support.reference import dense

WIDTH = 30
SEEDS = st.integers(0, 10**6)


def random_rows(random, count):
    matrix = random.random((count, WIDTH)) * (random.random((count, WIDTH)) < 0.3)
    matrix[np.arange(count), random.integers(0, WIDTH, count)] = 1
    return Rows.of((matrix > 0).sum(axis=1), matrix.nonzero()[1], matrix[matrix > 0])


def attractors(sizes, doubt):
    table = np.zeros((1, 16), np.float32)
    no_themes = table, table, np.empty(0, np.int64), 0.0
    return Attractors(table, table, sizes, table[0], sharpness(sizes), doubt, *no_themes)


def lost_information(u, v):
    return (u + v).sum() * entropy(u + v) - u.sum() * entropy(u) - v.sum() * entropy(v)


@given(SEEDS, st.integers(1, 40), st.sampled_from([1, 30, 10_000]))
def test_the_merge_cost_is_the_information_that_is_lost(seed, count, mass):
    random = np.random.default_rng(seed)
    rows = random_rows(random, 3).normalized()
    clusters = random_rows(random, count).normalized().scaled(np.full(count, mass))
    table = sum_by_cluster(clusters, np.arange(count), WIDTH, count)
    costs = merge_costs(rows, table, mass_costs(np.ones(1), clusters.sums()))
    expected = [
        [lost_information(u, v) for v in dense(clusters, WIDTH)] for u in dense(rows, WIDTH)
    ]
    assert costs == pytest.approx(np.array(expected), abs=1e-4)
    best, leads = nearest(rows, table, mass_costs(np.ones(1), clusters.sums()))
    least = np.sort(np.c_[costs, np.full(3, np.inf)])
    assert best.tolist() == costs.argmin(axis=1).tolist()
    assert leads == pytest.approx(least[:, 1] - least[:, 0], abs=1e-5)


@given(SEEDS)
def test_sweeps_end_with_each_document_in_its_cheapest_cluster(seed):
    random = np.random.default_rng(seed)
    rows = random_rows(random, 25).normalized()
    partition = Partition(Members(rows, WIDTH), np.arange(25) % 4).sweep(100, random)
    matrix, labels = dense(rows, WIDTH), partition.labels
    sums = np.array([matrix[labels == cluster].sum(axis=0) for cluster in range(4)])
    assert pytest.approx(sums, abs=1e-5) == partition.table[:, :4].T
    for u, home in zip(matrix, labels, strict=True):
        if np.count_nonzero(labels == home) > 1:
            others = np.maximum(sums - np.outer(np.arange(4) == home, u), 0)
            costs = np.array([lost_information(u, v) for v in others])
            sizes = others.sum(axis=1)
            costs -= mass_costs(np.ones(1), sizes)
            costs += TUNING.size_weight * mass_costs(
                np.ones(1), sizes + TUNING.sweep_size_prior * 25 / 4
            )
            assert costs[home] <= costs.min() + 1e-4


@given(SEEDS, st.integers(2, 40))
def test_the_cost_of_each_pair_of_clusters_is_the_information_that_is_lost(seed, count):
    rows = random_rows(np.random.default_rng(seed), count)
    costs = Partition(Members(rows, WIDTH), np.arange(count)).pair_costs()
    matrix = dense(rows, WIDTH)
    expected = np.array([[lost_information(u, v) for v in matrix[:3]] for u in matrix]).T
    others = ~np.eye(*expected.shape, dtype=bool)
    assert costs[:3][others] == pytest.approx(expected[others], abs=1e-4)


@given(SEEDS, st.integers(1, 40))
def test_confidences_fall_exponentially_with_cost(seed, count):
    random = np.random.default_rng(seed)
    costs, sizes = random.random((3, count)), 1 + 99 * random.random(count)
    crowding = np.maximum(sizes[costs.argmin(axis=1)] / sizes.mean(), 1) ** TUNING.crowding_exponent
    beta = (TUNING.sharpness + np.log(count)) / crowding / (np.ptp(costs, axis=1) + 0.05)
    expected = softmax(-costs * beta[:, None], axis=1)
    assert confidences(costs, attractors(sizes, 0.05)) == pytest.approx(expected, abs=1e-5)


@given(st.floats(0.1, 30), st.integers(1, 40))
def test_equal_costs_give_equal_confidences(cost, count):
    among = attractors(np.ones(count), 1e-6)
    assert confidences(np.full((1, count), cost), among) == pytest.approx(1 / count)


@given(SEEDS)
def test_the_cheapest_pair_merges_first(seed):
    rows = random_rows(np.random.default_rng(seed), 8).normalized()
    matrix = dense(rows, WIDTH)
    pairs = [(a, b) for a in range(8) for b in range(a)]
    a, b = min(pairs, key=lambda pair: lost_information(*matrix[list(pair)]))
    merged = Partition(Members(rows, WIDTH), np.arange(8)).merged(7)
    assert (merged.count, merged.labels[a]) == (7, merged.labels[b])


@given(SEEDS, st.integers(1, 12))
def test_a_row_keeps_its_heaviest_terms_and_the_earlier_wins_a_tie(seed, limit):
    rows = random_rows(np.random.default_rng(seed), 10)
    rows = rows.with_values(np.ceil(rows.values * 4))
    kept = rows.heaviest(limit)
    for number in range(rows.size):
        terms, values = rows.row(number)
        heaviest = np.sort(np.argsort(-values, kind="stable")[:limit])
        assert kept.row(number)[0].tolist() == terms[heaviest].tolist()
