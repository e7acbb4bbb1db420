"""How much memory a post takes, for those that keep many."""

from msgspec.structs import replace

from newsecho.core.events import LONGEST_LINK
from newsecho.core.records import Post
from newsecho.core.settings import KEPT_CHARACTERS, KEPT_LINKS, LONGEST_POST

# Python keeps about this many bytes beside each string.
_URL_OVERHEAD = 60


def characters_of(post: Post) -> int:
    """About how much memory the post's strings take."""
    count = len(post.text) + len(post.id) + len(post.context) + len(post.author or "") + len(post.lang or "")
    if post.reply_to or post.quote_of or post.handle or post.permalink:
        count += (
            len(post.reply_to or "") + len(post.quote_of or "") + len(post.handle or "") + len(post.permalink or "")
        )
    return count + sum(map(len, post.urls)) + _URL_OVERHEAD * len(post.urls) if post.urls else count


def shortened(post: Post) -> Post:
    """The post, or if it is longer than any network allows, as much of it as the monitor keeps."""
    if characters_of(post) <= LONGEST_POST:
        return post
    urls = tuple(url[:LONGEST_LINK] for url in post.urls[:KEPT_LINKS])
    return replace(post, text=post.text[:KEPT_CHARACTERS], context=post.context[:KEPT_CHARACTERS], urls=urls)
