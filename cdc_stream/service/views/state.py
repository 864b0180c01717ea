"""One consistent look at a replica: its window, and the model that was current then."""

from functools import cached_property

import numpy as np

from cdc_stream.arrays import Flags, Ints, Numbering
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster
from cdc_stream.search.snippets import Piece as RawPiece
from cdc_stream.search.snippets import opening
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.views.selection import EVERYTHING, Selection
from cdc_stream.service.views.shapes import DocumentSummary, Piece
from cdc_stream.service.views.trends import trends_of
from cdc_stream.window.tags import cluster_key

_OPENING_BYTES = 2000


class StateView:
    def __init__(
        self, replica: Replica, selection: Selection = EVERYTHING, *, stories: bool = False
    ) -> None:
        self._replica, self._snapshot = replica, (snapshot := replica.snapshot(stories=stories))
        self.model, self.window, self.stories = snapshot.model, snapshot.window, snapshot.stories
        self.catalogue = self.model.catalogue if self.model else Catalogue()
        self.stored_facets = replica.facets
        self.selection = selection.among(self.facet_names) if selection.where else selection

    @cached_property
    def facet_names(self) -> set[str]:
        return set(self.stored_facets).union(*filter(None, self.window.facets))

    @cached_property
    def selected(self) -> Flags:
        """The documents that the selection takes. An erased one is never among them."""
        flags = self.selection.matches(self.window.times, self.window.facets)
        flags[self.window.ids == ""] = False
        return flags

    @cached_property
    def story_slots(self) -> Ints:
        """Each document's story, merges resolved. It needs `stories`."""
        return self.stories.current(self.window.story_slots)

    @cached_property
    def tags(self) -> np.ndarray:
        """By the current model, whatever each document was answered on arrival."""
        return self._replica.current_tags(self._snapshot)

    @cached_property
    def owners(self) -> Ints:
        """Each document's position in the catalogue, retired ids resolved; −1 for none."""
        return self.indexes_of(self.tags["cluster"])

    @cached_property
    def themes(self) -> Ints:
        """Each document's theme, likewise."""
        return self.themes_of(self.owners)

    @cached_property
    def ignored(self) -> Flags:
        """Whether each document is in a cluster that the user ignores."""
        flags = self.catalogue.ignored
        return flags[self.owners] if flags.any() else np.zeros(self.window.size, bool)

    def trends(self, groups: Ints, count: int) -> list[float | None]:
        heeded = self.selected & ~self.ignored
        return trends_of(self.window.times[heeded], groups[heeded], count)

    def themes_of(self, owners: Ints) -> Ints:
        return np.append(self.catalogue.theme_numbers, -1)[owners]

    def indexes_of(self, keys: np.ndarray) -> Ints:
        at = {cluster.id: number for number, cluster in enumerate(self.catalogue.clusters)}
        retired = self.catalogue.retired.items()
        at |= {old: at.get(new or "", -1) for old, new in retired if old[0] == "c"}
        numbers = Numbering()
        numbers.claim(np.array(list(map(cluster_key, at)), np.uint64))
        return np.array([*at.values(), -1])[numbers.find(keys)]

    def cluster_fields(self) -> list[tuple[str | None, ...]]:
        """Each cluster's id and label, and its theme's; and last, those of no cluster."""
        clusters, theme_of = self.catalogue.clusters, self.catalogue.theme_of
        return [*((c.id, c.label, c.theme, theme_of(c).label) for c in clusters), (None,) * 4]

    def cluster_at(self, position: int) -> Cluster | None:
        return self.catalogue.clusters[position] if position >= 0 else None

    def opening(self, position: int) -> str:
        return opening(self.window.text(position, _OPENING_BYTES))

    def summary(
        self, position: int, score: float | None = None, pieces: list[RawPiece] | None = None
    ) -> DocumentSummary:
        cluster = self.cluster_at(self.owners[position])
        if pieces is None:
            pieces = [(self.opening(position), False)]
        return DocumentSummary(
            id=self.window.ids[position],
            time=self.window.times[position],
            cluster=cluster.id if cluster else None,
            label=cluster.label if cluster else None,
            snippet=[Piece(text=text, marked=marked) for text, marked in pieces if text],
            score=None if score is None else round(float(score), 4),
            facets=self.window.facets[position] or {},
            number=self.window.first + int(position) + 1,
            confidence=round(float(self.tags["confidence"][position]), 3) if cluster else None,
        )
