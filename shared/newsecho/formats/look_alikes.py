"""Which columns look like a record's date, link or author, and whether the records already have what they hold."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from newsecho.core.records import Article, Post
from newsecho.formats.cells import links_in
from newsecho.formats.dates import DateReader
from newsecho.formats.post_columns import is_own_address
from newsecho.formats.row_times import WIDEST_ZONE, is_on_day
from newsecho.text.links import LINK, address_of, link_key, links_of

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_WRITTEN_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d|\d:\d\d|[a-zA-Z]{3}\W+\d\d")
_TIME_WORDS = re.compile(r"date|time|creat|publi|posted|when|epoch|\b(?:at|on|ts|dt|day|data|dia|hora|quando)\b")
_AUTHOR_WORDS = re.compile(
    r"author|autor|usu[aá]rio|handle|screen ?name|nick|writer|sender|poster|owner|creator|account|profile|perfil"
    r"|\b(?:user(?:name|id)?|by|from|who|channel|conta|login|member)\b"
)
_OUTLET_WORDS = re.compile(r"source|outlet|publisher|domain|fonte|ve[ií]culo|\b(?:site|paper|media)\b")
_BODY_WORDS = re.compile(r"body|text|content|summary|story|corpo|resumo")
# These describe an author or a post, and are not its name or a link that it shares.
_ASIDE = re.compile(
    r"image|photo|avatar|thumb|picture|count|follow|verified|created|description|location|reply|quot|retweet"
    r"|time ?zone|offset"
)
# Ordinary exports have these beside the field itself. They are named only if the records lack it.
_OF_OTHERS = (
    r"user|author|account|profile|owner|channel|page|group|member|reply|quot|retweet|repost|parent|root|thread|mention"
)
_OTHER_TIMES = re.compile(
    rf"{_OF_OTHERS}|updat|modif|edit|index|crawl|collect|scrap|fetch|retriev|download|import|export|insert|ingest"
    r"|process|captur|archiv|added|saved|delet|expir|join|birth|approv|bann|last|until|\bend|atualiz|colet"
)
_OTHER_LINKS = re.compile(
    rf"{_OF_OTHERS}|media|video|img|icon|logo|banner|audio|preview|embed|display|api|mobile|\bamp\b|feed|rss|guid"
    r"|domain|site|\bhome|place|client|\bapp|input|query|search|schema|context|licen[cs]e|^ ?links "
)
# What may go with a word for an author. `to_user` and `user_likes` say something else.
_OWN_NAME = re.compile(r"(?: |post(?:ed)?|tweet|comment|message|written|display|full|name|id)*")
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|heic|svg|mp[34]|m3u8|mov)\b", re.IGNORECASE)
_MINUTE, _ZONE_STEP = timedelta(minutes=1), timedelta(minutes=15)
_EITHER_ORDER = (DateReader("dmy"), DateReader("mdy"))

# Each sampled value of a column, with the record that its row gave.
Sample = Sequence[tuple[Any, Any]]


class Field(NamedTuple):
    """One that a column may hold. Both tests take the words of the column's name first."""

    name: str
    meaning: str
    # Whether a column with this value may hold the field.
    fits: Callable[[str, Any], object]
    # Whether such a column says something else than the records do, though they have the field.
    differs: Callable[[str, Sample], bool] = lambda words, sample: False


def words_of(name: str) -> str:
    """A column's name as lower-case words."""
    return _WORD_START.sub(" ", name).lower()


def _is_time(words: str, value: Any) -> bool:
    if not (_TIME_WORDS.search(words) or (isinstance(value, str) and _WRITTEN_DATE.search(value[:80]))):
        return False
    try:
        DateReader().read(value)
    except ValueError:
        # The user may know how to give one that has the look of a date.
        return isinstance(value, str) and len(value) < 40 and bool(_WRITTEN_DATE.search(value)) and len(value) > 7
    return True


def _has_other_times(words: str, sample: Sample) -> bool:
    return not _OTHER_TIMES.search(words) and not all(_is_time_of(record, value) for value, record in sample)


def _is_time_of(record: Post | Article, value: Any) -> bool:
    """Also if it is that time in another zone, or only its day, or no time at all."""
    moment = record.created_at if isinstance(record, Post) else record.published
    until = record.created_until if isinstance(record, Post) else record.published_until
    spans = []
    for dates in _EITHER_ORDER:
        try:
            spans.append((*dates.span(value), dates.needs_zone(value)))
        except ValueError:
            continue
    if not (moment and spans):
        return not spans
    return any(
        abs(start - moment) < _MINUTE
        or (end and is_on_day(moment, start))
        or (is_local and not until and abs(start - moment) <= WIDEST_ZONE and (moment - start) % _ZONE_STEP < _MINUTE)
        for start, end, is_local in spans
    )


def _addresses(value: Any) -> list[str]:
    is_prose = not isinstance(value, str) or not (value[0] in "[{" or _is_address(value.lstrip("\"'")))
    return [] if is_prose else [link for link in links_in(value) if _is_address(link)]


def _is_address(text: str) -> bool:
    return text.startswith("www.") or bool(LINK.match(text))


def _is_link(words: str, value: Any) -> bool:
    return not _ASIDE.search(words) and not _AUTHOR_WORDS.search(words) and bool(_addresses(value))


def _has_other_links(words: str, sample: Sample) -> bool:
    return not _OTHER_LINKS.search(words) and any(
        # On X, a post's source is the app that sent it.
        not (_FILE.search(link) or ("source" in words and not address_of(link).kind.is_specific))
        and not _is_link_of(record, link)
        for value, record in sample
        for link in _addresses(value)
    )


def _is_link_of(record: Post | Article, link: str) -> bool:
    if isinstance(record, Article):
        known = [record.url, record.canonical_url]
    elif is_own_address(link, record.id):
        return True
    else:
        known = [*links_of(record), record.permalink]
    return link in known or link_key(link) in map(link_key, filter(None, [record.id, *known]))


def _is_name(pattern: re.Pattern[str]) -> Callable[[str, Any], object]:
    return lambda words, value: (
        type(value) in (str, int) and pattern.search(words) and not _ASIDE.search(words.replace("account", ""))
    )


def _has_other_authors(words: str, sample: Sample) -> bool:
    """An author has many names. They are another's only if they tell apart far more people than the records do."""
    is_name = bool(_OWN_NAME.fullmatch(_AUTHOR_WORDS.sub("", words)))
    return is_name and len({value for value, _ in sample}) > 2 * len({record.author for _, record in sample})


def _is_body(words: str, value: Any) -> bool:
    return bool(_BODY_WORDS.search(words)) and not _ASIDE.search(words) and str(value).count(" ") > 3


FIELDS = {
    Post: (
        Field("created_at", "date", _is_time, _has_other_times),
        Field("urls", "link", _is_link, _has_other_links),
        Field("author", "author", _is_name(_AUTHOR_WORDS), _has_other_authors),
    ),
    Article: (
        Field("published", "date", _is_time, _has_other_times),
        Field("url", "link", _is_link, _has_other_links),
        Field("source", "outlet", _is_name(_OUTLET_WORDS)),
        Field("text", "text", _is_body),
    ),
}
