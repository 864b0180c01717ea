"""What feeds do, on real corpora: python -m benchmarks.scenarios CORPORA_FOLDER [NAME...]"""

import csv
import json
import random
import re
import string
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

from benchmarks.corpora import load
from benchmarks.product import Row, print_table, tag
from cdc_stream import StreamClusterer
from cdc_stream.text.stop_words import STOP_WORDS
from tests.support.noise import ENCODINGS, STYLES, with_byline, with_noise, without_last_tenth
from tests.support.runs import commonest_labels, nmi

Results = Iterator[tuple[str, str]]

FOOTER = (
    "This message and any attachments are confidential and intended solely for the addressee. If"
    " you received it in error, please notify the sender immediately, delete all copies, thank you."
)
BBC_TOPICS = {
    "business": "company, market, shares",
    "entertainment": "film, music, star",
    "politics": "election, minister, party",
    "sport": "match, player, win",
    "tech": "software, computer, mobile",
}


def best_f(label: str, rows: list[Row], answers: list[Row]) -> tuple[float, str]:
    """The cluster that fits a label best, from the label's first document on."""
    first = next(number for number, row in enumerate(rows) if row["label"] == label)
    pairs = list(zip(rows[first:], answers[first:], strict=True))
    own = Counter(answer["cluster"] for row, answer in pairs if row["label"] == label)
    sizes = Counter(answer["cluster"] for _, answer in pairs)
    return max((2 * n / (own.total() + sizes[c]), c) for c, n in own.items() if c)


def new_subject(folder: Path) -> Results:
    corpus = load(folder, "stackoverflow")
    labels = sorted(set(corpus.labels))[::4]
    for count in (corpus.k, "auto"):
        scores, delays = [], []
        for label in labels:
            rows = [r for n, r in enumerate(corpus.rows) if n >= 10_000 or r["label"] != label]
            answers, events = tag("run", rows, "--clusters", count)
            scores.append(best_f(label, rows, answers)[0])
            own = [number for number, row in enumerate(rows, 1) if row["label"] == label]
            words = [e["documents"] for e in events if e["type"] == "word_emerging"]
            delays.append(next((str(own.index(at) + 1) for at in words if at in own), "never"))
        result = f"F {mean(scores):.2f}; announced at its documents {', '.join(delays)}"
        yield f"A `stackoverflow` label held back until half-way, K = {count}", result


def rare_subject(folder: Path) -> Results:
    corpus, scores = load(folder, "stackoverflow"), []
    for label in sorted(set(corpus.labels))[::4]:
        rows = [r for n, r in enumerate(corpus.rows) if n % 5 == 0 or r["label"] != label]
        scores.append(best_f(label, rows, tag("run", rows)[0])[0])
    yield "One `stackoverflow` label at 1% of the feed", f"F {mean(scores):.2f}"


def theme_count(rows: list[Row], labels: list[str], command: str, *options: object) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        chosen, state = [row for row in rows if row["label"] in labels], f"{scratch}/s"
        tag(command, chosen, "--state", state, *options)
        with StreamClusterer(state) as stream:
            return len(stream.themes())


def few_subjects(folder: Path) -> Results:
    for name in ("bbc", "20ng", "stackoverflow", "banking77"):
        corpus, found = load(folder, name), []
        for command, *options in ("run",), ("run", "--warm-up", 10_000), ("batch",):
            counts = []
            for count in (2, 3, 4):
                labels = random.Random(count).sample(sorted(set(corpus.labels)), count)
                counts.append(str(theme_count(corpus.rows, labels, command, *options)))
            found.append(", ".join(counts))
        result = "{} themes; {} with the default warm-up; {} in `batch`"
        yield f"Two, three and four labels of `{name}`", result.format(*found)
    for name in "bbc 20ng stackoverflow banking77 agnews de_10kgnad zh_thucnews".split():
        corpus, draw, sizes = load(folder, name), random.Random(100), (2, 3, 4) * 5
        sets = (draw.sample(sorted(set(corpus.labels)), size) for size in sizes)
        off = [theme_count(corpus.rows, s, "run", "--warm-up", 10_000) - len(s) for s in sets]
        gaps = Counter(map(abs, off))
        result = f"as many themes for {gaps[0]}; one more or fewer for {gaps[1]}"
        yield f"15 other sets of two to four labels of `{name}`, default warm-up", result


def lasting_ids(folder: Path) -> Results:
    for name in ("banking77", "20ng", "reuters"):
        texts, shares = load(folder, name).texts, []
        with StreamClusterer(warm_up=200) as stream:
            pairs = list(zip(stream.learn(texts), stream.tag(texts), strict=True))
            levels = {"cluster": stream.clusters(), "theme": stream.themes()}
        for field, live in levels.items():
            ids = [(getattr(first, field), getattr(final, field)) for first, final in pairs]
            finals = {own.id: [now for was, now in ids if was == own.id][:30] for own in live}
            held = [3 * now.count(own) >= len(now) for own, now in finals.items() if now]
            shares.append(f"{sum(held)} of {len(held)} {field}s")
        about = f"An id's first 30 documents of `{name}`, tagged by the final model"
        yield about, f"a third or more keep it, for {' and '.join(shares)}"


def stopped_subject(folder: Path) -> Results:
    corpus, retired = load(folder, "stackoverflow"), []
    for label in sorted(set(corpus.labels))[::4]:
        rows = [r for n, r in enumerate(corpus.rows) if n < 6000 or r["label"] != label]
        answers, _ = tag("run", rows, "--window", 4000)
        cluster = best_f(label, rows[4000:6000], answers[4000:6000])[1]
        last = max(n for n, answer in enumerate(answers) if answer["cluster"] == cluster)
        retired.append(f"{last:,}" if last < len(rows) - 500 else "never retired")
    result = f"its id is last given at {'; '.join(retired)}"
    yield "A `stackoverflow` label that stops at document 6,000, window 4,000", result


def unchanging(folder: Path) -> Results:
    answers, events = tag("run", load(folder, "stackoverflow").path)
    half, end = (
        {a["cluster"] for a in answers[at - 1000 : at]} - {None} for at in (10_000, 20_000)
    )
    alarms = sum(event["type"] in ("story_trending", "word_emerging") for event in events)
    result = f"{len(half & end) / len(half):.0%} of ids last; {alarms / 20:.2f} alarms per 1,000"
    yield "An unchanging feed (`stackoverflow`)", result


def named_topics(folder: Path) -> Results:
    corpus = load(folder, "bbc")
    topics = json.dumps([{"name": name, "words": words} for name, words in BBC_TOPICS.items()])
    answers, _ = tag("run", corpus.path, "--clusters", 5, "--topics", topics)
    right = mean(a["label"] == label for a, label in zip(answers, corpus.labels, strict=True))
    yield "`bbc` with five named topics of three words", f"{right:.1%} name the right one"


def two_languages(folder: Path) -> Results:
    rows = load(folder, "bbc").rows + load(folder, "de_10kgnad").rows
    random.Random(0).shuffle(rows)
    shown = {w.strip(",") for a in tag("run", rows)[0] for w in (a["label"] or "").split()}
    words = {word.lower() for word in shown if not word.isupper()}  # US is an acronym
    found = ", ".join(words & (STOP_WORDS["english"] | STOP_WORDS["german"])) or "none"
    yield "`bbc` and `de_10kgnad` mixed", f"function words in labels: {found}"


def noise(folder: Path) -> Results:
    for name, field in (("stackoverflow", "cluster"), ("bbc", "cluster"), ("news_t", "story")):
        rows, draw = load(folder, name).rows, random.Random(0)
        signed = [{**r, "text": r["text"] + f"\n{FOOTER}" * (draw.random() < 0.3)} for r in rows]
        copied, lettered = list(rows), list(rows)
        for number in range(500):
            text = f"Win a free cruise today, just click https://example.com/{number}"
            copied.insert(draw.randrange(len(copied)), {"text": text})
        for _ in range(len(rows) // 9):
            words = (draw.choices(string.ascii_lowercase, k=draw.randint(3, 9)) for _ in range(10))
            lettered.insert(draw.randrange(len(lettered)), {"text": " ".join(map("".join, words))})
        clean, about = nmi(rows, tag("run", rows)[0], field), f"(`{name}`, {field})"
        change = nmi(signed, tag("run", signed)[0], field) - clean
        yield f"A 30-word footer on 30% {about}", f"NMI {change:+.3f}"
        answers, _ = tag("run", copied)
        marked = sum(
            bool(a["duplicate_of"]) for a, r in zip(answers, copied, strict=True) if len(r) == 1
        )
        change = nmi(copied, answers, field) - clean
        yield f"500 copies with their own URLs {about}", f"{marked} marked; NMI {change:+.3f}"
        pairs = list(zip(lettered, tag("run", lettered)[0], strict=True))
        junk, real = (
            mean(not a["cluster"] for r, a in pairs if ("label" in r) == is_real)
            for is_real in (False, True)
        )
        yield (
            f"10% random letters (`{name}`)",
            f"no cluster: {junk:.1%} of them, {real:.1%} of the rest",
        )


def signatures(folder: Path) -> Results:
    corpus = load(folder, "banking77")
    kinds = {
        "One of 12 signatures": ([style for style in STYLES if "signature" in style], 12),
        "A quoted reply": ([style for style in STYLES if "quote" in style], 1000),
        "Emoji codes": (["emoji codes"], 1),
        f"{len(STYLES)} kinds of noise from 1,000 senders": (list(STYLES), 1000),
    }

    def scores(texts: list[str]) -> list[float]:
        rows, count = [{"text": text} for text in texts], ("--clusters", corpus.k)
        ways = ("run", *count), ("run", *count, "--warm-up", 10_000), ("batch", *count)
        return [nmi(corpus.rows, tag(command, rows, *options)[0]) for command, *options in ways]

    clean = scores(corpus.texts)
    for kind, (styles, senders) in kinds.items():
        noisy = scores(with_noise(corpus.texts, styles, senders))
        changes = (after - before for after, before in zip(noisy, clean, strict=True))
        result = "NMI {:+.3f}; {:+.3f} with the default warm-up; {:+.3f} in `batch`"
        yield f"{kind} on each of `banking77`", result.format(*changes)
    draw = random.Random(0)
    junk = [
        encode(draw.randbytes(draw.randint(100, 900))) for encode in [*ENCODINGS.values()] * 100
    ]
    answers, _ = tag("run", [*corpus.rows, *({"text": text} for text in junk)])
    share = mean(not answer["cluster"] for answer in answers[-len(junk) :])
    yield "Base64, uuencode and hex after `banking77`", f"no cluster: {share:.1%}"


def near_duplicates(folder: Path) -> Results:
    for name in ("bbc", "reuters", "agnews"):
        texts = load(folder, name).texts
        again = random.Random(0).sample(texts, 600)
        copies = [*map(with_byline, again[:300]), *map(without_last_tenth, again[300:])]
        answers, _ = tag("run", [{"text": text} for text in texts + copies])
        noticed = [bool(a["near_duplicate_of"] or a["duplicate_of"]) for a in answers[len(texts) :]]
        others = mean(bool(answer["near_duplicate_of"]) for answer in answers[: len(texts)])
        result = f"noticed: {mean(noticed[:300]):.0%}; {mean(noticed[300:]):.0%}"
        yield (
            f"A `{name}` text again, with a byline; with its last tenth cut",
            f"{result}. Marked in the corpus itself: {others:.1%}",
        )
        verb = re.compile(r" (is|was|will|has|are) (?=[a-z])")
        denials = [verb.sub(r" \1 not ", text, count=1) for text in again if verb.search(text)]
        marked = []
        for copies in denials, [*map(with_byline, denials)]:
            answers, _ = tag("run", [{"text": text} for text in texts + copies])
            marked.append(mean(bool(a["near_duplicate_of"]) for a in answers[len(texts) :]))
        result = "taken for a near duplicate: {:.0%}; {:.0%}".format(*marked)
        yield f'A `{name}` text with a "not" put in; with a byline too', result


def confidence(folder: Path) -> Results:
    for name in ("20ng", "agnews", "stackoverflow", "bbc"):
        corpus = load(folder, name)
        answers, _ = tag("run", corpus.path, "--clusters", corpus.k)
        tagged = list(zip(answers, corpus.labels, strict=True))
        meaning = commonest_labels((answer["cluster"], label) for answer, label in tagged)
        tagged.sort(key=lambda pair: -(pair[0]["confidence"] or 0))
        wrong = [meaning[answer["cluster"]] != label for answer, label in tagged]
        result = f"errors: {mean(wrong[: len(wrong) // 2]):.1%}, against {mean(wrong):.1%} of all"
        yield f"The more confident half of `{name}`", result


def two_subjects(folder: Path) -> Results:
    """Unseen texts of two labels are cut to one length, and tagged apart and joined."""
    for name in ("20ng", "agnews", "stackoverflow", "bbc"):
        corpus, draw = load(folder, name), random.Random(0)
        cut = len(corpus.rows) * 5 // 6
        with StreamClusterer(clusters=corpus.k) as stream:
            stream.learn(corpus.texts[:cut])
            alone = [answer.cluster for answer in stream.tag(corpus.texts[cut:])]
            meaning = commonest_labels(zip(alone, corpus.labels[cut:], strict=True))
            both, both_if_right = [], []
            while len(both) < 1000:
                pair = draw.sample(corpus.rows[cut:], 2)
                labels, words = [r["label"] for r in pair], [r["text"].split() for r in pair]
                halves = [" ".join(part[: min(map(len, words))]) for part in words]
                *apart, joined = stream.tag([*halves, " ".join(halves)])
                shown = {joined.cluster, *(other.cluster for other in joined.alternatives)}
                if labels[0] != labels[1]:
                    both.append({half.cluster for half in apart} <= shown)
                    if [meaning.get(half.cluster) for half in apart] == labels:
                        both_if_right.append(both[-1])
        result = f"both halves' clusters shown: {mean(both):.0%}"
        result += f"; where each half alone is tagged right, {mean(both_if_right):.0%}"
        yield f"Two `{name}` texts as one", result


def stories(folder: Path) -> Results:
    for name, count in (("agnews", 7600), ("arxiv", 6000)):
        answers, _ = tag("run", load(folder, name).rows[:count])
        largest = max(Counter(answer["story"] for answer in answers).values())
        yield f"The largest story in the first {count:,} of `{name}`", f"{largest / count:.1%}"
    rows = []
    for words in map(str.split, load(folder, "bbc").texts):
        parts = words[: 2 * len(words) // 3], words[len(words) // 3 :]
        rows += [{"text": " ".join(part)} for part in parts]
    answers, _ = tag("run", rows)
    shared = mean(
        a["story"] == b["story"] for a, b in zip(answers[::2], answers[1::2], strict=True)
    )
    yield "The first and last two thirds of a `bbc` article", f"{shared:.0%} share a story"


def sorted_rows(folder: Path) -> Results:
    """Each row joins two titles that have one label, so that 200,000 rows are distinct."""
    corpus, draw = load(folder, "stackoverflow"), random.Random(0)
    texts: dict[str, list[str]] = {}
    for text, label in zip(corpus.texts, corpus.labels, strict=True):
        texts.setdefault(label, []).append(text)
    labels = sorted(corpus.labels * 10)
    rows = [{"text": " ".join(draw.sample(texts[label], 2)), "label": label} for label in labels]
    scores = []
    for ordered in (rows, draw.sample(rows, len(rows))):
        with tempfile.NamedTemporaryFile("w", suffix=".csv", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0].keys(), *map(dict.values, ordered)])
            file.flush()
            scores.append(nmi(ordered, tag("batch", Path(file.name))[0]))
    yield (
        "`batch` on 200,000 CSV rows",
        "NMI {:.3f} sorted by subject, {:.3f} shuffled".format(*scores),
    )


SCENARIOS = [
    *(new_subject, rare_subject, stopped_subject, unchanging, named_topics, two_languages),
    *(few_subjects, lasting_ids, noise, signatures, near_duplicates, confidence),
    *(two_subjects, stories, sorted_rows),
]

if __name__ == "__main__":
    chosen = [one for one in SCENARIOS if one.__name__ in sys.argv[2:]] or SCENARIOS
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda scenario: list(scenario(Path(sys.argv[1]))), chosen)
        print_table(["Input", "Result"], (row for results in found for row in results))
