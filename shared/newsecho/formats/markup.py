"""The text and links of an HTML fragment, in linear time."""

import html
import re
from collections.abc import Iterable

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|figcaption)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_ATTRIBUTES = r"""(?:[^<>"]++|"[^"<]*+"|")*+"""
_BREAK = re.compile(
    rf"</?(?:p|br|div|li|[uod]l|h[1-6r]|t[rdh]|blockquote|pre|fig[a-z]+|section|img)\b{_ATTRIBUTES}>",
    re.IGNORECASE,
)
_TAG = re.compile(rf"<[a-zA-Z/!?]{_ATTRIBUTES}>")
_ANCHOR = re.compile(rf"<a\s({_ATTRIBUTES})>", re.IGNORECASE)
_HREF = re.compile(r'\bhref="(https?://[^"]+)"')
_MENTION_OR_TAG = re.compile(r'\b(?:class|rel)="[^"]*\b(?:mention|hashtag|tag)\b')
# "RE: <link>", which a server adds to a quote for the apps that cannot show one.
_QUOTE_FALLBACK = re.compile(
    r"""<(?:p|span) class=["']quote-inline["']>(?:(?!<a\s|</(?:p|span)>).)*+(?:<a\s.*?(?:</a>|\Z))?""", re.DOTALL
)
# How a text ends when a feed or a news API has cut it.
_CUT = re.compile(r"(?:…|\.\.\.)\]?\Z|(?P<count>\[\+?\d+ chars\])\Z")
_CUT_WITHIN = 30
_SIGN_OF_HTML = re.compile(r"<(?:/(?:p|div|a|b|i|em|strong|span|li|h[1-6])>|p>|br ?/?>|img )")


def text_of(body: str) -> str:
    """The text of a body that may or may not be HTML."""
    return html_text(body) if "<" in body and _SIGN_OF_HTML.search(body) else body


def with_summary(texts: Iterable[str]) -> str:
    """An article's first text that is not empty. If that is a cut stub, the next one goes before it."""
    others = filter(None, texts)
    text = next(others, "")
    if not (cut := _CUT.search(text, max(len(text) - _CUT_WITHIN, 0))):
        return text
    stub, summary = text[: cut.start()].rstrip(" .…["), next(others, "")
    if stub in summary:
        return summary
    text = text[: cut.start()].rstrip() if cut["count"] else text
    return text if summary.rstrip(" .…[]") in text else f"{summary}\n{text}"


def html_text(fragment: str) -> str:
    """Paragraphs and breaks become lines; inline tags join what they split."""
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", _HIDDEN.sub("", _unquoted(fragment)))))
    return "\n".join([" ".join(words) for words in map(str.split, text.split("\n")) if words])


def html_links(fragment: str) -> list[str]:
    """Where the anchors lead, other than mentions and hashtags."""
    if "href=" not in fragment:
        return []
    return [
        html.unescape(href[1])
        for attributes in _ANCHOR.findall(_unquoted(fragment))
        if (href := _HREF.search(attributes)) and not _MENTION_OR_TAG.search(attributes)
    ]


def _unquoted(fragment: str) -> str:
    return _QUOTE_FALLBACK.sub("", fragment) if "quote-inline" in fragment else fragment
