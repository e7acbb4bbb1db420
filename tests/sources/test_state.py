import contextlib
import sqlite3

import pytest

from newsecho.core.errors import InputError
from newsecho_services.sources.config import BlueskyConfig, FeedsConfig
from newsecho_services.sources.state import State
from tests.formats.wire import bluesky_commit, rss
from tests.sources.harness import Running
from tests.sources.servers import FeedServer, JetstreamServer


def test_a_state_file_of_another_kind_is_refused(tmp_path):
    (path := tmp_path / "state").write_text("not a database, " * 20)
    with pytest.raises(InputError, match=r"cannot hold the sources' state.*remove it"):
        State(path)


def test_a_table_that_cannot_be_emptied_is_explained(tmp_path):
    with contextlib.closing(State(tmp_path / "state")) as state:
        with contextlib.closing(sqlite3.connect(tmp_path / "state", isolation_level=None)) as other:
            other.execute("DROP TABLE feeds")
        with pytest.raises(InputError, match="cannot hold the sources' state"):
            state.forget("feeds")


@pytest.mark.parametrize(
    "damage", ["UPDATE feeds SET value = x'00ff'", "UPDATE feeds SET value = NULL", "DROP TABLE feeds"]
)
def test_damage_while_running_stops_it_with_the_file_and_the_remedy(tmp_path, damage):
    with (
        FeedServer({"/feed": rss({"guid": "1", "title": "Flood"})}) as server,
        JetstreamServer() as stream,
        pytest.raises(InputError, match=r"sources\.sqlite cannot hold.*remove it"),
        Running(
            tmp_path, feeds=FeedsConfig(lists=(f"{server.url}/feed",)), bluesky=BlueskyConfig(urls=(stream.ws_url,))
        ) as run,
    ):
        run.until(lambda: run.metric("delivered_total", source="feeds"))
        with contextlib.closing(sqlite3.connect(tmp_path / "sources.sqlite", isolation_level=None)) as state:
            state.execute(damage)
        # The last batch saved is still read from memory, until another follows it.
        stream.publish(bluesky_commit("a", "a"))
        run.until(lambda: False)


def test_a_full_disk_stops_it_with_the_remedy_and_the_next_run_loses_nothing(tmp_path, monkeypatch):
    connect = sqlite3.connect

    def connect_to_a_small_disk(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 20")
        return connection

    with JetstreamServer() as server:
        server.publish(*(bluesky_commit(f"k{number}", str(number)) for number in range(2000)))
        config = BlueskyConfig(urls=(server.ws_url,))
        with (
            monkeypatch.context() as patch,
            pytest.raises(InputError, match=r"sources\.sqlite.*disk is full.*has room"),
        ):
            patch.setattr(sqlite3, "connect", connect_to_a_small_disk)
            with Running(tmp_path, bluesky=config) as full:
                full.until(lambda: False)
        with Running(tmp_path, bluesky=config) as run:
            run.until(lambda: "1999" in run.texts)
    assert {*full.texts, *run.texts} == set(map(str, range(2000)))
