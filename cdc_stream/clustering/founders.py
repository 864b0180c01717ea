"""The first documents that each id was given. It lasts only while enough of them would keep it.

Each reselection may hand an id on rightly, and after ten of them it could mean something else.
"""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Flags, Ints, Rows
from cdc_stream.clustering.naming.identity import shared_documents
from cdc_stream.clustering.tuning import TUNING


@dataclass(frozen=True)
class Founders:
    rows: Rows
    """Their heaviest terms, of those that the model knows."""
    owners: Ints
    """For each row, the number of a cluster or, counting on from those, of a theme."""

    @classmethod
    def none(cls) -> Founders:
        return cls(Rows.of([], np.empty(0, int), np.empty(0)), np.empty(0, np.int64))

    def topped_up(self, rows: Rows, numbers: Ints, owners: Ints) -> Founders:
        """With the first of these rows, for each owner that has too few."""
        everyone = np.concatenate([self.owners, owners])
        order = np.argsort(everyone, kind="stable")
        ranks = np.arange(len(order)) - np.searchsorted(everyone[order], everyone[order])
        added = order[(ranks < TUNING.founders) & (order >= len(self.owners))] - len(self.owners)
        rows = rows.take(numbers[added]).heaviest(TUNING.founder_terms)
        return Founders(Rows.stack([self.rows, rows]), np.concatenate([self.owners, owners[added]]))

    def renumbered(self, terms: Ints) -> Founders:
        rows = self.rows.renumbered(terms)
        return Founders(rows.normalized(), self.owners)._where(rows.lengths > 0)

    def without(self, terms: Flags) -> Founders:
        """All but those that have only these terms."""
        return self._where(self.rows.sums((~terms[self.rows.terms]).astype(np.float32)) > 0)

    def passed_on(self, owners: Ints) -> Founders:
        """Owner k becomes `owners[k]`; its founders are dropped where that is negative."""
        return Founders(self.rows, owners[self.owners])._where(owners[self.owners] >= 0)

    def allow(self, tags: Ints, owners: range, count: int, seen: int) -> Flags:
        """Which of `count` new ones may have the id of each of these owners, given rows' tags."""
        own = (self.owners >= owners.start) & (self.owners < owners.stop)
        kept = shared_documents(self.owners[own] - owners.start, tags[own], len(owners), count)
        # Ending a doubtful id is cheap while few answers carry it, and dear later.
        share = TUNING.early_founder_share if seen < TUNING.early else TUNING.founder_share
        return np.asarray(kept >= share * kept.sum(axis=1, keepdims=True))

    def _where(self, kept: Flags) -> Founders:
        return Founders(self.rows.take(np.flatnonzero(kept)), self.owners[kept])
