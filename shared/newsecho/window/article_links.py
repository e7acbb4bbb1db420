"""Finding articles by either of their addresses: the one that they came with, and their page's canonical link."""

from newsecho.core.records import Article
from newsecho.text.links import address_of
from newsecho.text.subjects import same_subject
from newsecho.window.urls import UrlIndex

# An agency's report may be in this many outlets. A link that more articles give is a section's.
_MOST_COPIES = 32


def may_name_article(link: str, own_url: str | None) -> bool:
    """False for what looks like a front page or a section, which some sites give as every article's canonical link."""
    address = address_of(link)
    if address.kind.is_specific or address.required():
        return True
    is_above_own = own_url is not None and address_of(own_url).path.startswith(f"{address.path}/")
    return not (address.kind.is_viewer or is_above_own) and address.path.count("/") > 1


def canonical_of(article: Article) -> str | None:
    """The article's canonical link, if it has one that can name an article."""
    link = article.canonical_url
    return link if link and may_name_article(link, article.url) else None


class ArticleLinks:
    """A canonical link is only a page's claim, so it never takes a link from an article that has it as its own URL.

    One that articles on different subjects share names none of them. The answer depends only on the articles held.
    """

    def __init__(self) -> None:
        self._own, self._canonical = UrlIndex(), UrlIndex()
        self._claimants: dict[int, Article] = {}

    def __len__(self) -> int:
        return len(self._own) + len(self._canonical)

    def add(self, slot: int, article: Article) -> None:
        """Hold whichever addresses the article has."""
        if article.url:
            self._own.add(slot, article.url, article.title)
        if link := canonical_of(article):
            self._canonical.add(slot, link, article.title)
            self._claimants[slot] = article

    def remove(self, slot: int, article: Article) -> None:
        """Let go of the addresses of the article in that slot."""
        if article.url:
            self._own.remove(slot)
        if self._claimants.pop(slot, None):
            self._canonical.remove(slot)

    def find(self, link: str) -> frozenset[int]:
        """The slots of the articles that fit the link best."""
        if (own := self._own.find(link)) or not self._claimants:
            return own
        found = self._canonical.find(link)
        return found if len(found) <= 1 or self._are_copies(found) else frozenset()

    def _are_copies(self, slots: frozenset[int]) -> bool:
        if len(slots) > _MOST_COPIES:
            return False
        first, *others = sorted(map(self._claimants.__getitem__, slots), key=lambda article: article.id)
        return all(same_subject(first, other) for other in others)
