"""The shapes of what is read."""

from typing import Literal

from cdc_stream.messages import Assignment, Event, Facets, Message


class Weighted(Message):
    word: str
    probability: float


class Piece(Message):
    text: str
    marked: bool


class DocumentSummary(Message):
    id: str
    time: float
    """Seconds since 1970."""
    cluster: str | None
    """By the current model."""
    label: str | None
    snippet: list[Piece]
    score: float | None = None
    facets: Facets
    number: int
    """Its place in the feed, which tells apart documents that have one id."""
    confidence: float | None


class Series(Message):
    id: str
    label: str
    counts: list[int | None]
    """None for a period whose documents had left the window before this cluster was found."""


class Timeline(Message):
    axis: Literal["time", "documents"]
    """Documents that came within a minute are laid out by their order instead."""
    starts: list[float]
    """A long stretch with no documents is one empty period."""
    step: float
    series: list[Series]


class ClusterSummary(Message):
    id: str
    label: str
    context_word: str
    keywords: list[Weighted]
    size: int
    """Its documents in the window."""
    trend: float | None
    """Its share of the newest tenth of the window, over its share of the rest; 1 if chance
    explains the difference."""
    parent: str | None
    name: str | None
    topic: bool
    pinned: bool
    dormant: bool
    theme: str
    theme_label: str
    """The same as `parent`."""
    example: str | None
    """The start of a short, central document, if text is stored."""
    ignored: bool
    """Its documents count in no trend, and it has none."""


class ThemeSummary(Message):
    id: str
    label: str
    keywords: list[Weighted]
    size: int
    trend: float | None
    name: str | None
    topic: bool
    clusters: list[ClusterSummary]
    """Largest first."""


class StorySummary(Message):
    id: str
    label: str
    size: int
    heat: float
    """Its size, with older documents counting for less."""
    trending: bool
    headline: str
    last_time: float


class ClusterDetail(ClusterSummary):
    succeeds: str | None
    """The retired id that was asked for, if it was not this cluster's own."""
    key_documents: list[DocumentSummary]
    stories: list[StorySummary]
    timeline: Timeline
    history: list[Event]


class ThemeDetail(ThemeSummary):
    succeeds: str | None
    stories: list[StorySummary]
    timeline: Timeline
    history: list[Event]


class StoryDetail(StorySummary):
    succeeds: str | None
    keywords: list[Weighted]
    first_time: float
    merged: list[str]
    """The ids of the stories that were merged into it."""
    documents: list[DocumentSummary]
    timeline: Timeline


class Reason(Message):
    word: str
    share: float
    """Its part of the lead over the next best cluster."""


class Explained(Assignment):
    words: list[Reason]
    fits: bool
    """False if the cluster is only the least bad: little of the text speaks for it."""


class DocumentDetail(DocumentSummary):
    text: str | None
    story: str | None
    story_label: str | None
    divergence: float | None
    duplicate_of: str | None
    near_duplicate_of: str | None
    is_latest: bool
    """No later document has its id."""
    now: Explained
    """What the present model says of it."""
    neighbours: list[DocumentSummary]
    """Their `score` is 1 − JS divergence, or with vectors the mean of that and the cosine."""


class Folder(Message):
    cluster: str | None
    label: str | None
    count: int
    phrases: list[str]
    documents: list[DocumentSummary]


class SearchResult(Message):
    total: int
    folders: list[Folder]
    folder_count: int
    reading: str | None
    """How the query was read, with every operator spelt out."""
    left_out: list[str]
    """Its stop words, which count only in quotes."""
    suggestion: str | None
    """The query with other words for those that no document has."""


class WordContext(Message):
    word: str
    term: str
    df: int
    entropy: float
    """H(Y|word), in bits."""
    context: list[Weighted]


class Law(Message):
    exponent: float | None
    constant: float | None
    points: list[tuple[int, int]]


class WordPoint(Message):
    word: str
    df: int
    entropy: float
    chosen: bool


class CorpusHealth(Message):
    documents: int
    terms: int
    tokens: int
    zipf: Law
    """tf = constant · rank^−exponent"""
    heaps: Law
    """terms = constant · tokens^exponent"""
    sampled_documents: int
    """How many documents `words` and `bands` are counted over."""
    bands: list[float]
    words: list[WordPoint]


class Rejection(Message):
    time: float
    kind: Literal["dead_letter", "refused"]
    """A refused record came over HTTP, and its sender was told why."""
    place: str
    reason: str


class Health(Message):
    well: bool
    concerns: list[str]
    rejections: list[Rejection]
    """The latest that this process met, newest first."""


class Stats(Message):
    phase: Literal["empty", "warming_up", "running"]
    seen: int
    window: int
    terms: int
    model: int | None
    method: str
    clusters: int
    stories: int
    rate: float
    lag: int | None
    dead_letters: int
    problems: list[str]
    latest: float | None
    """The time of the window's newest document."""
    corrections: int
    """How many can be undone."""
