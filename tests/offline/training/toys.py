"""An invented language whose analogies are known, and a way to run commands."""

import random
from itertools import permutations

from click.testing import CliRunner

from newsecho_services.cli.main import newsecho

TOPICS = ["river", "forest", "market", "harbour", "temple", "garden", "castle", "eleição"]
ROLES = ["north", "south", "east", "west"]
QUICK = ["--dim", "24", "--subsample", "1", "--threads", "1"]


def run(*arguments):
    return CliRunner().invoke(newsecho, list(map(str, arguments)), catch_exceptions=False)


def name_of(topic, role):
    """Spelled like nothing else, so that only context can place it."""
    return "".join(random.Random(topic + role).sample("bcdfghjklmnpqrstvwxz", 7))


def sentences(count=4000):
    """Each name stands between a word of its topic and a word of its role."""
    chance = random.Random(1)
    for _ in range(count):
        topic, role = chance.choice(TOPICS), chance.choice(ROLES)
        yield [topic + chance.choice("abc"), name_of(topic, role), role + chance.choice("abc")]


def questions_text():
    lines = []
    for first, second in permutations(ROLES[:3], 2):
        lines.append(f": {first}-to-{second}")
        for one, other in permutations(TOPICS, 2):
            lines.append(" ".join(name_of(topic, role) for topic in (one, other) for role in (first, second)))
    return "\n".join(lines) + "\n"
