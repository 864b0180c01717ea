"""The embedded backend: one SQLite file, or memory."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_json

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.store.backend import COUNTERS, TermDeltas, Write

_APPLICATION_ID = int.from_bytes(b"cdcS")
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
PRAGMA application_id = {_APPLICATION_ID};
CREATE TABLE IF NOT EXISTS cells (
    namespace TEXT, hash TEXT, field TEXT, value BLOB, PRIMARY KEY (namespace, hash, field));
CREATE TABLE IF NOT EXISTS counters (
    namespace TEXT, term TEXT, df INTEGER, tf INTEGER, PRIMARY KEY (namespace, term)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS spent ON counters (namespace) WHERE df = 0 AND tf = 0;
COMMIT;
"""
_CELL = "namespace = ? AND hash = ? AND field = ?"
_LISTED = "IN (SELECT value FROM json_each(?))"
_SWEEP = "DELETE FROM counters INDEXED BY spent WHERE namespace = ? AND df = 0 AND tf = 0"
_DF_SPAN = 1 << 24
"""A term's two deltas travel as one number, tf·span + df + span/2: one statement, no GIL."""
_ADD = f"""
INSERT INTO counters
SELECT ?, key, (value & {_DF_SPAN - 1}) - {_DF_SPAN // 2}, value >> 24 FROM json_each(?) WHERE true
ON CONFLICT DO UPDATE SET df = df + excluded.df, tf = tf + excluded.tf
"""


class SqliteBackend:
    def __init__(self, path: Path | None, namespace: str) -> None:
        self.name = str(path or "memory")
        self.durable = path is not None
        self._namespace = namespace
        self._lock = threading.Lock()
        if sqlite3.sqlite_version_info < (3, 35):  # for ON CONFLICT without a target
            raise CdcError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and a state in a file or in "
                "memory needs 3.35 or later: use a Python with a newer one, or --state redis://…"
            )
        with self._errors():
            if path and not path.exists():
                path.touch(0o600)  # it will hold the documents' text
            self._db = sqlite3.connect(
                path or ":memory:", timeout=10, isolation_level=None, check_same_thread=False
            )
            if self._db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                if self._db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                    raise CdcError(f"--state: {path} is another program's database")
                self._db.executescript(_SCHEMA)
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("PRAGMA secure_delete = OFF")

    def read(self, wanted: Mapping[str, Sequence[str] | None]) -> dict[str, dict[str, bytes]]:
        found = {}
        with self._transaction("BEGIN"):
            for name, fields in wanted.items():
                if name in COUNTERS:
                    query = f"SELECT term, CAST({name} AS BLOB) FROM counters WHERE namespace = ?"
                    query += f" AND {name} != 0" + (f" AND term {_LISTED}" * (fields is not None))
                    arguments = [self._namespace]
                else:
                    query = "SELECT field, value FROM cells WHERE namespace = ? AND hash = ?"
                    query += f" AND field {_LISTED}" * (fields is not None)
                    arguments = [self._namespace, name]
                arguments += [] if fields is None else [to_json(fields).decode()]
                found[name] = dict(self._db.execute(query, arguments))
        return found

    def write(self, write: Write) -> int | None:
        db, namespace = self._db, self._namespace
        deltas = _packed(write.deltas) if write.deltas else None
        with self._transaction("BEGIN IMMEDIATE"):
            if any(self._get(*cell) != value for cell, value in write.expect.items()):
                return None
            put, index = dict(write.put), 0
            if write.push:
                index = int(self._get("head", "last") or 0) + 1
                put["head", "last"] = put["places", write.push] = b"%d" % index
                put["order", str(index)] = write.push.encode()
            db.executemany(
                f"DELETE FROM cells WHERE {_CELL}", [(namespace, *c) for c in write.delete]
            )
            db.executemany(
                "INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?)",
                [(namespace, *cell, value) for cell, value in put.items()],
            )
            if deltas:
                db.execute(_ADD, (namespace, deltas))
                db.execute(_SWEEP, (namespace,))
        return index

    def purge(self) -> None:
        """Free pages and the write-ahead log hold old values until they are rewritten."""
        with self._lock, self._errors():
            self._db.execute("VACUUM")
            if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise UnavailableError(
                    f"state {self.name}: a reader keeps erased bytes in the file: erase again"
                )

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _get(self, name: str, field: str) -> bytes | None:
        query = f"SELECT value FROM cells WHERE {_CELL}"
        row = self._db.execute(query, (self._namespace, name, field)).fetchone()
        return row[0] if row else None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock, self._errors(), self._db:
            self._db.execute(begin)
            yield

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            passing = code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL)
            raise (UnavailableError if passing else CdcError)(
                f"state {self.name}: {error}"
            ) from None


def _packed(deltas: TermDeltas) -> str:
    numbers = [
        tf * _DF_SPAN + df + _DF_SPAN // 2 for df, tf in zip(deltas.df, deltas.tf, strict=True)
    ]
    return to_json(dict(zip(deltas.terms, numbers, strict=True))).decode()
