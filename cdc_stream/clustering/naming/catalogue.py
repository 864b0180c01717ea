"""What people see of a model: its clusters, their names and what became of earlier ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from xxhash import xxh3_64_hexdigest

from cdc_stream.arrays import Flags, Ints
from cdc_stream.messages import Event, EventType, Level
from cdc_stream.settings import Frozen

KEPT_EVENTS = 500
KEPT_RETIRED = 2000
_LEVELS: dict[str, Level] = {"c": "cluster", "t": "theme"}


@dataclass(slots=True)  # a model makes thousands, and these are several times quicker to make
class Keyword:
    term: str
    word: str
    """The term's commonest written form."""
    probability: float


class Signature(Frozen):
    """A cluster's subject as it was at its strongest, to tell when it has gone or come back."""

    keywords: list[Keyword]
    weights: list[float]
    inside: list[float]
    """How many of the window's documents had each keyword, in the cluster."""
    outside: list[float]
    share: float


class Subject(Frozen):
    """What clusters and themes have in common."""

    id: str
    words: list[Keyword]
    """The keywords that make its label."""
    name: str | None = None
    """Set by the user; it replaces the words."""
    written: str | None = None
    """By `--namer`; it replaces the words unless there is a name."""
    topic: bool = False
    dormant: bool = False
    """Its subject has gone quiet on a live feed. It keeps its id and attractor for a day."""
    size: int
    keywords: list[Keyword]

    @property
    def label(self) -> str:
        return self.name or self.written or ", ".join(keyword.word for keyword in self.words)


class Theme(Subject):
    """A group of clusters. Only a named one may have none."""


class Cluster(Subject):
    pinned: bool = False
    ignored: bool = False
    context_word: str
    theme: str = ""
    """The id of the theme that holds it."""
    last_seen: float | None = None
    signature: Signature | None = None


class Catalogue(Frozen):
    clusters: list[Cluster] = []  # noqa: RUF012 - pydantic copies defaults
    themes: list[Theme] = []  # noqa: RUF012
    retired: dict[str, str | None] = {}  # noqa: RUF012
    """Each recently retired id, oldest first, and the cluster or theme that took its documents."""
    history: list[Event] = []  # noqa: RUF012
    named: list[Cluster] = []  # noqa: RUF012
    """Retired clusters that the user had named, in case their subjects come back."""
    born: dict[str, int] = {}  # noqa: RUF012
    """For each live id, how many documents the feed had brought when it was found."""
    fresh: int = 0
    """The last so many events of the history came with this model."""

    @property
    def events(self) -> list[Event]:
        return self.history[len(self.history) - self.fresh :]

    @property
    def theme_numbers(self) -> Ints:
        """For each cluster, the index of its theme."""
        numbers = {theme.id: number for number, theme in enumerate(self.themes)}
        return np.array([numbers[cluster.theme] for cluster in self.clusters], np.int64)

    @property
    def ignored(self) -> Flags:
        """For each cluster, and last for the −1 that stands for none."""
        return np.array([*(cluster.ignored for cluster in self.clusters), False])

    def theme_of(self, cluster: Cluster) -> Theme:
        return next(theme for theme in self.themes if theme.id == cluster.theme)

    def resolve_theme(self, theme_id: str) -> Theme | None:
        current = self.retired.get(theme_id, theme_id)
        return next((theme for theme in self.themes if theme.id == current), None)

    def at(self, time: float) -> Self:
        """With this time on the events that came with it."""
        earlier = self.history[: len(self.history) - self.fresh]
        return self.model_copy(update={"history": earlier + [e.at(time) for e in self.events]})

    def resolve(self, cluster_id: str) -> Cluster | None:
        """The cluster that an id stands for now: its own, or its successor."""
        current = self.retired.get(cluster_id, cluster_id)
        return next((cluster for cluster in self.clusters if cluster.id == current), None)

    def followed_by(
        self,
        clusters: list[Cluster],
        retired: dict[str, str | None],
        events: list[Event],
        themes: list[Theme] | None = None,
    ) -> Self:
        themes = self.themes if themes is None else themes
        live = {subject.id for subject in (*clusters, *themes)}
        earlier = {old: new and retired.get(new, new) for old, new in self.retired.items()}
        gone = [item for item in {**earlier, **retired}.items() if item[0] not in live]
        named = self.named + [c for c in self.clusters if c.name and not c.topic]
        names = {cluster.name for cluster in clusters}
        born = self.born | {e.subject: e.documents for e in events if e.type == "cluster_created"}
        return type(self)(
            clusters=clusters,
            themes=themes,
            retired=dict(gone[-KEPT_RETIRED:]),
            named=[c for c in named if c.id not in live and c.name not in names][-KEPT_RETIRED:],
            history=self.history[-KEPT_EVENTS:] + events,
            born={key: seen for key, seen in born.items() if key in live},
            fresh=len(events),
        )


def cluster_id(content: str) -> str:
    return "c" + xxh3_64_hexdigest(content.encode())


def theme_id(content: str) -> str:
    return "t" + xxh3_64_hexdigest(content.encode())


def event(
    kind: EventType,
    subject: str,
    label: str,
    seen: int,
    successor: str | None = None,
    salt: int = 0,
) -> Event:
    """A `salt` tells apart events that are alike, and have no document between them."""
    content = f"{kind} {subject} {label} {successor} {seen}" + f" {salt}" * bool(salt)
    level = _LEVELS[subject[0]] if kind.startswith("cluster_") else None
    return Event(
        id="e" + xxh3_64_hexdigest(content.encode()),
        type=kind,
        subject=subject,
        label=label,
        successor=successor,
        documents=seen,
        level=level,
    )
