"""The text and links of an HTML fragment, in linear time."""

import html
import re

from newsecho.core.records import Article
from newsecho.text.outlets import content_of

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|figcaption)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_ATTRIBUTES = r"""(?:[^<>"]++|"[^"<]*+"|")*+"""
_BREAK = re.compile(
    rf"</?(?:p|br|div|li|[uod]l|h[1-6r]|t[rdh]|blockquote|pre|fig[a-z]+|section|img)\b{_ATTRIBUTES}>",
    re.IGNORECASE,
)
# Sites older than <figcaption> mark a caption by its class. One that is never closed ends at the next paragraph.
_CAPTION = re.compile(
    r"""<(p|div|span|dd|small)\s[^<>]{0,200}?class=["'](?:[\w -]{0,200} )?"""
    r"""(?:wp-caption-\w+|caption(?:-text)?|(?:image|img|photo|media)[-_]{1,2}(?:caption|credit))["' ]"""
    r".*?(?:</\1\s*>|(?=<p[\s>])|\Z)",
    re.DOTALL,
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8});")
_TAG = re.compile(rf"<[a-zA-Z/!?]{_ATTRIBUTES}>")
_ANCHOR = re.compile(rf"<a\s({_ATTRIBUTES})>", re.IGNORECASE)
_HREF = re.compile(r'\bhref="(https?://[^"]+)"')
_MENTION_OR_TAG = re.compile(r'\b(?:class|rel)="[^"]*\b(?:mention|hashtag|tag)\b')
# "RE: <link>", which a server adds to a quote for the apps that cannot show one.
_QUOTE_FALLBACK = re.compile(
    r"""<(?:p|span) class=["']quote-inline["']>(?:(?!<a\s|</(?:p|span)>).)*+(?:<a\s.*?(?:</a>|\Z))?""", re.DOTALL
)
# How a text ends when a feed or a news API has cut it: an ellipsis, and perhaps a few words such as "Read more".
_CUT = re.compile(r"[\[(]?(?:…|\.\.\.)[^.…]*\Z")
_COUNT = re.compile(r"[\[(]\+?\d+ (?:chars|characters|symbols|words)[\])]\Z")
_CUT_WITHIN = 30
# A body that has this much of the summary's opening has the summary.
_OPENING = 80
_SIGN_OF_HTML = re.compile(r"<(?:/(?:p|div|a|b|i|em|strong|span|li|h[1-6])>|p>|br ?/?>|img )")


def text_of(body: str) -> str:
    """The text of a body that may or may not be HTML."""
    if "<" in body and _SIGN_OF_HTML.search(body):
        return html_text(body)
    # Only with its semicolon, since a link may have `&copy=1`.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), body) if "&" in body else body


def with_summary(body: str, summary: str) -> str:
    """An article's text. The summary goes first if the body lacks it, as a stub or a paywall's notice does."""
    if body.endswith(("]", ")")) and (count := _COUNT.search(body, max(len(body) - _CUT_WITHIN, 0))):
        body = body[: count.start()].rstrip()
    if not (summary and body.strip()):
        return summary or body
    if len(body) < len(summary) + _CUT_WITHIN and _uncut(body) in summary:
        return summary
    if summary[:_OPENING] in body:
        return body
    # A footer would no longer be at the end, where it is looked for.
    _, summary = content_of(Article("", text=summary))
    opening = _uncut(summary)[:_OPENING].replace("\n", " ")
    return body if opening in body.replace("\n", " ") else f"{summary}\n{body}"


def _uncut(text: str) -> str:
    end = text[-_CUT_WITHIN:]
    cut = _CUT.search(end) if "…" in end or "..." in end else None
    return (text.removesuffix(cut[0]) if cut else text).rstrip(" .")


def html_text(fragment: str) -> str:
    """Paragraphs and breaks become lines; inline tags join what they split."""
    if "caption" in fragment or "credit" in fragment:
        fragment = _CAPTION.sub("\n", fragment)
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
