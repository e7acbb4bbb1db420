"""Two invented weeks of news and matched posts, with the plain rows to recount them from."""

import random
from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace

from newsecho.core.records import stable_id
from tests.monitor.made_up import START, said, upsert

OURS = "Invented Gazette"
OUTLETS = ["Invented Wire", "Invented Herald", OURS, "Invented Courier", "Diário Inventado", "Invented Post"]
WEEK = 7 * 24 * 60
# The second week, as the command and the API name it.
FIRST_DAY, LAST_DAY = (f"{START + timedelta(days):%Y-%m-%d}" for days in (7, 13))
POST_TEXT = "words that only a post has"
TITLES = [
    "Cargo ship hits Eastwick's Harbour Bridge, closing it to traffic",
    "Marlow dam bursts after a week of rain, and hundreds of homes are evacuated overnight",
    "Central bank holds rates as prices cool",
    "Train drivers begin national strike over wages",
    "Câmara aprova reforma do transporte em São Bento",
    "Minister resigns over school roofs report",
    "Rovers reach the cup final on penalties",
    "Hospital waiting lists fall for a third month",
    "Wildfire closes the coast road",
    "Museum returns bronzes after a century",
    "Council votes to sell the old town hall",
    "New ferry timetable starts in June",
]


class Row(NamedTuple):
    title: str
    outlet: str
    minutes: float
    author: str
    via: str


def fill(monitor, size=150):
    """Each week has a story for every title, and the last two of them draw no post. Returns a row for each post."""
    draw, rows, changes = random.Random(5), [], []
    for week, (place, title) in ((week, one) for week in range(2) for one in enumerate(TITLES)):
        story, opened = f"story-{week}-{place}", week * WEEK + (place * 5 % 12) * 700 + 420 * week
        outlets = [OURS] if place >= 10 else draw.sample(OUTLETS, draw.randint(1, 5))
        title = title if week else f"Last week: {title}"
        for order, outlet in enumerate(outlets):
            url = f"https://{outlet.split()[-1].lower()}.example/{story}"
            monitor.apply([upsert(f"{story} {outlet}", story, title, opened + 25 * order, source=outlet, url=url)])
        for number in range(0 if place >= 10 else int(size * (1 + week / 4) / (place + 1))):
            minutes = min(opened + draw.gammavariate(1.3, 330), (week + 1) * WEEK - 1)
            row = Row(
                title,
                draw.choice(outlets),
                minutes,
                f"reader{int(size * draw.random() ** 2)}",
                draw.choice(["text", "link"]),
            )
            change = said(
                f"{story}-{number}",
                minutes,
                row.author,
                f"{POST_TEXT} {number}",
                story,
                row.via,
                handle=row.author,
                reposts=int(draw.paretovariate(1.2)) - 1,
                followers=len(row.author) ** 3,
            )
            article = f"{story} {row.outlet}"
            match = replace(change.matches[0], id=stable_id(change.post.id, article), article_id=article)
            rows.append(row)
            changes.append(replace(change, matches=[match]))
    monitor.count(sorted(changes, key=lambda change: change.post.created_at))
    monitor.save()
    return rows
