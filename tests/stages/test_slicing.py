import tracemalloc

import pytest
from msgspec.structs import replace

from newsecho import Post, Settings
from newsecho.stages import slicing
from newsecho.stages.tokenize import Tokenize
from tests.invented import Inventor, matcher_of


@pytest.mark.parametrize("coined", [False, True])
def test_memory_does_not_grow_with_the_long_posts_of_a_batch(model, monkeypatch, coined):
    monkeypatch.setattr(slicing, "SLICE_BYTES", 1 << 20)
    invent = Inventor(model)
    matcher = matcher_of(model, invent.news(30), top=5, min_score=0)
    texts = [" ".join(f"x{post}k{n}" for n in range(120)) if coined else invent.text(120) for post in range(40)]
    posts = [Post(str(number), text) for number, text in enumerate(texts)]
    matcher.decide(posts[:1])
    tracemalloc.start()
    decisions = matcher.decide(posts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(decisions.matches) == len(posts)
    assert peak < 4 << 20


def test_slices_give_what_the_whole_batch_gives(model, monkeypatch):
    invent = Inventor(model)
    news = [replace(one, url=f"https://site.example/{one.id}") for one in invent.news(60)]
    posts = invent.posts(news, 90)
    posts[5::20] = [replace(post, urls=(news[3].url,)) for post in posts[5::20]]
    posts[7::20] = [Post(post.id, deleted=True) for post in posts[7::20]]
    matcher = matcher_of(model, news, top=2, min_score=0.01)
    whole = matcher.decide(posts)
    monkeypatch.setattr(slicing, "SLICE_BYTES", 150_000)
    assert len(slicing.slices(matcher.pipeline.tokenize.run(posts), matcher.setup.settings)) > 8
    cut = matcher.decide(posts)
    assert (cut.posts, cut.reasons.tolist(), cut.tally) == (posts, whole.reasons.tolist(), whole.tally)
    assert list(cut.matches) == list(whole.matches)
    for found, expected in zip(cut.matches.values(), whole.matches.values(), strict=True):
        assert [replace(one, score=0) for one in found] == [replace(one, score=0) for one in expected]
        assert [one.score for one in found] == pytest.approx([one.score for one in expected], abs=1e-6)


@pytest.mark.parametrize(("length", "count"), [(0, 1), (30, 1), (500, 16)])
def test_only_batches_of_long_posts_are_cut(length, count):
    batch = Tokenize().run([Post("p", "flood " * length)] * 4096)
    assert len(slicing.slices(batch, Settings(verify=False))) == count
