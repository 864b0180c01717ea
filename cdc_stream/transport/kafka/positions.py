"""How far a consumer has read in each partition that it was given, and how much is left."""

from collections.abc import Iterator
from typing import Any

from cdc_stream.transport.kafka.offsets import Start


class Positions:
    def __init__(self, starts: dict[Any, Start], ends: dict[Any, int]) -> None:
        self._next = {partition: start.offset for partition, start in starts.items()}
        self._uncommitted = {partition for partition, start in starts.items() if start.needs_commit}
        self.ends = ends

    @property
    def partitions(self) -> list[Any]:
        return list(self._next)

    @property
    def lag(self) -> int:
        return sum(max(self.ends[partition] - at, 0) for partition, at in self._next.items())

    def advance(
        self, consumer: Any, batches: dict[Any, list[Any]]
    ) -> Iterator[tuple[Any, list[Any], int]]:
        """Each partition that has something to commit, with its records and its last offset.

        Transaction markers and aborted records take offsets too. A commit must pass them, or they
        look like lost records once retention has removed them: so there may be no records.
        """
        for partition, before in self._next.items():
            records, end = batches.get(partition, []), consumer.highwater(partition) or 0
            self.ends[partition] = max(self.ends[partition], end)
            position = records[-1].offset + 1 if records else before
            if end > position:
                position = consumer.position(partition, 0) or position
            if records or position > before or partition in self._uncommitted:
                self._next[partition] = position
                yield partition, records, position - 1
        self._uncommitted = set()
