"""TLS with client certificates, SASL and permissions, on a real broker."""

import json
import socketserver
import threading

import pytest
from confluent_kafka import admin

from tests.servers.kafka import Kafka
from tests.servers.process import wait_for
from tests.support.command import cdc
from tests.support.line import in_both_modes
from tests.support.texts import encoded, feed

PASSWORD = "s3cret-of-the-worker"
_MODULE = "org.apache.kafka.common.security"


@pytest.fixture(scope="module")
def secured(tmp_path_factory, certificates):
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates / "ca.crt",
        "ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,PLAIN",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            f"{_MODULE}.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{_MODULE}.plain.PlainLoginModule required user_worker="{PASSWORD}";'
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
        "auto.create.topics.enable": "true",
    }
    user = ["--add-scram", f"SCRAM-SHA-512=[name=worker,password={PASSWORD}]"]
    with Kafka(tmp_path_factory.mktemp("secured"), ["SSL", "SASL_SSL"], settings, user) as server:
        yield server


@pytest.fixture
def run(nursery, secured, certificates, group):
    def run(mechanism, source, out, password=PASSWORD, code=0, more=(), **changes):
        options = {"security_protocol": "SSL", "ssl_cafile": certificates / "ca.crt"}
        if mechanism:
            options |= {"security_protocol": "SASL_SSL", "sasl_mechanism": mechanism}
            options["sasl_plain_username"] = "worker"
        else:
            options["ssl_certfile"] = certificates / "client.pem"
        url = f"kafka://127.0.0.1:{secured.ports[options['security_protocol']]}"
        pairs = [f"--kafka={n}={value}" for n, value in (options | changes).items() if value]
        common = ["--state", "memory", "--until-idle", "--group", group, *pairs, *more]
        env = {"CDC_KAFKA_PASSWORD": password}
        result = nursery.run(
            "run", f"{url}/{source}", "--out", f"{url}/{out}", *common, env=env, code=code
        )
        assert password not in result.err
        return result

    return run


@pytest.mark.parametrize("mechanism", [None, "SCRAM-SHA-512", "PLAIN"])
def test_a_secured_cluster_is_read_and_written(secured, run, mechanism):
    source, out = secured.topic(), secured.topic()
    secured.produce(source, encoded(feed(30)))
    run(mechanism, source, out)
    assert len(secured.consume(out)) == 30


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-512", "PLAIN"])
def test_a_wrong_password_is_named(run, mechanism):
    result = run(mechanism, "a", "b", password="not-it", code=2, bootstrap_timeout_ms=4000)
    assert "user name or password" in result.refusal()


def test_a_hang_up_with_no_reason_given_points_at_the_password():
    class HangUp(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(4096)

    login = "security_protocol=SASL_PLAINTEXT sasl_mechanism=PLAIN sasl_plain_username=worker"
    options = [f"--kafka={pair}" for pair in [*login.split(), "bootstrap_timeout_ms=1500"]]
    with socketserver.TCPServer(("127.0.0.1", 0), HangUp) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, env = f"kafka://127.0.0.1:{server.server_address[1]}/a", {"CDC_KAFKA_PASSWORD": "x"}
        result = cdc("run", url, "--state", "memory", *options, env=env, code=2)
        server.shutdown()
    assert "user name or password" in result.refusal()


@pytest.mark.parametrize(
    ("left_out", "cause"),
    [("ssl_certfile", "certificates in --kafka"), ("ssl_cafile", "verify failed")],
)
def test_an_untrusted_end_is_refused(run, left_out, cause):
    result = run(None, "a", "b", code=2, bootstrap_timeout_ms=4000, **{left_out: None})
    assert cause in result.refusal()


@pytest.mark.parametrize("operation", ["READ", "WRITE"])
def test_a_missing_permission_is_named(secured, run, operation):
    guarded, other = secured.topic(), secured.topic()
    only_describe = admin.AclBinding(
        "TOPIC", guarded, "LITERAL", "User:worker", "*", "DESCRIBE", "ALLOW"
    )
    secured.admin().create_acls([only_describe])[only_describe].result()
    topics = (guarded, other) if operation == "READ" else (other, guarded)
    assert f"no permission to {operation} topic '{guarded}'" in run("PLAIN", *topics, code=2).err


@in_both_modes
def test_limits_that_a_topic_may_not_tell_are_learnt(secured, run, mode):
    source, small = secured.topic(), {"max.message.bytes": 10_000}
    out = secured.topic(settings=small)
    letters = secured.topic(1, f"{source}.dead-letters", {"cleanup.policy": "compact"})
    rules = [
        admin.AclBinding("TOPIC", topic, "LITERAL", "User:worker", "*", "WRITE", "ALLOW")
        for topic in (out, letters)
    ]
    for made in secured.admin().create_acls(rules).values():
        made.result()
    documents = [{**document, "note": "short"} for document in feed(200)]
    documents[100]["note"] = "long" * 5000
    secured.produce(source, [*encoded(documents), b'{"text": "cut'])
    run("PLAIN", source, out, more=["--keep", "note", *mode])
    answers = [json.loads(record.value()) for record in secured.consume(out)]
    assert {answer["id"] for answer in answers} == {document["id"] for document in documents}
    assert {answer["id"] for answer in answers if "short" not in str(answer)} == {"d100"}
    assert len(answers) == 200 or not mode
    assert {letter.value() for letter in secured.consume(letters)} == {b'{"text": "cut'}


def test_a_broker_that_makes_topics_on_request_is_not_asked_to(nursery, secured, group):
    source, out = secured.topic(), secured.topic()
    options = ["--out", secured.url(out), "--state", "memory", "--group", group]
    with nursery.start("run", secured.url(source), *options) as service:
        secured.produce(source, encoded(feed(30)))
        wait_for(lambda: secured.committed(group, source), "the commit")
        secured.delete(source, out)
        service.logged(f"no longer has topic '{source}'")
        service.logged("reading no partition")
        assert not {source, out} & secured.admin().list_topics(timeout=30).topics.keys()
