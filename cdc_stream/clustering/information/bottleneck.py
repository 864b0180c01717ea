"""Information Bottleneck moves on a partition: sequential sweeps, and merges of whole clusters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, float32, helper, int64, kernel
from cdc_stream.arrays.lanes import WIDTH, index_of_least, zero_table
from cdc_stream.arrays.machine import prefetch
from cdc_stream.clustering.information import divergence
from cdc_stream.clustering.information.meaning import (
    NO_COSTS,
    joining_costs,
    lengths,
    sums_by_cluster,
)
from cdc_stream.clustering.tuning import TUNING


def size_costs(sizes: Floats) -> Floats:
    """The part of a new document's merge cost that depends on the cluster's size alone."""
    prior = TUNING.answer_size_prior * sizes.mean()
    return TUNING.size_weight * divergence.mass_costs(np.ones(1), sizes + prior)


@dataclass(frozen=True)
class Members:
    """The rows that are put in clusters, and what is the same for every partition of them."""

    rows: Rows
    vocabulary_size: int
    held: int = 0
    """The first so many rows are not documents but the fixed seeds of the first clusters. They
    never move, so those clusters keep their numbers and never merge with one another."""
    partial_sweeps: bool = False
    """Sweeps visit only the doubtful documents."""
    aloof: tuple[int, ...] = ()
    """Held clusters that merge with none. They match so little that they would take anything."""
    points: Floats | None = None
    """Each row's, if there are vectors…"""
    weight: float = 0.0
    """…and what their costs count for beside the words'."""
    languages: Ints | None = None
    """Each row's, counted from 0. Languages share no words, so words would keep them apart. With
    this, only a cluster's size in a row's own language counts: I(cluster; word | language)."""
    is_stream: bool = False

    @property
    def merge_exponent(self) -> float:
        if self.points is None:
            return TUNING.merge_size_exponent
        return TUNING.stream_merge_exponent if self.is_stream else TUNING.meaning_merge_exponent

    @property
    def size_prior(self) -> float:
        return TUNING.sweep_size_prior if self.points is None else TUNING.meaning_size_prior

    @cached_property
    def masses(self) -> Floats:
        return self.rows.sums()

    @cached_property
    def longest(self) -> int:
        return int(self.rows.lengths.max())

    @cached_property
    def term_masses(self) -> Floats:
        return self.rows.term_sums(self.vocabulary_size)

    @cached_property
    def inverse_term_masses(self) -> Floats:
        return (1 / np.maximum(self.term_masses, 1e-12)).astype(np.float32)

    @cached_property
    def walks_to_itself(self) -> Floats:
        """For each row, the mass that goes through one of its words and comes back to it."""
        return self.rows.sums(self.rows.values**2 * self.inverse_term_masses.take(self.rows.terms))


class Partition:
    """Rows in clusters, with the table of their attractors."""

    def __init__(self, members: Members, labels: Ints, leads: Floats | None = None) -> None:
        self.members, self.rows, self.held = members, members.rows, members.held
        sizes = np.bincount(labels, members.masses)
        self.labels: Ints = (np.cumsum(sizes > 0) - 1).take(labels)
        self.sizes: Floats = sizes[sizes > 0].astype(float)
        self.count = len(self.sizes)
        self.table = divergence.sum_by_cluster(
            self.rows, self.labels, members.vocabulary_size, self.count
        )
        self.leads: Floats = np.zeros(len(labels), np.float32) if leads is None else leads.copy()
        """How far each row's cluster was ahead of the next at its last visit; 0 if not known."""
        self.sums: Floats | None = None
        if members.points is not None:
            self.sums = sums_by_cluster(members.points, self.labels, self.count)

    def relabelled(self, labels: Ints) -> Partition:
        return Partition(self.members, labels)

    def sweep(self, times: int, random: np.random.Generator) -> Partition:
        """Take each document out of its cluster, and put it where the merge cost is least."""
        costs = np.full((2, self.table.shape[1]), np.inf, np.float32)
        pairs = zero_table(2, self.members.longest + WIDTH)
        leads = self.leads[self.held :]
        visits = max(int(TUNING.doubtful_share * len(leads)), TUNING.min_visits)
        rank = min(visits if self.members.partial_sweeps else len(leads), len(leads)) - 1

        def visit(order: Ints, added: Floats) -> int:
            size_term = TUNING.size_weight, self.members.size_prior * float(self.sizes.mean())
            rows = self.rows, self.members.masses, order, added, self.labels, self.leads
            return _sweep(*rows, self.table, self.sizes, costs, pairs, size_term)

        for _ in range(times):
            doubtful = np.flatnonzero(leads <= np.partition(leads, rank)[rank])
            order = self.held + random.permutation(doubtful)
            moved = visit(order, NO_COSTS) if self.sums is None else self._by_meaning(order, visit)
            if moved < TUNING.settled_share * len(leads):
                break
        return self

    def _by_meaning(self, order: Ints, visit: Callable[[Ints, Floats], int]) -> int:
        """The points' costs are worked out for many documents at a time, which is far quicker."""
        moved, size = 0, min(TUNING.meaning_sweep, len(self.labels) // 8 + 1)
        assert self.members.points is not None and self.sums is not None
        for first in range(0, len(order), size):
            part = order[first : first + size]
            points, homes = self.members.points[part], self.labels[part]
            added = self.members.weight * joining_costs(points, self.sums, homes)
            if (languages := self.members.languages) is not None:
                added += self._language_costs()[languages[part]]
            moved += visit(part, added)
            left = np.flatnonzero(homes != self.labels[part])
            np.subtract.at(self.sums, homes[left], points[left])
            np.add.at(self.sums, self.labels[part[left]], points[left])
        return moved

    def _by_language(self) -> Floats:
        """The clusters' sizes, a row for each language."""
        if (languages := self.members.languages) is None:
            return self.sizes[None]
        cells, count = languages * self.count + self.labels, (languages.max() + 1) * self.count
        return np.bincount(cells, self.members.masses, count).reshape(-1, self.count)

    def _language_costs(self) -> Floats:
        """What turns the cost of a cluster's size into that of its size in each language."""
        sizes = np.vstack([self._by_language(), self.sizes])
        sizes += self.members.size_prior * sizes.mean(axis=1, keepdims=True)
        costs = TUNING.size_weight * divergence.mass_costs(np.ones(1), sizes)
        return np.asarray(costs[:-1] - costs[-1], np.float32)

    def attractors(self) -> Rows:
        return Rows.of_columns(self.table, self.count)

    def merged(self, count: int, spared: Sequence[int] = ()) -> Partition:
        """Merge the cheapest pair until `count` are left; the spared clusters take no part."""
        if self.count <= count:
            return self
        spared = [*spared, *self.members.aloof]
        smallness = 1 / self.sizes + 1 / self.sizes[:, None]
        costs = self.pair_costs() * smallness**self.members.merge_exponent
        costs[: self.held, : self.held] = costs[spared, :] = costs[:, spared] = np.inf
        targets = merge_targets(costs, self.sizes, count)
        return Partition(self.members, targets.take(self.labels), self.leads)

    def pair_costs(self) -> Floats:
        sizes = self._by_language()
        costs: Floats = divergence.mass_costs(sizes[:, :, None], sizes[:, None]).sum(axis=0)
        costs -= divergence.column_overlaps(self.table, self.count)
        if self.sums is not None:
            sums = self.sums.astype(float)
            costs += self.members.weight * joining_costs(sums, sums)
        return costs

    def unshared_mass(self) -> float:
        """The share of the rows' mass on terms that no other row of their cluster has.

        So much of a new document can be expected to be unknown to its cluster.
        """
        rows = self.rows
        in_cluster = self.table[rows.terms, np.repeat(self.labels, rows.lengths)]
        return float(rows.values @ (in_cluster < 1.01 * rows.values) / self.sizes.sum())

    def information(self) -> float:
        """I(cluster; word), in nats, and what the points have in common with their clusters."""
        joint = divergence.row_xlogx(self.table, zero_table(1, self.count)).sum()
        words = divergence.xlogx(self.members.term_masses).sum()
        total = self.sizes.sum()
        joint += 0 if self.sums is None else self.members.weight * lengths(self.sums).sum()
        sizes = self._by_language()
        spread = divergence.xlogx(sizes.sum(axis=1)).sum() - divergence.xlogx(sizes).sum()
        return float((joint - words + spread) / total)


def merge_targets(costs: Floats, sizes: Floats, count: int) -> Ints:
    """Where each cluster goes when the cheapest pair merges until `count` are left.

    Of a pair the lower number stays. Pairs with an infinite cost never meet.
    """
    np.fill_diagonal(costs, np.inf)
    targets = np.arange(len(sizes))
    _merge(costs, sizes.copy(), targets, len(sizes) - count, costs.argmin(axis=1))
    return targets


@helper
def _size_cost(size: float, size_term: tuple[float, float]) -> float:
    weight, prior = size_term
    mass = size + prior
    return weight * ((mass + 1) * math.log(mass + 1) - mass * math.log(mass))


@kernel
def _sweep(
    rows: Rows,
    masses: Floats,
    order: Ints,
    added: Floats,
    labels: Ints,
    leads: Floats,
    table: Floats,
    sizes: Floats,
    costs: Floats,
    pairs: Floats,
    size_term: tuple[float, float],
) -> int:
    """Row 1 of `costs` is the present document's; row 0 holds the part that comes of size.

    `added` has more costs for each of `order`, or no rows.
    """
    for cluster in range(len(sizes)):
        costs[0, cluster] = _size_cost(sizes[cluster], size_term)
    moved, last = 0, len(order) - 1
    for index, row in enumerate(order):
        later = rows.starts[order[min(index + 3, last)]]
        prefetch(rows.terms, later, 0)
        prefetch(rows.values, later, 0)
        divergence.ask_for_terms(rows, order[min(index + 1, last)], table)
        home = labels[row]
        if sizes[home] < masses[row] + 1e-4:  # a cluster's last document stays
            continue
        first, end = np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])
        scale = float32(1 / masses[row])
        for cell in range(first, end):
            pairs[0, cell - first] = rows.values[cell] * scale
            pairs[1, cell - first] = table[np.uint32(rows.terms[cell]), home] - rows.values[cell]
        without = np.float32(_size_cost(sizes[home] - masses[row], size_term))
        least = without - divergence.paired_overlap(pairs, int64(end - first))
        divergence.row_costs(rows, row, scale, table, costs, costs, 1)
        if len(added):
            least += added[index, home]
            for cluster in range(len(sizes)):
                costs[1, cluster] += added[index, cluster]
        costs[1, home] = np.inf
        rival = index_of_least(costs, 1, len(sizes))
        best = rival if costs[1, rival] < least else home
        leads[row] = abs(costs[1, rival] - least)
        if best != home:
            for cell in range(first, end):
                term = np.uint32(rows.terms[cell])
                table[term, home] = max(table[term, home] - rows.values[cell], np.float32(0))
                table[term, best] += rows.values[cell]
            labels[row] = best
            sizes[home] -= masses[row]
            sizes[best] += masses[row]
            costs[0, home], costs[0, best] = without, _size_cost(sizes[best], size_term)
            moved += 1
    return moved


@kernel
def _merge(costs: Floats, sizes: Floats, targets: Ints, merges: int, partners: Ints) -> None:
    """`partners` holds each cluster's cheapest partner."""
    for _ in range(merges):
        kept, gone, least = 0, 0, np.inf
        for one in range(len(sizes)):
            if costs[one, partners[one]] < least:
                least = costs[one, partners[one]]
                kept, gone = min(one, partners[one]), max(one, partners[one])
        if least == np.inf:
            return
        for other in range(len(sizes)):
            # Ward's update. It is exact only for a quadratic cost, yet the partitions that it
            # gives score higher than those from exact costs, in a fraction of the time.
            cost = (sizes[kept] + sizes[other]) * costs[kept, other]
            cost += (sizes[gone] + sizes[other]) * costs[gone, other] - sizes[other] * least
            cost /= sizes[kept] + sizes[gone] + sizes[other]
            costs[kept, other] = costs[other, kept] = cost
            costs[gone, other] = costs[other, gone] = np.inf
            if targets[other] == gone:
                targets[other] = kept
        sizes[kept] += sizes[gone]
        for one in range(len(sizes)):
            if targets[one] == one and (one == kept or partners[one] in (kept, gone)):
                for other in range(len(sizes)):
                    if costs[one, other] < costs[one, partners[one]]:
                        partners[one] = other
