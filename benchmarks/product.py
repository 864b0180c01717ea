"""The product, run through its command line."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tests.support.command import COMMAND
from tests.support.texts import read_rows

Row = dict[str, Any]


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def tag(command: str, source: Path | list[Row], *options: object) -> tuple[list[Row], list[Row]]:
    """The answers and the events. Unless told otherwise, `run` reads no further ahead than a
    streaming peer may."""
    with tempfile.TemporaryDirectory() as folder:
        out, events = Path(folder, "out"), Path(folder, "events")
        if isinstance(source, list):
            source = write_rows(Path(folder, "in.jsonl"), source)
        events.touch()
        if command == "run":
            options = ("--warm-up", 200, "--events", events, *options)
        options += ("--out", out)
        subprocess.run([*COMMAND, command, source, "--quiet", *map(str, options)], check=True)
        return read_rows(out), read_rows(events)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time as each is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
