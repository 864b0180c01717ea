"""Finding the Redis server that holds a namespace now: alone, under Sentinel, or in a Cluster.

A namespace's keys share one Cluster slot, so in every case there is one primary to talk to.
"""

import logging
import math
import re
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.crc import key_slot
from redis.retry import Retry

from cdc_stream.errors import CdcError

Node = tuple[str, int]

_PORT, _SENTINEL_PORT = 6379, 26379
# The client's own retries can apply a write twice. The store's are safe.
_DEFAULTS = {"retry": Retry(NoBackoff(), 0), "socket_timeout": 30, "socket_connect_timeout": 5}
_IMPATIENT = {"socket_timeout": 2, "socket_connect_timeout": 2}
_ASK_SECONDS, _ASK_AGAIN_SECONDS = 0.5, 30
"""A primary that Sentinel has replaced goes on taking writes, which are lost, until it is told.
So the sentinels are asked this often, or this long after none has answered."""

_log = logging.getLogger(__name__)


class Primary:
    def __init__(self, url: str, key: str) -> None:
        """`key` is any of the namespace's."""
        try:
            self._parse(url)
        except ValueError:
            raise CdcError(
                "--state: write the URL as redis://USER:PASSWORD@HOST:PORT/DB or "
                "redis+sentinel://USER:PASSWORD@HOST:PORT,HOST:PORT/SERVICE/DB, and percent-encode "
                "any / ? # or @ in the password"
            ) from None
        self._slot = key_slot(key.encode())
        self._lock = threading.Lock()
        self._client: Any = None
        self._node: Node | None = None
        self._peers: list[Node] = []
        self._ask_at = math.inf
        self._is_writer = self._has_warned = False

    def client(self, *, writing: bool) -> Any:
        with self._lock:
            self._is_writer |= writing
            if self._client and time.monotonic() > self._ask_at and self._is_replaced():
                self._client = None
            if self._client is None:
                self._client = self._connect()
            return self._client

    def forget(self, client: Any) -> None:
        """All its connections go, or some would still read from a server that was demoted."""
        client.connection_pool.disconnect(inuse_connections=False)
        if self._client is client:
            self._client = None

    def close(self) -> None:
        for client in (self._client, *self._sentinels.values()):
            if client:
                client.close()

    def _parse(self, url: str) -> None:
        scheme, login, hosts, path, query = _split(url)
        self._service, port = "", _PORT
        if scheme.endswith("+sentinel"):
            service, _, path = path.partition("/")
            self._service, port = unquote(service), _SENTINEL_PORT
            if not service:
                raise ValueError
        if not re.fullmatch(r"\d*/?", path):
            raise ValueError
        places = [urlsplit(f"//{host}") for host in hosts.split(",")]
        self._named = [(place.hostname or "localhost", place.port or port) for place in places]
        listed = ",".join(f"{host}:{port}" for host, port in self._named)
        self.name = (
            f"Redis {f'service {self._service} of Sentinel ' * bool(self._service)}at {listed}"
        )
        plain = f"{scheme.removesuffix('+sentinel')}://{login}/{path}{query}"
        self._options: dict[str, Any] = _DEFAULTS | parse_url(plain)  # type: ignore[no-untyped-call]
        own = {n: self._options.pop(f"sentinel_{n}", None) for n in ("username", "password")}
        nodes = self._named if self._service else []
        self._sentinels = {node: self._open(node, db=0, **own, **_IMPATIENT) for node in nodes}

    def _open(self, node: Node, **changes: Any) -> Any:
        options: dict[str, Any] = {**self._options, **changes, "host": node[0], "port": node[1]}
        return redis.Redis.from_pool(redis.ConnectionPool(**options))

    def _connect(self) -> Any:
        if self._service:
            self._node = self._ask_sentinels()
        else:
            self._node = _first_answer(self._locate, dict.fromkeys(self._named + self._peers))
        client = self._open(self._node)
        self._check(client.info())
        return client

    def _locate(self, node: Node) -> Node:
        with self._open(node) as client:
            if not client.info("cluster").get("cluster_enabled"):
                if len(self._named) > 1:
                    raise CdcError(
                        f"{self.name} is no Cluster: name one server, or use redis+sentinel://"
                    )
                return node
            ranges = client.execute_command("CLUSTER", "SLOTS")

        def member(host: bytes | None, port: int, *rest: object) -> Node:
            return host.decode() if host else node[0], port

        self._peers = [member(*found) for _, _, *members in ranges for found in members]
        for first, last, owner, *_ in ranges:
            if first <= self._slot <= last:
                return member(*owner)
        raise redis.ConnectionError("no shard of the Cluster holds this --namespace")

    def _ask_sentinels(self) -> Node:
        def ask(node: Node) -> Node:
            try:
                found = self._sentinels[node].sentinel_get_master_addr_by_name(self._service)
            except redis.AuthenticationError:
                raise CdcError(
                    f"{self.name}: Sentinel refused the login. Give its own in --state, as "
                    "?sentinel_username=…&sentinel_password=…"
                ) from None
            if not found:
                raise redis.ConnectionError("Sentinel knows no service of that name")
            self._named = [node, *(other for other in self._named if other != node)]
            return found[0].decode() if isinstance(found[0], bytes) else found[0], int(found[1])

        primary = _first_answer(ask, self._named)
        self._ask_at = time.monotonic() + _ASK_SECONDS
        return primary

    def _is_replaced(self) -> bool:
        try:
            return self._ask_sentinels() != self._node
        except redis.RedisError:
            self._ask_at = time.monotonic() + _ASK_AGAIN_SECONDS
            return False

    def _check(self, info: dict[str, Any]) -> None:
        """Hosted services and proxies leave out parts of INFO."""
        if "sentinel" in (info.get("redis_mode"), info.get("server_mode")):
            raise CdcError(f"{self.name} is a Sentinel: give redis+sentinel://HOST:PORT/SERVICE")
        if int(str(info.get("redis_version", 7)).split(".")[0]) < 7:
            raise CdcError(f"{self.name} is version {info['redis_version']}: use 7.0 or later")
        if info.get("role") == "slave" and (self._is_writer or self._service):
            raise redis.ReadOnlyError("it is a replica")
        # The volatile-* policies evict only keys with an expiry, and ours have none.
        policy = info.get("maxmemory_policy", "")
        if policy.startswith("allkeys"):
            raise CdcError(
                f"{self.name} may evict this state (maxmemory-policy {policy}): "
                "set it to noeviction"
            )
        if not policy and not self._has_warned:
            self._has_warned = True
            _log.warning("%s does not tell its maxmemory-policy: it must be noeviction", self.name)


def _split(url: str) -> tuple[str, ...]:
    """An @ anywhere else shows a password that was cut short, part of which would be the host."""
    parts = re.fullmatch(r"([a-z+]+)://([^/?#]*@)?([^/?#@]*)/?([^?#@]*)(\?[^=@]*(?:=.*)?)?", url)
    if not parts:
        raise ValueError
    return parts.groups("")


def _first_answer(ask: Callable[[Node], Node], nodes: Iterable[Node]) -> Node:
    failures = []
    for node in nodes:
        try:
            return ask(node)
        except (redis.ConnectionError, redis.TimeoutError) as error:
            failures.append(error)
    raise next((e for e in failures if isinstance(e, redis.AuthenticationError)), failures[0])
