"""The text and links of an HTML fragment, in linear time."""

import html
import re

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_ATTRIBUTES = r"""(?:[^<>"]++|"[^"<]*+"|")*+"""
_BREAK = re.compile(
    rf"</?(?:p|br|div|li|[uod]l|h[1-6r]|t[rdh]|blockquote|pre|fig[a-z]+|section|img)\b{_ATTRIBUTES}>",
    re.IGNORECASE,
)
_TAG = re.compile(rf"<[a-zA-Z/!?]{_ATTRIBUTES}>")
_ANCHOR = re.compile(rf"<a\s({_ATTRIBUTES})>", re.IGNORECASE)
_HREF = re.compile(r'\bhref="(https?://[^"]+)"')
_MENTION_OR_TAG = re.compile(r'\b(?:class|rel)="[^"]*\b(?:mention|hashtag|tag)\b')
_SIGN_OF_HTML = re.compile(r"<(?:/(?:p|div|a|b|i|em|strong|span|li|h[1-6])>|p>|br ?/?>|img )")


def text_of(body: str) -> str:
    """The text of a body that may or may not be HTML."""
    return html_text(body) if "<" in body and _SIGN_OF_HTML.search(body) else body


def html_text(fragment: str) -> str:
    """Paragraphs and breaks become lines; inline tags join what they split."""
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", _HIDDEN.sub("", fragment))))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def html_links(fragment: str) -> list[str]:
    """Where the anchors lead, other than mentions and hashtags."""
    return [
        html.unescape(href[1])
        for attributes in _ANCHOR.findall(fragment)
        if (href := _HREF.search(attributes)) and not _MENTION_OR_TAG.search(attributes)
    ]
