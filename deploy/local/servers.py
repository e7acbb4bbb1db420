"""Kafka and Redis on loopback without containers, for `make services`, the tests and the benchmarks.

python -m deploy.local.servers start|stop|fetch
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import zlib
from pathlib import Path

import filelock
import platformdirs

_POM = Path(__file__).with_name("pom.xml")
_FOLDER = Path(__file__).parents[2] / ".services"
_JAVA = [
    "java",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def kafka_jars() -> Path:
    """Apache's own jars, from Maven Central on first use."""
    folder = platformdirs.user_cache_path("newsecho-kafka", ensure_exists=True) / f"{zlib.crc32(_POM.read_bytes()):x}"
    with filelock.FileLock(f"{folder}.lock"):
        if not folder.exists():
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
            command = ["mvn", "-q", "-B", "-f", _POM, goal, f"-DoutputDirectory={folder}.partial"]
            subprocess.run(command, check=True, stdout=sys.stderr)
            Path(f"{folder}.partial").rename(folder)
    return folder


class Server:
    """A child process that listens on a port, and can be stopped and started again on the same data."""

    def __init__(self, folder: Path, port: int, command: list[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self._command = folder, port, command
        self.address = f"127.0.0.1:{port}"

    def start(self, *, detached: bool = False) -> None:
        log = self.folder / "output.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=detached
            )
        deadline = time.monotonic() + 120
        while not self._listening():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{self._command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.05)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.process.send_signal(how)
        self.process.wait()

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def kafka_server(folder: Path, settings: dict[str, str] | None = None, listeners: tuple[str, ...] = ()) -> Server:
    """One KRaft node. A folder that already holds one is used again, with its ports."""
    java, file = [*_JAVA, "-cp", f"{kafka_jars()}/*"], folder / "server.properties"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        clients, controller = [f"PLAINTEXT://127.0.0.1:{free_port()}", *listeners], f"127.0.0.1:{free_port()}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
            "listeners": ",".join([*clients, f"CONTROLLER://{controller}"]),
            "advertised.listeners": ",".join(clients),
            "log.dirs": (folder / "data").resolve(),
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 2,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
        } | (settings or {})
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        storage = ["kafka.tools.StorageTool", "format", "-t", "bmV3c2VjaG8tbG9jYWwtMQ", "-c", file]
        subprocess.run([*java, *storage], check=True, stdout=subprocess.DEVNULL)
    port = int(file.read_text().split("PLAINTEXT://127.0.0.1:")[1].split(",")[0])
    return Server(folder, port, [*java, "kafka.Kafka", str(file)])


def redis_server(folder: Path) -> Server:
    """It saves only when told to: the window is rebuilt from Kafka."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder), "--save", ""]
    return Server(folder, port, command)


def _running() -> list[int]:
    """The servers started earlier. Their command lines are checked, since process ids are reused."""
    found = []
    for file in _FOLDER.glob("*/pid"):
        pid, port = file.read_text().split()
        shown = subprocess.run(["ps", "-ww", "-o", "args=", "-p", pid], capture_output=True, text=True).stdout
        if str(file.parent) in shown or ("redis-server" in shown and port in shown):
            found.append(int(pid))
    return found


def _start() -> None:
    if missing := [program for program in ("java", "mvn", "redis-server") if not shutil.which(program)]:
        sys.exit(f"Not installed: {', '.join(missing)}. On Debian: apt install default-jre-headless maven redis-server")
    if len(_running()) < 2:
        _stop()
        kafka, redis = kafka_server(_FOLDER / "kafka"), redis_server(_FOLDER / "redis")
        for server in (kafka, redis):
            server.start(detached=True)
            (server.folder / "pid").write_text(f"{server.process.pid} {server.port}")
        exports = f"export NEWSECHO_KAFKA={kafka.address}\nexport NEWSECHO_REDIS=redis://{redis.address}\n"
        (_FOLDER / "env").write_text(exports)
    sys.stdout.write((_FOLDER / "env").read_text())


def _stop() -> None:
    for pid in _running():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    while _running():
        time.sleep(0.2)


if __name__ == "__main__":
    {"start": _start, "stop": _stop, "fetch": kafka_jars}[sys.argv[1]]()
