"""Moved documents, and the documents that follow them.

A route leads from the cluster that the model gives some moved documents to the one that the user
gave them. It has an attractor: the target's, with those documents added at a great weight. Another
document of the first cluster follows if that attractor costs it less than its own does. Where
several were moved that are more like one another than like their cluster, it is enough to be as
like them as they are.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cdc_stream.arrays import Floats, Hashes, Ints, Numbering, Rows, starts_of
from cdc_stream.clustering.corrections.steps import Taken
from cdc_stream.clustering.information.choices import choose
from cdc_stream.clustering.information.divergence import mass_costs
from cdc_stream.clustering.tuning import TUNING

if TYPE_CHECKING:
    from cdc_stream.clustering.model import Model

_DRAWN = 200


class Moves:
    """Clusters are numbered as the model's attractors are."""

    def __init__(self, model: Model, moves: Sequence[tuple[Taken, int]]) -> None:
        """Of two moves of the same words, the later stands."""
        latest = {int(taken.terms.sum()): (taken, target) for taken, target in moves}
        documents = [taken for taken, _ in latest.values()]
        self._keys = Numbering()
        self._keys.claim(np.array(list(latest), np.uint64))
        self._own_targets = np.array([target for _, target in latest.values()])

        hashes = np.concatenate([taken.terms for taken in documents])
        lengths = [len(taken.terms) for taken in documents]
        tf = np.concatenate([taken.counts for taken in documents])
        counts = Rows.of(lengths, np.arange(len(hashes)), tf)
        rows = model.distributions(counts, model.columns(hashes))
        sources = choose(rows, model.choosable).clusters[:, 0]
        astray = model.shown_as[sources] != model.shown_as[self._own_targets]
        astray = np.flatnonzero(astray & (rows.lengths > 0))
        pairs = np.stack([sources, self._own_targets], axis=1)[astray]
        routes, route_of, sizes = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        self._sources, self._targets = routes.T
        self._table, self._size_costs = model.table, model.size_costs
        weights = np.minimum(TUNING.move_weight * sizes, TUNING.most_move_weight)
        masses = weights * model.sizes[self._targets]
        self._route_costs = model.size_costs[self._targets] + np.log1p(weights)
        rows, shares = rows.take(astray), masses / sizes
        self._cells, at = np.unique(self._cells_of(rows, route_of), return_inverse=True)
        self._added = np.bincount(at, rows.scaled(shares[route_of]).values)
        self._least_leads = np.zeros(len(routes))
        for route in np.flatnonzero(sizes >= TUNING.least_examples).tolist():
            own = rows.take(np.flatnonzero(route_of == route))
            self._least_leads[route] = self._least_lead(model, route, own, shares[route])

    def own_targets(self, counts: Rows, hashes: Hashes) -> Ints:
        """For each document that has just the terms of a moved one, its cluster; else −1."""
        sums = np.cumsum(np.append(np.uint64(0), hashes.take(counts.terms)))
        found = self._keys.find(np.diff(sums[counts.starts]))
        return np.where(found >= 0, self._own_targets[found], -1)

    def followed(self, rows: Rows, clusters: Ints) -> Ints:
        """For each document the cluster that it follows a moved one to, or −1."""
        first, last = (np.searchsorted(self._sources, clusters, side) for side in ("left", "right"))
        documents = np.repeat(np.arange(rows.size), last - first)
        targets = np.full(rows.size, -1)
        if not len(documents):
            return targets
        routes = np.arange(len(documents)) + (first - starts_of(last - first)[:-1])[documents]
        target = self._targets[routes]
        leads = self._leads(rows.take(documents), routes) - self._least_leads[routes]
        order = np.lexsort((-leads, documents))
        best = order[np.unique(documents[order], return_index=True)[1]]
        best = best[leads[best] > 0]
        targets[documents[best]] = target[best]
        return targets

    def _leads(self, rows: Rows, routes: Ints, own_share: float = 0) -> Floats:
        """Of each row's route. A moved document is judged without its `own_share` in it."""
        source, target = self._sources[routes], self._targets[routes]
        cells = self._cells_of(rows, routes)
        at = np.minimum(np.searchsorted(self._cells, cells), len(self._cells) - 1)
        added = self._added[at] * (self._cells[at] == cells) - own_share * rows.values
        staying = self._size_costs[source] - self._overlaps(rows, source, 0)
        # One that the target would have had anyway is where it is for its theme, and stays.
        unaided = self._size_costs[target] - self._overlaps(rows, target, 0)
        going = self._route_costs[routes] - self._overlaps(rows, target, np.maximum(added, 0))
        return np.asarray(np.minimum(staying, unaided) - going)

    def _least_lead(self, model: Model, route: int, moved: Rows, share: float) -> float:
        """Texts that are drawn from the first cluster's words show what chance would give."""
        random, odds = (
            np.random.default_rng(0),
            self._table[:, self._sources[route]] / model.weights,
        )
        lengths = random.choice(moved.lengths, _DRAWN)
        terms = random.choice(len(odds), lengths.sum(), p=odds / odds.sum(dtype=float))
        drawn = Rows.of(lengths, terms, model.weights[terms]).normalized()
        chance = self._leads(drawn, np.full(_DRAWN, route))
        own = self._leads(moved, np.full(moved.size, route), share)
        if np.quantile(own, 0.25) <= np.median(chance):
            return 0
        return min(float(max(np.median(own), np.quantile(chance, 0.9))), 0)

    def _cells_of(self, rows: Rows, routes: Ints) -> Ints:
        return np.repeat(routes, rows.lengths) * len(self._table) + rows.terms

    def _overlaps(self, rows: Rows, clusters: Ints, added: Floats | int) -> Floats:
        u = rows.values.astype(float)
        v = self._table[rows.terms, np.repeat(clusters, rows.lengths)].astype(float) + added
        return rows.sums(mass_costs(u, v))
