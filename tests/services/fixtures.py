"""Real servers, started once for all tests. Each test has a deployment of its own on them."""

import shutil
import subprocess
import uuid

import pytest

from deploy.local.servers import free_port, kafka_server, redis_server
from newsecho_services.infra.kafka.cluster import Cluster
from tests.services.deployment import Deployment

SASL_USER, SASL_PASSWORD = "tester", "correct-horse"


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"not installed: {', '.join(missing)}")


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """Apache Kafka. `secure_address` asks for TLS, by `certificate`, and for SASL."""
    need("java", "mvn", "openssl")
    folder = tmp_path_factory.mktemp("kafka")
    key, certificate, secure = folder / "key.pem", folder / "certificate.pem", f"127.0.0.1:{free_port()}"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (folder / "both.pem").write_text(key.read_text() + certificate.read_text())
    login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{SASL_USER}="{SASL_PASSWORD}";'
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "both.pem",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
        # A killed broker may rejoin its own controller this soon.
        "broker.session.timeout.ms": 3000,
        "broker.heartbeat.interval.ms": 500,
    }
    server = kafka_server(folder, settings, (f"SASL_SSL://{secure}",))
    server.secure_address, server.certificate = secure, certificate
    server.start()
    yield server
    server.stop()
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    need("redis-server")
    server = redis_server(tmp_path_factory.mktemp("redis"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def cluster(kafka):
    return Cluster(kafka.address, prefix=f"test-{uuid.uuid4().hex[:8]}", partitions=2)


@pytest.fixture
def deployment(cluster, redis, tmp_path):
    with Deployment(cluster, f"redis://{redis.address}", tmp_path) as running:
        yield running
        # pytest shows them only if the test failed.
        running.show_logs()
