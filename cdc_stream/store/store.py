"""The log, the counters, the model and the bookkeeping of delivery, on either backend.

Every write may be sent twice, as after a lost reply, with the effect of once.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cdc_stream.errors import CdcError, DeposedError
from cdc_stream.store.backend import Backend, Cell, TermDeltas, Write
from cdc_stream.store.location import REDIS_SCHEMES, state_path
from cdc_stream.store.records import (
    JOINED,
    Commit,
    Counters,
    Head,
    Joined,
    Span,
    Step,
    Ticket,
)

MEMORY = "memory"
DOCUMENTS_PER_READ = 5000
ERASED_IDS = "erased"
"""The position that holds erased ids until `--revisions` has sent them, if that is in use."""
KEPT_CHANGES = 200
"""The events of so many models and corrections wait for a worker that has `--events`."""

type Cells = Mapping[Cell, bytes]


def open_backend(location: str, namespace: str, *, create: bool) -> Backend:
    if location.startswith(REDIS_SCHEMES):
        from cdc_stream.store.redis import RedisBackend

        return RedisBackend(location, namespace)
    from cdc_stream.store.sqlite import SqliteBackend

    path = None if location == MEMORY else state_path(location)
    if not create and not (path and path.is_file()):
        raise CdcError(f"--state: there is no state at {location}")
    return SqliteBackend(path, namespace)


class Store:
    def __init__(self, backend: Backend, epoch: bytes) -> None:
        """`epoch` was drawn when the state was made, and tells if it has since been emptied."""
        self.backend, self.epoch = backend, epoch

    def head(self, known: int = 0) -> Head:
        fields = ["epoch", "last", "span", "model_key", "change", "announced"]
        cells = self.backend.read({"head": fields, "order": [str(known)]})
        head, token = cells["head"], cells["order"].get(str(known))
        self._check_epoch(head)
        return Head(
            last=int(head.get("last", 0)),
            span=_span(head),
            model_key=head["model_key"].decode() if "model_key" in head else None,
            change=int(head.get("change", 0)),
            announced=int(head.get("announced", 0)),
            known=Ticket(token.decode()) if token else None,
        )

    def append(self, commit: Commit) -> int:
        """Add an entry to the log, if the writer still owns its partitions. Returns its index."""
        token = commit.ticket.token
        put = {("entries", token): commit.entry, **_cells("outbox", commit.outbox)}
        put |= _cells("positions", commit.positions)
        if commit.texts is not None:
            put["texts", token] = commit.texts
        expect = {("places", token): None, **self._owned(commit.owners)}
        index = self.backend.write(Write(expect, put, push=token))
        if index is not None:
            return index
        cells = self.backend.read({"head": ["epoch"], "places": [token]})
        self._check_epoch(cells["head"])
        if token not in cells["places"]:
            raise DeposedError(f"another worker has taken over {', '.join(commit.owners)}")
        return int(cells["places"][token])

    def correct(self, number: int, entry: bytes, change: bytes) -> bool:
        """Add a correction to the log, unless another change has taken its number."""
        token = Ticket.issue(0, 0).token
        if self._change(number, change, {("entries", token): entry}, push=token):
            return True
        self.head()
        return bool(self._get("places", [token]))

    def tickets(self, first: int, last: int) -> list[Ticket] | None:
        """Of the entries at these indexes; None if any is gone."""
        indexes = [str(index) for index in range(first, last + 1)]
        tokens = self.backend.read({"order": indexes})["order"]
        return (
            [Ticket(tokens[p].decode()) for p in indexes] if len(tokens) == len(indexes) else None
        )

    def entries(self, tickets: Sequence[Ticket]) -> list[bytes] | None:
        """None if any is gone."""
        found = self._get("entries", [ticket.token for ticket in tickets])
        return [found[ticket.token] for ticket in tickets] if len(found) == len(tickets) else None

    def texts(self, tickets: Sequence[Ticket]) -> list[bytes | None]:
        found = self._get("texts", [ticket.token for ticket in tickets])
        return [found.get(ticket.token) for ticket in tickets]

    def claim(self, partitions: Sequence[str], owner: str) -> dict[str, bytes]:
        """Depose the partitions' owners. Returns all that is unacknowledged, by key."""
        owners = dict.fromkeys(partitions, owner.encode())
        if not self._write({}, _cells("owners", owners)):
            self._check_epoch({})
        return self._get("outbox", None)

    def acknowledge(
        self, keys: Sequence[str], positions: Mapping[str, bytes], owners: Mapping[str, str]
    ) -> None:
        """Forget delivered answers, and note how far each source has been answered."""
        delete = [("outbox", key) for key in keys]
        if not self._write(owners, _cells("positions", positions), delete):
            self.head()
            raise DeposedError(f"another worker has taken over {', '.join(owners)}")

    def position(self, name: str) -> bytes | None:
        return self._get("positions", [name]).get(name)

    def count(self, step: Step) -> bool:
        """Move the counters and trim the log, unless another worker has moved them first."""
        volumes = step.volumes or {}
        delete = [("volumes", bucket) for bucket, value in volumes.items() if value is None]
        for index, ticket in enumerate(step.trimmed, step.old.tail + 1):
            delete += [(name, ticket.token) for name in ("entries", "texts")]
            delete.append(("places", ticket.token.partition(JOINED)[0]))
            delete.append(("order", str(index)))
        put = {("volumes", bucket): value for bucket, value in volumes.items() if value is not None}
        put["head", "span"] = step.new.encode()
        return self._write(
            {}, put, delete, expect={("head", "span"): step.old.encode()}, deltas=step.deltas
        )

    def compact(self, old: Span, through: int, runs: Sequence[Joined]) -> bool:
        """The new entry stands at its last part's index. A worker that has read only some of the
        parts finds another ticket at its own index, and rebuilds."""
        put, delete = {("head", "span"): old._replace(compacted=through).encode()}, []
        for parts, entry, texts in runs:
            *_, last = parts
            documents = sum(part.documents for part in parts.values())
            size = sum(part.text_bytes for part in parts.values())
            for index, part in parts.items():
                delete += [("entries", part.token), ("texts", part.token)]
                put["order", str(index)] = (part.token + JOINED).encode()
            # Each part keeps its place until it is trimmed, in case its write is sent again.
            token = f"{parts[last].token}{JOINED}:{documents}:{size}"
            put |= {("order", str(last)): token.encode(), ("entries", token): entry}
            put |= {("texts", token): texts} if texts else {}
        return self._write({}, put, delete, expect={("head", "span"): old.encode()})

    def df(self, terms: Sequence[str]) -> list[int]:
        found = self._get("df", terms)
        return [int(found.get(term, 0)) for term in terms]

    def counters(self) -> Counters:
        cells = self.backend.read({"head": ["span"], "df": None, "tf": None})
        df, tf = (
            {term: int(count) for term, count in cells[name].items()} for name in ("df", "tf")
        )
        return Counters(_span(cells["head"]), df, tf)

    def volumes(self, buckets: Sequence[str] | None = None) -> tuple[Span, dict[str, bytes]]:
        cells = self.backend.read({"head": ["span"], "volumes": buckets})
        return _span(cells["head"]), cells["volumes"]

    def model(self) -> tuple[str, bytes, list[bytes]] | None:
        """Its key, the model, and the changes that have come since."""
        head = self._get("head", ["model_key", "model", "change"])
        if not head:
            return None
        key = head["model_key"].decode()
        return key, head["model"], self.changes(change_of(key), int(head["change"]))

    def changes(self, after: int, last: int) -> list[bytes]:
        numbers = list(map(str, range(after + 1, last + 1)))
        found = self._get("changes", numbers)
        return [found[number] for number in numbers if number in found]

    def publish(self, parent_key: str | None, key: str, model: bytes, change: bytes) -> bool:
        """Replace the model, unless another change has taken the number that `key` starts with."""
        put = {("head", "model_key"): key.encode(), ("head", "model"): model}
        old = range(change_of(parent_key) - KEPT_CHANGES, change_of(key) - KEPT_CHANGES)
        delete = [("head", "lease"), *(("changes", str(number + 1)) for number in old)]
        return (
            self._change(change_of(key), change, put, delete=delete) or self.head().model_key == key
        )

    def rewrite(
        self,
        span: Span,
        put: Cells,
        expect: Cells,
        deltas: TermDeltas,
        change: tuple[int, bytes] | None,
    ) -> bool:
        """An erasure, unless the counters have moved or a change has taken its number."""
        erased = span._replace(erasures=span.erasures + 1)
        put = {**put, ("head", "span"): erased.encode()}
        expect = {**expect, ("head", "span"): span.encode()}
        if change:
            return self._change(*change, put, expect=expect, deltas=deltas)
        return self._write({}, put, expect=expect, deltas=deltas)

    def note_announced(self, number: int) -> None:
        self._write({}, {("head", "announced"): b"%d" % number})

    def lease(self, holder: str, now: float, seconds: float, role: str = "lease") -> bool:
        """Take the curator's lease, or another role's. It only saves work: for models, `publish`
        is what keeps them in line."""
        lease = self._get("head", [role]).get(role)
        if lease and lease.split()[0] != holder.encode() and float(lease.split()[1]) > now:
            return False
        put = {("head", role): f"{holder} {now + seconds}".encode()}
        return self._write({}, put, expect={("head", role): lease})

    def swap(
        self, name: str, old: bytes | None, new: bytes, queued: Mapping[str, bytes] = {}
    ) -> bool:
        """Replace a position unless it has changed, and add to the queue in the same write."""
        put = {("positions", name): new, **_cells("queue", queued)}
        return self._write({}, put, expect={("positions", name): old}) or self.position(name) == new

    def queued(self, prefix: str) -> dict[str, bytes]:
        """The events that wait under keys that start so, in the keys' order."""
        return {k: v for k, v in sorted(self._get("queue", None).items()) if k.startswith(prefix)}

    def enqueue(self, events: Mapping[str, bytes], delivered: Sequence[str] = ()) -> None:
        if not self._write({}, _cells("queue", events), [("queue", key) for key in delivered]):
            self.head()

    def _change(self, number: int, change: bytes, put: Cells, **more: Any) -> bool:
        expect = {("head", "change"): b"%d" % (number - 1) if number > 1 else None}
        put = {**put, ("head", "change"): b"%d" % number, ("changes", str(number)): change}
        return self._write({}, put, expect=expect | more.pop("expect", {}), **more)

    def _get(self, name: str, fields: Sequence[str] | None) -> dict[str, bytes]:
        return self.backend.read({name: fields})[name]

    def _owned(self, owners: Mapping[str, str]) -> dict[Cell, bytes | None]:
        tokens = {("owners", partition): token.encode() for partition, token in owners.items()}
        return {("head", "epoch"): self.epoch, **tokens}

    def _write(
        self, owners: Mapping[str, str], put: Cells, delete: Sequence[Cell] = (), **more: Any
    ) -> bool:
        """Unless the state was emptied, an owner was deposed, or another expectation fails."""
        expect = self._owned(owners) | more.pop("expect", {})
        return self.backend.write(Write(expect, put, delete, **more)) is not None

    def _check_epoch(self, head: Mapping[str, bytes]) -> None:
        if head.get("epoch") != self.epoch:
            raise CdcError(
                f"the state in {self.backend.name} was emptied while in use: restore it, or start "
                "again to begin with new ids"
            )


def change_of(model_key: str | None) -> int:
    return int(model_key.partition("-")[0]) if model_key else 0


def in_groups(tickets: Sequence[Ticket]) -> Iterator[list[Ticket]]:
    """As many entries as are worth one read."""
    ends = itertools.accumulate(ticket.documents for ticket in tickets)
    for _, group in itertools.groupby(tickets, lambda _: next(ends) // DOCUMENTS_PER_READ):
        yield list(group)


def _cells(name: str, values: Mapping[str, bytes]) -> dict[Cell, bytes]:
    return {(name, key): value for key, value in values.items()}


def _span(head: Mapping[str, bytes]) -> Span:
    return Span(*map(int, head.get("span", b"").split()))
