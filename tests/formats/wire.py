"""Invented posts and news in the shapes that the networks and feeds send."""

from datetime import UTC, datetime
from xml.sax.saxutils import escape

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"
NOON_US = 1_798_891_200_000_000  # 2027-01-02T12:00:00Z


def iso(time_us):
    return datetime.fromtimestamp(time_us / 1e6, UTC).isoformat().replace("+00:00", "Z")


def bluesky_uri(rkey, did="did:plc:author"):
    return f"at://{did}/{POSTS}/{rkey}"


def bluesky_commit(rkey, text=None, *, operation="create", did="did:plc:author", rev=None, **record):
    """An event without its time and envelope, which `jetstream_frame` adds."""
    commit = {"rev": rev or f"{operation}{rkey}", "operation": operation, "collection": POSTS, "rkey": rkey}
    if operation != "delete":
        commit |= {"cid": "bafyinvented", "record": {"$type": POSTS, "text": text, **record}}
    return {"did": did, "kind": "commit", "commit": commit}


def bluesky_repost(rkey, subject=None, *, did="did:plc:author"):
    """With no subject, its deletion."""
    event = bluesky_commit(rkey, operation="create" if subject else "delete", did=did, subject={"uri": subject})
    event["commit"]["collection"] = REPOSTS
    event["commit"].get("record", {}).pop("text", None)
    return event


def bluesky_account(did, status):
    return {"did": did, "kind": "account", "account": {"did": did, "active": status is None, "status": status}}


def bluesky_sync(did="did:plc:author"):
    return {"did": did, "kind": "sync", "sync": {"did": did, "rev": "resync", "blocks": {"$bytes": ""}}}


def jetstream_frame(event, version, time_us=NOON_US, seq=1):
    if version == 1:
        return {**event, "time_us": time_us}
    body = event["commit"] if event["kind"] == "commit" else {event["kind"]: event[event["kind"]]}
    kind = f"network.bsky.jetstream.subscribeEvents#{event['kind']}"
    return {
        "$type": "message",
        "payload": {"$type": kind, "seq": seq, "did": event["did"], "time": iso(time_us), **body},
    }


def mastodon_uri(status_id):
    return f"https://social.example/users/reader/statuses/{status_id}"


def mastodon_status(status_id, text, **fields):
    return {
        "id": str(status_id),
        "uri": mastodon_uri(status_id),
        "created_at": iso(NOON_US),
        "edited_at": None,
        "visibility": "public",
        "language": "en",
        "spoiler_text": "",
        "content": f"<p>{escape(text)}</p>",
        "reblog": None,
        "card": None,
        "account": {"id": "7", "acct": "reader", "url": "https://social.example/@reader", "noindex": False},
        **fields,
    }


def x_post(post_id, text, **fields):
    return {
        "id": str(post_id),
        "text": text,
        "author_id": "42",
        "lang": "en",
        "created_at": iso(NOON_US),
        "edit_history_tweet_ids": [str(post_id)],
        **fields,
    }


def rss(*items, language="en"):
    """Each item is a dict from tag to text."""
    body = "".join(
        "<item>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in item.items()) + "</item>\n"
        for item in items
    )
    head = f"<title>Example Daily</title><link>https://daily.example/</link><language>{language}</language>"
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0"><channel>{head}\n{body}</channel></rss>'.encode()
    )
