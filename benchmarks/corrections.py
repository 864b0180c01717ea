"""Whether corrections help, and hold: python -m benchmarks.corrections CORPORA_FOLDER [NAME...]

A corpus's labels play the user. The first documents are tagged again after each step.
"""

import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean

from benchmarks.corpora import load
from benchmarks.product import Row, print_table
from cdc_stream import StreamClusterer

FIRST, MORE, MOVES, DRAWS = 5000, 20_000, 10, 10


class User:
    def __init__(self, stream: StreamClusterer, rows: list[Row]) -> None:
        self.stream, self.rows = stream, rows

    def tags(self) -> list[str]:
        return [answer.cluster or "" for answer in self.stream.tag(self.rows)]

    def subjects(self) -> dict[str, list[tuple[str, int]]]:
        """Each cluster's labels, commonest first."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for row, cluster in zip(self.rows, self.tags(), strict=True):
            found[cluster][row["label"]] += 1
        return {cluster: own.most_common() for cluster, own in found.items() if cluster}

    def merge(self) -> str:
        """The two clusters that divide a label most evenly."""
        halves: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for cluster, labels in self.subjects().items():
            for label, count in labels:
                halves[label].append((count, cluster))
        pairs = [sorted(own, reverse=True)[:2] for own in halves.values() if len(own) > 1]
        (_, survivor), (_, other) = max(pairs, key=lambda pair: pair[1])
        self.stream.edit(survivor, merge=other)
        return survivor

    def split(self, spared: str) -> list[str]:
        """The cluster with the largest second label."""
        mixed = [(own[1][1], c) for c, own in self.subjects().items() if own[1:] and c != spared]
        events = self.stream.edit(max(mixed)[1], split=True)
        return next(event.parts for event in events if event.parts)

    def move(self, seed: int) -> tuple[dict[int, str], int, int]:
        """Ten documents whose label leads another cluster; and how many others were mended, and
        broken. A document is right where its label is the commonest."""
        subjects, before = self.subjects(), self.tags()
        leading = {cluster: own[0][0] for cluster, own in subjects.items()}
        homes = {leading[c]: c for c in sorted(subjects, key=lambda c: subjects[c][0][1])}
        labels = [row["label"] for row in self.rows]
        wrong = [n for n, c in enumerate(before) if labels[n] in homes.keys() - {leading.get(c)}]
        wrong = [n for n in wrong if before[n]]
        moves = {n: homes[labels[n]] for n in random.Random(seed).sample(wrong, MOVES)}
        for number, cluster in moves.items():
            self.stream.edit(cluster, take=self.rows[number]["id"])
        changes = Counter(
            (leading.get(new) == label) - (leading.get(old) == label)
            for n, (label, old, new) in enumerate(zip(labels, before, self.tags(), strict=True))
            if n not in moves
        )
        return moves, changes[1], changes[-1]


def later_rows(rows: list[Row]) -> Iterator[Row]:
    """The rest of the corpus and, once that runs out, its texts with their words shuffled."""
    draw = random.Random(0)
    for number in range(FIRST, FIRST + MORE):
        words = rows[number % len(rows)]["text"].split(" ")
        words = words if number < len(rows) else draw.sample(words, len(words))
        yield {"id": str(number), "text": " ".join(words)}


def measure(rows: list[Row], clusters: int | str, state: Path) -> list[str]:
    with StreamClusterer(state, clusters=clusters, warm_up=FIRST) as stream:
        stream.learn(rows[:FIRST])
        user, helped = User(stream, rows[:FIRST]), []
        for seed in range(1, DRAWS + 1):
            helped.append(user.move(seed)[1:])
            for _ in range(MOVES):
                stream.edit(undo=True)
        survivor = user.merge()
        parts = user.split(survivor)
        moves, before = user.move(0)[0], user.tags()
    later = list(later_rows(rows))
    with StreamClusterer(state) as one, StreamClusterer(state) as other:
        for turn, first in enumerate(range(0, MORE, 2000)):
            (one, other)[turn % 2].learn(later[first : first + 2000])
        after = User(one, rows[:FIRST]).tags()

    def kept(ids: Iterable[str]) -> str:
        wanted = set(ids)
        return f"{mean(a == b for a, b in zip(after, before, strict=True) if b in wanted):.0%}"

    return [
        "{:.0f} mended, {:.0f} broken".format(*map(mean, zip(*helped, strict=True))),
        f"{sum(after[number] == cluster for number, cluster in moves.items())} of {MOVES}",
        kept([survivor]),
        " and ".join(kept([part]) for part in parts),
        kept(set(before) - {survivor, *parts, *moves.values()}),
    ]


def results(folder: Path, names: list[str]) -> Iterator[list[object]]:
    for corpus in (load(folder, name) for name in names):
        for clusters in ("auto", corpus.k):
            with tempfile.TemporaryDirectory() as scratch:
                figures = measure(corpus.rows, clusters, Path(scratch, "state.db"))
            yield [f"`{corpus.name}`", clusters, *figures]


if __name__ == "__main__":
    header = ["Corpus", "Clusters", "Others, by ten moves", "Moves held", "Merged", "Split"]
    found = results(Path(sys.argv[1]), sys.argv[2:] or ["banking77", "20ng"])
    print_table([*header, "Uncorrected"], found)
