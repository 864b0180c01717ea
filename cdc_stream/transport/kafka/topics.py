"""What the brokers say of a topic just now. A topic that is made anew has another id."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.transport.kafka.connection import Connection

_DEFAULTS = {"request_timeout_ms": 5000}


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
