"""A Kafka node in KRaft mode: broker and controller in the same process."""

from collections.abc import Sequence
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from deploy.stack.errors import run
from deploy.stack.maven import kafka_jars
from deploy.stack.process import Launch
from deploy.stack.programs import program

CLUSTER_ID = "dHJhd2xpbmUtc3RhY2stMQ"

PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "message.max.bytes": 64 * 1024 * 1024,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 4,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    # Groups form at once, and a killed consumer's partitions can move within seconds.
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.consumer.min.session.timeout.ms": 1000,
    "group.consumer.min.heartbeat.interval.ms": 500,
    "group.consumer.heartbeat.interval.ms": 500,
    "group.consumer.session.timeout.ms": 10_000,
    # The default is to look for something to compact every 15 seconds.
    "log.cleaner.backoff.ms": 1000,
    "num.network.threads": 2,
    "num.io.threads": 2,
    # An idle controller otherwise writes a record to disk twice a second.
    "metadata.max.idle.interval.ms": 0,
}

JVM_OPTIONS = [
    "-Xms512m",
    "-Xmx1g",
    # A broker mostly copies bytes, so a small machine is spared the CPU time of a concurrent
    # collector and of the optimising compiler.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:+ExitOnOutOfMemoryError",
    "--enable-native-access=ALL-UNNAMED",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSS",
]


def prepare(home: Path, ports: Sequence[int], cluster: Sequence[Sequence[int]] = ()) -> Launch:
    """`cluster` has the ports of every node, this one included, if there are several."""
    nodes = list(cluster or [ports])
    broker, controller = (f"127.0.0.1:{port}" for port in ports)
    voters = [f"{number}@127.0.0.1:{port}" for number, (_, port) in enumerate(nodes, 1)]
    properties = PROPERTIES | {
        "node.id": nodes.index(ports) + 1,
        "offsets.topic.replication.factor": len(nodes),
        "min.insync.replicas": len(nodes) // 2 + 1,
        "listeners": f"PLAINTEXT://{broker},CONTROLLER://{controller}",
        "advertised.listeners": f"PLAINTEXT://{broker}",
        "controller.quorum.voters": ",".join(voters),
        "log.dirs": "data",
    }
    home.mkdir(exist_ok=True)
    config = home / "server.properties"
    config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    java = [str(program("java")), *JVM_OPTIONS, "-cp", f"{kafka_jars()}/*"]
    if not (home / "data" / "meta.properties").exists():
        tool = [*java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", str(config)]
        run("format Kafka's storage", *tool, folder=home)
    return Launch([*java, "kafka.Kafka", config], home)


def is_ready(address: str) -> bool:
    # Refused connections are expected here, so the client is told not to log them.
    client = AdminClient({"bootstrap.servers": address, "log_level": 0})
    try:
        cluster = client.list_topics(timeout=1)
    except KafkaException:
        return False
    partitions = [part for topic in cluster.topics.values() for part in topic.partitions.values()]
    return bool(cluster.brokers) and all(part.leader >= 0 for part in partitions)
