"""An invented town's posts: steady chatter, and bursts to put among it."""

import random
from datetime import UTC, datetime, timedelta

import wordfreq

from newsecho.batches.kinds import Reason
from newsecho.core.iteration import batched
from newsecho.core.records import Article, Post
from newsecho.stages.changes import Unmatched
from newsecho.topics.detector import TopicDetector

START = datetime(2026, 5, 4, tzinfo=UTC)
OUTAGE = [
    "No water in Brindlemoor since I got up, the taps are dry",
    "Anyone else in Brindlemoor with dry taps?",
    "Brindlemoor water outage again, cannot even fill the kettle",
    "Taps dry on our whole street in Brindlemoor and the supplier says nothing",
    "The school in Brindlemoor is sending children home, no water",
    "Shops in Brindlemoor have sold out of bottled water",
    "Is the water outage all over Brindlemoor or only by the church?",
    "Not a drop from the taps. Brindlemoor deserves better",
    "My salon has had to shut because of the Brindlemoor water outage",
    "A burst main, I hear, is why Brindlemoor has no water",
    "Carrying buckets for my gran, as Brindlemoor taps are still dry",
    "Queue for the water tanker in Brindlemoor goes round the block",
    "Who do I ring about the outage? Brindlemoor, water off for ages",
    "Brown trickle from the taps and then nothing, in Brindlemoor",
    "Farmers near Brindlemoor have no water for their cattle",
    "Laundry half done and the water stopped. Typical Brindlemoor",
]
APAGAO = [
    f"{start} apagão em Itaguaçaba, {end}"
    for start, end in zip(
        ["Outro", "Que", "Baita", "Mais um", "Esse", "De repente", "Socorro,", "Chegou o", "Odeio", "Longo"],
        ["geladeira desligada", "sem luz na rua", "semáforos parados", "elevador travou", "sem luz no hospital",
         "bateria acabando", "tudo escuro", "comércio fechou", "sem luz faz tempo", "velas esgotadas"],
        strict=True,
    )
]  # fmt: skip


def at(minutes):
    return START + timedelta(minutes=minutes)


def outage_article(minutes):
    title = "Burst main leaves Brindlemoor without water"
    text = "Taps ran dry across Brindlemoor in a water outage that shut the school and emptied shops of bottled water."
    return Article("main", title, text, at(minutes), "https://gazette.example/main", "Invented Gazette")


def chatter(hours=8, an_hour=60, seed=0):
    draw, words = random.Random(seed), wordfreq.top_n_list("en", 6000)[1000:]
    times = sorted(draw.uniform(0, 60 * hours) for _ in range(hours * an_hour))
    return [Post(f"c{n}", " ".join(draw.sample(words, 6)), at(time), author=f"c{n}") for n, time in enumerate(times)]


def burst(texts=OUTAGE, start=360, name="b", every=2.0, author=None):
    return [
        Post(f"{name}{n}", text, at(start + n * every), author=author or f"{name}-author{n}")
        for n, text in enumerate(texts)
    ]


def in_order(*groups):
    return sorted((post for group in groups for post in group), key=lambda post: post.created_at)


def unmatched(posts):
    return [Unmatched(post, Reason.LOW_SCORE) for post in posts]


def detected(*groups, size=500):
    detector = TopicDetector()
    for batch in batched(in_order(*groups), size):
        detector.follow(unmatched(batch))
        detector.advance()
    return detector


def outline(detector):
    return [(one.id, one.record.at, sorted(one.posts), one.summary().words) for one in detector.topics.values()]
