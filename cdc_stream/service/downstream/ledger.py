"""What a target has been told, kept in the store so that any worker can go on from there."""

from collections.abc import Callable
from typing import Any

from xxhash import xxh3_64_hexdigest

from cdc_stream.store.encoding import decode, encode
from cdc_stream.store.store import Store


class Ledger[Said]:
    def __init__(self, store: Store, name: str, target: str, kind: Any, empty: Said) -> None:
        self._store, self._name = store, f"{name}:{xxh3_64_hexdigest(target.encode())}"
        self._kind, self._empty = kind, empty
        self._packed: bytes | None = None

    def read(self) -> Said:
        self._packed = self._store.position(self._name)
        return decode(self._packed, self._kind) if self._packed else self._empty

    def write(self, said: Said, queued: dict[str, bytes] | None = None) -> bool:
        """False if another worker has written since this one last read or wrote."""
        if is_written := self._store.swap(
            self._name, self._packed, new := encode(said), queued or {}
        ):
            self._packed = new
        return is_written

    def tell(
        self, send: Callable[[], None], doubted: Callable[[Said], Said], old: Said, new: Said
    ) -> bool:
        """Send what leads from `old` to `new`. Until that is noted, the ledger has those records as
        in doubt, so whoever comes after a crash sends them again, whatever they are by then."""
        if not self.write(doubted(old)):
            return False
        send()
        return self._note(new, doubted)

    def _note(self, new: Said, doubted: Callable[[Said], Said]) -> bool:
        if self.write(new):
            return True
        while not self.write(doubted(self.read())):  # these may have overtaken newer ones
            pass
        return False
