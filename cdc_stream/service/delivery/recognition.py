"""Which records of a changed file the window has already, as an export repeats last week's."""

from collections import Counter
from functools import cached_property

import numpy as np

from cdc_stream.arrays import Flags
from cdc_stream.entry import Documents
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.text.scan import scan
from cdc_stream.transport.decoding.decoder import Decoded
from cdc_stream.transport.decoding.parts import MADE_ID


class Recognition:
    """A document is known by its words and its id. A made id changes with the record's place in
    the file, so its own time stands in, if it has one."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def known(self, decoded: Decoded, among: Flags, arrival: float) -> Flags:
        """For each document. One of the window stands for one record only."""
        known, places = np.zeros(len(decoded.ids), bool), np.flatnonzero(among).tolist()
        words = scan([decoded.texts[place] for place in places])
        tokenized = self._replica.engine.tokenize(Documents([], words, np.zeros(0))).tokenized
        assert tokenized
        for place, fingerprint in zip(places, tokenized.fingerprints.tolist(), strict=True):
            name, time = decoded.ids[place], decoded.times[place]
            key = time if MADE_ID.fullmatch(name) and time != arrival else name, fingerprint
            if self._unmatched[key]:
                self._unmatched[key] -= 1
                known[place] = True
        return known

    @cached_property
    def _unmatched(self) -> Counter[tuple[str | float, int]]:
        window = self._replica.snapshot().window
        marks, prints = window.ids.tolist() + window.times.tolist(), window.fingerprints.tolist()
        return Counter(zip(marks, prints * 2, strict=True))
