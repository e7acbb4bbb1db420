import click
import msgspec
import pytest
from click.testing import CliRunner

from newsecho.core.errors import InputError
from newsecho.formats.dates import parse_zone
from newsecho_services.cli.source_options import source_options
from newsecho_services.infra.console.file_options import FilesCommand
from newsecho_services.sources.config import JETSTREAM_URLS, read_config
from newsecho_services.sources.feed_lists import STARTER_LISTS, feed_urls
from tests.formats.wire import rss
from tests.sources.harness import Running
from tests.sources.servers import FeedServer


def configure(*arguments):
    """The configuration that a command would get. Nothing is connected to."""
    given = []
    command = click.command("probe", cls=FilesCommand)(source_options(lambda sources: given.append(sources)))
    result = CliRunner().invoke(command, [*map(str, arguments)])
    return given[0] if given else result


def test_flags_add_to_the_file_and_override_it(tmp_path):
    (tmp_path / "mine.txt").write_text("https://a.example/feed\n")
    (path := tmp_path / "sources.toml").write_text(
        'languages = ["en"]\n[bluesky]\n[[mastodon]]\nserver = "social.example"\n'
        '[feeds]\nlists = ["mine.txt"]\nevery = 60\n'
    )
    config = configure("--sources", path, "--feeds", "brazil", "--lang", "pt, es", "--x-rule", "rain", "--silence", 9)
    assert config.feeds.lists == (str(tmp_path / "mine.txt"), "brazil")
    assert (config.feeds.every, config.languages, config.x.rules) == (60, ("pt", "es"), ("rain",))
    assert (config.bluesky.urls, config.mastodon[0].url) == (JETSTREAM_URLS, "https://social.example")
    assert {config.bluesky.silence, config.x.silence, config.mastodon[0].silence} == {9}
    assert not configure("--lang", "pt")


@pytest.mark.parametrize("zone", ["America/Sao_Paulo", "BRT", "+05:30", "utc"])
def test_the_zone_and_date_order_given_for_files_hold_for_feeds_too(zone):
    feeds = configure("--feeds", "mine.txt", "--timezone", zone, "--date-order", "DMY").feeds
    assert (parse_zone(feeds.timezone), feeds.date_order) == (parse_zone(zone), "dmy")


def test_a_file_that_names_no_source_is_not_taken_for_the_default_one(tmp_path):
    (path := tmp_path / "sources.toml").write_text("")
    assert "names no source" in configure("--sources", path).output


@pytest.mark.parametrize(
    "flags",
    ["--bluesky-url example.org", "--lang klingon", "--allow-address x", "--mastodon=", "--mastodon-stream user"],
)
def test_a_wrong_flag_is_wrong_usage(flags):
    assert configure(*flags.split()).exit_code == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[blusky]", "unknown field `blusky`"),
        ('[x]\ntoken = "secret"', "unknown field `token`"),
        ('[feeds]\nlists = ["mine.txt"]\nevery = "5m"', "feeds.every"),
        ("[feeds]\nlists = []", "feeds.lists"),
        ('[[mastodon]]\nserver = "a.example"\n[[mastodon]]\nserver = "b.example"', "own token_env"),
        ("[feeds", "line 1|end of document"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "sources.toml").write_text(text)
    with pytest.raises(InputError, match=cause) as error:
        read_config(path)
    assert "secret" not in str(error.value)


def test_feeds_come_from_opml_lists_and_urls_each_once(tmp_path):
    (opml := tmp_path / "reader.opml").write_text(
        '<opml><body><outline text="News"><outline xmlUrl="https://a.example/?a=1&amp;b=2"/></outline></body></opml>'
    )
    (listed := tmp_path / "feeds.txt").write_bytes(b"\xef\xbb\xbf# mine\r\n\r\n https://b.example/  # B\r\n")
    assert feed_urls([str(opml), str(listed), "https://b.example/"]) == [
        "https://a.example/?a=1&b=2",
        "https://b.example/",
    ]
    # As PowerShell's > saves it.
    listed.write_text("https://b.example/\r\n", "utf-16")
    assert feed_urls([str(listed)]) == ["https://b.example/"]
    listed.write_text("https://b.example/\nb.example/feed\n")
    with pytest.raises(InputError, match=r"feeds\.txt:2: a URL here starts with https://"):
        feed_urls([str(listed)])


@pytest.mark.parametrize("name", STARTER_LISTS)
def test_starter_lists_are_shipped(name):
    assert len(feed_urls([name])) >= 10


def test_the_user_agent_is_sent_and_cannot_carry_another_header(tmp_path):
    assert configure("--feeds", "brazil").user_agent.startswith("newsecho/")
    assert configure("--feeds", "brazil", "--user-agent", "a\r\nCookie: b").exit_code == 2
    with FeedServer({"/feed": rss({"guid": "1", "title": "Flood"})}) as server:
        config = configure("--feeds", f"{server.url}/feed", "--user-agent", "Reader/2 (desk)")
        with Running(tmp_path, **msgspec.structs.asdict(config)) as run:
            run.until(lambda: run.articles)
    assert server.requests[0].headers["User-Agent"] == "Reader/2 (desk)"


def test_full_text_is_for_feeds_and_a_file_can_ask_for_it_too(tmp_path):
    (path := tmp_path / "sources.toml").write_text('[feeds]\nlists = ["brazil"]\nfull_text = true\n')
    assert (
        configure("--sources", path).feeds.full_text and configure("--feeds", "brazil", "--full-text").feeds.full_text
    )
    assert not configure("--feeds", "brazil").feeds.full_text
    assert "--full-text needs --feeds" in configure("--bluesky", "--full-text").output
