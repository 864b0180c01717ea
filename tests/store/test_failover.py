"""The store follows its primary: behind one address, under Sentinel, and in a Cluster."""

import threading
from contextlib import contextmanager, suppress

import pytest
from redis import ResponseError

from cdc_stream import StreamClusterer
from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.service.retrying import RetryingBackend
from cdc_stream.service.status import Status
from cdc_stream.store.backend import Write
from tests.servers.process import free_port, wait_for
from tests.servers.proxy import LossyProxy
from tests.servers.redis import Cluster, Sentinel, valkey
from tests.support.command import Service, cdc
from tests.support.state import logged_ids, opened
from tests.support.texts import feed, jsonl

WRITE = Write(put={("head", "note"): b"1"})


@pytest.fixture(params=["redis", "valkey"])
def start(request, start_redis):
    program = valkey() if request.param == "valkey" else None
    return lambda *options: start_redis(*options, program=program)


@contextmanager
def working(url):
    """Gives a call that has 50 more documents answered. In the end, each is in the log once."""
    documents, sent = feed(500), []
    with Service("run", "-", "--state", url) as service:

        def answer_more():
            sent.extend(more := documents[len(sent) : len(sent) + 50])
            service.send(jsonl(more))
            wait_for(lambda: len(service.lines) == len(sent) or service.process.poll(), "answers")
            assert service.process.poll() is None

        answer_more()
        yield answer_more
        answer_more()
        assert service.stop() == 0
    assert logged_ids(url) == [document["id"] for document in sent]
    cdc("check", "--state", url)


def test_an_address_that_moves_to_the_new_primary_is_followed(start):
    first, second = start(), start()
    second.follow(first)
    with LossyProxy(first.port) as proxy, working(proxy.url):
        first.hand_over(second)
        proxy.port = second.port


def test_a_replica_can_be_read_and_is_not_said_to_be_back(start_redis, caplog):
    primary, replica = start_redis(), start_redis()
    replica.follow(primary)
    status = Status()
    with opened(replica.url) as reader, opened(replica.url) as writer:
        writing = threading.Thread(target=RetryingBackend(writer, status).write, args=(WRITE,))
        writing.start()
        wait_for(lambda: status.problems, "the refusal")
        try:
            assert RetryingBackend(reader, status).read({"head": None}) == {"head": {}}
            assert "is back" not in caplog.text
            assert "is a replica" in caplog.text
        finally:
            replica.call("REPLICAOF", "NO", "ONE")
            writing.join()
    assert not status.problems


def test_a_replica_that_has_lost_its_primary_is_waited_for(start):
    server = start("--replica-serve-stale-data", "no")
    with opened(server.url) as backend:
        server.call("REPLICAOF", "127.0.0.1", start("--requirepass", "unshared").port)
        with pytest.raises(UnavailableError, match=r"MASTER|PRIMARY"):
            backend.read({"head": ["note"]})


def test_sentinels_lead_to_each_new_primary(start_redis):
    first, second = start_redis(), start_redis()
    second.follow(first)
    sentinel = start_redis(first, kind=Sentinel)
    url = f"redis+sentinel://127.0.0.1:{free_port()},{sentinel.address}/store/2"
    with working(url) as answer_more:
        second.catch_up(first)
        first.kill()
        answer_more()
        assert second.client(db=2).exists("cdc:{default}:head")
        sentinel.kill()
        answer_more()
        sentinel.start()


def test_a_primary_that_sentinel_has_replaced_is_left_before_it_is_told(start_redis):
    first, second = start_redis(), start_redis()
    second.follow(first)
    sentinel = start_redis(first, "requirepass hunter2", kind=Sentinel)
    url = f"redis+sentinel://{sentinel.address}/store"

    def fail_over():
        with suppress(ResponseError):  # until it has found the replica
            return sentinel.client(password="hunter2").sentinel_failover("store")

    with opened(f"{url}?sentinel_password=hunter2") as backend:
        first.call("ACL", "SETUSER", "default", "-slaveof", "-replicaof")
        wait_for(fail_over, "the failover")
        wait_for(lambda: second.info("role") == "master", "the promotion")
        second.call("HSET", "cdc:{default}:head", "note", "second")
        wait_for(lambda: backend.read({"head": ["note"]})["head"], "the move")
        assert first.info("role") == "master"
    for wrong, remedy in {
        url: "sentinel_password=",
        f"{url}s?sentinel_password=hunter2": "no service of that name",
        f"redis://:hunter2@{sentinel.address}": "is a Sentinel",
        f"redis://{first.address},{second.address}": "is no Cluster",
    }.items():
        with pytest.raises(CdcError, match=remedy) as refused:
            opened(wrong)
        assert "hunter2" not in str(refused.value)


def test_a_cluster_is_followed_through_a_moving_slot_and_the_loss_of_a_shard(start):
    cluster = Cluster(start)
    for namespace in "abc":
        with StreamClusterer(cluster.spare.url, namespace=namespace) as stream:
            stream.learn(feed(5))
    assert all(shard.call("DBSIZE") for shard in cluster.shards)

    slot, old = cluster.slot("default"), cluster.shard("default")
    new, other = (shard for shard in cluster.shards if shard is not old)
    name = {node: node.call("CLUSTER", "MYID") for node in cluster.nodes}
    cluster.spare.call("CLUSTER", "REPLICATE", name[new])

    def migrate(count):
        keys = old.call("CLUSTER", "GETKEYSINSLOT", slot, count)
        old.call("MIGRATE", "127.0.0.1", new.port, "", 0, 5000, "KEYS", *keys)

    with working(other.url) as answer_more, opened(new.url) as backend:
        new.call("CLUSTER", "SETSLOT", slot, "IMPORTING", name[old])
        old.call("CLUSTER", "SETSLOT", slot, "MIGRATING", name[new])
        migrate(2)
        with pytest.raises(UnavailableError):
            backend.write(WRITE)
        migrate(100)
        with pytest.raises(UnavailableError):
            backend.read({"head": ["epoch"]})
        for node in (new, old, other):
            node.call("CLUSTER", "SETSLOT", slot, "NODE", name[new])
        assert backend.read({"head": ["epoch"]})["head"]
        answer_more()

        cluster.spare.catch_up(new)
        new.kill()
        answer_more()
        # The only node that this one was given is gone.
        assert RetryingBackend(backend, Status()).read({"head": ["epoch"]})["head"]


def test_a_cluster_that_is_down_is_waited_for(start):
    server = start("--cluster-enabled", "yes", "--cluster-port", free_port())
    server.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    with opened(server.url) as backend:
        server.call("CLUSTER", "DELSLOTS", server.call("CLUSTER", "KEYSLOT", "default"))
        for _ in range(2):
            with pytest.raises(UnavailableError):
                backend.write(WRITE)
