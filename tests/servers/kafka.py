"""Real Apache Kafka brokers, from Maven Central, and another client than the product's."""

import contextlib
import fcntl
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)

from tests.servers.process import MissingServerError, Server, free_port, wait_for

LIBRARIES = (Path(__file__).parents[2] / ".cache").resolve() / "kafka-libs"
_CLASSES = LIBRARIES.with_name("kafka-classes.jsa")
"""What the first broker loaded, which spares the later ones much of their start."""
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
    quick += [f"-XX:SharedArchiveFile={_CLASSES}"] * _CLASSES.exists()
    return ["java", *quick, "-Dlog4j2.configurationFile=log4j2.properties", "-cp", f"{LIBRARIES}/*"]


class Broker(Server):
    ready_line = "Kafka Server started"

    def __init__(self, folder, number, cluster, settings, format_options):
        """`cluster` has each broker's ports, by protocol."""
        java, self.ports, copies = _java(), cluster[number], len(cluster)
        folder.mkdir()
        voters = [f"{n}@127.0.0.1:{ports['CONTROLLER']}" for n, ports in enumerate(cluster)]
        listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items())
        properties = {
            "process.roles": "broker,controller",
            "node.id": number,
            "listeners": listeners,
            "advertised.listeners": listeners,
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(voters),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.ports
            ),
            "log.dirs": folder / "data",
            "num.network.threads": 1,
            "num.io.threads": 2,
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 300,
            "broker.session.timeout.ms": 2000,
            # An abort that this broker begins while it is still starting never ends.
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 8000,
            "log.cleaner.dedupe.buffer.size": 4_000_000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": copies,
            "default.replication.factor": copies,
            "min.insync.replicas": copies // 2 + 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": copies,
            "transaction.state.log.min.isr": copies // 2 + 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "share.coordinator.state.topic.min.isr": 1,
            **(settings or {}),
        }
        lines = [f"{name}={value}\n" for name, value in properties.items()]
        (folder / "server.properties").write_text("".join(lines))
        (folder / "log4j2.properties").write_text(_LOG_SETTINGS)
        tool = ["kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q"]
        command = [*java, *tool, "-c", "server.properties", *format_options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self._classes = _CLASSES.with_suffix(f".{uuid.uuid4().hex}")
        java += [f"-XX:ArchiveClassesAtExit={self._classes}"] * (not _CLASSES.exists())
        super().__init__(folder, [*java, "kafka.Kafka", "server.properties"])

    def keep_classes(self):
        """Java writes them only at an orderly exit."""
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired, FileNotFoundError):
            self.process.wait(60)
            self._classes.rename(_CLASSES)


class Kafka:
    def __init__(self, folder, secured=(), settings=None, format_options=(), count=1):
        """`secured` names further listeners by their protocol."""
        protocols = ("PLAINTEXT", "CONTROLLER", *secured)
        cluster = [{name: free_port() for name in protocols} for _ in range(count)]
        self.brokers = [
            Broker(folder / str(n), n, cluster, settings, format_options) for n in range(count)
        ]
        self.ports = cluster[0]
        self.address = ",".join(f"127.0.0.1:{ports['PLAINTEXT']}" for ports in cluster)
        quick = {
            "retry.backoff.ms": 20,
            "retry.backoff.max.ms": 200,
            "reconnect.backoff.max.ms": 500,
        }
        self._client = {"bootstrap.servers": self.address, "log_level": 0, **quick}
        self._admin = None

    def __enter__(self):
        try:
            with ThreadPoolExecutor() as pool:  # none is ready without a quorum
                list(pool.map(Broker.start, self.brokers))
        except BaseException:
            self._kill()
            raise
        return self

    def __exit__(self, *details):
        if not _CLASSES.exists():
            self.brokers[0].keep_classes()
        self._kill()

    def _kill(self):
        self._admin = None
        for broker in self.brokers:
            broker.kill()

    def url(self, topic):
        return f"kafka://{self.address}/{topic}"

    def admin(self):
        self._admin = self._admin or AdminClient(self._client)  # its futures die with it
        return self._admin

    def topic(self, partitions=1, name=None, settings=None):
        name, admin = name or f"t{uuid.uuid4().hex[:10]}", self.admin()
        admin.create_topics([NewTopic(name, partitions, config=settings or {})])[name].result()
        wait_for(lambda: len(self.partitions(name)) == partitions, name)
        return name

    def partitions(self, topic):
        topics = self.admin().list_topics(timeout=30).topics  # naming one might create it
        return topics[topic].partitions if topic in topics else {}

    def delete(self, *topics):
        for deletion in self.admin().delete_topics(list(topics)).values():
            deletion.result()
        wait_for(lambda: not any(map(self.partitions, topics)), f"the deletion of {topics}")

    def grow(self, topic, partitions):
        self.admin().create_partitions([NewPartitions(topic, partitions)])[topic].result()
        wait_for(lambda: len(self.partitions(topic)) == partitions, f"the growth of {topic}")

    def configure(self, topic, name, value):
        entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        self.admin().incremental_alter_configs([resource])[resource].result()

    def is_whole(self, topic):
        """Whether every broker is in step."""
        partitions = self.partitions(topic).values()
        return partitions and all(len(p.isrs) == len(self.brokers) for p in partitions)

    def await_transactions(self, topic):
        """An open one hides all that follows it."""
        wait_for(lambda: self.ends(topic, IsolationLevel.READ_COMMITTED) == self.ends(topic), topic)

    def ends(self, topic, level=IsolationLevel.READ_UNCOMMITTED):
        wanted = {TopicPartition(topic, n): OffsetSpec.latest() for n in self.partitions(topic)}

        def found():
            with contextlib.suppress(KafkaException):  # while a leader is chosen
                replies = self.admin().list_offsets(wanted, isolation_level=level)
                return {p.partition: reply.result().offset for p, reply in replies.items()}

        return wait_for(found, f"the ends of {topic}")

    def committed(self, group, topic):
        """By partition. The admin client's call for this can crash the process."""
        wanted = [TopicPartition(topic, number) for number in self.partitions(topic)]
        with contextlib.closing(Consumer({**self._client, "group.id": group})) as consumer:
            found = consumer.committed(wanted, timeout=60)
        return {
            partition.partition: partition.offset for partition in found if partition.offset >= 0
        }

    def expire(self, topic, ends):
        """As retention would."""
        wanted = [TopicPartition(topic, number, end) for number, end in ends.items()]
        for deletion in self.admin().delete_records(wanted).values():
            deletion.result()

    def transact(self, topic, *transactions):
        """Each is "commit" or "abort", and the values."""
        producer = self.producer(**{"transactional.id": uuid.uuid4().hex})
        producer.init_transactions()
        for end, values in transactions:
            producer.begin_transaction()
            for value in values:
                producer.produce(topic, value)
            producer.flush()
            getattr(producer, f"{end}_transaction")()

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
