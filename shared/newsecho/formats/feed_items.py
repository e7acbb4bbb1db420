"""What RSS, Atom and JSON Feed have in common: how an item gets its id and its outlet."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import msgspec

from newsecho.core.records import Article, stable_id
from newsecho.formats.feed_ids import guid_id, link_id, shared_ids
from newsecho.text.languages import primary_language
from newsecho.text.links import host_of
from newsecho.text.outlets import without_outlet
from newsecho.text.subjects import with_own_id
from newsecho.text.wrappers import unwrap


class Channel(NamedTuple):
    """What a feed says of itself. `base` is the address of its download, or else of its site."""

    title: str
    base: str
    language: str | None

    def article(self, item: Article, guid: str) -> Article:
        """The article of an item, which has only what the item itself says. Its id is ignored."""
        link = self._address(item.url or "")
        if guid:
            article_id = guid_id(guid, link or self.base)
        else:
            article_id = link_id(link) if link else stable_id(self.base, item.title or item.text)
        link = link and unwrap(link)
        source = item.source or host_of(link or self.base) or self.title or None
        title, lang = self._without_name(item.title, source, link), primary_language(item.lang or self.language)
        return msgspec.structs.replace(item, id=article_id, title=title, url=link, source=source, lang=lang)

    def _address(self, link: str) -> str | None:
        # Some outlets send readers through a counter, with the real address after a star.
        link = urljoin(self.base, link[link.find("/*http") + 2 :] if "/*http" in link else link) if link else ""
        return link if urlsplit(link).scheme in ("http", "https") else None

    def _without_name(self, title: str, *known_as: str | None) -> str:
        """The indexer knows an outlet only by the record, so an ending that only the feed's title explains is cut."""
        headline = without_outlet(title, [self.title])
        is_ending = headline != title and title.startswith(headline)
        return headline if is_ending and len(headline) < len(without_outlet(title, known_as)) else title


def usable_guids(items: Sequence[tuple[str, str]]) -> list[str]:
    """Given each item's guid and link, its guid, or "" if that comes with several links."""
    links = Counter(guid for guid, _ in set(items))
    return [guid.strip() if links[guid] == 1 else "" for guid, _ in items]


def kept_apart(articles: Sequence[Article | None], guids: Sequence[str]) -> list[Article | None]:
    """A feed's articles, where different ones that share an id each get their own. None is an item that was bad."""
    shared = shared_ids((article, bool(guid)) for article, guid in zip(articles, guids, strict=True) if article)
    return [with_own_id(article) if article and article.id in shared else article for article in articles]
