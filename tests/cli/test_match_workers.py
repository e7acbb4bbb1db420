import multiprocessing
import sys

import numpy as np
import pytest

from newsecho import Article, Post
from newsecho.batches.kinds import Decisions, Tally
from newsecho.window.indexer import Indexer
from newsecho_services.drivers.files import workers


class SlowPipeline:
    """Counts its batches. From the fourth, one ends only when the workers are told to stop."""

    def __init__(self):
        self.started = multiprocessing.get_context("fork").Value("i", 0)

    def decide(self, posts):
        with self.started.get_lock():
            self.started.value += 1
        while int(posts[0].id) > 2 and not workers._stopped.value:
            pass
        return Decisions(posts, np.zeros(1, np.uint8), {}, Tally())


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
def test_batches_that_wait_are_dropped_when_the_reader_stops():
    pipeline = SlowPipeline()
    decisions = workers.decide_in_order(pipeline, ([Post(str(number))] for number in range(20)), 2)
    assert [next(decisions).posts[0].id for _ in range(3)] == ["0", "1", "2"]
    decisions.close()
    assert pipeline.started.value <= 3 + 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_small_batches_of_news_are_joined_up_to_a_size_and_give_the_same_entries(jobs, monkeypatch):
    monkeypatch.setattr(workers, "_CHARACTERS_A_BATCH", 90)
    news = [Article(str(number % 20), f"Flood {number % 7} shuts the bridge") for number in range(30)]
    batches = list(workers.index_ahead(Indexer(), ([article] for article in news), jobs))
    assert max(len({entry.id for entry in batch}) for batch in batches) == 4
    assert [entry for batch in batches for entry in batch] == Indexer().index(news)
