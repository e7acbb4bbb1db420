"""An invented day whose outcome is known: five wire copies, a burst, early posts, repeats and deletions."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from newsecho.core.records import Article, Post

OUTLETS = [f"outlet{copy}.example" for copy in range(5)]
DAM_TITLE = "Kestrel Dam collapses and floods the Marrow valley"
DAM_TEXT = (
    "The Kestrel Dam collapsed on Tuesday, sending a wall of muddy water through the Marrow valley and forcing "
    "villagers to flee to higher ground. Rescue helicopters lifted dozens of people from rooftops, while engineers "
    "blamed cracks in the spillway that inspectors had reported last winter. The governor declared an emergency, "
    "closed the valley highway and opened shelters in nearby schools. Power lines and farms were swept away, and "
    "officials warned that drinking water may stay contaminated for weeks."
)
RATES_TITLE = "Central bank of Vestland raises interest rates to curb inflation"
COMET_TITLE = "Astronomers discover a green comet visible to the naked eye"
DAM_POSTS = [
    "The Kestrel Dam collapsed, a wall of muddy water is flooding the Marrow valley",
    "Rescue helicopters lifting villagers from rooftops after the Kestrel Dam collapse in Marrow valley",
    "Kestrel Dam collapses: engineers blame cracks in the spillway, Marrow valley floods",
]
RATES_POST = "The central bank of Vestland raises interest rates again to curb inflation, mortgage payments climb"
COMET_POST = "Astronomers discover a green comet, visible to the naked eye in April"
CHATTER = "made pancakes for my grandmother and then we played cards all afternoon"
# Only deleted posts have this word.
SECRET = "zyxwvuts"


def dam_url(copy):
    return f"https://outlet{copy}.example/kestrel-dam"


class Day(NamedTuple):
    """Each part arrives after the one before it."""

    other_news: list[Article]
    morning: list[Post]
    wire_copies: list[Article]
    burst: list[Post]
    aftermath: list[Post]

    @property
    def news(self):
        return self.other_news + self.wire_copies

    @property
    def posts(self):
        return self.morning + self.burst + self.aftermath


# Of the dam's posts, 5 of 7 early ones stay, and of the 30 in the burst 2 are deleted, 2 go with their account
# and 1 is edited into chatter. The burst's last five are by authors who had posted before.
EXPECTED = {
    DAM_TITLE: {"posts": 30, "authors": 26, "by_link": 4, "outlets": OUTLETS},
    RATES_TITLE: {"posts": 12, "authors": 12, "by_link": 0, "outlets": ["ledger.example"]},
    COMET_TITLE: {"posts": 41, "authors": 2, "by_link": 0, "outlets": ["sky.example"]},
}
EARLY = ["early-0", "early-1", "early-2", "early-3", "early-link"]


def scripted_day(start=datetime(2026, 5, 5, tzinfo=UTC)):
    def at(minutes):
        return start + timedelta(minutes=minutes)

    def post(post_id, text, minutes, author=None):
        return Post(post_id, text, at(minutes), "en", author or f"author-{post_id}")

    rates = "The central bank of Vestland lifted interest rates to curb inflation. Mortgage payments will climb."
    comet = "Astronomers discover a green comet that will be visible to the naked eye in April."
    other_news = [
        Article("rates", RATES_TITLE, rates, at(0), "https://ledger.example/rates", "ledger.example"),
        Article("comet", COMET_TITLE, comet, at(0), "https://sky.example/comet", "sky.example"),
    ]
    morning = [
        *(post(f"steady-{n}", RATES_POST, 10 + 30 * n) for n in range(12)),
        *(post(f"spam-{n}", f"{COMET_POST} {'!' * n}", 60 + n / 10, "spammer") for n in range(40)),
        post("stargazer", COMET_POST, 62),
        *(post(f"chatter-{n}", CHATTER, 25 * n) for n in range(20)),
        post("too-early", DAM_POSTS[0], 300),
        *(post(f"early-{n}", DAM_POSTS[n % 3], 420 + 15 * n) for n in range(4)),
        post("early-link", f"oh no {dam_url(0)}", 470),
        post("early-deleted", f"{DAM_POSTS[0]} {SECRET}", 472),
    ]
    morning = [*sorted(morning, key=lambda one: one.created_at), Post("early-deleted", deleted=True)]
    wire_copies = [
        Article(f"dam-{n}", DAM_TITLE, DAM_TEXT, at(500 + n), dam_url(n), outlet) for n, outlet in enumerate(OUTLETS)
    ]
    texts = {3: f"{DAM_POSTS[0]} {SECRET}", 4: f"{DAM_POSTS[1]} {SECRET}"} | {
        n: f"see {dam_url(n - 9)}" for n in (10, 11, 12)
    }
    burst = [
        post(f"burst-{n}", texts.get(n, DAM_POSTS[n % 3]), 510 + n / 3, f"voice-{n if n < 25 else n - 5}")
        for n in range(30)
    ]
    aftermath = [
        *burst[5:15],
        post("chatter-late", CHATTER, 560),
        Post("burst-3", deleted=True),
        Post("burst-4", deleted=True),
        Post("", created_at=at(570), author="voice-24", deleted=True),
        msgspec.structs.replace(burst[6], text=CHATTER),
        burst[3],
        post("chatter-last", CHATTER, 600),
    ]
    return Day(other_news, morning, wire_copies, burst, aftermath)


def write_lines(path, records):
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return str(path)
