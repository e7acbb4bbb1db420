"""What an article's page holds, and whether that is the article."""

import re
from typing import Literal

import msgspec

from newsecho.core.records import Article
from newsecho.text.links import same_page
from newsecho.text.outlets import content_of
from newsecho.text.subjects import same_subject
from newsecho.window.article_links import may_name_article

Verdict = Literal["full_text", "no_more_text", "walled", "other_page"]

# The page must have this many characters more than the feed has.
_LEAST_GAIN = 150
# Shorter lines are headings, captions and buttons, which a wall leaves in place.
_LEAST_PARAGRAPH = 80
_PARAGRAPHS_COMPARED = 40
# A longer text is an article, even if it ends by asking for a subscription.
_LONGEST_TEASER = 1500
_WALL = re.compile(
    r"to (?:continue|keep) reading|to read (?:the (?:full|rest)|this (?:article|story))|already (?:a subscriber|have an"
    r" account)|(?:for|to) (?:paid |paying |our )?subscribers|subscribers? only|free articles"
    r"|(?:we|partners) use cookies|accept (?:all )?cookies|enable javascript"
    r"|para continuar (?:lendo|a ler|leyendo)|para seguir leyendo"
    r"|exclusiv[oa] para (?:assinantes|suscriptores)|já é assinante|(?:usamos|utilizamos) cookies|réservé aux abonnés"
    r"|nous utilisons des cookies|wir verwenden cookies|jetzt weiterlesen",
    re.IGNORECASE,
)


class Page(msgspec.Struct, frozen=True, omit_defaults=True):
    """What was read from an article's page. It is empty if nothing could be."""

    headlines: tuple[str, ...] = ()
    text: str = ""
    # What the page gives as its address, the likeliest first, and then where it was found.
    addresses: tuple[str, ...] = ()
    # Whether its markup says that it is for subscribers.
    is_locked: bool = False


def judge(page: Page, article: Article) -> Verdict:
    """Whether the page has the article's full text, and if not, why."""
    if not _has_headline(page, article):
        return "other_page"
    known = f"{article.title}\n{article.text}".casefold()
    notices = _WALL.findall(page.text) if len(page.text) <= _LONGEST_TEASER else []
    if page.is_locked or any(notice.casefold() not in known for notice in notices):
        return "walled"
    if len(page.text) < len(article.text) + _LEAST_GAIN:
        return "no_more_text"
    return "full_text" if _is_about(page, article) else "other_page"


def completed(article: Article, page: Page) -> Article:
    """The feed's article, with as much of the page's text and address as can be trusted."""
    if (verdict := judge(page, article)) == "other_page":
        return article
    address = next((link for link in page.addresses if may_name_article(link, article.url)), None)
    return msgspec.structs.replace(
        article,
        text=_joined(page, article) if verdict == "full_text" else article.text,
        canonical_url=address if address and not same_page(address, article.url or "") else article.canonical_url,
    )


def _has_headline(page: Page, article: Article) -> bool:
    """A front page lists the article's headline too, but has another of its own."""
    named = (Article("", headline) for headline in page.headlines)
    return any(same_subject(article, other) for other in named) or _opens_with(page.text, article.text)


def _is_about(page: Page, article: Article) -> bool:
    """Beneath the right headline there may be only a consent notice."""
    body = _body(page, article)
    paragraphs = [line for line in body if len(line) >= _LEAST_PARAGRAPH] or [" ".join(body)]
    return any(same_subject(article, Article("", line)) for line in paragraphs[:_PARAGRAPHS_COMPARED])


def _joined(page: Page, article: Article) -> str:
    """The summary stays first, so that the article keeps its opening and with that its story."""
    body, (_, summary) = _body(page, article), content_of(article)
    if _opens_with(" ".join(body), summary):
        return "\n".join(body)
    return "\n".join(filter(None, [summary, *(line for line in body if line not in summary)]))


def _body(page: Page, article: Article) -> list[str]:
    return [line for line in page.text.splitlines() if line not in (article.title, *page.headlines)]


def _opens_with(text: str, summary: str) -> bool:
    opening = " ".join(summary.split()).rstrip(" .…[]")
    return bool(opening) and " ".join(text.split()).startswith(opening)
