"""A frozen model, and how it tags documents."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Floats, Hashes, Ints, Numbering, Rows, picked
from cdc_stream.arrays.lanes import zero_table
from cdc_stream.clustering.corrections.moves import Moves
from cdc_stream.clustering.corrections.steps import Step, shown, survivors
from cdc_stream.clustering.founders import Founders
from cdc_stream.clustering.information import choices, divergence
from cdc_stream.clustering.information.meaning import NO_COSTS, Meaning
from cdc_stream.clustering.method import Method, method_named
from cdc_stream.clustering.naming.catalogue import Catalogue
from cdc_stream.clustering.naming.written import Written, standing, with_written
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

    def folded(self) -> Tags:
        """A cluster that a row names twice is named once, with both confidences."""
        clusters, confidences = self.clusters, self.confidences
        for first, later in (0, 1), (0, 2), (1, 2):
            twice = np.flatnonzero(clusters[:, first] == clusters[:, later])
            confidences[twice, first] += confidences[twice, later]
            clusters[twice, later], confidences[twice, later] = -1, 0
        gaps = np.flatnonzero(clusters[:, 1] < 0)
        for column in clusters, confidences:
            column[gaps, 1:] = column[gaps, :0:-1]
        return self._replace(confidences=np.minimum(confidences, 1))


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
    """One row for each cluster that was fitted. Refined rows sum to the cluster's mass."""
    doubt: float
    usual_known_share: float
    catalogue: Catalogue
    theme_attractors: Rows | None = None
    """A row for each theme, if themes take part in an answer, as they do with auto."""
    theme_weight: float = 0.0
    founders: Founders = field(default_factory=Founders.none)
    meaning: Meaning | None = None
    steps: list[Step] = field(default_factory=list)
    """Users' corrections, oldest first."""
    written: dict[str, Written] = field(default_factory=dict)
    fitted: Catalogue | None = None
    """The catalogue without either, if they change it."""

    def corrected(self, steps: list[Step]) -> Model:
        """Of a model that has no corrections."""
        fitted, written = self.catalogue, standing(self.catalogue, self.written)
        catalogue = with_written(shown(fitted, steps), written)
        is_same = catalogue.clusters == fitted.clusters and len(catalogue.themes) == len(
            fitted.themes
        )
        if is_same and not written:
            return replace(self, steps=steps, written={})
        return replace(self, steps=steps, written=written, catalogue=catalogue, fitted=fitted)

    def uncorrected(self) -> Model:
        """Names, pins and splits are part of what was fitted, and stay."""
        return replace(self, steps=[], catalogue=self.fitted or self.catalogue, fitted=None)

    @cached_property
    def shown_as(self) -> Ints:
        """For each attractor, its cluster in the catalogue; and last, −1 for none."""
        numbers = {cluster.id: number for number, cluster in enumerate(self.catalogue.clusters)}
        ids = survivors(self.fitted or self.catalogue, self.steps).values()
        return np.array([*map(numbers.get, ids), -1], np.int32)

    @cached_property
    def moves(self) -> Moves | None:
        numbers = {c.id: n for n, c in enumerate((self.fitted or self.catalogue).clusters)}
        steps = [step for step in self.steps if step.subject in numbers]
        moves = [(taken, numbers[step.subject]) for step in steps for taken in step.taken]
        return Moves(self, moves) if moves else None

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
            rows, groups = self.theme_attractors, (self.fitted or self.catalogue).theme_numbers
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
        _ = self.choosable, self.moves

    def columns(self, hashes: Hashes) -> Ints:
        return self.terms.find(hashes)

    def distributions(self, counts: Rows, columns: Ints) -> Rows:
        """p(y|x) over the model's terms; `columns` numbers the terms of `counts` for it."""
        return self.method.distributions(counts, columns, self.weights)

    def meaning_costs(self, vectors: Ints | None) -> Floats:
        if self.meaning is None or vectors is None:
            return NO_COSTS
        return self.meaning.costs(self.meaning.space.points(vectors))

    def assign(self, counts: Rows, columns: Ints, vectors: Ints | None = None) -> Tags:
        rows, meaning = self.distributions(counts, columns), self.meaning
        points = meaning.space.points(vectors) if meaning and vectors is not None else None
        added = meaning.costs(points) if meaning and points is not None else NO_COSTS
        best = choices.choose(rows, self.choosable, added)
        chosen = rows.with_values(best.masses).scaled(1 / self.sizes[best.clusters[:, 0]])
        divergences = divergence.jensen_shannon(rows, chosen.values).astype(np.float32)
        known = counts.sums(picked((columns >= 0).astype(np.float32), counts.terms))
        counted = np.maximum(counts.lengths - TUNING.excused_terms, 0)
        strange = known <= TUNING.min_known_share * self.usual_known_share * counted
        if meaning and points is not None:
            strange &= ~meaning.recognizes(points, best.clusters[:, 0])
        best.clusters[strange] = -1
        return Tags(best.clusters, best.confidences, divergences)

    def tag(self, counts: Rows, hashes: Hashes, vectors: Ints | None = None) -> Tags:
        """As people see it: with users' moves made, and clusters numbered as in the catalogue."""
        tags = self.place(counts, hashes, vectors)
        if not (self.fitted or self.moves):
            return tags
        return tags._replace(clusters=self.shown_as[tags.clusters]).folded()

    def place(self, counts: Rows, hashes: Hashes, vectors: Ints | None = None) -> Tags:
        """`assign`, with users' moves made. `hashes` are those of the terms of `counts`."""
        columns = self.columns(hashes)
        tags = self.assign(counts, columns, vectors)
        if self.moves is None:
            return tags
        rows, own = self.distributions(counts, columns), self.moves.own_targets(counts, hashes)
        targets = np.where(own >= 0, own, self.moves.followed(rows, tags.clusters[:, 0]))
        moved = np.flatnonzero(targets >= 0)
        rows, targets = rows.take(moved), targets[moved]
        masses = rows.with_values(self.table[rows.terms, np.repeat(targets, rows.lengths)])
        chosen = masses.scaled(1 / self.sizes[targets])
        tags.divergences[moved] = divergence.jensen_shannon(rows, chosen.values)
        tags.clusters[moved, 0] = targets
        tags.clusters[own >= 0, 1:], tags.confidences[own >= 0] = -1, (1, 0, 0)
        return tags

    def responsibilities(self, counts: Rows, columns: Ints, vectors: Ints | None = None) -> Floats:
        rows, added = self.distributions(counts, columns), self.meaning_costs(vectors)
        costs = choices.all_costs(rows, self.choosable, added)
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
