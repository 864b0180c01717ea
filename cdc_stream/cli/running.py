"""The commands that take in documents or serve them."""

import contextlib
import ctypes
import gc
import logging
import platform
import threading
import time
from collections.abc import Sequence

from cdc_stream.cli.logs import tell
from cdc_stream.cli.progress import progress
from cdc_stream.cli.stopping import stopping
from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.service.delivery.corpus import answer_corpus
from cdc_stream.service.delivery.runner import Runner
from cdc_stream.service.pipeline.precompile import is_compiled, precompile
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings

SOME_UNREADABLE = 1
SUMMARY_CLUSTERS = 30
DEFAULT_HTTP = "127.0.0.1:8080"
TAG_GROUP = "cdc-stream-tag"
FOLLOW_SECONDS = 0.25
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8

_log = logging.getLogger(__name__)


def run(
    sources: Sequence[str], settings: Settings, *, learning: bool = True, opening: bool = False
) -> int:
    if not sources and not settings.http:
        raise CdcError("name a SOURCE, or give --http to take documents over HTTP (see --help)")
    status = _start()
    server = None
    if settings.http:
        from cdc_stream.web.server import Server

        server = Server(settings.http, settings)
    with (
        Runner(sources, settings, status, learning=learning) as runner,
        stopping(status, runner.sources),
    ):
        if server:
            submissions = runner.submissions if runner.ingests else None
            server.start(runner.pipeline.replica, status, submissions)
            say(settings, f"The dashboard is at {server.url}")
        if server and opening:
            import webbrowser

            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with progress(status, settings):
            runner.run()
        if sources:
            earlier = sum(source.answered_before for source in runner.sources)
            _summarize(runner.pipeline.replica if learning else None, status, settings, earlier)
        if server and not settings.until_idle and not status.stopping.is_set():
            say(settings, f"Still serving {server.url}; Ctrl-C stops." * bool(sources))
            runner.serve()
    if server:
        server.stop()
    failed_feeds = any(source.failures for source in runner.sources)
    is_live = any(source.live for source in runner.sources) and "-" not in sources
    return SOME_UNREADABLE if failed_feeds or (status.dead_letters and not is_live) else 0


def batch(sources: Sequence[str], settings: Settings) -> int:
    status = _start()
    with progress(status, settings):
        replica = answer_corpus(sources, settings, status)
    _summarize(replica, status, settings)
    return SOME_UNREADABLE if status.dead_letters else 0


def tag(sources: Sequence[str], settings: Settings) -> int:
    """It has a consumer group of its own, or it would take partitions from `run`."""
    if settings.state is None:
        raise CdcError("give --state: the redis://… URL or the file that holds the model")
    group = settings.group if "group" in settings.model_fields_set else TAG_GROUP
    changes: dict[str, object] = {"group": group, "erase_tombstones": False, "alerts": ()}
    changes |= dict.fromkeys(("http", "events", "catalogue", "revisions", "notify", "namer"))
    return run(sources, settings.model_copy(update=changes), learning=False)


def serve(sources: Sequence[str], settings: Settings) -> int:
    from cdc_stream.cli.reading import open_replica
    from cdc_stream.web.server import Server

    status = _start()
    server = Server(settings.http or DEFAULT_HTTP, settings)
    replica = open_replica(settings, with_texts=True, writing=True)
    precompile(searching=True)
    with stopping(status):
        server.start(replica, status, None)
        say(settings, f"The dashboard is at {server.url}")
        status.ready = True
        while not status.stopping.wait(FOLLOW_SECONDS):
            with contextlib.suppress(UnavailableError):
                status.retry("store", replica.sync)
            status.turn(replica.brought)
    server.stop()
    return 0


def compile_kernels(sources: Sequence[str], settings: Settings) -> int:
    precompile(searching=True)
    return 0


COMMANDS = {
    "run": run,
    "batch": batch,
    "tag": tag,
    "serve": serve,
    "compile": compile_kernels,
}


def _start() -> Status:
    if not is_compiled():
        _log.warning(
            "compiling the kernels, which takes half a minute; later runs find them in a cache, "
            "if a folder can be written (NUMBA_CACHE_DIR)"
        )
    # Batches make many small objects and no cycles; the default would scan them again and again.
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)
    gc.enable()
    _keep_freed_memory()
    return Status()


def _keep_freed_memory() -> None:
    """glibc hands each array back to the kernel, and the next batch faults it in again. The
    largest still go back, as they would leave holes in the heap."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 6 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 32 << 20)
        libc.mallopt(_M_ARENA_MAX, 1)  # what one thread frees, another can use


def say(settings: Settings, text: str) -> None:
    if text and settings.log_format == "json":
        _log.info("%s", text)
    elif text and not settings.quiet:
        tell(text)


def _summarize(
    replica: Replica | None, status: Status, settings: Settings, earlier: int = 0
) -> None:
    if settings.quiet:
        return
    if replica and replica.engine.model and settings.log_format == "text":
        from cdc_stream.cli.tables import cluster_table
        from cdc_stream.service.views.clusters import list_themes
        from cdc_stream.service.views.state import StateView

        say(settings, cluster_table(list_themes(StateView(replica)), SUMMARY_CLUSTERS))
    counts = {**status.answers, "resent": status.repeats, "unreadable": status.dead_letters}
    counts["with an unreadable time"] = status.unreadable_times
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    seconds = time.monotonic() - status.started
    before = f" ({earlier:,} {'was' if earlier == 1 else 'were'} answered before)" * bool(earlier)
    say(settings, f"{parts or 'No new documents'}{before}, in {seconds:.1f} s.")
