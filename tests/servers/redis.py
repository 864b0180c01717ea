"""Real Redis and Valkey: alone, with a replica, under Sentinel, and as a Cluster."""

import shutil
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.servers.process import MissingServerError, Server, free_port, wait_for

_VALKEY = Path(__file__).parents[2] / ".cache" / "valkey" / "bin"
_SLOTS = 16384


def valkey():
    if program := shutil.which("valkey-server") or shutil.which("valkey-server", path=_VALKEY):
        return program
    raise MissingServerError(
        "install Valkey: micromamba create -p ./.cache/valkey -c conda-forge valkey-server"
    )


class Redis(Server):
    ready_line = "Ready to accept connections"

    def __init__(self, folder, *options, program=None):
        program = program or shutil.which("redis-server") or shutil.which("valkey-server")
        if not program:
            raise MissingServerError("install redis-server 7 or later, or valkey-server")
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"redis://{self.address}"
        fixed = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        fixed += ["--repl-diskless-sync-delay", "0"]
        super().__init__(folder, [program, *fixed, *map(str, options)])

    def client(self, **options):
        return redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 0), **options)

    def call(self, *command):
        with self.client() as client:
            return client.execute_command(*command)

    def info(self, name):
        return self.call("INFO").get(name)

    def follow(self, primary):
        self.call("REPLICAOF", "127.0.0.1", primary.port)
        self.catch_up(primary)

    def catch_up(self, primary):
        wait_for(lambda: self.info("master_link_status") == "up", "the link")
        offset = primary.info("master_repl_offset")
        wait_for(lambda: self.info("slave_repl_offset") >= offset, "the replica")

    def hand_over(self, replica):
        """A planned failover, which loses no write and closes no client's connection."""
        replica.catch_up(self)
        self.call("FAILOVER", "TO", "127.0.0.1", replica.port)
        wait_for(lambda: self.info("master_failover_state") == "no-failover", "the failover")
        assert replica.info("role") == "master"


class Sentinel(Redis):
    ready_line = "+monitor master"

    def __init__(self, folder, primary, *lines):
        super().__init__(folder)
        watch = [
            f"sentinel monitor store 127.0.0.1 {primary.port} 1",
            "sentinel down-after-milliseconds store 1500",
            "sentinel failover-timeout store 3000",
        ]
        (folder / "sentinel.conf").write_text("\n".join([*watch, *lines, ""]))
        self.command = [self.command[0], "sentinel.conf", "--sentinel", *self.command[1:5]]


class Cluster:
    """Three shards, and one node more that has no slots."""

    def __init__(self, start):
        options = ["--cluster-enabled", "yes", "--cluster-node-timeout", 2000, "--cluster-port"]
        buses = [free_port() for _ in range(4)]
        self.nodes = [start(*options, bus) for bus in buses]
        *self.shards, self.spare = self.nodes
        for number, node in enumerate(self.shards):
            first, end = _SLOTS * number // 3, _SLOTS * (number + 1) // 3
            node.call("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
        for number, node in enumerate(self.nodes):
            node.call("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for number, node in enumerate(self.nodes):
            for other, bus in zip(self.nodes[:number], buses, strict=False):
                node.call("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
        for node in self.nodes:
            wait_for(lambda n=node: b"cluster_state:ok" in n.call("CLUSTER", "INFO"), "the Cluster")

    def slot(self, namespace):
        return self.spare.call("CLUSTER", "KEYSLOT", namespace)

    def shard(self, namespace):
        """The one that had it at the start."""
        return self.shards[self.slot(namespace) * 3 // _SLOTS]
