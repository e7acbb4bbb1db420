"""RSS, Atom and JSON feeds as articles."""

import contextlib
import io
import re
from collections import Counter
from typing import Any
from urllib.parse import urljoin, urlsplit

import msgspec

from newsecho.core.records import Article, stable_id
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import MAX_FEED_BYTES, MAX_FEED_DEPTH, PartlyReadError
from newsecho.formats.feed_ids import guid_id, link_id, shared_ids
from newsecho.formats.markup import html_text, with_summary
from newsecho.formats.shapes import Parser
from newsecho.text.languages import primary_language
from newsecho.text.links import host_of
from newsecho.text.outlets import without_outlet
from newsecho.text.subjects import with_own_id
from newsecho.text.wrappers import unwrap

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
    errors = []
    try:
        articles = Parser(Article, dates, {}).parse(document)
    except PartlyReadError as error:
        articles, errors = error.records, error.errors
    except ValueError:
        raise ValueError("this is not a JSON feed; it may be an error page") from None
    named = [msgspec.structs.replace(one, id=guid_id(one.id, one.url or url)) for one in articles]
    return [*(FeedItem(1, article) for article in named), *(FeedItem(1, None, str(error)) for error in errors)]


def _item_lines(tags: bytes) -> list[int]:
    lines, line, at = [], 1, 0
    for item in _ITEM.finditer(tags):
        line, at = line + tags.count(b"\n", at, item.start()), item.start()
        lines.append(line)
    return lines


def _items(feed: Any, entries: list[Any], lines: list[int], dates: DateReader, url: str) -> list[FeedItem]:
    base = url or _string(feed, "link")
    # feedparser's `updated` stands in for `published` with a warning, which a plain dict does not give.
    times = [_string(dict(entry), "published") or _string(dict(entry), "updated") for entry in entries]
    for time in filter(None, times):
        # One date such as 20/01 settles day and month for all the items.
        with contextlib.suppress(ValueError):
            dates.read(time)
    links = Counter(guid for guid, _ in {(_string(entry, "id"), _string(entry, "link")) for entry in entries})
    guids = [guid.strip() if links[guid] == 1 else "" for guid in (_string(entry, "id") for entry in entries)]
    items = []
    for number, (entry, time) in enumerate(zip(entries, times, strict=True)):
        article = problem = None
        try:
            article = _article(feed, entry, base, guids[number])
            if time:
                published, until = dates.span(time)
                article = msgspec.structs.replace(article, published=published, published_until=until)
        except ValueError as error:
            problem = str(error)
        except (TypeError, AttributeError):
            problem = "the feed item has an element of an unexpected form"
        items.append(FeedItem(lines[number] if number < len(lines) else 1, article, problem))
    shared = shared_ids((item.article, bool(guid)) for item, guid in zip(items, guids, strict=True) if item.article)
    return [
        FeedItem(item.line, with_own_id(item.article), item.problem)
        if item.article and item.article.id in shared
        else item
        for item in items
    ]


def _article(feed: Any, entry: Any, base: str, guid: str) -> Article:
    title = " ".join(_text(entry.get("title_detail")).split())
    bodies = [*entry.get("content", ()), entry.get("summary_detail")]
    # A video's feed has only the caption.
    text = with_summary(sorted(map(_text, bodies), key=len, reverse=True)) or html_text(_string(entry, "media_caption"))
    if not (title or text):
        raise ValueError("the feed item has no title or text")
    link = _link(entry, base)
    article_id = guid_id(guid, link or base) if guid else link_id(link) if link else stable_id(base, title or text)
    link = link and unwrap(link)
    outlet = host_of(link or base)
    language = (entry.get("title_detail") or {}).get("language") or feed.get("language")
    source = (entry.get("source") or {}).get("title") or outlet or _text(feed.get("title_detail"))
    title = _without_feed_name(title, _text(feed.get("title_detail")), source, link)
    article = Article(article_id, title, text, None, link, source or None, primary_language(language))
    try:
        msgspec.json.encode(article)
    except UnicodeError:
        raise ValueError("the feed item has characters that are not valid Unicode") from None
    return article


def _without_feed_name(title: str, feed_name: str, *known_as: str | None) -> str:
    """The indexer knows an outlet only by the record, so an ending that only the feed's title explains is cut here."""
    headline = without_outlet(title, [feed_name])
    is_ending = headline != title and title.startswith(headline)
    return headline if is_ending and len(headline) < len(without_outlet(title, known_as)) else title


def _link(entry: Any, base: str) -> str | None:
    # feedparser takes a guid for the link even when it is only a number.
    if entry.get("guidislink") and not entry.get("links") and "://" not in entry.get("link", ""):
        return None
    link = _string(entry, "feedburner_origlink") or _string(entry, "link").strip()
    # Some outlets send readers through a counter, with the real address after a star.
    link = urljoin(base, link[link.find("/*http") + 2 :] if "/*http" in link else link) if link else ""
    return link if urlsplit(link).scheme in ("http", "https") else None


def _string(element: Any, name: str) -> str:
    """feedparser gives an element's attributes in place of its text, if it has any that it does not know."""
    value = element.get(name)
    return value if isinstance(value, str) else ""


def _text(detail: Any) -> str:
    if not detail:
        return ""
    value: str = detail.get("value", "")
    return html_text(_OUTLET_LABEL.sub("", value)) if "html" in detail.get("type", "") else value.strip()
