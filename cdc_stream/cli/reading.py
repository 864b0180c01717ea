"""The commands that read or change a state."""

import argparse
import sys
from collections.abc import Callable

from pydantic_core import to_json

from cdc_stream.cli.logs import printable
from cdc_stream.cli.tables import cluster_table, table
from cdc_stream.clustering.corrections.edits import Edit
from cdc_stream.errors import CdcError
from cdc_stream.service.counters.check import recount, repair
from cdc_stream.service.pipeline.editing import edit_or_undo
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.status import Status
from cdc_stream.service.views.clusters import list_clusters, list_themes
from cdc_stream.service.views.health import corpus_health, stats
from cdc_stream.service.views.searcher import Searcher
from cdc_stream.service.views.selection import Selection
from cdc_stream.service.views.shapes import SearchResult
from cdc_stream.service.views.state import StateView
from cdc_stream.settings import Settings
from cdc_stream.store.backend import Backend
from cdc_stream.store.manifest import copy_state, read_state, stored_manifest
from cdc_stream.store.store import MEMORY, open_backend

WRONG_COUNTERS = 1


def open_replica(settings: Settings, *, with_texts: bool, writing: bool = False) -> StoredReplica:
    replica = StoredReplica(
        *read_state(open_state(settings), writing=writing), with_texts=with_texts
    )
    replica.sync()
    return replica


def selection_of(arguments: argparse.Namespace) -> Selection:
    return Selection.of(arguments.since, arguments.until, arguments.where)


def show_clusters(arguments: argparse.Namespace, settings: Settings) -> int:
    view = StateView(open_replica(settings, with_texts=arguments.json), selection_of(arguments))
    if arguments.json:
        return show(arguments, list_clusters(view), "")
    return show(arguments, None, cluster_table(list_themes(view)))


def search(arguments: argparse.Namespace, settings: Settings) -> int:
    searcher, query = Searcher(open_replica(settings, with_texts=True)), " ".join(arguments.query)
    if arguments.context:
        word = searcher.word(query)
        rows = [(other.word, f"{other.probability:.4f}") for other in word.context]
        title = f"{printable(word.word)}: df {word.df:,}, entropy {word.entropy:.2f} bits\n"
        return show(arguments, word, title + table(("word", "probability"), rows))
    find = searcher.similar if arguments.example else searcher.search
    result = find(query, selection=selection_of(arguments))
    return show(arguments, result, _folders(result))


def show_stats(arguments: argparse.Namespace, settings: Settings) -> int:
    replica = open_replica(settings, with_texts=False)
    now, health = stats(replica, Status()), corpus_health(replica, replica.store)
    counts = now.model_dump(exclude={"rate", "lag", "dead_letters", "problems"})
    rows = [
        (name, f"{value:,}" if isinstance(value, int) else value) for name, value in counts.items()
    ]
    rows += [
        ("tokens", f"{health.tokens:,}"),
        ("Zipf's exponent", health.zipf.exponent),
        ("Heaps' exponent", health.heaps.exponent),
        ("bands of df", " ".join(f"{edge:g}" for edge in health.bands)),
    ]
    chosen = sorted((word for word in health.words if word.chosen), key=lambda word: word.df)
    words = table(
        ("context word", f"df in {health.sampled_documents:,}", "entropy, bits"),
        [(word.word, word.df, f"{word.entropy:.2f}") for word in chosen],
    )
    return show(
        arguments, {**counts, "corpus": health}, f"{table(('figure', 'value'), rows)}\n\n{words}"
    )


def check(arguments: argparse.Namespace, settings: Settings) -> int:
    store = read_state(open_state(settings), writing=arguments.repair)[0]
    found = recount(store)
    wrong = found.errors.terms
    if wrong and arguments.repair:
        repair(store, found)
    text = f"{found.terms:,} terms' counters equal a recount of {found.span.documents:,} documents."
    if wrong:
        remedy = "They are repaired." if arguments.repair else "--repair corrects them."
        text = (
            f"{len(wrong):,} terms' counters are wrong, such as '{printable(wrong[0])}'. {remedy}"
        )
    report = {"documents": found.span.documents, "terms": found.terms, "wrong": len(wrong)}
    show(arguments, report, text)
    return WRONG_COUNTERS if wrong and not arguments.repair else 0


def edit(arguments: argparse.Namespace, settings: Settings) -> int:
    changes = arguments.name, arguments.pin, arguments.ignore
    if len(arguments.merge) > 1:
        raise CdcError("give one --merge at a time")
    merge, take = next(iter(arguments.merge), None), tuple(arguments.take)
    asked = Edit(arguments.cluster or "", *changes, merge, arguments.split, take)
    if asked == Edit(asked.subject) and not arguments.undo:
        raise CdcError("give --name, --pin, --merge, --split, --take, --ignore or --undo")
    replica = StoredReplica(*read_state(open_state(settings)), with_texts=False)
    is_reported = asked.changes_tags or arguments.undo
    if is_reported:
        replica.sync()
    events = edit_or_undo(replica, asked, undoing=arguments.undo)
    if not (arguments.json or (is_reported and events)):
        return 0
    rows = [(e.type.removeprefix("cluster_"), e.subject, e.label) for e in events]
    return show(arguments, events, table(("event", "id", "label"), rows))


def transfer(arguments: argparse.Namespace, settings: Settings) -> int:
    exporting = arguments.command == "export"
    if arguments.file == MEMORY:
        raise CdcError("give a file's path: memory is gone when this command ends")
    locations = [_location(settings), arguments.file][:: 1 if exporting else -1]
    source = open_backend(locations[0], settings.namespace, create=False)
    if not stored_manifest(source):
        raise CdcError(f"{source.name} holds no state in this --namespace")
    target = open_backend(locations[1], settings.namespace, create=True)
    copy_state(source, target)
    target.close()
    source.close()
    return 0


COMMANDS: dict[str, Callable[[argparse.Namespace, Settings], int]] = {
    "clusters": show_clusters,
    "search": search,
    "stats": show_stats,
    "check": check,
    "edit": edit,
    "export": transfer,
    "import": transfer,
}


def _location(settings: Settings) -> str:
    if settings.state is None or settings.state.get_secret_value() == MEMORY:
        raise CdcError("give --state: the redis://… URL or the file that `run` was given")
    return settings.state.get_secret_value()


def open_state(settings: Settings) -> Backend:
    return open_backend(_location(settings), settings.namespace, create=False)


def show(arguments: argparse.Namespace, value: object, text: str) -> int:
    sys.stdout.buffer.write((to_json(value) if arguments.json else text.encode()) + b"\n")
    return 0


def _folders(result: SearchResult) -> str:
    lines = [f"{result.total:,} document{'s' * (result.total != 1)}"]
    if result.suggestion:
        lines.append(f"Did you mean: {result.suggestion}")
    for folder in result.folders:
        label = folder.label or "no cluster"
        lines += ["", f"{label} ({folder.count:,}): {'; '.join(folder.phrases)}"]
        for document in folder.documents:
            snippet = "".join(f"[{p.text}]" if p.marked else p.text for p in document.snippet)
            lines.append(f"  {document.id}  {snippet}")
    if more := result.folder_count - len(result.folders):
        lines += ["", f"…and {more:,} more folder{'s' * (more != 1)}"]
    if result.reading and (result.left_out or " " in result.reading):
        without = f" (without {', '.join(result.left_out)})" * bool(result.left_out)
        lines += ["", f"Read as: {result.reading}{without}"]
    return "\n".join(map(printable, lines))
