import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import redis
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from deploy.local import RedisServer, ServiceError, free_port
from deploy.local.kafka import fetch_jars

ROOT = Path(__file__).parents[2]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def make(tmp_path):
    """`make` in a copy of the project, so that a developer's own `make up` is left alone."""
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(ROOT / "deploy/local", tmp_path / "deploy/local")
    (tmp_path / ".services").mkdir()
    (tmp_path / ".services" / fetch_jars().name).symlink_to(fetch_jars())

    def run(target, **variables):
        settings = [f"{name}={value}" for name, value in variables.items()]
        command = ["make", "-C", tmp_path, target, f"PYTHON={sys.executable}", *settings]
        return subprocess.run(command, capture_output=True, text=True, timeout=400)

    yield run
    run("down")


async def test_make_up_serves_on_the_given_ports_until_make_down(make, namespace):
    ports = {"KAFKA_PORT": free_port(), "REDIS_PORT": free_port()}
    assert make("up", **ports).returncode == 0
    client = redis.Redis("127.0.0.1", ports["REDIS_PORT"], decode_responses=True)
    assert client.config_get("bind", "appendonly") == {"bind": "127.0.0.1", "appendonly": "yes"}
    broker = f"127.0.0.1:{ports['KAFKA_PORT']}"
    async with AIOKafkaProducer(bootstrap_servers=broker) as producer:
        await producer.send_and_wait(namespace, b"hello")
    pid = client.info()["process_id"]

    assert make("up", **ports).returncode == 0
    assert "run `make down` first" in make("up", **ports | {"KAFKA_PORT": free_port()}).stderr
    assert client.info()["process_id"] == pid
    async with AIOKafkaConsumer(bootstrap_servers=broker, auto_offset_reset="earliest") as consumer:
        consumer.assign([TopicPartition(namespace, 0)])
        assert (await consumer.getone()).value == b"hello"

    assert make("down").returncode == 0
    assert not any(map(listening, ports.values()))


def test_a_taken_port_is_named_and_nothing_is_left_running(make):
    redis_port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = other.getsockname()[1]
        done = make("up", KAFKA_PORT=taken, REDIS_PORT=redis_port)
    assert done.returncode != 0
    assert f"Kafka cannot listen on 127.0.0.1:{taken}: the port is taken" in done.stderr
    assert not listening(redis_port)


def test_a_reused_pid_is_not_signalled(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / "server.pid").write_text(f"{bystander.pid} {free_port()}\n")
        RedisServer(tmp_path).stop()
    assert bystander.returncode == 0


def test_redis_keeps_its_data_through_a_crash_and_restarts_while_paused(tmp_path):
    with RedisServer(tmp_path / "a folder") as server:
        server.ask("SET key value")
        server.kill()
        assert server.pid is None
        server.start()
        os.kill(server.pid, signal.SIGSTOP)
        server.restart()
        assert server.ask("GET key") == "value"


def test_a_server_that_cannot_start_shows_its_log(tmp_path):
    with pytest.raises(ServiceError, match=r"(?s)exited while starting.*no-such-setting"):
        RedisServer(tmp_path, config={"no-such-setting": 1}).start()


def test_the_cluster_spreads_keys_over_three_nodes(redis_cluster_url, namespace):
    client = redis.RedisCluster.from_url(redis_cluster_url)
    keys = [f"{namespace}:{number}" for number in range(100)]
    assert all(client.set(key, 1) for key in keys)
    assert len({client.get_node_from_key(key).port for key in keys}) == 3


def test_without_apt_the_missing_programs_are_named(tmp_path):
    command = [shutil.which("bash"), ROOT / "deploy/local/install.sh", "mvn", "exiftool"]
    done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Missing from PATH: mvn exiftool" in done.stderr
    assert "maven libimage-exiftool-perl" in done.stderr
