"""A real Apache Kafka broker, from Maven Central, and another client than the product's."""

import fcntl
import shutil
import subprocess
import uuid
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from tests.servers.process import MissingServerError, Server, free_port, wait_for

LIBRARIES = Path(__file__).parents[2] / ".cache" / "kafka-libs"
_LOG_SETTINGS = """
appender.out.type=Console
appender.out.name=out
rootLogger.level=WARN
rootLogger.appenderRef.out.ref=out
logger.ready.name=kafka.server.KafkaRaftServer
logger.ready.level=INFO
"""


def _java():
    if not shutil.which("java") or not (LIBRARIES.is_dir() or shutil.which("mvn")):
        raise MissingServerError("install Java 25 and Maven 3.10, which fetches the broker")
    with Path(__file__).with_name("pom.xml").open() as pom:
        fcntl.flock(pom, fcntl.LOCK_EX)  # another test process may be fetching them
        if not LIBRARIES.is_dir():
            partial = LIBRARIES.with_suffix(".partial")
            goal = ["validate", "dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            if subprocess.run(["mvn", "-q", "-B", "-f", pom.name, *goal]).returncode:
                raise MissingServerError("Maven could not fetch the broker from Maven Central")
            partial.rename(LIBRARIES)
    quick = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    return ["java", *quick, "-Dlog4j2.configurationFile=log4j2.properties", "-cp", f"{LIBRARIES}/*"]


class Kafka(Server):
    ready_line = "Kafka Server started"

    def __init__(self, folder, secured=(), settings=None, format_options=()):
        """`secured` names further listeners by their protocol."""
        java = _java()
        self.ports = {name: free_port() for name in ("PLAINTEXT", "CONTROLLER", *secured)}
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        self._client = {"bootstrap.servers": self.address, "log_level": 0}
        listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items())
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": listeners,
            "advertised.listeners": listeners,
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.bootstrap.servers": f"127.0.0.1:{self.ports['CONTROLLER']}",
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.ports
            ),
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 300,
            "broker.session.timeout.ms": 2000,
            # An abort that this broker begins while it is still starting never ends.
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 8000,
            "log.cleaner.dedupe.buffer.size": 4_000_000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "share.coordinator.state.topic.min.isr": 1,
            **(settings or {}),
        }
        lines = [f"{name}={value}\n" for name, value in properties.items()]
        (folder / "server.properties").write_text("".join(lines))
        (folder / "log4j2.properties").write_text(_LOG_SETTINGS)
        tool = ["kafka.tools.StorageTool", "format", "--standalone", "-t", "A" * 21 + "Q"]
        command = [*java, *tool, "-c", "server.properties", *format_options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        super().__init__(folder, [*java, "kafka.Kafka", "server.properties"])

    def url(self, topic):
        return f"kafka://{self.address}/{topic}"

    def admin(self):
        self._admin = AdminClient(self._client)  # its futures die with it
        return self._admin

    def topic(self, partitions=1, name=None):
        name, admin = name or f"t{uuid.uuid4().hex[:10]}", self.admin()
        admin.create_topics([NewTopic(name, partitions)])[name].result()
        wait_for(lambda: admin.list_topics(name, timeout=10).topics[name].partitions, name)
        return name

    def producer(self, **settings):
        spread = {"enable.idempotence": True, "sticky.partitioning.linger.ms": 0}
        return Producer({**self._client, **spread, **settings})

    def produce(self, topic, values, **settings):
        """A value is bytes, or a dict of `produce`'s keywords."""
        producer = self.producer(**settings, **{"queue.buffering.max.messages": 0})
        for value in values:
            producer.produce(topic, **value if isinstance(value, dict) else {"value": value})
        assert producer.flush(60) == 0

    def consumer(self, topic):
        """Reads what is committed, from the start."""
        settings = {"group.id": "reader", "enable.partition.eof": True, "fetch.wait.max.ms": 20}
        consumer = Consumer({**self._client, **settings, "enable.auto.commit": False})
        partitions = consumer.list_topics(topic, timeout=30).topics[topic].partitions
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in partitions])
        return consumer

    def consume(self, topic):
        consumer, records = self.consumer(topic), []
        unfinished = {partition.partition for partition in consumer.assignment()}

        def read():
            while unfinished and (polled := consumer.consume(5000, 0.1)):
                for record in polled:
                    if not record.error():
                        records.append(record)
                    elif record.error().code() == KafkaError._PARTITION_EOF:
                        unfinished.discard(record.partition())
            return not unfinished

        wait_for(read, f"the end of {topic}")
        consumer.close()
        return records
