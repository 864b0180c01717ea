"""The files that a run writes, which must be none that it needs for anything else."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings, flag

type Identity = tuple[int, int] | str

INPUT, _STATE = "the input", "the state"
OUTPUTS = ("out", "events", "dead_letters", "catalogue", "revisions")
_STDIN, _STDOUT = 0, 1
_OUTPUT_START = re.compile(rb'\{"place":|.*?(\bduplicate_of\b|"successor":|"previous":)')


class Written:
    """The state's files and the outputs, under whatever name or link they are reached."""

    def __init__(self, settings: Settings) -> None:
        self._roles: dict[Identity, str] = {}
        state = settings.state.get_secret_value() if settings.state else "memory"
        if state != "memory" and "://" not in state:
            for suffix in ("", "-wal", "-shm", "-journal"):
                self._add(os.path.realpath(state) + suffix, _STATE)
        names = {option: getattr(settings, option) for option in OUTPUTS}
        names["out"] = settings.out or "-"
        piped = [option for option, name in names.items() if name == "-"]
        if settings.out_format == "csv" and "out" in piped[:-1]:
            raise CdcError(f"{flag(piped[1])} cannot share standard output with CSV: name a file")
        for option, name in names.items():
            if name and "://" not in name and option not in piped[1:]:  # JSON Lines can mingle
                self._add(_STDOUT if name == "-" else name, flag(option))
        self._stdout = _identity(_STDOUT)

    def refuse(self, names: Iterable[str], role: str) -> None:
        """These are read, so none may be written."""
        for name in names:
            self._refuse(_STDIN if name == "-" else name, role)

    def passes_over(self, path: Path) -> bool:
        """For a file in a folder that is read. An output that holds anything but an earlier run's
        lines is one of the user's documents, and is refused."""
        identity = _identity(path)
        if identity is None or identity not in self._roles:
            return False
        if self._roles[identity] != _STATE and identity != self._stdout and path.exists():
            with path.open("rb") as file:
                if (line := file.readline(1 << 20)) and not _OUTPUT_START.match(line):
                    self._refuse(path, INPUT)
        return True

    def _add(self, file: str | int, role: str) -> None:
        if identity := _identity(file):
            if identity in self._roles:
                raise _collision(file, self._roles[identity], role)
            self._roles[identity] = role

    def _refuse(self, file: str | Path | int, role: str) -> None:
        if written := self._roles.get(_identity(file) or ""):
            raise _collision(file, role, written)


def _collision(file: str | Path | int, first: str, second: str) -> CdcError:
    name = f"the file on standard {('input', 'output')[file]}" if isinstance(file, int) else file
    return CdcError(f"{name} is both {first} and {second}: give each a file of its own")


def _identity(file: str | Path | int) -> Identity | None:
    """None for a terminal, a pipe or a device, which can be shared."""
    try:
        found = os.stat(file)
    except OSError:
        return None if isinstance(file, int) else os.path.normcase(os.path.realpath(file))
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
