"""A progress bar on a terminal, and nothing in a pipe."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cdc_stream.service.status import Status
from cdc_stream.settings import Settings


@contextmanager
def progress(status: Status, settings: Settings) -> Iterator[None]:
    answers_show = settings.out == "-" and sys.stdout.isatty()
    if settings.quiet or settings.log_format == "json" or answers_show or not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    done = threading.Event()
    columns = BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)

        def update() -> None:
            while not done.wait(0.1):
                count, share = status.documents, status.share_read()
                about = f"{count:,} documents, {status.rate:,.0f} a second"
                bar.update(task, description=about, completed=share or 0, total=share and 1)

        threading.Thread(target=update, daemon=True).start()
        try:
            yield
        finally:
            done.set()
