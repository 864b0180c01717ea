"""The entry point. It imports little, so that --help and a bad option answer at once."""

import argparse
import contextlib
import gc
import json
import logging
import os
import signal
import sys
from typing import NoReturn

from cdc_stream.cli.logs import set_up_logs
from cdc_stream.cli.options import read_settings
from cdc_stream.cli.parser import build_parser
from cdc_stream.errors import CdcError
from cdc_stream.messages import CONTRACTS
from cdc_stream.settings import Settings

FAILED = 2

_log = logging.getLogger("cdc_stream")


def main() -> NoReturn:
    # The matrices here are tiny; BLAS threads would only spin on the cores that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # spares a search of every package
    # A kernel that ends must win the GIL back from another thread; by default that takes 5 ms.
    sys.setswitchinterval(0.0002)
    gc.disable()  # imports make no garbage; a command that runs for long turns it on again
    set_up_logs(Settings.model_fields["log_format"].default, logging.WARNING)
    try:
        parser = build_parser()
        arguments = parser.parse_args()
        if arguments.command is None:
            parser.print_help()
            sys.exit(0)
        code = _dispatch(arguments, read_settings(arguments))
        sys.stdout.flush()
    except CdcError as error:
        _log.error("%s", error)
        code = FAILED
    except BrokenPipeError:  # as in `| head`
        code = 0
    except OSError as error:  # such as a full disk behind standard output
        _log.error("%s", error)
        code = FAILED
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    # All is flushed. Tearing numba down would take longer than a small run, and a model that is
    # still being fitted is not worth waiting for.
    os._exit(code)


def _dispatch(arguments: argparse.Namespace, settings: Settings) -> int:
    sources = getattr(arguments, "sources", [])
    is_service = arguments.command in ("run", "tag", "serve") and not all(
        map(os.path.exists, sources or [""])
    )
    chatty = is_service and "-" not in sources and not settings.quiet
    set_up_logs(settings.log_format, logging.INFO if chatty else logging.WARNING)
    if not settings.quiet:
        logging.getLogger("cdc_stream.cli").setLevel(logging.INFO)  # a JSON log's summary
        if sources or arguments.command != "demo":
            logging.getLogger("cdc_stream.transport").setLevel(logging.INFO)  # the fields read
    if arguments.command == "schema":
        print(json.dumps(CONTRACTS[arguments.contract].model_json_schema(), indent=2))
        return 0
    if arguments.command == "demo":
        from cdc_stream.cli.demo import demo

        return demo(sources, settings)
    if arguments.command in ("run", "batch", "tag", "serve", "compile"):
        from cdc_stream.cli import running

        return running.COMMANDS[arguments.command](sources, settings)
    if arguments.command in ("documents", "counts", "report", "erase"):
        from cdc_stream.cli import analysis

        return analysis.COMMANDS[arguments.command](arguments, settings)
    from cdc_stream.cli import reading

    return reading.COMMANDS[arguments.command](arguments, settings)
