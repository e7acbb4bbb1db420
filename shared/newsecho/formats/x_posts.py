"""Posts of X (Twitter), as versions 2 and 1.1 of its API give them."""

import re
from datetime import datetime, timedelta
from typing import Any

import msgspec

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import LostFieldError, identifier, whole_or_partly
from newsecho.formats.post_details import card_text, context_of, count_of, each, handle_of, member, parent_id
from newsecho.formats.x_edits import DIGITS_OF_OLD_ID, ID_EPOCH, EditChains
from newsecho.formats.x_objects import Includes, Object, Page, Profile, Tweet
from newsecho.text.languages import primary_language

POST_PAGE = re.compile(r"https?://(?:mobile\.|www\.)?(?:twitter|x)\.com/(?:i/web|\w+)/status/(\d+)")
_SHORT_LINK = re.compile(r"https?://t\.co/\w+")
_MEDIA_PAGE = re.compile(r"https?://(?:twitter|x)\.com/\w+/status/\d+/(?:photo|video)/\d")
_read_date = DateReader(learns=False).read

_decode_page = msgspec.json.Decoder(Page).decode
_NO_INCLUDES = Includes.of({})


def read_page(text: str | bytes, edits: EditChains) -> list[Post] | None:
    """A version 2 page, decoding only what is read. None unless it surely is one. A flaw raises ValueError."""
    page = _decode_page(text)
    if page.id is not None or page.text is not None:
        return None
    if isinstance(page.data, list):
        tweets, included = page.data, Includes(page.includes, {str(tweet.id) for tweet in page.data})
    else:
        tweets, included = [page.data], Includes(page.includes, ())
    posts = []
    for tweet in tweets:
        has_marks = tweet.edit_history_tweet_ids or (tweet.author_id and (tweet.public_metrics or tweet.entities))
        if not has_marks or tweet.text is None or tweet.urls is not None or tweet.deleted is not None:
            return None
        posts += _posts_of(tweet, included, edits)
    return posts


def read_tweet(value: Object, included: Includes = _NO_INCLUDES, *, edits: EditChains | None = None) -> list[Post]:
    """A retweet keeps its own id, author and time, and takes the original's whole text, links and context."""
    return _posts_of(msgspec.convert(value, Tweet), included, edits)


def _posts_of(tweet: Tweet, included: Includes, edits: EditChains | None) -> list[Post]:
    flaws: list[ValueError] = []
    parents = _parents(tweet, included)
    retweeted = parents.get("retweeted")
    shown = msgspec.convert(retweeted[1], Tweet) if retweeted and retweeted[1] else tweet
    text, links, context = _content(shown, parents if shown is tweet else _parents(shown, included), included)
    own_id = tweet.id_str or tweet.id
    post_id, deletions = _first_id(tweet, own_id, edits)
    created_at = _read_date(tweet.created_at) if tweet.created_at else None
    author, handle, followers = _author(tweet, included, flaws)
    # A retweet repeats the original's counts.
    likes, reposts = (None, None) if retweeted else _counts(tweet)
    answered, quoted = parents.get("replied_to"), retweeted or parents.get("quoted")
    post = Post(
        post_id,
        text,
        created_at,
        primary_language(shown.lang or tweet.lang),
        author,
        links,
        False,
        (created_at or _time_in(str(own_id))) if own_id and post_id != own_id and _differs(post_id, own_id) else None,
        None,
        None,
        context,
        _known_id(*answered, edits, flaws) if answered else None,
        _known_id(*quoted, edits, flaws) if quoted else None,
        handle,
        f"https://x.com/{handle or 'i'}/status/{own_id}" if str(own_id).isdecimal() else None,
        likes,
        reposts,
        followers,
    )
    return whole_or_partly([post, *deletions], flaws)


def _first_id(tweet: Tweet, own_id: Any, edits: EditChains | None) -> tuple[str, list[Post]]:
    """Every edit gets a new id, so the first one stands for them all. With it, its deletion if that came first."""
    versions, history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids, tweet.edit_history
    first_id = identifier((versions[0] if versions else history and history.initial_tweet_id) or own_id)
    if not edits:
        return first_id, []
    if first_id != str(own_id) or (history and history.initial_tweet_id) or (versions and len(versions) > 1):
        listed = versions or (history and history.edit_tweet_ids) or ()
        return first_id, edits.link(first_id, [str(own_id), *map(str, listed)])
    if len(first_id) <= DIGITS_OF_OLD_ID:
        edits.note_old_id(first_id)
    return first_id, []


def _differs(first_id: str, own_id: object) -> bool:
    """An id may come as a number."""
    return first_id != str(own_id).removesuffix(".0")


def _time_in(post_id: str) -> datetime | None:
    """An id's high bits count the milliseconds from X's epoch."""
    is_number = post_id.isdecimal() and len(post_id) < 20
    return ID_EPOCH + timedelta(milliseconds=int(post_id) >> 22) if is_number else None


def _author(tweet: Tweet, included: Includes, flaws: list[ValueError]) -> tuple[str | None, str | None, int | None]:
    """The author's id, handle and followers."""
    author, handle, followers = tweet.author_id, None, None
    if user := tweet.user:
        author, handle, followers = author or user.id_str or user.id, user.screen_name, user.followers_count
    elif (
        profile := msgspec.convert(tweet.author, Profile)
        if type(tweet.author) is dict
        else included.users.get(str(author))
    ):
        author, handle = author or profile.id, profile.username
        followers = member(profile.public_metrics, "followers_count")
    try:
        author = identifier(author, "author's id") if author else None
    except ValueError as error:
        author = None
        flaws.append(LostFieldError(error))
    return author, author and handle_of(handle), count_of(followers)


def _counts(tweet: Tweet) -> tuple[int | None, int | None]:
    if type(counts := tweet.public_metrics) is dict:
        return count_of(counts.get("like_count")), count_of(counts.get("retweet_count", counts.get("repost_count")))
    return count_of(tweet.favorite_count), count_of(tweet.retweet_count)


def _parents(tweet: Tweet, included: Includes) -> dict[str, tuple[Any, Any]]:
    """By version 2's name for the relation: the other post's id, and that post if it is given."""
    parents: dict[str, tuple[Any, Any]] = {}
    for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
        # twarc's flattened form has the post in place of the reference.
        other = reference if "text" in reference else included.posts.get(str(reference.get("id")))
        parents[str(reference.get("type"))] = reference.get("id"), other
    if answered := tweet.in_reply_to_status_id_str or tweet.in_reply_to_status_id:
        parents["replied_to"] = answered, None
    if (quoted := tweet.quoted_status_id_str or tweet.quoted_status_id) or tweet.quoted_status:
        parents["quoted"] = quoted or member(tweet.quoted_status, "id_str"), tweet.quoted_status
    if original := tweet.retweeted_status:
        parents["retweeted"] = original.get("id_str") or original.get("id"), original
    return parents


def _known_id(given: Any, post: Any, edits: EditChains | None, flaws: list[ValueError]) -> str | None:
    """A reference names one version of a post, which is known by its first."""
    if type(post) is dict:
        versions = post.get("edit_history_tweet_ids") or post.get("edit_history_post_ids")
        first = versions[0] if versions and type(versions) is list else member(post, "edit_history", "initial_tweet_id")
        given = first or given
    known = parent_id(given, flaws)
    return edits.first_id(known) if edits and known else known


def _content(tweet: Tweet, parents: dict[str, tuple[Any, Any]], included: Includes) -> tuple[str, tuple[str, ...], str]:
    """The post's text, links and context."""
    text, links, cards, alt_texts = _own_content(tweet, included)
    quoted_id, quoted = parents.get("quoted", (None, None))
    # A quoted post that is a record of the same page is matched itself, and passes its match on.
    if quoted and str(quoted_id) not in included.own_ids:
        try:
            words, other_links, other_cards, other_alts = _own_content(msgspec.convert(quoted, Tweet), included)
        except ValueError:
            pass
        else:
            cards, alt_texts = [*cards, words, *other_cards], alt_texts + other_alts
            if all(map(POST_PAGE.match, links)):
                links = tuple(dict.fromkeys(links + other_links))
    return text, links, context_of(cards + alt_texts) if cards or alt_texts else ""


def _own_content(tweet: Tweet, included: Includes) -> tuple[str, tuple[str, ...], list[str], list[Any]]:
    """The post's text, links, link cards and alt texts."""
    body = tweet.note_tweet or tweet.note_post or tweet.extended_tweet or tweet
    text = body.full_text if body.text is None else body.full_text or body.text
    if text is None:
        raise ValueError("the post has no text")
    # X escapes these three and no others. Links go in afterwards, since they are not escaped.
    if "&" in text:
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    cards = [card_text(member(tweet.card, "title"), member(tweet.card, "description"))] if tweet.card else []
    media = body.extended_entities or tweet.extended_entities or tweet.attachments
    alt_texts = _alt_texts(media, included) if type(media) is dict else []
    entities = body.entities or tweet.entities
    if not (entities and (entities.urls or entities.media)):
        return text.strip(), (), cards, alt_texts
    targets = {link.url: "" for link in entities.media or ()}
    for link in entities.urls or ():
        card = link.unwound or link
        target = link.unwound_url or (link.unwound and link.unwound.url) or link.expanded_url or link.url
        targets[link.url] = "" if link.media_key or _MEDIA_PAGE.match(target) else target
        if card.title and not POST_PAGE.match(target):
            cards.append(card_text(card.title, card.description))
    text = _SHORT_LINK.sub(lambda short: targets.get(short[0], short[0]), text).strip()
    return text, tuple(dict.fromkeys(filter(None, targets.values()))), cards, alt_texts


def _alt_texts(holder: Object, included: Includes) -> list[Any]:
    if media := holder.get("media"):
        return [text for key in ("alt_text", "ext_alt_text", "description") for text in each(media, key) if text]
    keys = holder.get("media_keys")
    return [included.alt_texts.get(str(key)) for key in keys] if included.alt_texts and type(keys) is list else []
