"""The options that choose live sources, for `ingest` and `watch`."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from newsecho_services.cli.options import Command, with_options
from newsecho_services.infra.console.file_options import reading_settings

if TYPE_CHECKING:
    from newsecho_services.sources.config import SourcesConfig

_SECONDS = click.FloatRange(0, min_open=True)

_OPTIONS: dict[str, dict[str, Any]] = {
    "sources": {
        "type": click.Path(exists=True, dir_okay=False, path_type=Path),
        "help": "A TOML file of sources. The flags add to it or override it.",
    },
    "feeds": {
        "multiple": True,
        "metavar": "LIST",
        "help": "A feed's URL, a file of URLs, an OPML file, or a starter list: brazil or english. Repeatable.",
    },
    "poll_every": {"type": _SECONDS, "metavar": "SECONDS", "help": "Between polls of a feed.  [default: 300]"},
    "full_text": {"is_flag": True, "help": "Fetch the page of each article in the feeds, where robots.txt allows."},
    "bluesky": {"is_flag": True, "help": "Follow Bluesky's Jetstream, which needs no key."},
    "bluesky_url": {
        "multiple": True,
        "metavar": "URL",
        "help": "Follow this Jetstream server; a path of /subscribe means version 1. Repeat it for fallbacks.",
    },
    "mastodon": {"metavar": "SERVER", "help": "Follow a Mastodon server, with the token in NEWSECHO_MASTODON_TOKEN."},
    "mastodon_stream": {
        "metavar": "NAME",
        "help": "public, public:local, public:remote or hashtag:NAME.  [default: public]",
    },
    "x": {"is_flag": True, "help": "Follow X's filtered stream, with the token in NEWSECHO_X_TOKEN."},
    "x_rule": {"multiple": True, "metavar": "RULE", "help": "Follow X with this rule. Repeatable."},
    "x_url": {"metavar": "URL", "help": "Follow X through this server instead of its own."},
    "lang": {
        "multiple": True,
        "metavar": "CODES",
        "help": "Keep only posts in these languages, as in en,pt, and those of no known language.",
    },
    "silence": {
        "type": _SECONDS,
        "metavar": "SECONDS",
        "help": "Reconnect when a stream is silent this long.  [default: 30; 45 for Mastodon]",
    },
    "allow_address": {
        "multiple": True,
        "metavar": "NETWORK",
        "help": "A private address or network that redirects and articles' links may lead to. Repeatable.",
    },
    "user_agent": {"metavar": "TEXT", "help": "The User-Agent header of every request.  [default: newsecho/VERSION]"},
}


def source_options(command: Command) -> Command:
    """Adds the options, and hands them to the command as `sources`: a `SourcesConfig`, false if empty."""

    @functools.wraps(command)
    def gather(**others: Any) -> None:
        flags = {name: others.pop(name) for name in _OPTIONS}
        command(sources=_configure(flags), **others)

    options = [click.option(f"--{name.replace('_', '-')}", **attributes) for name, attributes in _OPTIONS.items()]
    return with_options(options, gather)


def _configure(flags: dict[str, Any]) -> "SourcesConfig":
    import msgspec

    from newsecho_services.sources.config import SourcesConfig, read_config

    settings = msgspec.to_builtins(read_config(flags["sources"]) if flags["sources"] else SourcesConfig())
    _add_sources(settings, flags)
    if flags["lang"]:
        settings["languages"] = ",".join(flags["lang"]).replace(",", " ").split()
    settings["allow_addresses"] = [*settings["allow_addresses"], *flags["allow_address"]]
    if flags["user_agent"] is not None:
        settings["user_agent"] = flags["user_agent"]
    if settings["feeds"]:
        reading = {name: str(value) for name, value in reading_settings().items() if name in ("timezone", "date_order")}
        settings["feeds"] |= _given(every=flags["poll_every"], full_text=flags["full_text"], **reading)
    elif flags["full_text"]:
        raise click.UsageError("--full-text needs --feeds.")
    for stream in (settings["bluesky"], settings["x"], *settings["mastodon"]):
        if flags["silence"] and stream is not None:
            stream["silence"] = flags["silence"]
    try:
        config = msgspec.convert(settings, SourcesConfig)
    except msgspec.ValidationError as error:
        raise click.UsageError(str(error)) from None
    if flags["sources"] and not config:
        raise click.UsageError(f"{flags['sources']} names no source: [feeds], [bluesky], [[mastodon]] or [x].")
    return config


def _add_sources(settings: dict[str, Any], flags: dict[str, Any]) -> None:
    if flags["bluesky"] or flags["bluesky_url"]:
        settings["bluesky"] = (settings["bluesky"] or {}) | _given(urls=flags["bluesky_url"])
    if flags["x"] or flags["x_rule"] or flags["x_url"]:
        settings["x"] = (settings["x"] or {}) | _given(rules=list(filter(None, flags["x_rule"])), url=flags["x_url"])
    if flags["mastodon"] == "":
        raise click.UsageError("--mastodon needs a server, such as social.example.")
    if flags["mastodon"]:
        server = _given(server=flags["mastodon"], stream=flags["mastodon_stream"])
        settings["mastodon"] = [*settings["mastodon"], server]
    elif flags["mastodon_stream"]:
        raise click.UsageError("--mastodon-stream needs --mastodon.")
    if flags["feeds"]:
        feeds = settings["feeds"] or {"lists": ()}
        settings["feeds"] = feeds | {"lists": [*feeds["lists"], *flags["feeds"]]}


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
