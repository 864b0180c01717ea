"""What --state names. It is never echoed unless it is a file's path, as it may hold a password."""

import os
import re
from pathlib import Path

from cdc_stream.errors import CdcError

REDIS_SCHEMES = ("redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://")

_PLAINLY_A_PATH = re.compile(r"\.{0,2}[/\\](?!/)|[A-Za-z]:[/\\]|[^@=]*\.(db|sqlite3?)$")
_LIKE_AN_ADDRESS = re.compile(r"[:@]|^(rediss?|valkeys?)//|^(localhost|\d+(\.\d+){3})$", re.I)


def state_path(location: str) -> Path:
    """A mistyped server must not become a file, in which each worker keeps a state of its own."""
    is_path = _PLAINLY_A_PATH.match(location) or os.path.isfile(location)
    if "://" in location or (_LIKE_AN_ADDRESS.search(location) and not is_path):
        raise CdcError(
            "--state: give redis://HOST:PORT (or rediss://, redis+sentinel://), a file's path, or "
            "memory. For a file that is named like a server, start with ./"
        )
    return Path(location)
