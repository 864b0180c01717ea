"""The commands and their arguments."""

import argparse
import difflib
import re
from typing import Any, NoReturn

from cdc_stream.cli.options import add_options
from cdc_stream.errors import CdcError
from cdc_stream.messages import CONTRACTS
from cdc_stream.settings import Settings, flag

_EXAMPLES = """examples:
  cdc-stream demo
  cdc-stream run export.csv --text-field Comment --out tagged.csv
  cdc-stream batch articles.jsonl --clusters 20 > tags.jsonl
  cdc-stream run kafka://HOST:9092/docs --out kafka://HOST:9092/tags --state redis://HOST:6379

`cdc-stream COMMAND --help` lists a command's options. Each is also a key in a TOML file
(--config) and a variable such as CDC_TEXT_FIELD."""
_DEMO_OPTIONS = "input clustering meaning text http logging out overwrite until_idle"
_BATCH_OPTIONS = "input output clustering meaning text logging state window window_bytes store_text"
_RUN_OPTIONS = f"{_BATCH_OPTIONS} stream downstream kafka http"
_TAG_OPTIONS = "input output vector_field logging state until_idle poll_seconds kafka"
_SERVE_OPTIONS = "state http log_format"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments:.*?(--[\w-]+)", message):
            message = f"this command has no option {unknown[1]}"
            close = difflib.get_close_matches(unknown[1], list(map(flag, Settings.model_fields)), 1)
            if close and close[0] != unknown[1]:
                message += f"; did you mean {close[0]}?"
        raise CdcError(f"{message} (see --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *details: Any, **more: Any) -> None:
        from importlib.metadata import version

        print("cdc-stream", version("cdc-stream"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="cdc-stream",
        description="Tags each document of a stream with its cluster and its story.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, usage: str, about: str, options: str = "") -> argparse.ArgumentParser:
        usage = f"cdc-stream {name} {usage} [options]".replace("  ", " ")
        added = commands.add_parser(
            name, help=about, description=about, usage=usage, allow_abbrev=False
        )
        add_options(added, options.split())
        return added

    def reader(name: str, usage: str, about: str) -> argparse.ArgumentParser:
        added = command(name, f"{usage} --state STATE".strip(), about, "state")
        added.add_argument("--json", action="store_true", help="Print JSON, for programs.")
        return added

    def selecting(added: argparse.ArgumentParser) -> argparse.ArgumentParser:
        group = added.add_argument_group("selection")
        group.add_argument(
            "--since", metavar="TIME", help="Such as 2024-03, 2024-03-15 or 7d (ago)."
        )
        group.add_argument("--until", metavar="TIME", help="The first moment that is left out.")
        group.add_argument(
            "--where", action="append", metavar="FIELD=VALUE", help="A field of --facets."
        )
        return added

    def saving(added: argparse.ArgumentParser, kinds: str) -> argparse.ArgumentParser:
        added.add_argument("--out", dest="file", default="-", metavar="FILE", help=kinds)
        added.add_argument(
            "--overwrite", dest="replace", action="store_true", help="Replace it if it exists."
        )
        return selecting(added)

    demo = command("demo", "[FILE]", "Try it on a file, and open the dashboard.", _DEMO_OPTIONS)
    demo.add_argument("sources", nargs="*", metavar="FILE", help="By default, made-up tickets.")
    run = command("run", "SOURCE...", "Answer each document as it arrives.", _RUN_OPTIONS)
    run.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="A file (CSV, Excel, JSON, JSON Lines, Parquet, mail, text, HTML, RSS; compressed or "
        "zipped too), a folder, -, kafka://HOST:PORT/TOPIC, or a feed's URL.",
    )
    batch = command("batch", "FILE...", "Learn from a whole corpus, then answer.", _BATCH_OPTIONS)
    batch.add_argument("sources", nargs="+", metavar="FILE", help="A file, a folder or -.")
    tag = command("tag", "SOURCE... --state STATE", "Answer from a saved model.", _TAG_OPTIONS)
    tag.add_argument("sources", nargs="+", metavar="SOURCE", help="As for run. Nothing is learnt.")
    selecting(reader("clusters", "", "List the themes and their clusters."))
    documents = command("documents", "--state STATE", "List documents with their tags.", "state")
    saving(documents, "x.jsonl or x.csv. By default JSON Lines are printed.")
    for level in ("cluster", "theme", "story"):
        documents.add_argument(f"--{level}", metavar="ID", help=f"Only those of this {level}.")
    counts = saving(reader("counts", "", "Count documents by period."), "x.csv or x.json.")
    counts.add_argument("--per", metavar="hour|day|week|month", help="By default, one that suits.")
    counts.add_argument("--by", metavar="FIELD", help="Also by this field of --facets.")
    counts.add_argument("--themes", action="store_true", help="Count themes, not clusters.")
    report = command("report", "--state STATE", "Write a report to send to someone.", "state")
    saving(report, "x.html; or x.md, for the short digest that is printed by default.")
    search = selecting(reader("search", "QUERY", "Search the window."))
    search.add_argument("query", nargs="+", help='Words, "phrases", AND, OR, NOT and parentheses.')
    kind = search.add_mutually_exclusive_group()
    kind.add_argument("--example", action="store_true", help="Find documents like this text.")
    kind.add_argument("--context", action="store_true", help="Show this word's context.")
    reader("stats", "", "Show figures about the feed.")
    check = reader("check", "", "Verify the counters against the log.")
    check.add_argument("--repair", action="store_true", help="Correct the wrong counters.")
    edit = reader("edit", "ID", "Correct a cluster, rename a theme, or undo.")
    edit.add_argument("cluster", nargs="?", metavar="ID", help="A cluster's id, or a theme's.")
    edit.add_argument("--name", help="An empty name restores its keywords.")
    edit.add_argument(
        "--pin", action=argparse.BooleanOptionalAction, help="Never merge or retire it."
    )
    listed: dict[str, Any] = {"action": "append", "default": []}
    edit.add_argument("--merge", metavar="OTHER", help="Take in this cluster.", **listed)
    edit.add_argument("--split", action="store_true", help="Divide it in two.")
    edit.add_argument(
        "--take",
        metavar="DOCUMENT",
        help="Move the document with this id here, and those like it. Repeatable.",
        **listed,
    )
    edit.add_argument(
        "--ignore",
        action=argparse.BooleanOptionalAction,
        help="Answer its documents as `ignored`, and leave them out of trends.",
    )
    edit.add_argument("--undo", action="store_true", help="Take back the last correction.")
    erase = selecting(reader("erase", "DOCUMENT...", "Remove documents from a state for good."))
    erase.add_argument("documents", nargs="*", metavar="DOCUMENT", help="Its id.")
    schema = command("schema", "|".join(CONTRACTS), "Print the JSON Schema of an output.")
    schema.add_argument("contract", choices=list(CONTRACTS))
    command(
        "serve", "--state STATE", "Serve the dashboard and the API for a state.", _SERVE_OPTIONS
    )
    for name, way in ("export", "to a new"), ("import", "from a"):
        about = f"Copy a state {way} file."
        command(name, "FILE --state STATE", about, "state").add_argument("file", metavar="FILE")
    command("compile", "", "Compile the kernels now, rather than at first use.")
    return parser
