"""What is particular to Redis."""

import os
import signal

import pytest
from redis import Redis

from cdc_stream import StreamClusterer
from tests.faults import worker
from tests.servers.process import free_port, wait_for
from tests.servers.proxy import LossyProxy
from tests.servers.redis import valkey
from tests.support.command import Service, cdc, refusal
from tests.support.runs import run
from tests.support.state import logged_ids
from tests.support.texts import feed, jsonl, write


def test_a_server_that_may_evict_is_refused(start_redis):
    server = start_redis("--maxmemory-policy", "allkeys-lru")
    assert "noeviction" in refusal("run", "-", "--state", server.url)


def test_an_unreachable_server_is_named_without_its_password():
    port = free_port()
    line = refusal("run", "-", "--state", f"redis://me:hunter2@127.0.0.1:{port}")
    assert f"cannot reach Redis at 127.0.0.1:{port}" in line
    assert "hunter2" not in line + refusal("run", "-", "--state", "redis://:hunter2/x@127.0.0.1")


def test_lost_replies_count_nothing_twice(redis):
    with LossyProxy(redis.port) as proxy, Service("run", "-", "--state", proxy.url) as service:
        for start in range(0, 300, 50):
            service.send(jsonl(feed(300)[start : start + 50]))
            wait_for(lambda: len(service.lines) == start + 50, "answers")  # noqa: B023
            proxy.to_lose = 2
        assert service.stop() == 0
    assert proxy.lost >= 10
    assert logged_ids(redis.url) == [document["id"] for document in feed(300)]
    cdc("check", "--state", redis.url)


def test_a_server_that_does_not_tell_its_policy_is_used_with_a_warning(redis, monkeypatch, caplog):
    monkeypatch.setattr(Redis, "info", lambda *arguments: {"uptime_in_seconds": 1})
    assert len(run(feed(30), state=redis.url).answers) == 30
    assert caplog.text.count("does not tell its maxmemory-policy") == 1


@pytest.mark.parametrize("program", [lambda: None, valkey], ids=["redis", "valkey"])
def test_a_full_server_pauses_intake_and_can_still_be_read(start_redis, program, tmp_path):
    redis = start_redis(program=program())
    documents, client = feed(400), redis.client()
    with Service("run", "-", "--state", redis.url) as service:
        service.send(jsonl(documents[:200]))
        wait_for(lambda: len(service.lines) == 200, "answers")
        client.script_flush()
        client.config_set("maxmemory", 1)
        service.send(jsonl(documents[200:]))
        service.logged("is full")
        cdc("export", tmp_path / "copy.db", "--state", redis.url)
        assert len(logged_ids(tmp_path / "copy.db")) == len(logged_ids(redis.url)) == 200
        assert len(service.lines) == 200
        assert "is back" not in service.log
        client.config_set("maxmemory", 0)
        service.process.stdin.close()
        assert service.process.wait(60) == 0
        assert [answer["id"] for answer in service.lines] == logged_ids(redis.url)
        assert len(service.lines) == 400


def test_a_restart_with_a_smaller_window_makes_room_in_a_full_server(redis):
    documents = feed(6000)
    empty = redis.info("used_memory")
    run(documents[:5900], state=redis.url)
    redis.call("CONFIG", "SET", "maxmemory", empty + (redis.info("used_memory") - empty) * 3 // 4)
    with Service("run", "-", "--state", redis.url, "--window", 500) as service:
        service.send(jsonl(documents[5900:]))
        wait_for(lambda: len(service.lines) == 100 or service.process.poll(), "answers")
        assert service.stop() == 0
    cdc("check", "--state", redis.url)


def test_an_emptied_server_stops_the_worker(redis):
    with Service("run", "-", "--state", redis.url) as service:
        service.send(jsonl(feed(30)))
        service.await_lines(1)
        redis.client().flushall()
        assert service.process.wait(60) == 2
        assert "was emptied while in use" in service.log


def test_a_store_that_lost_its_last_writes_is_followed_and_no_id_is_reissued(redis):
    documents = feed(100)
    with StreamClusterer(redis.url) as stream:
        stream.learn(documents[:50])
        redis.client().save()
        lost = stream.learn(["comet nucleus outgassing observed"])[0]
        redis.kill()
        redis.start()
        again = stream.learn(["harbour cranes idle during strike"])[0]
        assert stream.search("comet").total == 0
    assert again.story != lost.story
    assert logged_ids(redis.url)[50:] == [again.id]


def test_tls_with_an_acl_user(start_redis, certificates, tmp_path):
    port = free_port()
    files = {"cert-file": "server.crt", "key-file": "server.key", "ca-cert-file": "ca.crt"}
    tls = [part for name, file in files.items() for part in (f"--tls-{name}", certificates / file)]
    users = "--user default off --user worker on >hunter2 ~cdc:* +@hash +@scripting"
    start_redis("--tls-port", port, *tls, *users.split(), "+@connection", "+info")
    trust = f"ssl_ca_certs={certificates}/ca.crt"
    url = f"rediss://worker:hunter2@127.0.0.1:{port}?ssl_certfile={certificates}/client.pem"
    assert len(run(feed(300), state=f"{url}&{trust}").answers) == 300
    cdc("check", "--state", f"{url}&{trust}")
    source = write(tmp_path / "in.jsonl", feed(3))
    wrong = refusal("run", source, "--state", f"{url}&{trust}".replace("hunter2", "hunter3"))
    untrusted = refusal("run", source, "--state", url)
    assert "user name or password" in wrong
    assert "certificate verify failed" in untrusted
    assert "hunter" not in wrong + untrusted


def test_a_stop_in_an_outage_is_clean_unless_documents_in_hand_are_lost(start_redis, tmp_path):
    idle_store, busy_store, trap = start_redis(), start_redis(), tmp_path / "trap"
    with (
        Service("run", "-", "--state", idle_store.url) as idle,
        Service("run", "-", "--state", busy_store.url, command=worker.command(trap)) as busy,
    ):
        worker.arm(trap, "append", "SIGSTOP")
        for service in (idle, busy):
            service.send(jsonl(feed(30)))
        wait_for(lambda: len(idle.lines) == 30, "answers")
        os.waitpid(busy.process.pid, os.WUNTRACED)
        idle_store.kill()
        busy_store.kill()
        busy.process.send_signal(signal.SIGCONT)
        assert (idle.stop(), busy.stop()) == (0, 2)
        assert "stopped in an outage: cannot reach Redis" in idle.log
        assert "30 documents in hand" in busy.log
