"""What goes out on the wire: assignments, events, revisions, the catalogue and dead letters."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Status = Literal["assigned", "empty", "unrecognized", "warming_up", "ignored"]
Facets = dict[str, str | bool | int | float]
"""The fields of a document's record that are stored with it."""
KEY_FACET = "kafka_key"
Level = Literal["cluster", "theme"]
EventType = Literal[
    "cluster_created",
    "cluster_merged",
    "cluster_split",
    "cluster_retired",
    "cluster_relabelled",
    "cluster_edited",
    "story_trending",
    "story_merged",
    "word_emerging",
    "alert",
]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Alternative(Message):
    cluster: str
    label: str
    confidence: float


class Assignment(Message):
    """The answer to one document. Fields that were passed through follow these."""

    model_config = ConfigDict(extra="allow")

    id: str
    status: Status
    cluster: str | None
    label: str | None
    divergence: float | None = Field(
        description="Jensen-Shannon divergence from the cluster's attractor, in bits."
    )
    confidence: float | None
    alternatives: list[Alternative]
    story: str | None
    duplicate_of: str | None
    model: int | None
    theme: str | None = Field(default=None, description="The broad group that holds the cluster.")
    theme_label: str | None = None
    near_duplicate_of: str | None = Field(
        default=None, description="An earlier document with nearly all of the same text."
    )


class Example(Message):
    id: str
    text: str


class Event(Message):
    """A change in the feed. An event may be delivered again, with the same id."""

    id: str
    type: EventType
    subject: str = Field(
        description="A cluster's, theme's or story's id; a term; or an alert's name."
    )
    label: str
    successor: str | None = Field(
        default=None, description="What a merged or retired subject now resolves to."
    )
    documents: int = Field(description="How many documents the feed had brought when it happened.")
    level: Level | None = Field(
        default=None, description="Whether a `cluster_` event is about a cluster or a theme."
    )
    parts: list[str] | None = Field(
        default=None, description="The ids that a split subject divided into, largest first."
    )
    time: float | None = Field(
        default=None, description="Seconds since 1970, by the documents' own times where given."
    )
    count: int | None = Field(default=None, description="The documents that raised an alert.")
    examples: list[Example] | None = None
    link: str | None = None

    def at(self, time: float) -> Event:
        return self.model_copy(update={"time": float(time)})


class Revision(Message):
    """A document's tag by a later model. Of an id's records the highest `model` stands; at the
    same one an erasure, and then an answer."""

    id: str
    cluster: str | None
    label: str | None
    theme: str | None
    theme_label: str | None
    previous: str | None = Field(description="The cluster that was last said.")
    model: int
    erased: bool = Field(default=False, description="Delete what you hold of this document.")


class Listing(Message):
    """A cluster or a theme. Of one id's records, the highest `change` stands."""

    id: str
    level: Level
    label: str | None
    theme: str | None = None
    theme_label: str | None = None
    keywords: list[str] = []
    name: str | None = Field(default=None, description="Given by a user.")
    pinned: bool = False
    ignored: bool = False
    dormant: bool = False
    retired: bool = False
    successor: str | None = Field(default=None, description="What a retired id now resolves to.")
    model: int
    change: int = Field(description="Counts models and corrections together.")


class DeadLetter(Message):
    place: str
    error: str
    record: str


CONTRACTS: dict[str, type[Message]] = {
    "answer": Assignment,
    "event": Event,
    "revision": Revision,
    "cluster": Listing,
}
