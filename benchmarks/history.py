"""The monitor over long periods, on made-up articles and matches. No matcher runs. Linux only.

python -m benchmarks.history PART [--days 400] [--whole-days 30] [--state FOLDER] [--cpu-time]

days     1,000 articles and 20,000 matches a day; then memory, disk, the API and a week's report
queries  only the API and the report, on the --state that `days` left
pages    ten open pages on a story of 100,000 posts that keeps growing

The posts of the last --whole-days go through the whole monitor. Those of earlier days go straight to the store's
counts and sketches, as posts that have expired, which is several times quicker and raises no alert.
"""

import argparse
import asyncio
import contextlib
import os
import random
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import aiohttp
import numpy as np

from benchmarks.watch import megabytes, spread
from newsecho.batches.kinds import Reason
from newsecho.core.records import Article, Match, Post, WordPair
from newsecho.monitor.clock import Clock
from newsecho.monitor.digest import DistinctiveWords
from newsecho.monitor.mention import Mention
from newsecho.monitor.period import DAY, HOUR
from newsecho.stages.changes import Change, Deleted, Matched, Unmatched
from newsecho.stages.setup import Setup
from newsecho.window.log import Entry, Removal, Upsert
from newsecho.window.window import Window
from newsecho_services.monitor.answers import requests
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.reading import open_queries
from newsecho_services.monitor.report.document import make_report
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.settings import MonitorSettings
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.server import serving
from newsecho_services.monitor.web.text_matcher import TextMatcher
from tests.monitor.web.client import Client

ARTICLES_A_DAY, STORIES_A_DAY, MATCHES_A_DAY, OUTLETS, AUTHORS = 1000, 500, 20_000, 100, 1_000_000
DELETED_SHARE, WINDOW_DAYS, SAVES_A_DAY = 0.02, 3, 2
START = datetime(2025, 1, 1, tzinfo=UTC).timestamp()
OURS = "Outlet 2"
PAGES, PAGE_POSTS, PAGE_SECONDS, POLL_SECONDS, POSTS_A_SECOND = 10, 100_000, 30, 2, 20
PAIRS = (WordPair("harbour", "harbour", 0.4, 0.0), WordPair("vessel", "ship", 0.3, 0.6))


def skewed(rng: np.random.Generator, choices: int, count: int, power: float) -> np.ndarray:
    """Numbers under `choices`, each as likely as its rank to the power of minus `power`."""
    weights = np.arange(1, choices + 1) ** -power
    return rng.choice(choices, count, p=weights / weights.sum())


class Days:
    """A few stories draw most articles and posts. Posts follow their article by 5 hours on average."""

    def __init__(self) -> None:
        import wordfreq

        self.rng, self.number = np.random.default_rng(0), 0
        self.words = np.array(wordfreq.top_n_list("en", 30_000)[100:])
        self.texts = self.sentences(50_000, 22)
        self.authors = skewed(self.rng, AUTHORS, 2 * AUTHORS, 0.7)
        self.published: dict[int, list[Upsert]] = {}
        # By the save that they are due in.
        self.due: defaultdict[int, list[tuple[float, Upsert, bool]]] = defaultdict(list)
        self.latest: dict[str, str] = {}

    def sentences(self, count: int, length: int) -> list[str]:
        chosen = self.words[skewed(self.rng, len(self.words), count * length, 0.8)].reshape(count, length)
        return list(map(" ".join, chosen.tolist()))

    def news(self, day: int) -> list[Entry]:
        rng, start = self.rng, START + day * DAY
        stories = np.append(np.arange(STORIES_A_DAY), skewed(rng, STORIES_A_DAY, ARTICLES_A_DAY - STORIES_A_DAY, 1.0))
        times = start + rng.uniform(0, 18 * HOUR, STORIES_A_DAY)[stories] + rng.uniform(0, 6 * HOUR, ARTICLES_A_DAY)
        outlets, titles = skewed(rng, OUTLETS, ARTICLES_A_DAY, 0.8), self.sentences(ARTICLES_A_DAY, 9)
        entries = self.published[day] = []
        for place, (story, moment, outlet) in enumerate(zip(stories, times.tolist(), outlets, strict=True)):
            url = f"https://outlet{outlet}.example/{day}/{place}/{titles[place][:40].replace(' ', '-')}"
            published, text = datetime.fromtimestamp(moment, UTC), self.texts[place]
            article = Article(url, titles[place], text, published, url, f"Outlet {outlet}")
            entries.append(Upsert(article, f"{hash((day, int(story))) % 16**15:024x}", text, 9))
        # A story draws posts by its rank, and shares them among its articles.
        sizes = np.bincount(stories)
        weights = (stories + 1.0) ** -1.1 / sizes[stories]
        chosen = rng.choice(ARTICLES_A_DAY, MATCHES_A_DAY, p=weights / weights.sum())
        posted = times[chosen] + np.minimum(rng.exponential(5 * HOUR, MATCHES_A_DAY), 2 * DAY)
        vague = (sizes[stories[chosen]] > 1) & (rng.random(MATCHES_A_DAY) < 0.5)
        for moment, place, ambiguous in zip(posted.tolist(), chosen.tolist(), vague.tolist(), strict=True):
            self.due[int((moment - START) * SAVES_A_DAY // DAY)].append((moment, entries[place], ambiguous))
        expired = self.published.pop(day - WINDOW_DAYS, [])
        return [*entries, *(Removal(one.id, one.article.published.timestamp()) for one in expired)]

    def changes(self, due: list[tuple[float, Upsert, bool]]) -> list[Change]:
        made = [self.post(*one) for one in sorted(due, key=lambda one: one[0])]
        self.latest.clear()
        return [*made, *(Deleted(one.post.id) for one in made[:: round(1 / DELETED_SHARE)])]

    def expired(self, due: list[tuple[float, Upsert, bool]]) -> list[Mention]:
        """The posts that would be left after the deletions, with only the fields that are counted."""
        due = due[round(len(due) * DELETED_SHARE) :]
        authors, mentions = self.rng.choice(self.authors, len(due)).tolist(), []
        for number, (moment, entry, ambiguous) in enumerate(due):
            via = "reply" if number % 7 == 0 else "link" if number % 4 == 0 and not ambiguous else "text"
            ids = "", "", entry.article.id, entry.story_id, "" if ambiguous else entry.article.source
            mentions.append(Mention(0, moment, f"did:plc:{authors[number]:024d}", *ids, via=via, ambiguous=ambiguous))
        return mentions

    def post(self, moment: float, entry: Upsert, ambiguous: bool) -> Matched:
        number = self.number = self.number + 1
        author, story = f"did:plc:{self.authors.item(number % len(self.authors)):024d}", entry.story_id
        post_id = f"at://{author}/app.bsky.feed.post/{number}"
        parent = self.latest.get(story) if number % 7 == 0 else None
        self.latest[story] = post_id
        via = "reply" if parent else "link" if number % 4 == 0 and not ambiguous else "text"
        text, created = self.texts[number * 7919 % len(self.texts)], datetime.fromtimestamp(moment, UTC)
        post = Post(post_id, text, created, "en", author, reply_to=parent, handle=author[-12:], reposts=number % 5)
        ids = f"{number:024x}", post_id, entry.article.id, story
        return Matched(post, [Match(*ids, 0.9, 0.5, via, "", None, "", PAIRS, ambiguous=ambiguous)])


@contextlib.contextmanager
def monitoring(setup: Setup, folder: Path) -> Iterator[MonitorService]:
    with MonitorSettings(folder, ours=[OURS]).open(setup.model, Clock(lambda: 4e9, running=False)) as monitor:
        yield monitor


@contextlib.asynccontextmanager
async def page(setup: Setup, monitor: MonitorService) -> AsyncIterator[tuple[Queries, str]]:
    queries = Queries(monitor, DistinctiveWords(setup.model))
    async with serving(queries, TextMatcher(setup, Window(setup.model)), PageAddress(port=0)) as url:
        yield queries, url


def fill(setup: Setup, folder: Path, count: int, whole: int) -> None:
    days, started = Days(), time.process_time()
    with monitoring(setup, folder) as monitor:
        for day in range(count):
            monitor.apply(days.news(day))
            due = [days.due.pop(save, []) for save in range(day * SAVES_A_DAY, (day + 1) * SAVES_A_DAY)]
            if day < count - whole:
                journal = monitor.counts.journal
                journal.expired = days.expired([one for some in due for one in some])
                journal.tallies = [(mention, 1) for mention in journal.expired]
                last = Post("", created_at=datetime.fromtimestamp(START + (day + 1) * DAY - 1, UTC))
                monitor.count([Unmatched(last, Reason.NO_CANDIDATE)])
                monitor.save()
            for some in due if day >= count - whole else ():
                monitor.count(days.changes(some))
                monitor.save()
            if (count - day - 1) % (50 if day < count - whole else max(whole // 6, 1)) == 0:
                sizes = (
                    f"{megabytes(os.getpid()):,.0f} MB of memory, {(folder / 'state.sqlite').stat().st_size / 1e6:,.0f}"
                )
                spent = f"{time.process_time() - started:.0f} s of CPU"
                print(f"  day {day + 1}: {sizes} MB on disk, {len(monitor.counts):,} posts kept, {spent}", flush=True)


def calls(queries: Queries, rng: random.Random, period: dict[str, str]) -> dict[str, str]:
    """What the page asks for in a period. The stories are among its five largest."""
    query = requests.StoriesQuery(
        period.get("last", ""), period.get("from", ""), period.get("to", ""), "total", limit=5
    )
    largest = queries.stories(query)["stories"]
    story, word = f"stories/{rng.choice(largest)['id']}", quote(rng.choice(rng.choice(largest)["title"].split()))
    paths = {"overview": "overview?", "stories": "stories?", "stories by total": "stories?order=total&"}
    paths |= {"search": f"stories?order=total&search={word}&", "ours": "stories?order=total&show=ours&"}
    paths |= {"missed": "stories?order=total&show=missed&", "story": f"{story}?", "posts": f"{story}/posts?"}
    paths |= {"people": f"{story}/people?", "outlets": "outlets?", "alerts": "alerts?"}
    paths["compare stories"] = "compare?" + "".join(f"story={one['id']}&" for one in largest)
    paths["compare outlets"] = "compare?" + "".join(f"outlet=Outlet+{number}&" for number in range(5))
    within = "&".join(f"{name}={value}" for name, value in period.items())
    return {"status": "status"} | {name: path + within for name, path in paths.items()}


async def time_api(setup: Setup, monitor: MonitorService, timer: Callable[[], float]) -> None:
    rng, by_call, by_period = random.Random(0), defaultdict(list), defaultdict(list)
    async with page(setup, monitor) as (queries, url), aiohttp.ClientSession(raise_for_status=True) as session:
        for _ in range(5):
            ends = sorted(rng.uniform(START, monitor.clock.now()) for _ in range(2))
            dates = [f"{datetime.fromtimestamp(end, UTC):%Y-%m-%d}" for end in ends]
            periods = {"default": {}, "any dates": dict(zip(("from", "to"), dates, strict=True))}
            for name, period in (periods | {last: {"last": last} for last in ("24h", "7d", "30d", "400d")}).items():
                for call, path in calls(queries, rng, period).items():
                    # This empties the cache, so that every answer is made anew.
                    queries.set_ours([OURS])
                    started = timer()
                    await (await session.get(f"{url}api/{path}")).read()
                    by_call[call].append(timer() - started)
                    by_period[name].append(by_call[call][-1])
    for name, times in (by_call | by_period).items():
        print(f"  {name}: {spread(times)}")
    print(f"  all calls, none from the cache: {spread(np.concatenate(list(by_call.values())))} (target: p95 100)")


def time_report(folder: Path, timer: Callable[[], float]) -> None:
    started = timer()
    with open_queries(folder) as queries:
        opened = timer()
        make_report(queries, requests.PeriodQuery("7d"))
    spent = f"{opened - started:.2f} s to read the state, {timer() - opened:.2f} s to make it"
    print(f"  a week's report: {spent} (target: 5 s)")


def poll(url: str, story: str, offset: float, stop: threading.Event) -> None:
    """What the page asks for while it shows a story, and the totals and the people besides."""
    client = Client(url)
    first = client(f"stories/{story}/posts")
    pinned = f"ids={','.join(post['id'] for post in first['posts'])}&as_of={first['as_of']}"
    stop.wait(offset)
    while not stop.wait(POLL_SECONDS):
        for path in ("status", "overview", "stories", "alerts?last=6h&limit=200"):
            client(path)
        for path in ("", f"/posts?{pinned}", "/people"):
            client(f"stories/{story}{path}")


async def pages(setup: Setup, monitor: MonitorService) -> None:
    days, now = Days(), START + 2 * DAY
    news = [one for one in days.news(0) if one.story_id == days.published[0][0].story_id]
    monitor.apply(news)

    def arrive(times: np.ndarray) -> None:
        monitor.count(days.changes([(moment, random.choice(news), random.random() < 0.5) for moment in times.tolist()]))
        monitor.save()

    async def cores() -> float:
        """Those of this thread, which is the monitor's, while posts and a deletion arrive four times a second."""
        nonlocal now
        started, cpu = time.monotonic(), time.thread_time()
        while time.monotonic() < started + PAGE_SECONDS:
            now += 0.25
            arrive(np.full(POSTS_A_SECOND // 4, now))
            await asyncio.sleep(0.25)
        return (time.thread_time() - cpu) / (time.monotonic() - started)

    arrive(np.linspace(now - DAY, now, round(PAGE_POSTS / (1 - DELETED_SHARE))))
    async with page(setup, monitor) as (_, url):
        alone, stop, loop = await cores(), threading.Event(), asyncio.get_running_loop()
        with ThreadPoolExecutor(PAGES) as pool:
            starts = np.arange(PAGES) * POLL_SECONDS / PAGES
            polling = [loop.run_in_executor(pool, poll, url, news[0].story_id, start, stop) for start in starts]
            watched = await cores()
            stop.set()
            await asyncio.gather(*polling)
    print(f"  {len(monitor.counts):,} posts in {len(news)} articles: {alone:.1%} of a core with no page open")
    print(f"  {PAGES} pages add {watched - alone:.1%} (target: 10%)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["days", "queries", "pages"])
    parser.add_argument("--days", type=int, default=400)
    parser.add_argument("--state", type=Path, help="keep the state here")
    parser.add_argument("--whole-days", type=int, default=30)
    parser.add_argument("--cpu-time", action="store_true", help="time the queries in CPU time, for a busy machine")
    arguments, setup = parser.parse_args(), Setup.load()
    timer = time.thread_time if arguments.cpu_time else time.perf_counter
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.state or Path(temporary)
        if arguments.part == "days":
            fill(setup, folder, arguments.days, arguments.whole_days)
        with monitoring(setup, folder) as monitor:
            asyncio.run(pages(setup, monitor) if arguments.part == "pages" else time_api(setup, monitor, timer))
            if arguments.part != "pages":
                time_report(folder, timer)


if __name__ == "__main__":
    main()
