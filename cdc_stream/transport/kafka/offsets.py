"""Where to go on in a partition. An offset means something only in the topic that it came from.

Each commit names the topic's id, and the state notes it too, as Kafka drops a deleted topic's
offsets.
"""

import logging
from dataclasses import dataclass
from typing import Any

from kafka import OffsetAndMetadata

from cdc_stream.errors import CdcError
from cdc_stream.transport.kafka.topics import Topic
from cdc_stream.transport.records import Claims

_PREFIX = "topic-id="

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    offset: int
    is_committed: bool = False
    needs_commit: bool = False
    """The next owner would not come to the same offset by itself."""


def name_of(topic: str, number: int) -> str:
    return f"kafka:{topic}:{number}"


def offset_in(topic: Topic, offset: int) -> Any:
    return OffsetAndMetadata(offset, _PREFIX + topic.id)


class Starts:
    def __init__(self, claims: Claims, reset: object, at_start: dict[str, Topic]) -> None:
        self._claims, self._reset, self._at_start = claims, reset, at_start

    def note(self, name: str, topic: Topic) -> bytes:
        """For the state: the topic, and how many of its partitions are older than this worker."""
        first = self._at_start[name]
        return f"{topic.id} {first.partitions if first.id == topic.id else 0}".encode()

    def choose(
        self, partition: Any, topic: Topic, committed: Any, held: range, *, out_of_range: bool
    ) -> Start:
        """`held` are the offsets that the partition has."""
        name = name_of(*partition)
        if committed is None:
            noted = self._noted(name)
            earlier_id = noted.id if noted else ""
        else:
            mark = committed.metadata or ""
            earlier_id = mark.removeprefix(_PREFIX) if mark.startswith(_PREFIX) else ""
        if earlier_id and topic.id and earlier_id != topic.id:
            _log.warning("topic '%s' was made anew: reading %s from its start", partition[0], name)
            return Start(held.start, needs_commit=True)
        if committed is None and self._reset == "latest":
            return Start(held.start if self._is_new(partition, topic) else held.stop, False, True)
        if committed is None:
            return Start(held.start)
        if committed.offset < held.start or (out_of_range and committed.offset > held.stop):
            self._skip(name, committed.offset, held)
            return Start(held.start, needs_commit=True)
        return Start(committed.offset, is_committed=True)

    def _noted(self, name: str) -> Topic | None:
        if not (note := self._claims.position(name)):
            return None
        topic_id, partitions = note.decode().split(" ")
        return Topic(topic_id, int(partitions))

    def _is_new(self, partition: Any, topic: Topic) -> bool:
        """`latest` skips what came before the pipeline, and all of a later partition came after."""
        noted = (self._noted(name_of(partition.topic, n)) for n in range(topic.partitions))
        return any(
            earlier and (earlier.id != topic.id or partition.partition >= earlier.partitions)
            for earlier in (self._at_start[partition.topic], *noted)
        )

    def _skip(self, name: str, offset: int, held: range) -> None:
        problem = (
            f"{name} holds offsets {held.start} to {held.stop}, and this group was at {offset}: "
            "records were deleted unread, or the broker lost some"
        )
        if self._reset != "earliest":
            remedy = f"To go on from {held.start}: --kafka auto_offset_reset=earliest"
            raise CdcError(f"{problem}. {remedy}")
        _log.error("%s. Going on from %d", problem, held.start)
