"""Which sources to follow, as flags or a TOML file give them."""

import contextlib
import ipaddress
import os
import tomllib
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import msgspec
from yarl import URL

from newsecho.core.errors import InputError
from newsecho.formats.dates import parse_zone
from newsecho.formats.options import DateOrder
from newsecho.text.languages import primary_language

_Seconds = Annotated[float, msgspec.Meta(gt=0, le=7 * 86_400)]

JETSTREAM_URLS = ("wss://jetstream.us-east.bsky.network", "wss://jetstream.us-west.bsky.network")
_MASTODON_STREAMS = ("public", "public:local", "public:remote")


class _Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class BlueskyConfig(_Section, frozen=True):
    """The Jetstream servers to follow."""

    # Tried in turn. A path of /subscribe means version 1, and no path means whichever the server has.
    urls: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] = JETSTREAM_URLS
    silence: _Seconds = 30

    def __post_init__(self) -> None:
        for url in self.urls:
            check_url(url, "wss", "ws")


class MastodonConfig(_Section, frozen=True):
    """One stream of one Mastodon server."""

    server: str
    stream: str = "public"
    token_env: str = "NEWSECHO_MASTODON_TOKEN"
    # The server sends a heartbeat every 15 seconds.
    silence: _Seconds = 45

    def __post_init__(self) -> None:
        check_url(self.url, "https", "http")
        if self.stream not in _MASTODON_STREAMS and not self.hashtag.replace("_", "").isalnum():
            raise ValueError(f"a Mastodon stream is one of {', '.join(_MASTODON_STREAMS)} or hashtag:NAME")

    @property
    def url(self) -> str:
        """The server's address, with https if it names no scheme."""
        return (self.server if "://" in self.server else f"https://{self.server}").rstrip("/")

    @property
    def origin(self) -> str:
        """Whose posts the stream has: "local", "remote", or "" for both."""
        return self.stream.removeprefix("public:") if self.stream.startswith("public:") else ""

    @property
    def hashtag(self) -> str:
        """The tag that is followed, without its #, or "" for another kind of stream."""
        return self.stream.removeprefix("hashtag:").lstrip("#") if self.stream.startswith("hashtag:") else ""


class XConfig(_Section, frozen=True):
    """X's filtered stream, and its rules."""

    rules: tuple[str, ...] = ()
    backfill: bool = False
    url: str = "https://api.x.com"
    token_env: str = "NEWSECHO_X_TOKEN"
    # X sends a heartbeat every 20 seconds.
    silence: _Seconds = 30

    def __post_init__(self) -> None:
        check_url(self.url, "https", "http")


class FeedsConfig(_Section, frozen=True):
    """The feeds to poll, how often, and how to read their dates."""

    # Each is a feed's URL, a file of URLs, an OPML file, or the name of a starter list.
    lists: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    every: _Seconds = 300
    deadline: _Seconds = 30
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    # Whether to fetch each article's page, and the least pause between two requests to one host for that.
    full_text: bool = False
    page_pause: _Seconds = 2

    def __post_init__(self) -> None:
        parse_zone(self.timezone)


class SourcesConfig(_Section, frozen=True):
    """Every source of a run, and what they have in common."""

    bluesky: BlueskyConfig | None = None
    mastodon: tuple[MastodonConfig, ...] = ()
    x: XConfig | None = None
    feeds: FeedsConfig | None = None
    # Of posts. With none, every language is kept.
    languages: tuple[str, ...] = ()
    # Private addresses or networks to which a server may send us on.
    allow_addresses: tuple[str, ...] = ()
    # Sent with every request. Some outlets serve their feeds only to the agents that they know.
    user_agent: str = msgspec.field(default_factory=lambda: f"newsecho/{version('newsecho')}")

    def __post_init__(self) -> None:
        if not (self.user_agent.strip() and self.user_agent.isascii() and self.user_agent.isprintable()):
            raise ValueError("a user agent is one line of ASCII text")
        for network in self.allow_addresses:
            ipaddress.ip_network(network, strict=False)
        for language in self.languages:
            if not 2 <= len(primary_language(language) or "") <= 3:
                raise ValueError(f"{language!r} is not a language code such as en or pt")
        tokens = {(server.token_env, server.url) for server in self.mastodon}
        if len(tokens) > len(dict(tokens)):
            raise ValueError("each Mastodon server needs its own token_env, or one would get another's token")

    def __bool__(self) -> bool:
        return bool(self.bluesky or self.mastodon or self.x or self.feeds)


def read_config(path: Path) -> SourcesConfig:
    """Feed lists that the file names are found from the file's own folder."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
        if isinstance(settings.get("mastodon"), dict):
            settings["mastodon"] = [settings["mastodon"]]
        config = msgspec.convert(settings, SourcesConfig)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    if config.feeds is None:
        return config
    lists = [str(path.parent / name) if (path.parent / name).is_file() else name for name in config.feeds.lists]
    return msgspec.structs.replace(config, feeds=msgspec.structs.replace(config.feeds, lists=tuple(lists)))


def check_url(url: str, *schemes: str) -> None:
    """Raises ValueError, which does not repeat the URL, since it may hold a secret."""
    with contextlib.suppress(ValueError):
        if (parsed := URL(url)).scheme in schemes and parsed.host and parsed.port:
            return
    raise ValueError(f"a URL here starts with {' or '.join(f'{scheme}://' for scheme in schemes)} and a host")


def bearer_header(variable: str, service: str) -> dict[str, str]:
    """The header for the token in that environment variable. Raises InputError if there is no usable one."""
    token = os.environ.get(variable, "").strip().removeprefix("Bearer ")
    if not token:
        raise InputError(f"{service} needs an access token in the environment variable {variable}")
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"the token in {variable} has characters that no token has")
    return {"Authorization": f"Bearer {token}"}
