"""Where a Kafka cluster is, how to reach it, and whether its topics can be used."""

import logging
import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from pydantic_core import from_json

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.settings import Settings

_BROKER = r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?"
_TOPIC = r"(?:[A-Za-z0-9._-]|\{name\}){1,249}"
_URL = re.compile(rf"kafka://({_BROKER}(?:,{_BROKER})*)/({_TOPIC}(?:,{_TOPIC})*)/?")
_CLIENTS = (KafkaConsumer, KafkaProducer, KafkaAdminClient)
_SHARED = {
    "allow_auto_create_topics": False,  # or a deleted topic is back before its owner can make it
    "bootstrap_timeout_ms": 8000,
    "metrics_enabled": False,
    "reconnect_backoff_max_ms": 2000,
}
_RESERVED = frozenset(
    "acks bootstrap_servers enable_auto_commit enable_idempotence group_id key_deserializer"
    " key_serializer transactional_id value_deserializer value_serializer".split()
)
"""The promises of delivery rest on these."""
_ALWAYS_TEXT = re.compile(r"password|username|_id$|file$|_name$|rack$")


@dataclass(frozen=True)
class Address:
    brokers: str
    topics: tuple[str, ...]

    @classmethod
    def parse(cls, url: str) -> Address:
        if not (parts := _URL.fullmatch(url)):
            # The URL is not echoed: it may hold a password.
            raise CdcError(
                "write a Kafka address as kafka://HOST:PORT/TOPIC; a user name goes in --kafka "
                "sasl_plain_username=… and a password in CDC_KAFKA_PASSWORD"
            )
        return cls(parts[1], tuple(parts[2].split(",")))


class _BootstrapFailure(logging.Filter):
    """The client raises only a time-out. Why it could not connect is in its log alone."""

    cause: Any = None

    def filter(self, record: logging.LogRecord) -> bool:
        for value in record.args or ():
            is_first = self.cause is None and isinstance(value, Exception)
            if is_first or isinstance(value, errors.SaslAuthenticationFailedError):
                self.cause = value
        return False


_BOOTSTRAP = _BootstrapFailure()
logging.getLogger("kafka.net.manager").setLevel(logging.WARNING)
logging.getLogger("kafka.net.manager").addFilter(_BOOTSTRAP)


class Connection:
    def __init__(self, brokers: str, settings: Settings) -> None:
        self.name = f"Kafka at {brokers}"
        self.brokers = brokers
        self.options = dict(_option(name, value) for name, value in settings.kafka.items())
        if settings.kafka_password:
            self.options["sasl_plain_password"] = settings.kafka_password.get_secret_value()

    def client(self, kind: Any, defaults: dict[str, Any], **fixed: Any) -> Any:
        """The user's settings override `defaults`, and not `fixed`."""
        wanted = {**_SHARED, **defaults, **self.options, **fixed, "kafka_client": _network}
        known = {name: value for name, value in wanted.items() if name in kind.DEFAULT_CONFIG}
        _BOOTSTRAP.cause = None
        with self.errors():
            try:
                return kind(bootstrap_servers=self.brokers.split(","), **known)
            except errors.KafkaTimeoutError as error:
                if isinstance(cause := _BOOTSTRAP.cause, errors.SaslAuthenticationFailedError):
                    raise cause from None
                raise self._unreachable(cause or error) from None
            except (errors.KafkaConfigurationError, ValueError, TypeError, AssertionError) as error:
                raise CdcError(f"--kafka: {error}") from None
            except (ssl.SSLError, FileNotFoundError, PermissionError) as error:
                raise CdcError(f"--kafka: cannot load the TLS files: {error}") from None

    def require(
        self, topics: Sequence[str], operation: str, *, create: bool, compacted: bool = False
    ) -> None:
        """Name a missing topic or permission now, rather than at the first record."""
        with closing(self.client(KafkaAdminClient, {})) as admin, self.errors():
            for topic in admin.describe_topics(list(topics)):
                name, problem = topic["name"], errors.for_code(topic["error_code"])
                if problem is errors.UnknownTopicOrPartitionError:
                    if not create:
                        raise CdcError(f"{self.name} has no topic '{name}'")
                    self._create(admin, name, {"cleanup.policy": "compact"} if compacted else {})
                elif problem is errors.TopicAuthorizationFailedError or operation not in (
                    topic.get("authorized_operations") or [operation]
                ):
                    raise CdcError(f"{self.name}: no permission to {operation} topic '{name}'")

    def _unreachable(self, cause: Exception) -> UnavailableError:
        advice = "the address, and any security_protocol and certificates in --kafka"
        # The client drops a refusal that it reads together with the broker's hanging up.
        if "sasl_mechanism" in self.options and "disconnected" in str(cause):
            advice = f"the SASL user name or password first, then {advice}"
        return UnavailableError(f"cannot reach {self.name}: {cause}. Check {advice}")

    def _create(self, admin: Any, topic: str, configs: dict[str, str]) -> None:
        try:
            admin.create_topics({topic: {"configs": configs}}, wait_for_metadata=True)
        except errors.TopicAlreadyExistsError:
            return  # another worker was quicker
        except errors.AuthorizationError:
            message = f"{self.name} has no topic '{topic}', and no permission to CREATE it"
            raise CdcError(message) from None

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except errors.SaslAuthenticationFailedError:
            raise CdcError(f"{self.name} refused the SASL user name or password") from None
        except errors.GroupAuthorizationFailedError:
            raise CdcError(f"{self.name}: no permission to READ this --group") from None
        except errors.KafkaError as error:
            if _is_passing(error):
                raise UnavailableError(f"cannot reach {self.name}: {error}") from None
            raise CdcError(f"{self.name}: {error}") from None


def _is_passing(error: Any) -> bool:
    # A broker that is down is left out of the metadata.
    return bool(getattr(error, "retriable", False)) or isinstance(
        error, errors.UnknownBrokerIdError
    )


def _network(**config: Any) -> Any:
    """The client takes allow_auto_create_topics, and does not hand it on to its metadata."""
    network = KafkaConsumer.DEFAULT_CONFIG["kafka_client"](**config)
    network.cluster.config["allow_auto_create_topics"] = bool(
        config.get("allow_auto_create_topics")
    )
    return network


def _option(name: str, value: object) -> tuple[str, object]:
    name = name.strip().replace(".", "_").replace("-", "_")
    if name in _RESERVED:
        raise CdcError(f"--kafka: {name} is set by cdc-stream itself")
    if not any(name in kind.DEFAULT_CONFIG for kind in _CLIENTS):
        raise CdcError(f"--kafka: kafka-python has no setting '{name}'")
    if _ALWAYS_TEXT.search(name):
        return name, str(value)
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?|true|false", value.lower()):
        return name, from_json(value.lower())
    return name, value
