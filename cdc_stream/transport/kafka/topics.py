"""What the brokers say of a topic just now. A topic that is made anew has another id."""

import contextlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.transport.kafka.connection import Connection

_DEFAULTS = {"request_timeout_ms": 5000}
_LAG_SECONDS = 20
"""For this long, an id that comes back is taken to be from a broker that has yet to catch up."""


@dataclass(frozen=True)
class Topic:
    id: str
    """Empty before Kafka 2.8."""
    partitions: int


MISSING = Topic("missing", 0)


class Topics:
    """The consumer and the producer know a topic only by its name, so an admin client asks."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._admin = connection.client(KafkaAdminClient, _DEFAULTS)

    def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        names = list(names)
        with self._connection.errors():
            with contextlib.suppress(errors.RetriableError):  # another broker may answer
                return self._describe(names)
            return self._describe(names)

    def settings(self, name: str) -> dict[str, str]:
        """Empty without the permission to DESCRIBE_CONFIGS."""
        wanted = ConfigResource("topic", name, ["max.message.bytes", "cleanup.policy"])
        with self._connection.errors():
            found = self._admin.describe_configs([wanted], config_filter="all")["topic"][name]
        return {setting: about["value"] for setting, about in found.items()}

    def absence(self, name: str) -> UnavailableError:
        return UnavailableError(f"{self._connection.name} no longer has topic '{name}': create it")

    def close(self) -> None:
        self._admin.close()

    def _describe(self, names: list[str]) -> dict[str, Topic]:
        return {about["name"]: self._topic(about) for about in self._admin.describe_topics(names)}

    def _topic(self, about: dict[str, Any]) -> Topic:
        problem = errors.for_code(about["error_code"])
        if problem is errors.UnknownTopicOrPartitionError:
            return MISSING
        if problem is errors.TopicAuthorizationFailedError:
            raise CdcError(f"{self._connection.name}: no permission for topic '{about['name']}'")
        if problem is not errors.NoError:
            raise problem(about["name"])
        return Topic(str(about.get("topic_id") or ""), len(about["partitions"]))


class Watch(Topics):
    """Of a source's topics."""

    def __init__(self, connection: Connection, names: list[str]) -> None:
        super().__init__(connection)
        self.known, self._looked = self.describe(names), time.monotonic()
        self._doubted: dict[str, float] = {}

    def look(self, on_change: Callable[[], None], within: float) -> bool:
        """Whether one was deleted or made anew, unless the last look is `within` so long."""
        if (now := time.monotonic()) < self._looked + within:
            return False
        found = self.describe(self.known)
        if any(now < self._doubted.get(topic.id, now) for topic in found.values()):
            raise UnavailableError(f"a broker of {self._connection.name} is behind the others")
        gone = {old.id for name, old in self.known.items() if found[name].id != old.id}
        if gone:
            on_change()  # first, so that if it fails the next look finds the change again
            self._doubted |= dict.fromkeys(gone - {MISSING.id, ""}, now + _LAG_SECONDS)
        self.known, self._looked = found, now
        return bool(gone)
