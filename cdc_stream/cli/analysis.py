"""The commands that list, count, report on and erase a state's documents."""

import argparse
import sys
from pathlib import Path

from pydantic_core import to_json

from cdc_stream.cli.logs import printable
from cdc_stream.cli.reading import open_replica, open_state, selection_of, show
from cdc_stream.cli.tables import table, trend_mark
from cdc_stream.errors import CdcError
from cdc_stream.service.erasure.erase import erase
from cdc_stream.service.views import documents
from cdc_stream.service.views.counts import Counts, count_documents
from cdc_stream.service.views.flat import flat_file
from cdc_stream.service.views.state import StateView
from cdc_stream.settings import Settings
from cdc_stream.store.manifest import read_state
from cdc_stream.transport.paths import Written

NOT_FOUND = 1
SHOWN_PERIODS = 8
SHOWN_IDS = 10


def list_documents(arguments: argparse.Namespace, settings: Settings) -> int:
    path = _target(arguments, settings, ".jsonl", ".csv")
    view = StateView(open_replica(settings, with_texts=True), selection_of(arguments), stories=True)
    chosen = documents.members(view, arguments.cluster, arguments.theme, arguments.story)
    records, keys = documents.records(view, chosen), documents.keys_of(view)
    return _save(path, flat_file(records, keys, as_csv=_suffix(path) == ".csv"))


def show_counts(arguments: argparse.Namespace, settings: Settings) -> int:
    path = _target(arguments, settings, ".csv", ".json", ".jsonl")
    replica = open_replica(settings, with_texts=False)
    view = StateView(replica, selection_of(arguments))
    counts = count_documents(
        view, replica.store, arguments.per, arguments.by, themes=arguments.themes
    )
    if _suffix(path) in (".csv", ".jsonl"):
        return _save(path, flat_file(counts.records(), counts.keys, as_csv=_suffix(path) == ".csv"))
    if path or arguments.json:
        return _save(path, to_json(counts.records()) + b"\n")
    return _save(None, f"{_count_table(counts)}\n".encode())


def write_report(arguments: argparse.Namespace, settings: Settings) -> int:
    from cdc_stream.service.report.content import report_of
    from cdc_stream.service.report.render import render

    path = _target(arguments, settings, ".html", ".htm", ".md")
    replica = open_replica(settings, with_texts=True)
    report = report_of(StateView(replica, selection_of(arguments), stories=True), replica.store)
    return _save(path, render(report, "html" if ".htm" in _suffix(path) else "md").encode())


def erase_documents(arguments: argparse.Namespace, settings: Settings) -> int:
    store, manifest = read_state(open_state(settings))
    erased = erase(store, arguments.documents, selection_of(arguments), manifest.facets)
    lines = [
        f"Documents erased: {len(erased.documents):,}. Terms that no other has: {erased.terms:,}."
    ]
    if erased.counted:
        lines.append(f"Dropped the counts of {erased.counted:,} that had left the window.")
    for heading, ids in (
        ("Their ids", erased.documents),
        ("Not in the window, so no text of them is stored", erased.not_found),
        ("Copies that stay, unless you erase them too", erased.copies),
    ):
        more = f" and {len(ids) - SHOWN_IDS:,} more" * (len(ids) > SHOWN_IDS)
        lines += [printable(f"{heading}: {', '.join(ids[:SHOWN_IDS])}{more}")] * bool(ids)
    lines += ["Out of reach:", *(f"- {place}" for place in erased.out_of_reach)]
    show(arguments, erased, "\n".join(lines))
    return NOT_FOUND if erased.not_found or not (erased.documents or erased.counted) else 0


COMMANDS = {
    "documents": list_documents,
    "counts": show_counts,
    "report": write_report,
    "erase": erase_documents,
}


def _count_table(counts: Counts) -> str:
    if not counts.periods:
        return "There are no documents."
    (sizes, known), periods = counts.table(SHOWN_PERIODS), counts.periods[-SHOWN_PERIODS:]
    ratios, latest = counts.rises(SHOWN_PERIODS)
    totals, rows = counts.totals[-SHOWN_PERIODS:].tolist(), []
    for row, series, flags, ratio in zip(counts.rows, sizes.tolist(), known, ratios, strict=True):
        cells = zip(series, flags, totals, strict=True)
        shown = [
            size if size or (flag and total) else "?" if total else "–"
            for size, flag, total in cells
        ]
        value = ["" if row.value is None else str(row.value)] * bool(counts.by)
        rows += [[row.id or "", row.label or "(none)", *value, *shown, trend_mark(ratio)]] * any(
            series
        )
    rows.append(["", "all", *[""] * bool(counts.by), *(total or "–" for total in totals), ""])
    header = [
        "id",
        "label",
        *filter(None, [counts.by]),
        *(p.replace(":00:00Z", "h") for p in periods),
        "change",
    ]
    is_long = latest < len(periods)
    notes = {
        f"change: share since {periods[-latest]} over share before, if beyond chance": is_long,
        "–: no data": 0 in totals,
        "?: it had not been found before those documents left the window": any(
            "?" in row[2:] for row in rows
        ),
        "Earlier periods are in --json and --out.": len(counts.periods) > len(periods),
    }
    return "\n".join(
        [table(header, rows), "", *(note for note, holds in notes.items() if holds)]
    ).rstrip()


def _suffix(path: Path | None) -> str:
    return path.suffix.lower() if path else ""


def _target(arguments: argparse.Namespace, settings: Settings, *suffixes: str) -> Path | None:
    """The `out` of a config file is where `run` writes, so only the command line counts here."""
    if arguments.file == "-":
        return None
    path = Path(arguments.file)
    if _suffix(path) not in suffixes:
        raise CdcError(f"--out: end the file's name with {' or '.join(suffixes)}")
    Written(Settings(state=settings.state, out=arguments.file))
    if path.is_file() and path.stat().st_size and not arguments.replace:
        raise CdcError(f"--out: {path} exists; replace it with --overwrite")
    return path


def _save(path: Path | None, content: bytes) -> int:
    if path is None:
        sys.stdout.buffer.write(content)
        return 0
    try:
        path.write_bytes(content)
    except OSError as error:
        raise CdcError(f"--out: cannot write {path}: {error.strerror}") from None
    return 0
