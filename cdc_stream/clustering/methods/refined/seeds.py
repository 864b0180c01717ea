"""Named topics and pinned clusters. A fixed seed row holds each of them to its subject."""

from dataclasses import dataclass, replace

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.clustering.information.bottleneck import Members, Partition
from cdc_stream.clustering.information.divergence import sum_by_cluster
from cdc_stream.clustering.information.meaning import sums_by_cluster
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.naming.catalogue import Cluster, Keyword, cluster_id, theme_id
from cdc_stream.clustering.sample import Seed
from cdc_stream.clustering.tuning import TUNING


@dataclass(frozen=True)
class Anchor:
    id: str
    keywords: list[Keyword]
    topic: str | None
    vector: Ints | None = None


def holds(seeds: list[Seed], clusters: list[Cluster]) -> list[Anchor]:
    named = [
        Anchor(cluster_id(f"topic {seed.name}"), seed.keywords, seed.name, seed.vector)
        for seed in seeds
        if seed.level == "cluster"
    ]
    return named + [
        Anchor(cluster.id, (cluster.signature or cluster).keywords, None)
        for cluster in clusters
        if cluster.pinned
    ]


def theme_holds(seeds: list[Seed]) -> list[Anchor]:
    themes = [seed for seed in seeds if seed.level == "theme"]
    return [Anchor(theme_id(f"topic {s.name}"), s.keywords, s.name, s.vector) for s in themes]


@dataclass(frozen=True)
class Anchored:
    """The documents, after a seed row for each anchor."""

    members: Members
    matches: Ints
    """For each document the anchor that it matches well, or −1."""

    @classmethod
    def of(
        cls, held: list[Anchor], rows: Rows, training: TrainingSet, clusters: int, *, partial: bool
    ) -> Anchored:
        own, points = _points_of(held, training), training.points
        seeds, matches = _seed_rows(held, own, rows, training, clusters)
        if points is not None and held:
            points = np.vstack([_seed_points(own, seeds, points, matches), points], dtype="f4")
        rows, weight = Rows.stack([seeds, rows]) if held else rows, training.meaning_weight
        tongues = training.tongues
        if tongues is not None:
            tongues = np.append(np.zeros(len(held), int), tongues)
        members = Members(rows, training.size, len(held), partial, (), points, weight, tongues)
        return cls(replace(members, is_stream=training.recent > 0), matches)

    def with_the_rare_aloof(self) -> Anchored:
        sizes = np.bincount(self.matches + 1, minlength=self.members.held + 1)[1:]
        rare = np.flatnonzero(sizes < TUNING.rare_theme_share * len(self.matches))
        return replace(self, members=replace(self.members, aloof=tuple(rare.tolist())))

    def only(self, documents: Ints) -> Anchored:
        """Of rows that have no anchors among them."""
        members = self.members
        points = None if members.points is None else members.points[documents]
        languages = None if members.languages is None else members.languages[documents]
        rows = members.rows.take(documents)
        members = replace(members, rows=rows, points=points, languages=languages)
        return Anchored(members, self.matches[documents])

    def partition(self, labels: Ints) -> Partition:
        """Labels below the number of anchors are theirs; documents that match one start there."""
        labels = np.where(self.matches >= 0, self.matches, labels)
        return Partition(self.members, np.concatenate([np.arange(self.members.held), labels]))


def _points_of(held: list[Anchor], training: TrainingSet) -> Floats:
    """Zeros for an anchor that has no vector of its own."""
    space = training.space
    points = np.zeros((len(held), space.axes.shape[1] if space else 0), np.float32)
    for number, hold in enumerate(held):
        if space and hold.vector is not None:
            points[number] = space.points(hold.vector[None])[0]
    return points


def _seed_points(own: Floats, seeds: Rows, points: Floats, matches: Ints) -> Floats:
    """The documents that match, and as much of its own vector as a seed has of its own words."""
    sizes = np.bincount(matches + 1, minlength=len(own) + 1)[1:]
    own[~own.any(axis=1) & (sizes == 0), 0] = 1
    words = np.maximum(seeds.sums() - TUNING.seed_weight * sizes, 1)
    matching = TUNING.seed_weight * sums_by_cluster(points, matches, len(own))
    return np.asarray(matching + own * words[:, None] / 2)


def _seed_rows(
    held: list[Anchor], own: Floats, rows: Rows, training: TrainingSet, clusters: int
) -> tuple[Rows, Ints]:
    labels = np.full(rows.size, -1)
    if not held:
        return rows.take(labels[:0]), labels
    words = np.zeros((len(held), training.size), np.float32)
    for number, hold in enumerate(held):
        words[number, training.find(hold.keywords)] = [word.probability for word in hold.keywords]
    words /= words.sum(axis=1, keepdims=True)
    rarity = np.log((rows.size + 1) / (training.postings.lengths + 0.5)).astype(np.float32)
    shares = np.sqrt(training.rows.normalized().values)
    terms = training.rows.terms
    scores = np.array(
        [training.rows.sums(shares * (np.sqrt(row) * rarity)[terms]) for row in words]
    )
    if training.points is not None:
        alike = np.maximum(own @ training.points.T - TUNING.seed_cosine, 0)
        scores = scores + (scores.max() or 1) * alike / (1 - TUNING.seed_cosine)
    best = scores.argmax(axis=0)
    for number, score in enumerate(scores):
        matching = np.flatnonzero((best == number) & (score > 0.2 * score.max()))
        strongest = matching[np.argsort(-score[matching], kind="stable")]
        labels[strongest[: max(1, rows.size // (2 * clusters))]] = number
    table = sum_by_cluster(rows, labels, training.size, len(held))
    masses = table.sum(axis=0)[: len(held)]
    # A small cluster is a cheap place for strangers, so its missing documents are stood in for: by
    # those that match a named topic, or it would know none of their other words, and by its words.
    missing, is_named = rows.size / (2 * clusters) - masses, [bool(hold.topic) for hold in held]
    copies = TUNING.stand_in_share * missing * is_named / np.maximum(masses, 1e-9)
    copies = copies.clip(0, TUNING.most_stand_ins)
    table[:, : len(held)] *= TUNING.seed_weight * (1 - TUNING.seed_words_share) + copies
    missing -= copies * masses
    table[:, : len(held)] += words.T * np.maximum(
        TUNING.seed_weight * TUNING.seed_words_share * masses + missing, 1
    )
    return Rows.of_columns(table, len(held)), labels
