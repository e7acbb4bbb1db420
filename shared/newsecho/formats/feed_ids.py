"""The ids of feed items. Users have them stored, so they do not follow changes in how links are matched."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from newsecho.core.records import Article
from newsecho.text.links import address_of, host_of
from newsecho.text.subjects import same_subject

_GLOBAL_ID = re.compile(r"(?:https?|tag|urn):", re.IGNORECASE)
_AMP_PATH = re.compile(r"^/amp(?=/)|/amp$|\.amp(?=\.html$|$)")
_LEFT_OUT = re.compile(
    r"utm_.*|at_.*|ns_.*|mc_.*|.*clid|igsh.*|smid|smtyp|cmp|cmpid|ocid|ncid|ref|ref_.*|referrer|source|src"
    r"|share.*|taid|xtor|amp|outputtype|_ga|_gl",
    re.IGNORECASE,
)


def guid_id(guid: str, link: str) -> str:
    """The id of an item with a guid. A bare one such as 1042 is unique only within the site of `link`."""
    outlet = host_of(link)
    return f"{outlet}#{guid}" if outlet and not _GLOBAL_ID.match(guid) else guid


def link_id(url: str) -> str:
    """The id of an item with no guid: `page_key`, and any part that it leaves out but that names the article."""
    required = sorted(address_of(url).required())
    lost = [f"{key}={value}" if key.strip("#") else value for key, value in required if _is_left_out(key, value, url)]
    return f"{page_key(url)}#{'&'.join(lost)}" if lost else page_key(url)


def page_key(url: str) -> str:
    """A link's host, path and `key=value` parameters, less the commonest tracking ones."""
    url = url.strip().rstrip(".,;:!?)]}>\"'”’…").replace("&amp;", "&")
    try:
        parts = urlsplit(url if "://" in url[:8] else f"//{url}")
    except ValueError:
        return url
    page = host_of(url) + _AMP_PATH.sub("", unquote(parts.path).rstrip("/"))
    parameters = {urlencode([pair]) for pair in parse_qsl(parts.query) if not _LEFT_OUT.fullmatch(pair[0])}
    return f"{page}?{'&'.join(sorted(parameters))}" if parameters else page


def shared_ids(articles: Iterable[tuple[Article, bool]]) -> set[str]:
    """The ids that different articles of one feed have. Each comes with whether its id is from a guid."""
    firsts: dict[str, Article] = {}
    shared = set()
    for article, has_guid in articles:
        first = firsts.setdefault(article.id, article)
        # Only a guid can vouch that another headline is the same item's.
        if first is not article and not ((has_guid or first.title == article.title) and same_subject(first, article)):
            shared.add(article.id)
    return shared


def _is_left_out(key: str, value: str, url: str) -> bool:
    return key in ("", "#") or bool(_LEFT_OUT.fullmatch(key)) or f"={value}" in url.partition("#")[2]
