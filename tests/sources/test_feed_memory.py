import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import pytest

from newsecho.formats.dates import DateReader
from newsecho.formats.feeds import read_feed
from newsecho_services.sources.feed_memory import FeedMemory, changed_articles
from tests.formats.wire import rss

RELEASED = Path(__file__).parents[1] / "released" / "feed_memory"
MONDAY = datetime(2031, 5, 5, 12, tzinfo=UTC)
PAGE = "https://courier.example/now"
TITLES = [
    "Earthquake destroys bridges in Marlow",
    "Train drivers begin national strike",
    "Comet passes close to the sun",
    "Museum returns stolen bronze statues",
    "Wheat prices fall after record harvest",
]


class Feed:
    def __init__(self, saved=b"{}"):
        self.saved, self.now = saved, MONDAY

    def poll(self, document):
        listed = [item.article for item in read_feed(document, DateReader())]
        self.now += timedelta(hours=1)
        changed = changed_articles(listed, msgspec.json.decode(self.saved, type=FeedMemory), self.now)
        self.saved = msgspec.json.encode(FeedMemory(articles=changed.known))
        return changed.articles


@pytest.mark.parametrize("guids", ["aaaa", "abcd", [""] * 4])
def test_a_live_page_with_a_new_subject_is_a_new_article_with_a_new_time(guids):
    feed, page = Feed(), {"link": PAGE, "pubDate": MONDAY.isoformat(), "description": "Follow along as it happens."}
    titles = [TITLES[0], "Marlow earthquake toll rises", TITLES[1], "Drivers end their strike"]
    quake, quake_edit, strike, strike_edit = (
        feed.poll(rss(page | {"title": f"City desk live: {title}", "guid": guid}))[0]
        for title, guid in zip(titles, guids, strict=True)
    )
    assert quake.id == quake_edit.id != strike.id == strike_edit.id
    if guids != "abcd":
        assert strike.published == strike_edit.published == MONDAY + timedelta(hours=3)


@pytest.mark.parametrize("seed", range(6))
def test_each_item_is_delivered_once_under_its_own_id_however_badly_the_feed_names_it(seed):
    draw, feed, delivered, listed = random.Random(seed), Feed(), [], set()
    naming = [
        lambda place, title: {"link": PAGE},
        lambda place, title: {"link": PAGE, "guid": "same"},
        lambda place, title: {"link": f"{PAGE}/{title[:5]}", "guid": str(place)},
    ][seed % 3]
    for _ in range(12):
        titles = draw.sample(TITLES, draw.randrange(1, 4))
        listed.update(titles)
        delivered += feed.poll(rss(*[{"title": title} | naming(place, title) for place, title in enumerate(titles)]))
    assert sorted(article.title for article in delivered) == sorted(listed)
    assert len({article.id for article in delivered}) == len(listed)


def test_ids_that_the_released_version_stored_stay_the_same():
    """`memory.json` is what 0.1.0 stored after reading `feed.xml`."""
    feed, document = Feed((RELEASED / "memory.json").read_bytes()), (RELEASED / "feed.xml").read_bytes()
    stored = list(msgspec.json.decode(feed.saved)["articles"])
    # One link is unwrapped now, and two items had been lost under another's id.
    unwrapped, *lost = feed.poll(document)
    assert (unwrapped.id, unwrapped.url) == (stored[1], "https://post.example/strike")
    assert [(article.title, article.id in stored) for article in lost] == [("Second page", False), ("Later", False)]
    edits = feed.poll(
        document.replace(b"</title><link>", b" again</title><link>").replace(b"Earlier again", b"Earlier")
    )
    assert set(stored) - {article.id for article in edits} == {"courier.example/now"}
