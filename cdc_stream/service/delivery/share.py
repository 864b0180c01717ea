"""Decoded records become documents: those to learn from, and those that are only tagged."""

from collections.abc import Sequence

import numpy as np

from cdc_stream.arrays import Flags, hashes_of
from cdc_stream.entry import Documents, Passing
from cdc_stream.service.pipeline.schedule import SCHEDULE
from cdc_stream.service.vectors.source import VectorSource
from cdc_stream.text.scan import scan
from cdc_stream.transport.decoding.decoder import Decoded


class Share:
    def __init__(self, share: float = 1, *, has_model: bool = True) -> None:
        self.share, self._wanted = share, 0 if has_model else SCHEDULE.live_first_model

    def divide(
        self,
        decoded: Decoded,
        source: VectorSource,
        part: range | None = None,
        known: Flags | None = None,
    ) -> tuple[Documents, Passing | None]:
        """By a hash of the id, so that every worker chooses alike. A first model needs a few, and
        none is learnt that is `known`."""
        if self.share == 1 and known is None:
            return documents_of(decoded, source, part), None
        indexes = np.array(part or range(len(decoded.ids)), int)
        known = np.zeros(len(indexes), bool) if known is None else known
        draws = hashes_of([decoded.ids[index] for index in indexes.tolist()]) / 2.0**64
        chosen = draws < self.share
        chosen[np.argsort(draws)[: self._wanted]] = True
        chosen &= ~known
        self._wanted = max(self._wanted - int(chosen.sum()), 0)
        learnt, others = (
            documents_of(decoded, source, indexes[own].tolist()) for own in (chosen, ~chosen)
        )
        order = np.where(chosen, np.cumsum(chosen), chosen.sum() + np.cumsum(~chosen)) - 1
        return learnt, Passing(others, order, known[~chosen]) if others.ids else None


def documents_of(
    decoded: Decoded, source: VectorSource, part: Sequence[int] | None = None
) -> Documents:
    def own[Item](column: list[Item]) -> list[Item]:
        return column if part is None or not column else [column[index] for index in part]

    texts, extras, facets = own(decoded.texts), own(decoded.extras), None
    if decoded.facets:
        facets = list(map(decoded.facets.get, range(len(texts)) if part is None else part))
    times, vectors = np.array(own(decoded.times), float), source.of(texts, own(decoded.vectors))
    return Documents(
        own(decoded.ids), scan(texts), times, extras if any(extras) else None, facets, vectors
    )
