"""Figures and times as a reader would say them, and the report in a few sentences."""

from datetime import datetime, time, timedelta, tzinfo

from newsecho_services.infra.console.terminal import printable
from newsecho_services.monitor.report.contents import Contents
from newsecho_services.monitor.views import View

_LONGEST_TITLE = 160
_OF_CREDITED = "of the posts that fit one outlet"
_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


def counted(number: int, noun: str, plural: str = "") -> str:
    """As in "1 story" and "1,200 posts"."""
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def percent(share: float) -> str:
    """A share from 0 up. One that is not quite none or all is not rounded to that."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:,.0%}"


def ordinal(number: int) -> str:
    """As in "2nd" and "12th"."""
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{suffix}"


def duration(seconds: float) -> str:
    """To the nearest minute, hour or day."""
    if seconds < 2 * 3600:
        return f"{max(seconds / 60, 1):.0f} min"
    return f"{seconds / 3600:.0f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"


def step_name(seconds: float) -> str:
    """What follows "per", for a chart whose steps are that long."""
    size, unit = next((one for one in _UNITS if not seconds % one[0]), _UNITS[-1])
    return unit if seconds == size else f"{seconds / size:g} {unit}s"


def short_time(moment: datetime, zone: tzinfo) -> str:
    """As in "2 Mar, 14:05"."""
    local = moment.astimezone(zone)
    return f"{local.day} {local:%b, %H:%M}"


def period_name(period: View, zone: tzinfo) -> str:
    """Whole days are named as days, the last one included."""
    if not (period["from"] and period["to"]):
        return "Posts with no dates"
    start, end = period["from"].astimezone(zone), period["to"].astimezone(zone)
    if not start.time() == end.time() == time():
        return f"{start.day} {start:%B %Y, %H:%M} to {end.day} {end:%B %Y, %H:%M}"
    last = end - timedelta(days=1)
    if last.date() == start.date():
        return f"{start:%A} {start.day} {start:%B %Y}"
    opening = "" if (start.year, start.month) == (last.year, last.month) else f" {start:%B}"
    return f"{start.day}{opening}{'' if start.year == last.year else f' {start.year}'} to {last.day} {last:%B %Y}"


def is_empty(contents: Contents) -> bool:
    """Whether the report has no period for want of posts, rather than of their dates."""
    counted_posts = contents.overview["posts"] or any(watch["posts"] for watch in contents.watches)
    return not (contents.overview["period"]["from"] or counted_posts)


def headline(title: str | None) -> str:
    """One line, cut if it is very long."""
    line = " ".join(printable(title or "").split()) or "(no headline)"
    return line if len(line) <= _LONGEST_TITLE else f"{line[: _LONGEST_TITLE - 1]}…"


def our_name(contents: Contents) -> str:
    """Our outlets, as the news names them or else as the user did. Empty if there are none."""
    ours = contents.overview["ours"]
    return headline(", ".join(ours["outlets"] or contents.status["ours"])) if ours else ""


def summary(contents: Contents) -> list[str]:
    """The report's opening sentences, which are also the body of its mail."""
    overview = contents.overview
    if not overview["posts"]:
        return ["No post was matched to a story in this period."]
    stories, top = counted(overview["stories"], "story", "stories"), contents.stories[0]
    sentences = [
        f"{stories} drew {counted(overview['posts'], 'post')}{_change(overview['change'])}.",
        f"The biggest was {_named(top)}.",
    ]
    return sentences + (_our_sentences(contents, overview["ours"]) if overview["ours"] else _leader(contents))


def _our_sentences(contents: Contents, ours: View) -> list[str]:
    name = our_name(contents)
    if not ours["outlets"]:
        return [f"No article from {name} was found."]
    posts = f"{name} drew {counted(ours['posts'], 'post')}{_change(ours['change'])}"
    if ours["posts"] and ours["rank"]:
        place = f"{ordinal(ours['rank'])} of {counted(contents.outlet_count, 'outlet')}"
        posts += f": {place}, with {percent(ours['share'])} {_OF_CREDITED}"
    if not contents.stories[0]["ours"]:
        return ["We did not cover it.", f"{posts}."]
    return [
        f"{posts}.",
        *(f"The biggest story that we did not cover was {_named(one)}." for one in contents.missed[:1]),
    ]


def _named(story: View) -> str:
    return f"“{headline(story['title'])}”, with {counted(story['posts'], 'post')}"


def _leader(contents: Contents) -> list[str]:
    leading = (row for row in contents.outlets[:1] if row["outlet"] and row["posts"])
    return [f"{headline(row['outlet'])} led, with {percent(row['share'])} {_OF_CREDITED}." for row in leading]


def _change(change: float | None) -> str:
    if not change:
        return "" if change is None else ", as in the period before"
    return f", {'up' if change > 0 else 'down'} {percent(abs(change))} on the period before"
