"""Posts as X's own site is sent them, and as Zeeschuimer saves them."""

import contextlib
from typing import Any

import msgspec

from newsecho.formats.post_details import each, member


class _Note(msgspec.Struct):
    text: str | None = None
    entity_set: dict[str, Any] | None = None


class _Tweet(msgspec.Struct):
    legacy: dict[str, Any]
    rest_id: str | None = None
    note_tweet: dict[str, dict[str, _Note] | bool] = {}
    edit_control: dict[str, Any] = {}
    core: Any = None
    card: Any = None
    quoted_status_result: Any = None


def as_version_1(value: Any) -> dict[str, Any]:
    """The post in the shape that `read_tweet` takes."""
    # A post with limited reach is wrapped once more.
    web = msgspec.convert(value.get("tweet", value) if type(value) is dict else value, _Tweet)
    tweet = {"id_str": web.rest_id, "author_id": web.legacy.get("user_id_str"), **web.legacy}
    if isinstance(results := web.note_tweet.get("note_tweet_results"), dict) and (note := results.get("result")):
        tweet["note_tweet"] = {"text": note.text, "entities": note.entity_set} if note.text else None
    if retweeted := member(web.legacy, "retweeted_status_result", "result"):
        tweet["retweeted_status"] = as_version_1(retweeted)
    if quoted := member(web.quoted_status_result, "result"):
        # In place of a deleted post there is only a notice.
        with contextlib.suppress(ValueError):
            tweet["quoted_status"] = as_version_1(quoted)
    if user := member(web.core, "user_results", "result"):
        name = member(user, "core", "screen_name") or member(user, "legacy", "screen_name")
        tweet["user"] = {"screen_name": name, "followers_count": member(user, "legacy", "followers_count")}
    if bindings := member(web.card, "legacy", "binding_values"):
        pairs = zip(each(bindings, "key"), each(bindings, "value"), strict=True)
        tweet["card"] = {key: member(one, "string_value") for key, one in pairs if key in ("title", "description")}
    return tweet | {"edit_history": {"initial_tweet_id": web.edit_control.get("initial_tweet_id")}}
