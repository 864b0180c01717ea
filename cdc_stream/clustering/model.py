"""A frozen model, and how it tags documents."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Floats, Hashes, Ints, Numbering, Rows
from cdc_stream.arrays.lanes import zero_table
from cdc_stream.clustering.founders import Founders
from cdc_stream.clustering.information import choices, divergence
from cdc_stream.clustering.method import Method, method_named
from cdc_stream.clustering.naming.catalogue import Catalogue
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.settings import Recipe


class Tags(NamedTuple):
    clusters: Ints
    """A row a document: its cluster and two alternatives, or −1."""
    confidences: Floats
    divergences: Floats

    @classmethod
    def none(cls, count: int) -> Tags:
        none = np.full((count, choices.CHOICES), -1, np.int32)
        return cls(none, np.zeros(none.shape, np.float32), np.zeros(count, np.float32))


@dataclass(frozen=True)
class Model:
    version: int
    recipe: Recipe
    seen: int
    """How many documents the feed had brought when its sample was taken."""
    challenged: int
    """The same, when a challenger was last fitted."""
    terms: Numbering
    weights: Floats
    attractors: Rows
    """One row for each cluster of the catalogue. Refined rows sum to the cluster's mass."""
    doubt: float
    usual_known_share: float
    catalogue: Catalogue
    theme_attractors: Rows | None = None
    """A row for each theme, if themes take part in an answer, as they do with auto."""
    theme_weight: float = 0.0
    founders: Founders = field(default_factory=Founders.none)

    @cached_property
    def table(self) -> Floats:
        return self._table_of(self.attractors)

    @cached_property
    def sizes(self) -> Floats:
        return self.attractors.sums()

    @cached_property
    def method(self) -> Method:
        return method_named(self.recipe.method)

    @cached_property
    def size_costs(self) -> Floats:
        return self.method.size_costs(self.sizes)

    @cached_property
    def choosable(self) -> choices.Attractors:
        masses = self.attractors.term_sums(len(self.terms)) / self.sizes.sum()
        # The rest of a text can be costed against the whole only where sizes count.
        background = masses[: None if self.size_costs.any() else 0].astype(np.float32)
        size_costs = divergence.padded(self.size_costs[None])
        theme_costs: Floats = np.zeros(1)
        groups: Ints = np.empty(0, np.int64)
        table = zero_table(0, 1)
        if self.theme_attractors is not None:
            rows, groups = self.theme_attractors, self.catalogue.theme_numbers
            table = self._table_of(rows)
            theme_costs = self.method.size_costs(rows.sums())
        return choices.Attractors(
            self.table,
            size_costs,
            self.sizes,
            background,
            choices.sharpness(self.sizes),
            self.doubt,
            table,
            divergence.padded(theme_costs[None]),
            groups,
            self.theme_weight,
        )

    def prepare(self) -> None:
        """Build now what the first assignment would, so that no document waits for it."""
        _ = self.choosable

    def columns(self, hashes: Hashes) -> Ints:
        return self.terms.find(hashes)

    def distributions(self, counts: Rows, columns: Ints) -> Rows:
        """p(y|x) over the model's terms; `columns` numbers the terms of `counts` for it."""
        return self.method.distributions(counts, columns, self.weights)

    def assign(self, counts: Rows, columns: Ints) -> Tags:
        rows = self.distributions(counts, columns)
        best = choices.choose(rows, self.choosable)
        chosen = rows.with_values(best.masses).scaled(1 / self.sizes[best.clusters[:, 0]])
        divergences = divergence.jensen_shannon(rows, chosen.values).astype(np.float32)
        known = counts.sums((columns >= 0).astype(np.float32)[counts.terms])
        counted = np.maximum(counts.lengths - TUNING.excused_terms, 0)
        strange = known <= TUNING.min_known_share * self.usual_known_share * counted
        best.clusters[strange] = -1
        return Tags(best.clusters, best.confidences, divergences)

    def responsibilities(self, counts: Rows, columns: Ints) -> Floats:
        costs = choices.all_costs(self.distributions(counts, columns), self.choosable)
        return choices.confidences(costs, self.choosable)

    def divergences(self, counts: Rows, columns: Ints) -> Floats:
        """Each document's plain JS divergence from every attractor, in bits."""
        count, apart = self.attractors.size, 2 * np.log(2)
        table = self._table_of(self.attractors.normalized())
        costs = divergence.merge_costs(
            self.distributions(counts, columns), table, np.full(count, apart)
        )
        return np.asarray(np.clip(costs / apart, 0, 1))

    def _table_of(self, rows: Rows) -> Floats:
        return divergence.sum_by_cluster(rows, np.arange(rows.size), len(self.terms), rows.size)
