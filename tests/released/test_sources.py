import contextlib
import shutil
import sqlite3
from pathlib import Path

from newsecho_services.sources.config import BlueskyConfig, MastodonConfig, XConfig
from tests.formats.wire import NOON_US, bluesky_commit, mastodon_status, mastodon_uri, x_post
from tests.sources.harness import Running
from tests.sources.servers import TOKEN, JetstreamServer, MastodonServer, XServer

RELEASED = Path(__file__).with_name("sources")


def test_the_streams_go_on_from_the_first_releases_cursors_and_remember_its_posts(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSECHO_MASTODON_TOKEN", TOKEN)
    monkeypatch.setenv("NEWSECHO_X_TOKEN", TOKEN)
    with JetstreamServer() as bluesky, MastodonServer() as mastodon, XServer() as x:
        ports = f":{(RELEASED / 'mastodon-port.txt').read_text().strip()} ", f":{mastodon.port} "
        path = shutil.copy(RELEASED / "sources.sqlite", tmp_path)
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as state:
            for table in ("cursors", "mastodon_uris"):
                state.execute(f"UPDATE {table} SET key = replace(key, ?, ?)", ports)
        bluesky.publish(bluesky_commit("a", "old"), bluesky_commit("b", "bluesky"), time_us=NOON_US)
        mastodon.publish(("update", mastodon_status(1, "old")), ("update", mastodon_status(2, "mastodon")))
        with Running(
            tmp_path,
            bluesky=BlueskyConfig(urls=(bluesky.ws_url,)),
            mastodon=(MastodonConfig(server=mastodon.url),),
            x=XConfig(url=x.url),
        ) as run:
            run.until(lambda: mastodon.listeners and x.listeners and "mastodon" in run.texts)
            mastodon.publish(("delete", "1"))
            x.publish({"data": x_post(1, "old")}, {"data": x_post(2, "x")})
            run.until(lambda: {"", "bluesky", "x"} <= set(run.texts))
    assert sorted(run.texts) == ["", "bluesky", "mastodon", "x"]
    assert [post.id for post in run.posts if post.deleted] == [mastodon_uri(1)]
    assert int(bluesky.connections[0].query["cursor"]) == NOON_US - 5_000_000
