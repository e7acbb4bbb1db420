"""RSS, Atom and JSON feeds as articles."""

import contextlib
import io
import re
from typing import Any

import msgspec

from newsecho.core.records import Article
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import MAX_FEED_BYTES, MAX_FEED_DEPTH, PartlyReadError
from newsecho.formats.feed_ids import guid_id
from newsecho.formats.feed_items import Channel, kept_apart, usable_guids
from newsecho.formats.json_feed import is_json_feed, read_json_feed
from newsecho.formats.json_text import decode_value
from newsecho.formats.markup import html_text, with_summary
from newsecho.formats.shapes import Parser

_ITEM = re.compile(rb"<(?:item|entry)[\s>]")
# feedparser would take a photo's caption for the item's summary. Under a name that it does not know, it keeps it apart.
_CAPTION = re.compile(rb"<(/?)media:description\b[^<>]*?(/?>)")
# How Google News sets off the outlet after each headline of a summary.
_OUTLET_LABEL = re.compile(r'<font color="#6f6f6f">[^<]*</font>')
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_ITEM_END = re.compile(rb"</(?:\w+:)?(?:item|entry)\s*>")
_DOCUMENT_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")
_NESTING = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|(<[a-zA-Z])|(</(item>|entry>)?|/>)", re.DOTALL)


class FeedItem(msgspec.Struct, frozen=True):
    """An article, a problem, or both: an article whose date could not be read has no time."""

    line: int
    article: Article | None
    problem: str | None = None


def read_feed(document: bytes, dates: DateReader, *, url: str = "", content_type: str = "") -> list[FeedItem]:
    """Raises ValueError if the document is no feed. `url` and `content_type` are those of its download."""
    import feedparser

    # Without the zero bytes, patterns find their tags in UTF-16 too.
    tags = document.replace(b"\0", b"")
    _check_limits(document, tags)
    if _JSON.match(document):
        return _json_items(document, dates, url)
    try:
        # Given bytes rather than a stream, feedparser would try them as a file name.
        parsed = feedparser.parse(
            io.BytesIO(_CAPTION.sub(rb"<\1media:caption\2", document)),
            response_headers={"content-type": content_type} if "xml" in content_type else None,
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except Exception as error:  # Its lenient parser fails in many ways on broken markup.
        raise ValueError(f"the feed's markup is broken ({type(error).__name__})") from None
    if not parsed.get("version") and not (parsed.entries and _DOCUMENT_END.search(tags)):
        raise ValueError("this is not an RSS or Atom feed; it may be a web page or an error page")
    entries, items = parsed.entries, []
    if parsed.bozo and not _DOCUMENT_END.search(tags):
        entries = entries[: len(_ITEM_END.findall(tags))]
        items.append(FeedItem(tags.count(b"\n") + 1, None, "the feed is cut short"))
    return [*_items(parsed.feed, entries, _item_lines(tags), dates, url), *items]


def _check_limits(document: bytes, tags: bytes) -> None:
    if len(document) > MAX_FEED_BYTES:
        raise ValueError(f"the feed is larger than the limit of {MAX_FEED_BYTES >> 20} MiB")
    if b"<!ENTITY" in tags.partition(b"<![CDATA[")[0]:
        raise ValueError("the feed declares XML entities, which can expand without limit")
    # An XML parser would stop counting at the first flaw, where feedparser goes on.
    depth = 0
    for opening, closing, item_end in (tag.groups() for tag in _NESTING.finditer(tags)):
        # Sloppy items leave tags such as <br> open.
        depth = 0 if item_end else max(depth + bool(opening) - bool(closing), 0)
        if depth > MAX_FEED_DEPTH:
            raise ValueError(f"the feed is nested deeper than the limit of {MAX_FEED_DEPTH:,} elements")


def _json_items(document: bytes, dates: DateReader, url: str) -> list[FeedItem]:
    """Of a JSON Feed, a ClaimReview feed or any other JSON that a file of news may be."""
    parser, errors, is_feed = Parser(Article, dates, {}), [], False
    try:
        is_feed = is_json_feed(value := decode_value(document))
        articles = read_json_feed(value, parser.read_export, {}, url) if is_feed else parser.parse(document)
    except PartlyReadError as error:
        articles, errors = error.records, error.errors
    except ValueError:
        raise ValueError("this is not a JSON feed; it may be an error page") from None
    if not is_feed:
        articles = [msgspec.structs.replace(one, id=guid_id(one.id, one.url or url)) for one in articles]
    return [*(FeedItem(1, article) for article in articles), *(FeedItem(1, None, str(error)) for error in errors)]


def _item_lines(tags: bytes) -> list[int]:
    lines, line, at = [], 1, 0
    for item in _ITEM.finditer(tags):
        line, at = line + tags.count(b"\n", at, item.start()), item.start()
        lines.append(line)
    return lines


def _items(feed: Any, entries: list[Any], lines: list[int], dates: DateReader, url: str) -> list[FeedItem]:
    channel = Channel(_text(feed.get("title_detail")), url or _string(feed, "link"), feed.get("language"))
    # feedparser's `updated` stands in for `published` with a warning, which a plain dict does not give.
    times = [_string(dict(entry), "published") or _string(dict(entry), "updated") for entry in entries]
    for time in filter(None, times):
        # One date such as 20/01 settles day and month for all the items.
        with contextlib.suppress(ValueError):
            dates.read(time)
    guids = usable_guids([(_string(entry, "id"), _string(entry, "link")) for entry in entries])
    items = []
    for number, (entry, time) in enumerate(zip(entries, times, strict=True)):
        article = problem = None
        try:
            article = _article(channel, entry, guids[number])
            if time:
                published, until = dates.span(time)
                article = msgspec.structs.replace(article, published=published, published_until=until)
        except ValueError as error:
            problem = str(error)
        except (TypeError, AttributeError):
            problem = "the feed item has an element of an unexpected form"
        items.append(FeedItem(lines[number] if number < len(lines) else 1, article, problem))
    articles = kept_apart([item.article for item in items], guids)
    return [FeedItem(item.line, article, item.problem) for item, article in zip(items, articles, strict=True)]


def _article(channel: Channel, entry: Any, guid: str) -> Article:
    title = " ".join(_text(entry.get("title_detail")).split())
    summary = _text(entry.get("summary_detail"))
    body = max([*map(_text, entry.get("content", ())), summary], key=len)
    # A video's feed has only the caption.
    text = with_summary(body, summary) or html_text(_string(entry, "media_caption"))
    if not (title or text):
        raise ValueError("the feed item has no title or text")
    source, language = (entry.get("source") or {}).get("title"), (entry.get("title_detail") or {}).get("language")
    article = channel.article(Article("", title, text, None, _link(entry), source, language), guid)
    try:
        msgspec.json.encode(article)
    except UnicodeError:
        raise ValueError("the feed item has characters that are not valid Unicode") from None
    return article


def _link(entry: Any) -> str | None:
    # feedparser takes a guid for the link even when it is only a number.
    if entry.get("guidislink") and not entry.get("links") and "://" not in entry.get("link", ""):
        return None
    return _string(entry, "feedburner_origlink") or _string(entry, "link").strip()


def _string(element: Any, name: str) -> str:
    """feedparser gives an element's attributes in place of its text, if it has any that it does not know."""
    value = element.get(name)
    return value if isinstance(value, str) else ""


def _text(detail: Any) -> str:
    if not detail:
        return ""
    value: str = detail.get("value", "")
    return html_text(_OUTLET_LABEL.sub("", value)) if "html" in detail.get("type", "") else value.strip()
