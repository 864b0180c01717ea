"""Which records of a changed file the window has already, as an export repeats last week's."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cdc_stream.arrays import Flags
from cdc_stream.entry import Documents
from cdc_stream.errors import CdcError
from cdc_stream.service.delivery.outbox import Part
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.text.scan import scan
from cdc_stream.transport.decoding.decoder import Decoded
from cdc_stream.transport.decoding.parts import MADE_ID
from cdc_stream.transport.records import Change
from cdc_stream.window.snapshot import Snapshot

type Key = tuple[str | float | None, int]


class Recognition:
    """A document is known by its words and its id. A made id changes with the record's place in
    the file, so its own time stands in. With neither, a record beside it must be known too."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def known(self, decoded: Decoded, parts: Sequence[Part], arrival: float) -> Flags | None:
        """For each document, if a file has changed. One of the window stands for one record."""
        if not (changes := [part.chunk.change for part in parts if part.chunk.change]):
            return None
        self._check(changes)
        among = np.repeat([bool(p.chunk.change) for p in parts], [len(p.fresh) for p in parts])
        known, places = np.zeros(len(decoded.ids), bool), np.flatnonzero(among).tolist()
        words = scan([decoded.texts[place] for place in places])
        tokenized = self._replica.engine.tokenize(Documents([], words, np.zeros(0))).tokenized
        assert tokenized
        marks = (_mark(decoded.ids[place], decoded.times[place], arrival) for place in places)
        keys = list(zip(marks, tokenized.fingerprints.tolist(), strict=True))
        for at, (place, key) in enumerate(zip(places, keys, strict=True)):
            beside = keys[max(at - 1, 0) : at] + keys[at + 1 : at + 2] or [key]
            is_sure = key[0] is not None or any(other in self._unmatched for other in beside)
            if is_sure and self._unmatched[key]:
                self._unmatched[key] -= 1
                known[place] = True
        return known

    def _check(self, changes: Sequence[Change]) -> None:
        for name, since in changes:
            if since is not None and since < self._window.first:
                raise CdcError(
                    f"{name} has changed, and repeats records from before the window's "
                    f"{self._window.size:,}, which would count twice: put the new ones in a "
                    "file of another name, or start a state with a larger --window"
                )

    @cached_property
    def _window(self) -> Snapshot:
        return self._replica.snapshot().window

    @cached_property
    def _unmatched(self) -> Counter[Key]:
        window = self._window
        marks = window.ids.tolist() + window.times.tolist() + [None] * window.size
        return Counter(zip(marks, window.fingerprints.tolist() * 3, strict=True))


def _mark(name: str, time: float, arrival: float) -> str | float | None:
    return name if not MADE_ID.fullmatch(name) else None if time == arrival else time
