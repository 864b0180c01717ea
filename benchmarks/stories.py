"""Stories and trends on real corpora: python -m benchmarks.stories CORPORA_FOLDER [NAME...]"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.corpora import load
from benchmarks.product import Row, print_table, tag

Results = Iterator[tuple[str, str]]

WARM_UPS = (200, 10_000)
LAST_MONTH, TEN_WEEKS = 1.7e9, 70 * 86400


def events_of(events: list[Row], *types: str) -> list[Row]:
    return [event for event in events if event["type"] in types]


def largest(folder: Path, warm_up: int) -> Results:
    for name in ("banking77", "reuters", "agnews"):
        answers, events = tag("run", load(folder, name).path, "--warm-up", warm_up)
        sizes = Counter(answer["story"] for answer in answers if answer["story"])
        for merge in events_of(events, "story_merged"):
            sizes[merge["successor"]] += sizes.pop(merge["subject"], 0)
        yield f"The largest story of `{name}`", f"{max(sizes.values()) / len(answers):.1%}"
        if name == "reuters":
            counts = (len(events_of(events, kind)) for kind in ("story_trending", "word_emerging"))
            yield "Events in `reuters`", "{} trending, {} emerging".format(*counts)


def surges(folder: Path, warm_up: int) -> Results:
    """Eight labels take turns to be 40 of 400 documents. They occur nowhere else in the feed."""
    for name, source in (("stackoverflow", "tweets_t"), ("news", "news"), ("banking77",) * 2):
        draw, texts = random.Random(0), defaultdict(list)
        for row in {row["text"]: row for row in load(folder, source).rows}.values():
            texts[row["label"]].append(row["text"])
        labels = draw.sample(sorted(label for label in texts if len(texts[label]) >= 40), 8)
        steady = [r for r in load(folder, name).rows if name != source or r["label"] not in labels]
        rows = [{"text": row["text"]} for row in draw.sample(steady, 9500)]
        own = []
        for start, label in zip(range(1500, 9500, 1000), labels, strict=True):
            own.append(sorted(start + at for at in draw.sample(range(400), 40)))
            for number, text in zip(own[-1], draw.sample(texts[label], 40), strict=True):
                rows[number] = {"text": text}
        rows = [{**row, "timestamp": LAST_MONTH + number} for number, row in enumerate(rows)]
        orders = {"": rows}
        if name == "stackoverflow":
            orders |= {", newest first": rows[::-1], ", unsorted": draw.sample(rows, len(rows))}
        for order, ordered in orders.items():
            trends = events_of(tag("run", ordered, "--warm-up", warm_up)[1], "story_trending")
            moments = [round(event["time"] - LAST_MONTH) for event in trends]
            found = [
                [sum(n <= at for n in ns) for at in moments if ns[0] <= at <= ns[-1]] for ns in own
            ]
            firsts = [min(counts) for counts in found if counts]
            result = f"{len(firsts)} trend, {sum(first <= 15 for first in firsts)} within 15"
            repeats = sum(map(len, found)) - len(firsts)
            result += f" (median {median(firsts or [0]):.0f}); {repeats} repeats"
            yield f"8 surges of `{source}` labels in `{name}`{order}", result


def shuffled(folder: Path, warm_up: int) -> Results:
    for name in ("banking77", "stackoverflow", "agnews", "reuters", "news", "tweets_t"):
        draw, texts = random.Random(0), load(folder, name).texts
        times = sorted(LAST_MONTH + draw.uniform(0, TEN_WEEKS) for _ in texts)
        pairs = zip(draw.sample(texts, len(texts)), times, strict=True)
        rows = [{"text": text, "timestamp": time} for text, time in pairs]
        events = tag("run", rows, "--warm-up", warm_up)[1]
        count = len(events_of(events, "story_trending", "word_emerging"))
        yield f"`{name}`, shuffled: events in {len(rows):,} documents", str(count)


SCENARIOS = [largest, surges, shuffled]

if __name__ == "__main__":
    chosen = [one for one in SCENARIOS if one.__name__ in sys.argv[2:]] or SCENARIOS
    runs = ([one(Path(sys.argv[1]), warm_up) for warm_up in WARM_UPS] for one in chosen)
    lines = ((a[0], a[1], b[1]) for pair in runs for a, b in zip(*pair, strict=True))
    print_table(["Input", *(f"`--warm-up {warm_up}`" for warm_up in WARM_UPS)], lines)
