"""Taking an address out of the redirector, cache or archive link that holds it, with no request."""

import base64
import re
from urllib.parse import unquote, unquote_plus

# Only this much of a link is read, which bounds the patterns' work and the caches' keys.
LONGEST_LINK = 2048
# What to tell a user of the links that `hides_address` finds.
HIDDEN_ADDRESSES = (
    "its Google News links hide the outlets' addresses, so a post that links to an outlet can match only by its "
    "words; the outlets' own feeds have the addresses"
)

_MOST_LAYERS = 4
_PARTS = re.compile(r"(?:https?://)?([^/?#]*)([^?#]*)(?:\?([^#]*))?", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s/?#]+\.[^\s/?#]", re.IGNORECASE)
# Archives, reading proxies and click counters put the whole address at the end of their own.
_AT_END = re.compile(r"[^?#]*?(?:/[*?]?|/__|/RU=)(https?(?::/|%3A%2F).*?)(?:__;.*|/RK=.*)?", re.IGNORECASE)
# AMP caches and the Wayback Machine can leave out its scheme.
_WITHOUT_SCHEME = re.compile(
    r"(?:https?://)?(?:(?:www\.)?google\.[a-z.]{2,6}/amp(?:/s)?|[\w-]+\.cdn\.ampproject\.org/[cv](?:/s)?"
    r"|web\.archive\.org/web/\d\w*)/([\w-]+\.[\w.-]+(?:[/?].*)?)",
    re.IGNORECASE,
)
_TARGET_KEY = re.compile(r"u|q|url|uri|to|goto|link|href|target|dest(?:ination)?|redir\w*", re.IGNORECASE)
# These hold where the reader came from, another page, or a picture.
_OTHER_KEY = re.compile(
    r"utm_.*|ref.*|.*refer.*|.*source|src|via|from|origin|back|return.*|related|im(?:age|g).*|media|feed.*",
    re.IGNORECASE,
)
_FRONT_PAGE = re.compile(r"https?://[^/?#]*/?", re.IGNORECASE)
_NUMBERED_PAGE = re.compile(r"\d{3}|/\d+/?$")
_SLUG_OR_DATE = re.compile(r"[^\W_]-[^\W_]++-[^\W_]|/20\d\d/")
_ARTICLE_ID = re.compile(r"(?:^|&)id=\d+(?:&|$)")
_GOOGLE_NEWS = re.compile(r"(?:https?://)?news\.google\.com/(?:[\w/]+/)?(?:articles|read)/([\w-]+)", re.ASCII)
# A protocol buffer's field 4, with its length, at the start of the article's token.
_GOOGLE_NEWS_FIELD = re.compile(rb'\x08."([\x80-\xff]?[\x00-\x7f])', re.DOTALL)
# The address may follow the copy's own id, and be followed by the words searched for.
_GOOGLE_CACHE = re.compile(
    r"(?:https?://)?webcache\.googleusercontent\.com/[^?]*\?(?:[^#]*?[&;])?q=cache(?::|%3[Aa])([^&#]+)"
)
_CACHED_ADDRESS = re.compile(r"(?:[\w-]{12}:)?(?:https?://)?(\S*)")
_PROOFPOINT = re.compile(r"(?:https?://)?urldefense(?:\.proofpoint)?\.com/v2/url\?(?:[^#]*?[&;])?u=([^&#]+)")
_TRANSLATED = ".translate.goog"


def unwrap(link: str) -> str:
    """The address that a link carries inside it, or else the link itself."""
    for _ in range(_MOST_LAYERS):
        if not (may_wrap(link) and len(link) <= LONGEST_LINK and (inner := _inner(link)) and _ADDRESS.match(inner)):
            break
        link = inner
    return link


def may_wrap(link: str) -> bool:
    """A quick test that every wrapper passes, and few other links."""
    return "http" in link[4:] or "goog" in link or "ampproject" in link or "archive." in link


def hides_address(link: str) -> bool:
    """Whether this is a Google News link of the newer kind, whose address only Google can look up."""
    return bool(_GOOGLE_NEWS.match(link)) and unwrap(link) == link


def _inner(link: str) -> str | None:
    if found := _WITHOUT_SCHEME.fullmatch(link):
        return f"https://{found[1]}"
    if found := _GOOGLE_NEWS.match(link):
        return _decode_google_news(found[1])
    if (found := _GOOGLE_CACHE.match(link)) and (found := _CACHED_ADDRESS.match(unquote_plus(found[1]))):
        return f"https://{found[1]}"
    if found := _PROOFPOINT.match(link):
        return unquote(found[1].replace("-", "%").replace("_", "/"))
    if found := _AT_END.fullmatch(link):
        address = unquote(found[1]) if "%" in found[1][:6] else found[1]
        # Servers fold the scheme's two slashes into one.
        return re.sub(r":/+", "://", address, count=1)
    host, path, query = parts.groups("") if (parts := _PARTS.match(link)) else ("", "", "")
    if host.endswith(_TRANSLATED):
        site = "-".join(piece.replace("-", ".") for piece in host.removesuffix(_TRANSLATED).split("--"))
        return f"https://{site}{link.partition(host)[2]}"
    return None if _SLUG_OR_DATE.search(path) else _in_query(path, query)


def _in_query(path: str, query: str) -> str | None:
    pairs = [pair.partition("=") for pair in query.replace("&amp;", "&").split("&")]
    addresses = {key: unquote(value) for key, _, value in pairs if value[:4].lower() == "http"}
    # A link that only names a site, as where to go next, is more likely a page of its own.
    addresses = {key: address for key, address in addresses.items() if not _FRONT_PAGE.fullmatch(address)}
    keys = [key for key in addresses if _TARGET_KEY.fullmatch(key)]
    if not (keys or _ARTICLE_ID.search(query) or _NUMBERED_PAGE.search(path)):
        keys = [key for key in addresses if not _OTHER_KEY.fullmatch(key)]
    if not keys:
        return None
    address = addresses[keys[0]]
    # Some wrappers encode it twice.
    return unquote(address) if "%" in address[:6] else address


def _decode_google_news(token: str) -> str | None:
    try:
        message = base64.urlsafe_b64decode(token + "==")
        if not (field := _GOOGLE_NEWS_FIELD.match(message)):
            return None
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(field[1]))
        return message[field.end() : field.end() + length].decode()
    except ValueError:
        return None
