"""Everything else that a user calls: python -m benchmarks.interfaces CORPORA_FOLDER [NAME...]"""

import csv
import gzip
import html
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import numpy as np

from benchmarks.corpora import load
from benchmarks.inputs import input_file, numbered
from benchmarks.product import print_table, write_rows
from benchmarks.timing import Timing
from cdc_stream import ContextClusterer, StreamClusterer
from tests.servers.browser import chromium
from tests.servers.redis import Redis
from tests.support.command import COMMAND, Service, cdc
from tests.support.texts import read_rows

Results = Iterator[tuple[str, object]]


def timed(*arguments: object) -> Timing:
    quiet = ["--quiet"] * (arguments[0] in ("run", "batch"))
    return Timing().add([*COMMAND, *arguments, *quiet])


def seconds(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def spread(call: Callable[[Any], object], inputs: Iterable[Any]) -> str:
    times = np.percentile([seconds(call, one) for one in inputs], [50, 95]) * 1000
    return "p50 {:.1f} ms, p95 {:.1f} ms".format(*times)


def formats(corpora: Path, scratch: Path) -> Results:
    source = input_file(corpora, "arxiv", 20_000)
    rows = read_rows(source)
    (scratch / "a.jsonl.gz").write_bytes(gzip.compress(source.read_bytes(), 6))
    (scratch / "a.json").write_text(json.dumps(rows))
    (scratch / "a.txt").write_text("".join(" ".join(r["text"].split()) + "\n" for r in rows))
    with (scratch / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *map(dict.values, rows)])
    marked = [f"<div><p>{html.escape(r['text']).replace('. ', '.</p><p>')}</p></div>" for r in rows]
    write_rows(scratch / "html.jsonl", numbered(marked))
    (scratch / "folder").mkdir()
    for row in rows:
        (scratch / "folder" / f"{row['id']}.txt").write_text(row["text"])
    items = "".join(
        f"<item><description>{html.escape(r['text'])}</description></item>" for r in rows[:2000]
    )
    (scratch / "a.rss").write_text(f'<rss version="2.0"><channel>{items}</channel></rss>')
    yield "`run`, one abstract", timed("run", input_file(corpora, "arxiv", 1))
    yield "`run`, 20,000 abstracts, JSON Lines", timed("run", source)
    names = {"a.jsonl.gz": "gzip", "a.json": "a JSON array", "a.txt": "plain text", "a.csv": "CSV"}
    for name, about in {**names, "html.jsonl": "HTML in each", "folder": "a file each"}.items():
        yield f"… {about}", timed("run", scratch / name)
    yield "… CSV in and out", timed("run", scratch / "a.csv", "--out-format", "csv")
    yield "… `--method paper`", timed("run", source, "--method", "paper")
    yield "… `batch`", timed("batch", source)
    yield "`run`, RSS with 2,000 abstracts", timed("run", scratch / "a.rss")
    yield "`run`, 20,000 Chinese headlines", timed("run", input_file(corpora, "zh_thucnews"))


def stores(corpora: Path, scratch: Path) -> Results:
    source = input_file(corpora, "arxiv")
    with Redis(scratch, "--appendonly", "yes") as redis:
        for name, state in (("SQLite", scratch / "state.db"), ("Redis", redis.url)):
            yield f"`run`, `arxiv`, state in {name}", timed("run", source, "--state", state)
            one = input_file(corpora, "arxiv", 1)
            yield "… restart on its full window", timed("run", one, "--state", state)
            yield "… `search`", timed("search", "diffusion", "--state", state)
            yield "… `check`", timed("check", "--state", state)
        yield "Redis memory for that window", redis.client().info("memory")["used_memory_human"]


def growth(corpora: Path, scratch: Path) -> Results:
    short, many = (input_file(corpora, "short", count) for count in (30_000, 300_000))
    texts = load(corpora, "arxiv").texts[:30_000]
    long = write_rows(scratch / "long.jsonl", numbered([" ".join(t.split()[:120]) for t in texts]))
    for about, small, large in (
        ("documents (30,000 short texts)", [short], [many]),
        ("length (12 words)", [short], [long]),
        ("clusters (20)", [many, "--clusters", 20], [many, "--clusters", 200]),
        (
            "window and live stories (20,000)",
            [many, "--window", 20_000],
            [many, "--window", 200_000],
        ),
    ):
        ratio = timed("run", *large).median / timed("run", *small).median
        yield f"Ten times the {about}", f"{ratio:.1f} times the time"


def library(corpora: Path, scratch: Path) -> Results:
    texts = load(corpora, "arxiv").texts
    with StreamClusterer() as stream:
        yield (
            "`StreamClusterer.learn`, 20,000 abstracts",
            f"{seconds(stream.learn, texts[:20_000]):.2f} s",
        )
        yield "`tag`, 20,000", f"{seconds(stream.tag, texts[-20_000:]):.2f} s"
        yield "`learn`, one", spread(lambda text: stream.learn([text]), texts[20_000:21_000])
        yield "`tag`, one", spread(lambda text: stream.tag([text]), texts[-1000:])
    model = ContextClusterer(20)
    yield "`ContextClusterer.fit`, 20,000", f"{seconds(model.fit, texts[:20_000]):.2f} s"
    yield "`predict`, 20,000", f"{seconds(model.predict, texts[-20_000:]):.2f} s"


def http(corpora: Path, scratch: Path) -> Results:
    texts, draw = load(corpora, "arxiv").texts, random.Random(0)
    samples = draw.sample(texts, 200)
    words = [
        [word for word in text.split() if word.isalpha() and len(word) > 5] for text in samples
    ]
    command = ["run", input_file(corpora, "arxiv"), "--state", "memory", "--out", "/dev/null"]
    with (
        Service(*command, "--clusters", 200, "--http", "127.0.0.1:0") as service,
        service.client() as client,
    ):
        service.logged("Still serving")

        def search(query: str) -> None:
            client.get("/api/search", params={"q": query}).raise_for_status()

        def post(path: str) -> Callable[[Any], object]:
            return lambda body: client.post(f"/api/{path}", json=body).raise_for_status()

        for about, template in {
            "two words": "{} {}",
            "AND": "{} AND {}",
            "phrase": '"{} {}"',
        }.items():
            queries = [template.format(*some[3:5]) for some in words]
            first = seconds(search, queries[0]) * 1000
            yield (
                f"`GET /api/search`, {about}",
                f"{spread(search, queries)}; the first {first:.0f} ms",
            )
        yield (
            "`POST /api/search`, by example",
            spread(post("search"), ({"text": t} for t in samples)),
        )
        (cluster, *_), (story, *_) = (
            client.get(f"/api/{own}").json() for own in ("clusters", "stories")
        )
        for path in (
            *"stats themes clusters timeline stories documents events facets health".split(),
            f"clusters/{cluster['id']}",
            f"themes/{cluster['theme']}",
            f"stories/{story['id']}",
            "documents?order=doubtful",
            f"documents/{client.get('/api/documents').json()[0]['id']}",
        ):
            found = spread(lambda own: client.get(f"/api/{own}").raise_for_status(), [path] * 40)
            yield f"`GET /api/{path}`", found
        yield "`POST /api/assign`, one abstract", spread(post("assign"), samples)
        yield "`POST /api/documents`, one", spread(post("documents"), samples)

        parts = [texts[first : first + 1000] for first in range(0, 74_000, 1000)]
        times: dict[str, list[float]] = {"about:blank": [], service.url: []}
        with chromium() as browser:
            page = browser.new_page()
            for _ in range(15):
                for address, found in times.items():
                    page.goto(address)
                    page.wait_for_timeout(2000)
                    found.append(sum(seconds(post("documents"), part) for part in parts))
        closed, opened = times.values()
        low, middle, high = quantiles(b / a - 1 for a, b in zip(closed, opened, strict=True))
        yield "`POST /api/documents`, by the thousand", f"{74_000 / median(closed):,.0f} a second"
        yield (
            "… with the dashboard open, on the same cores",
            (f"{middle:+.0%} time; quartiles of 15 pairs {low:+.0%}, {high:+.0%}"),
        )


def commands(corpora: Path, scratch: Path) -> Results:
    """On a full window."""
    state, source = ["--state", scratch / "full.db"], input_file(corpora, "arxiv")
    yield "`batch --state`, `arxiv`", timed("batch", source, *state)
    one, other = (own["id"] for own in cdc("clusters", "--json", *state).lines[0][:2])
    last = read_rows(source)[-1]["id"]
    for arguments in (
        ["clusters"],
        ["documents"],
        ["documents", "--out", scratch / "documents.csv"],
        ["counts", "--per", "day"],
        ["report", "--out", scratch / "report.html"],
        ["search", "neural network"],
        ["edit", one, "--merge", other],
        ["edit", "--undo"],
        ["edit", one, "--split"],
        ["edit", one, "--take", last],
        ["erase", last],
        ["tag", source, "--quiet"],
    ):
        name = " ".join(a for a in arguments if a == arguments[0] or str(a).startswith("--"))
        yield f"`{name}`", timed(*arguments, *state)


GROUPS = [formats, stores, commands, growth, library, http]

if __name__ == "__main__":
    groups = [group for group in GROUPS if group.__name__ in sys.argv[2:]] or GROUPS
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for group in groups for row in group(Path(sys.argv[1]), Path(folder)))
        print_table(["Work", "Result"], rows)
