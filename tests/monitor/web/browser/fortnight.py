"""Two invented weeks of three outlets, ending at noon on 19 May 2026. Most posts are links, so no score matters."""

from newsecho.core.records import Article, Post
from tests.monitor.made_up import at
from tests.monitor.scripted_day import COMET_TITLE, DAM_POSTS, DAM_TEXT, DAM_TITLE

GAZETTE, WIRE, HERALD = "Gazette", "Wire", "Herald"
TRAM = "Northmere opens its first tram line"
CHEESE = "Goat cheese wins the national dairy prize"
WHALE = "Stranded whale swims free at high tide"
ARK = "No, Noah’s Ark has not been found on a glacier"
SUMMIT = "Lula opens the rainforest summit"
DAY = 24 * 60
LAST_DAY = 14 * DAY


def article(name, title, outlet, minutes, text="", **fields):
    return Article(name, title, text, at(minutes), f"https://{outlet.lower()}.example/{name}", outlet, **fields)


def links(to, number, minutes, apart=30):
    return [
        Post(f"{to.id}-{n}", f"look {to.url}", at(minutes + apart * n), author=f"{to.id}-reader-{n}")
        for n in range(number)
    ]


def deliveries():
    """The posts and articles, in the order in which they arrive."""
    tram, cheese = article("tram", TRAM, WIRE, 0), article("cheese", CHEESE, GAZETTE, DAY)
    yield links(tram, 1, 1) + links(tram, 21, DAY)[1:] + links(cheese, 8, DAY), [tram, cheese]
    whale = article("whale", WHALE, HERALD, 8 * DAY)
    yield links(whale, 30, 8 * DAY + 600, apart=1), [whale]
    yield _last_day()


def _last_day():
    dams = [
        article(f"dam-{outlet}", DAM_TITLE + ending, outlet, LAST_DAY + 480 + later, DAM_TEXT)
        for outlet, ending, later in ((WIRE, "", 0), (GAZETTE, ", officials say", 8), (HERALD, "", 20))
    ]
    ark = article("ark", ARK, GAZETTE, LAST_DAY, extra={"verdict": "false"})
    summit, comet = article("summit", SUMMIT, WIRE, LAST_DAY), article("comet", COMET_TITLE, GAZETTE, LAST_DAY)
    reach = {"handle": "valleywatch", "permalink": "https://social.example/1", "likes": 1200, "reposts": 45}
    start = LAST_DAY + 510
    posts = [
        Post("witness", DAM_POSTS[1], at(start - 20), author="1001", handle="witness", followers=12),
        Post("watch", DAM_POSTS[0], at(start - 10), author="1002", followers=56_000, **reach),
        *(Post(f"talk-{n}", f"{DAM_POSTS[2]}, sirens", at(start + n / 4), author=f"voice-{n}") for n in range(12)),
        *(Post(f"reply-{n}", "oh no", at(start + 30 + n), author=f"friend-{n}", reply_to="watch") for n in range(3)),
        *(Post(f"quote-{n}", "awful", at(start + 40 + n), author=f"cousin-{n}", quote_of="watch") for n in range(2)),
        *links(dams[0], 4, start + 60, apart=20),
        *links(dams[1], 7, start + 65, apart=20),
        *links(ark, 5, LAST_DAY + 60),
        *links(summit, 6, LAST_DAY + 565),
    ]
    return sorted(posts, key=lambda post: post.created_at), [ark, summit, comet, *dams]
