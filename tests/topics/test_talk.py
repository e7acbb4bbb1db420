import math
import random

import pytest
from msgspec.structs import replace

from newsecho.stages.changes import Closed, Deleted
from newsecho.topics.detector import TopicDetector
from tests.topics.town import chatter, unmatched


@pytest.mark.parametrize("seed", range(5))
def test_the_posts_kept_are_those_that_stand_wherever_a_batch_ends(seed):
    draw, found, standing, seen, changes = random.Random(seed), TopicDetector(), {}, [], []
    for post in chatter(1, 600, seed):
        seen.append(replace(post, author=f"u{draw.randrange(40)}"))
        other, chance = draw.choice(seen[-8:]), draw.random()
        for one in [seen[-1], replace(other, text=f"edit {chance}")][: 1 + (chance < 0.1)]:
            changes += unmatched([one])
            standing[one.id] = one
        if chance > 0.97:
            changes.append(Closed(author := f"u{draw.randrange(40)}", math.inf))
            standing = {key: one for key, one in standing.items() if one.author != author}
        elif chance > 0.9:
            changes.append(Deleted(other.id))
            standing.pop(other.id, None)
        if draw.random() < 0.05:
            found.follow(changes)
            changes = []
    found.follow(changes)
    kept = sorted((talk.id, talk.text) for page in found.talk.pages.values() for talk in page)
    assert kept == sorted((post.id, post.text) for post in standing.values())
    assert found.talk.by_id.keys() == standing.keys()
