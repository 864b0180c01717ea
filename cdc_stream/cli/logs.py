"""Logs on standard error, as text or as JSON."""

import contextlib
import json
import logging
import re
import sys
from datetime import UTC, datetime

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Users' text must not steer a terminal, or forge a line of the log."""
    return _CONTROL.sub(" ", text)


def tell(line: str) -> None:
    """A log that is full, or has lost its reader, does not stop the answers."""
    with contextlib.suppress(OSError):
        # sys.stderr is looked up each time, since a progress bar replaces it.
        sys.stderr.write(line + "\n")


class _Handler(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        level, message = record.levelname.lower(), record.getMessage()
        trace = logging.Formatter().formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            fields = {"time": time, "level": level, "logger": record.name, "message": message}
            line = json.dumps(fields | ({"traceback": trace} if trace else {}))
        else:
            line = f"cdc-stream: {level}: {printable(message)}\n{trace}".rstrip()
        tell(line)


def set_up_logs(log_format: str, level: int) -> None:
    logging.basicConfig(
        level=logging.WARNING, handlers=[_Handler(log_format == "json")], force=True
    )
    logging.getLogger("cdc_stream").setLevel(level)
    # The client logs each retry, some with its settings. What matters comes back as an error.
    logging.getLogger("kafka").setLevel(logging.CRITICAL + 1)
