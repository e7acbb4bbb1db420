import random
from collections import defaultdict

import pytest
from scipy.stats import nbinom

from newsecho.topics import rates
from newsecho.topics.rates import Rates, batches_of
from newsecho.topics.talk import Talk
from newsecho.topics.words import keys_of


def hour_of_talk(seed, first):
    draw = random.Random(seed)
    talks = []
    for number, time in enumerate(sorted(draw.uniform(3600, 7199) for _ in range(1500))):
        words = [f"steady{draw.randrange(200)}" for _ in range(draw.randrange(6))]
        if number % 300 > 250 and draw.random() < 0.4:
            words.append(f"sudden{number // 300}")
        author = f"u{draw.randrange(60)}"
        talks.append(Talk(f"p{number}", time, author, " ".join(words), position=first + number, scanned=time))
    return talks


def best_span(uses, talks):
    """The surprise and the start of the most surprising span that ends with the last of a term's uses."""
    last, first, spans = uses[-1], talks[0], [(0.0, None)]
    for size in range(2, len(uses) + 1):
        span = uses[-size:]
        of_posts = (last.position - span[0].position + 2 - size) / max(last.position - first.position + 1 - size, 1)
        share = max(of_posts, (last.time - span[0].time) / max(last.time - first.time, 1))
        earlier, others = len(uses) - size + 0.5, len({talk.author for talk in span}) - 1
        if share >= 1 or share * earlier > size / 2:
            break
        is_new_voice = all(talk.author != span[0].author for talk in span[1:])
        if is_new_voice and others >= 3 and others / share >= 5 * earlier / (1 - share):
            spans.append((-nbinom.logpmf(others, earlier, 1 - share), span[0].position))
    return max(spans, key=lambda span: span[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_hits_are_those_of_the_negative_binomial_test_also_where_the_rings_wrap(seed):
    talks, found, uses, expected = hour_of_talk(seed, rates._POSTS - 880), Rates(), defaultdict(list), []
    for talk in talks:
        for key in keys_of(talk.text):
            uses[key].append(talk)
            surprise, start = best_span(uses[key], talks)
            if surprise >= 7:
                positions = [one.position for one in uses[key] if one.position >= start]
                expected.append((talk.position, key, pytest.approx(surprise), positions))
    # Both rings wrap in the third burst.
    found._next_use = rates._USES - sum(len(keys_of(talk.text)) for talk in talks[:880])
    hits = [hit for start in range(0, len(talks), 130) for hit in found.add(talks[start : start + 130])]
    assert [(hit.position, hit.key, hit.surprise, found.positions_of(hit)) for hit in hits] == expected
    assert len(expected) > 30


def test_a_batch_is_of_one_clock_hour_and_fits_the_rings(monkeypatch):
    monkeypatch.setattr(rates, "_AT_ONCE", 3)
    talks = [Talk("", time, None, "", scanned=time) for time in (1, 2, 3, 3599, 3600, 3601, 10_800)]
    assert [[talk.time for talk in batch] for batch in batches_of(talks)] == [[1, 2, 3], [3599], [3600, 3601], [10_800]]
