"""Stories on an ordinary day: B-cubed of small mixed feeds, and the alerts that one large event raises.

python -m benchmarks.story_days DATA
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.readers import NEWSECHO
from benchmarks.stories import SETS, as_summary
from newsecho import Article, group_news
from newsecho.formats.reading import encode_records
from newsecho.offline.evaluation.grouping import b_cubed, load_events
from newsecho.offline.evaluation.labelled import load_labelled
from newsecho.window.indexer import Indexer

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
DAYS, MOST_REPORTS = 20, 8


def mixed_days(data: Path) -> None:
    """Each day has some events of every labelled set, as a feed's summaries in random order."""
    sets, draw = [], random.Random(0)
    for name in SETS:
        news, events = load_events(data / "grouping" / name)
        reports: dict[str, list[Article]] = defaultdict(list)
        for one in news:
            reports[events[one.id]].append(replace(as_summary(one), published=NOON, published_until=None))
        sets.append(list(reports.values()))
    for each in (4, 16):
        scores = []
        for _ in range(DAYS):
            chosen = [event for events in sets for event in draw.sample(events, each)]
            day = [
                (replace(article, id=f"{number} {article.id}"), number)
                for number, event in enumerate(chosen)
                for article in draw.sample(event, min(len(event), draw.randint(1, MOST_REPORTS)))
            ]
            news, labels = zip(*draw.sample(day, len(day)), strict=True)
            scores.append(b_cubed(labels, [entry.story_id for entry in Indexer().index(news)]))
        f1, precision, recall = np.mean(scores, axis=0)
        print(f"Days of {each * len(SETS)} events: F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}")


def largest_events_alerts(data: Path) -> None:
    """The events stream over one hour, with an author for each post, under the default rule."""
    stream = load_labelled(data / "streams/events")
    [(event, _)] = Counter(map(frozenset, stream.relevant().values())).most_common(1)
    stories = {story.id for story in group_news(stream.news) if any(one.id in event for one in story.articles)}
    step = timedelta(hours=1) / len(stream.posts)
    posts = [replace(post, author=post.id, created_at=NOON + n * step) for n, post in enumerate(stream.posts)]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "posts.jsonl")).write_bytes(encode_records(posts))
        command = [NEWSECHO, "watch", "--once", "--news", data / "streams/events/news.jsonl.gz", "--posts", path]
        alerts = map(json.loads, subprocess.run(command, capture_output=True, check=True).stdout.splitlines())
    titles = [alert["title"] for alert in alerts if alert["story_id"] in stories]
    print(f"The largest event's {len(event)} articles are {len(stories)} stories, with these alerts: {titles}")


if __name__ == "__main__":
    mixed_days(Path(sys.argv[1]))
    largest_events_alerts(Path(sys.argv[1]))
