"""The first five minutes: learn a file, say what it holds, and show the dashboard."""

import json
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from cdc_stream.cli import running
from cdc_stream.cli.logs import printable
from cdc_stream.cli.made_up import SUBJECTS, made_up_tickets
from cdc_stream.cli.reading import open_replica
from cdc_stream.cli.tables import trend_mark
from cdc_stream.service.report.content import report_of
from cdc_stream.service.views.state import StateView
from cdc_stream.settings import Settings

SHOWN = 3
_MADE_UP = f"Made-up support tickets, with --clusters {SUBJECTS}. For yours: cdc-stream demo FILE"


def demo(sources: Sequence[str], settings: Settings) -> int:
    """It stays to serve the dashboard on a terminal, or wherever --http is given."""
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    with tempfile.TemporaryDirectory() as folder:
        own = shlex.join(sources) or "FILE"
        if not sources:
            running.say(settings, _MADE_UP)
            lines = (json.dumps(ticket) + "\n" for ticket in made_up_tickets(time.time()))
            Path(path := f"{folder}/made-up.jsonl").write_text("".join(lines))
            sources, given = (
                [path],
                {"clusters": SUBJECTS} | given | {"facets": "channel", "text_field": ()},
            )
        settings = Settings.of({"out": os.devnull} | given | {"state": f"{folder}/demo.db"})
        code = running.batch(sources, settings)
        _say_news(settings)
        running.say(
            settings, f"\nNothing is kept. To keep it: cdc-stream batch {own} --state my.db"
        )
        http = settings.http or ("127.0.0.1:0" if sys.stderr.isatty() else None)
        if http and not settings.until_idle:
            serving = settings.model_copy(update={"http": http, "out": os.devnull})
            running.run([], serving, opening=not settings.http)
    return code


def _say_news(settings: Settings) -> None:
    replica = open_replica(settings, with_texts=True)
    report = report_of(StateView(replica, stories=True), replica.store)
    lines = [f"Rose since {report.latest}:"] * bool(report.rose)
    lines += [f"  {trend_mark(line.ratio)}  {line.label}" for line in report.rose[:SHOWN]]
    trending = [story for story in report.stories if story.trending]
    lines += ["Trending:"] * bool(trending)
    lines += [f"  {story.size:,} documents: {story.headline}" for story in trending[:SHOWN]]
    running.say(settings, "".join(f"\n{printable(line)}" for line in lines))
