"""The product and a peer on the same job, in turns: python -m benchmarks.speed CORPORA_FOLDER"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import live
from benchmarks.inputs import input_file
from benchmarks.product import print_table
from benchmarks.timing import Timing
from cdc_stream import StreamClusterer
from tests.support.command import COMMAND
from tests.support.texts import read_rows

LONG_SECONDS = 20
"""What takes longer is run once."""


class Job(NamedTuple):
    name: str
    arguments: str
    peer: str
    k: int
    corpus: str
    count: int | None = None
    peer_count: int | None = None
    """A peer that would take many minutes gets only so many documents, and its time is scaled."""


JOBS = [
    Job("arxiv-20", "run --clusters 20", "hashing", 20, "arxiv"),
    Job("arxiv-auto", "run", "hashing", 20, "arxiv"),
    Job("arxiv-200", "run --clusters 200", "hashing", 200, "arxiv"),
    Job("short", "run --clusters 20", "hashing", 20, "short", 300_000),
    Job("tag", "tag", "hashing", 20, "arxiv"),
    Job("tweets", "run", "textclust", 0, "tweets_t"),
    Job("20ng-textclust", "run", "textclust", 0, "20ng"),
    Job("20ng-minilm", "run", "minilm", 20, "20ng", 18_846, 2000),
    Job("meaning", "run --meaning", "encoder", 0, "banking77"),
    Job("batch", "batch --clusters 20", "sib", 20, "20ng"),
    Job("paper", "batch --method paper --clusters 1074", "paper", 1074, "spliced", 553_792, 55_379),
]


def in_turns(ours: list[object], theirs: list[object], runs: int, scale: float = 1) -> list[object]:
    product, peer = Timing(), Timing()
    for _ in range(runs):
        for timing, command in ((product, ours), (peer, theirs)):
            if not timing.seconds or timing.median < LONG_SECONDS:
                timing.add(command)
    scaled = f"; {scale * peer.median:.0f} s for all" * (scale != 1)
    return [product, f"{peer}{scaled}", f"**{scale * peer.median / product.median:.1f}×**"]


def restart(corpora: Path, runs: int) -> list[object]:
    texts = [row["text"] for row in read_rows(input_file(corpora, "short", 50_000))]
    with tempfile.TemporaryDirectory() as folder:
        commands = []
        for size in 1, len(texts):
            with StreamClusterer(state := Path(folder, f"{size}.db")) as stream:
                for first in range(0, len(texts), size):
                    stream.learn(texts[first : first + size])
            commands.append([*COMMAND, "stats", "--state", state])
        work = "Reading back a window of `short` that came one at a time"
        return [work, "one that came in bulk", *in_turns(*commands, runs)]


def rows(corpora: Path, names: list[str], runs: int) -> Iterator[list[object]]:
    Timing().add([*COMMAND, "compile"])
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.jsonl")
        for job in (job for job in JOBS if job.name in names):
            source = input_file(corpora, job.corpus, job.count)
            ours = [
                *COMMAND,
                *job.arguments.split(),
                source,
                "--out",
                out,
                "--overwrite",
                "--quiet",
            ]
            if job.name == "tag":
                ours += ["--state", Path(folder, "model.db")]
                Timing().add(
                    [*COMMAND, "batch", source, "--clusters", job.k, *ours[-2:], "--quiet"]
                )
            part = input_file(corpora, job.corpus, job.peer_count or job.count)
            theirs = [sys.executable, "-m", "benchmarks.peer_job", job.peer, job.k, part, out]
            scale = job.count / job.peer_count if job.count and job.peer_count else 1
            work = f"`{job.arguments}`, `{job.corpus}`" + f" ({job.count or 0:,})" * bool(job.count)
            yield [work, job.peer, *in_turns(ours, theirs, runs, scale)]
    if "help" in names:
        imports = [sys.executable, "-c", "import numpy, pydantic"]
        yield ["`--help`", "`import numpy, pydantic`", *in_turns([*COMMAND, "--help"], imports, 15)]
    if "restart" in names:
        yield restart(corpora, runs)
    if "kafka" in names:
        yield from live.against_a_copy_loop(corpora, runs)


def main() -> None:
    everything = [*(job.name for job in JOBS), "help", "restart", "kafka"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    header = ["Work", "Peer", "cdc-stream", "The peer", "Speed against it"]
    print_table(header, rows(arguments.corpora, arguments.only, arguments.runs))


if __name__ == "__main__":
    main()
