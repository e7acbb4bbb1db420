"""What Kafka and Redis add to `match`: CPU, latency and memory, on servers that this starts. Linux only.

python -m benchmarks.services --news DATA/load/news.jsonl.gz --posts DATA/load/posts.jsonl.gz [fused|separate|memory]
"""

import argparse
import contextlib
import gzip
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
from kafka import KafkaProducer

from deploy.local.servers import kafka_server, redis_server
from newsecho.stages.ledger import CAPACITY, Ledger
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.reader import follow
from newsecho_services.infra.kafka.topics import Topic
from tests.services.deployment import INPUTS, LATER_INPUTS, NEWSECHO, Deployment, Service

WARM_UP = 5000
RATE, LATENCY_SECONDS = 500, 20
TARGETS = {"fused": (0.6, 100), "separate": (0.3, 250)}
Record = dict[str, str]


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(service: Service) -> float:
    return service.metric("process_resident_memory_bytes") / 1e6


def read(path: Path) -> list[Record]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file]


def write(path: Path, posts: list[Record], tag: str) -> Path:
    path.write_text("".join(json.dumps(post | {"id": f"{tag}-{post['id']}"}) + "\n" for post in posts))
    return path


def parts_of(posts: list[Record]) -> list[list[Record]]:
    """To warm up, to publish, to send singly and for latency. A post that came twice would be spared the encoder."""
    end = len(posts) - RATE * LATENCY_SECONDS
    return [posts[start:stop] for start, stop in pairwise([0, WARM_UP, (WARM_UP + end) // 2, end, len(posts)])]


def match_costs(news: Path, posts: list[Record], folder: Path) -> list[float]:
    """CPU seconds for a post of the two middle parts. An empty pipe after each file shows when `match` is through."""
    parts, gates, files = parts_of(posts)[:3], [folder / f"gate{number}" for number in range(3)], []
    for number, (part, gate) in enumerate(zip(parts, gates, strict=True)):
        os.mkfifo(gate)
        files += [write(folder / f"part{number}", part, str(number)), gate]
    command, samples = [NEWSECHO, "match", "--news", news, "--posts", *files], []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"}) as process:
        for gate in gates:
            with gate.open("wb"):
                samples.append(cpu_seconds(process.pid))
    return [spent / len(part) for spent, part in zip(np.diff(samples), parts[1:], strict=True)]


class Run:
    """A deployment that has indexed the news and warmed up."""

    def __init__(self, deployment: Deployment, fused: bool, news: Path, posts: list[Record]) -> None:
        self.deployment, self.posts = deployment, posts[WARM_UP:]
        _, self.packed, self.single, self._live = parts_of(posts)
        self._groups = ["index", "tokenize", *LATER_INPUTS] if fused else list(INPUTS)
        deployment.run("publish", "--news", news)
        self.services = {stage: deployment.start("serve", stage) for stage in (["all"] if fused else INPUTS)}
        for service in self.services.values():
            service.wait_until_ready()
        self.publish(posts[:WARM_UP], "w")

    def publish(self, posts: list[Record], tag: str) -> None:
        self.deployment.run("publish", "--posts", write(self.deployment.folder / "posts.jsonl", posts, tag))
        self.deployment.drain(*self._groups)

    def send_singly(self, posts: list[Record], tag: str, rate: float | None = None) -> dict[str, float]:
        """One keyed record a post, as another program would send them. Returns when each was sent."""
        cluster, sent, started = self.deployment.cluster, {}, time.monotonic()
        with KafkaProducer(bootstrap_servers=cluster.servers, linger_ms=5, batch_size=1 << 17) as producer:
            for number, post in enumerate(posts):
                if rate:
                    time.sleep(max(started + number / rate - time.monotonic(), 0))
                post_id = f"{tag}-{number}"
                sent[post_id] = time.monotonic()
                producer.send(cluster.name(Topic.POSTS), json.dumps(post | {"id": post_id}).encode(), post_id.encode())
        self.deployment.drain(*self._groups)
        return sent

    def cpu(self) -> np.ndarray:
        return np.array([cpu_seconds(service.process.pid) for service in self.services.values()])

    def latencies(self, headlines: list[str]) -> np.ndarray:
        """From the call to send until a subscriber has the match. Every tenth post is a headline, so matches."""
        posts = self._live.copy()
        posts[::10] = [{"text": headlines[number % len(headlines)]} for number in range(len(posts[::10]))]
        received: dict[str, float] = {}

        def subscribe() -> None:
            for records in follow(self.deployment.cluster, Topic.MATCHES, from_start=False, idle=4):
                received.update({record.key.decode(): time.monotonic() for record in records})

        subscriber = threading.Thread(target=subscribe)
        subscriber.start()
        time.sleep(1)
        sent = self.send_singly(posts, "live", RATE)
        subscriber.join()
        return np.array([when - sent[post_id] for post_id, when in received.items()]) * 1000


def report_speed(run: Run, mode: str, baselines: list[float], headlines: list[str]) -> None:
    least_share, most_ms = TARGETS[mode]
    samples = [run.cpu()]
    run.publish(run.packed, "m")
    samples.append(run.cpu())
    run.send_singly(run.single, "single")
    samples.append(run.cpu())
    latencies = run.latencies(headlines)
    samples.append(run.cpu())
    packed, single, live = np.diff(samples, axis=0)
    costs = packed.sum() / len(run.packed), single.sum() / len(run.single)
    for how, cost, baseline in zip(("from publish", "a record a post"), costs, baselines, strict=True):
        print(f"{mode}, {how}: {1 / cost:,.0f} posts per CPU second,", end=" ")
        print(f"{baseline / cost:.0%} of match (target {least_share:.0%})")
    middle, high, worst = np.percentile(latencies, [50, 99, 100])
    print(f"{mode}, {RATE} posts/s: p50 {middle:.0f} ms, p99 {high:.0f} ms (target {most_ms}),", end=" ")
    print(f"worst {worst:.0f} ms, over {len(latencies):,} matches")
    for (stage, service), busy, trickling in zip(run.services.items(), packed, live, strict=True):
        print(f"  {stage:<10} {busy / len(run.packed) * 1e6:5.1f} µs a post", end="  ")
        print(f"{trickling / LATENCY_SECONDS:4.0%} of a core at {RATE} posts/s  {megabytes(service):5.0f} MB")


def report_memory(run: Run, total: int) -> None:
    for lap in range(1, -(-total // len(run.posts)) + 1):
        run.publish(run.posts, f"lap{lap}")
        print(f"after {lap * len(run.posts):>9,} posts: {megabytes(run.services['all']):.0f} MB", flush=True)


def report_full_ledger() -> None:
    """With ids as long as Bluesky's, and no author twice."""
    tracemalloc.start()
    ledger = Ledger()
    for kind in ("matched", "deleted", "closed"):
        for number in range(CAPACITY):
            author = f"did:plc:{number:024}"
            name = author if kind == "closed" else f"at://{author}/app.bsky.feed.post/{number:013}"
            matched = author, f"{number:016x}", repr(1.8e9 + number), f"https://news.example/{number:030}"
            ledger.facts.restore((kind, name), matched if kind == "matched" else ("0", "0"))
        print(f"a ledger after {CAPACITY:,} {kind}: {tracemalloc.get_traced_memory()[0] / 1e6:.0f} MB", flush=True)
    tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--news", type=Path, required=True)
    parser.add_argument("--posts", type=Path, required=True)
    parser.add_argument("--soak", type=int, default=1_000_000, help="posts for the memory test")
    parser.add_argument("parts", nargs="*", default=[*TARGETS, "memory"], help="fused, separate, memory; default all")
    arguments = parser.parse_args()
    posts, headlines = read(arguments.posts), [article["title"] for article in read(arguments.news)]
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if TARGETS.keys() & arguments.parts:
            baselines = match_costs(arguments.news, posts, folder)
            print(f"match: {1 / baselines[0]:,.0f} posts per CPU second, with {len(headlines):,} articles", flush=True)
        kafka, redis = kafka_server(folder / "kafka"), redis_server(folder / "redis")
        for server in (kafka, redis):
            server.start()
            stack.callback(server.stop, signal.SIGKILL)
        for part in arguments.parts:
            with Deployment(Cluster(kafka.address, prefix=part), f"redis://{redis.address}", folder) as deployment:
                run = Run(deployment, part != "separate", arguments.news, posts)
                if part == "memory":
                    report_memory(run, arguments.soak)
                    report_full_ledger()
                else:
                    report_speed(run, part, baselines, headlines)


if __name__ == "__main__":
    main()
