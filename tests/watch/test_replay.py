import contextlib
import json
import os
import random
import signal
import subprocess

import pytest

from newsecho.core.records import Article, Post
from newsecho.stages.matcher import Matcher
from newsecho_services.drivers.watch.time_order import TimeOrder
from newsecho_services.infra.console.files import is_named_pipe
from tests.monitor.made_up import at, default_setup
from tests.monitor.receiver import Receiver
from tests.monitor.scripted_day import DAM_TEXT, DAM_TITLE, EXPECTED, OUTLETS, RATES_TITLE, scripted_day, write_lines
from tests.monitor.web.client import page_of
from tests.services.deployment import NEWSECHO, Service, wait_for

DAY = scripted_day()


@pytest.fixture
def files(tmp_path):
    news, posts = write_lines(tmp_path / "news.jsonl", DAY.news), write_lines(tmp_path / "posts.jsonl", DAY.posts)
    return ["--news", news, "--posts", posts]


def watch(*arguments, status=0, **variables):
    command = [NEWSECHO, "watch", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def test_the_scripted_day_raises_one_alert_and_only_for_webhooks_on_the_command_line(files, tmp_path):
    with Receiver(503) as asked, Receiver() as unasked:
        variables = {"NEWSECHO_WEBHOOK": unasked.url, "NEWSECHO_STATE": str(tmp_path / "live")}
        asked.retry_after = "0"
        [alert], messages = watch(*files, "--once", "--slack-webhook", asked.url, **variables)
    assert (alert["title"], alert["outlets"], alert["at"]) == (DAM_TITLE, OUTLETS, "2026-05-05T08:33:00Z")
    assert "Matched: 83. Stories: 3. Alerts: 1." in messages
    [(key, message)] = asked.accepted
    assert (key, DAM_TITLE in message["text"]) == (alert["id"], True)
    assert unasked.tries == []
    assert not (tmp_path / "live").exists()


def test_six_copies_with_trailers_of_their_own_raise_one_alert(tmp_path):
    trailers = ["Read on at Alpha Radio.", "More from Bexley Live.", "Photo: Ana Ruiz.", "By our staff.",
                "This report will be updated.", "Letters are welcome at the usual address."]  # fmt: skip
    news = [
        Article(end, DAM_TITLE, f"{DAM_TEXT}\n{end}", at(0), f"https://o{n}.example/dam")
        for n, end in enumerate(trailers)
    ]
    # Each copy is linked by enough authors to meet the rule alone.
    posts = [Post(str(n), "look", at(5 + n / 10), author=str(n), urls=(news[n % 6].url,)) for n in range(72)]
    given = "--news", write_lines(tmp_path / "n.jsonl", news), "--posts", write_lines(tmp_path / "p.jsonl", posts)
    [alert], messages = watch(*given, "--once")
    assert alert["title"] == DAM_TITLE and "Matched: 72. Stories: 1." in messages


def test_a_rule_is_previewed_and_a_bad_record_is_named(files, tmp_path):
    (tmp_path / "rules.toml").write_text('[[rule]]\nname = "slow"\nwithin = "6h"\nwords = ["interest rate"]')
    with (tmp_path / "posts.jsonl").open("a") as posts:
        posts.write("{oops\n")
    [alert], messages = watch(*files, "--once", "--rules", tmp_path / "rules.toml", status=1)
    assert (alert["rule"], alert["title"], alert["at"]) == ("slow", RATES_TITLE, "2026-05-05T04:40:00Z")
    assert f"posts.jsonl:{len(DAY.posts) + 1}" in messages


def test_the_page_of_a_replay_has_the_matches_of_match_even_when_replayed_twice(files, tmp_path):
    matcher, expected = Matcher(default_setup()), {}
    matcher.add_news(DAY.news)
    for record in matcher.match(DAY.posts):
        expected[record.post_id, record.article_id] = getattr(record, "score", None)
    assert len(watch(*files, "--once", "--state", tmp_path / "state")[0]) == 1
    service = Service(
        ["watch", *files, "--port", "0", "--state", str(tmp_path / "state")], os.environ, tmp_path / "log"
    )
    try:
        page = page_of(service)
        assert page.counts() == EXPECTED
        posts = [
            page(f"stories/{row['id']}/posts?order=latest&limit=99")["posts"] for row in page("stories")["stories"]
        ]
        scores = {(post["post_id"], post["article"]["id"]): post["score"] for some in posts for post in some}
        assert scores == pytest.approx({pair: score for pair, score in expected.items() if score}, abs=1e-4)
        assert len(page("alerts")["alerts"]) == 1
    finally:
        assert service.stop() == 0
    assert "taking-off" not in service.output()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give news"),
        (["--posts", "-"], "Give news too"),
        (["--http", "--once"], "has no end"),
        (["--host", "0.0.0.0"], "NEWSECHO_PAGE_TOKEN"),
        (["--webhook", "hooks.example/s3cret"], "http://"),
    ],
)
def test_wrong_usage(arguments, cause):
    _, messages = watch(*arguments, status=2)
    assert cause in messages
    assert "s3cret" not in messages


def test_a_live_source_is_checked_before_the_model_is_loaded(files, tmp_path):
    with Receiver() as server:
        live = [*files, "--state", tmp_path / "state", "--mastodon", server.url, "--model", tmp_path / "missing.bin"]
        assert "no end" in watch(*live, "--once", status=2)[1]
        assert "needs an access token" in watch(*live, status=1, NEWSECHO_MASTODON_TOKEN="")[1]
    assert server.requests == []


def test_ctrl_c_stops_a_replay_that_is_still_reading(files):
    command = [NEWSECHO, "watch", *files[:2], "--posts", "-", "--once"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        try:
            process.stdin.write(b'{"id": "1", "text": "hello"}\n{oops\n')
            assert b"<stdin>:2" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            with pytest.raises(BrokenPipeError):
                for _ in range(1000):
                    process.stdin.write(b'{"id": "1", "text": "hello"}\n' * 1000)
            assert process.wait(60) == 1
        finally:
            process.kill()


def test_ctrl_c_stops_a_replay_that_waits_for_a_named_pipe(files, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    service = Service(["watch", *files[:2], "--posts", str(pipe), "--once"], os.environ, tmp_path / "log")
    try:
        wait_for(lambda: "Waiting for a program" in service.output(), "the notice", 60)
    finally:
        assert service.stop(signal.SIGINT) == 1
    assert "Stopped before the end" in service.output()


def test_a_process_substitution_is_a_file_and_no_named_pipe(tmp_path):
    os.mkfifo(named := tmp_path / "pipe")
    read, write = os.pipe()
    with os.fdopen(read), os.fdopen(write, "w"):
        assert [is_named_pipe(str(path)) for path in (named, f"/dev/fd/{read}", __file__)] == [True, False, False]


def test_time_order_places_a_change_with_no_time_after_the_posts_before_it():
    dated = [Post(f"p{n}", "first", at(n)) for n in range(5000)]
    early, late = random.Random(0).sample(dated[:100], 100), random.Random(0).sample(dated[100:], 4900)
    untimed = [Post("p9", "edit", at(9)), dated[3], Post("p7", deleted=True), Post("p8", "edit")]
    timed, undated = Post("p5", "edit", at(5), edited_at=at(20.5)), [Post("u", "undated"), Post("u", deleted=True)]
    with contextlib.closing(TimeOrder()) as order:
        for posts in (undated, early, untimed, late, [timed]):
            order.add(posts)
        ordered = [post for batch in order.batches() for post in batch]
    assert ordered == [*dated[:21], timed, *dated[21:100], *untimed, *dated[100:], *undated]


@pytest.mark.parametrize("seed", range(20))
def test_a_closing_deletes_the_posts_before_it_in_the_files_that_are_dated_after_it(seed):
    rng, records, closed, overtaken = random.Random(seed), [], {}, set()
    for number in range(60):
        author, time = rng.choice("abc"), at(rng.randrange(30))
        if rng.random() < 0.8:
            records.append(Post(f"p{number}", "text", time, author=author))
            continue
        if author not in closed or time > closed[author]:
            closed[author] = time
            overtaken |= {one.id for one in records if one.id and one.author == author and one.created_at > time}
        records.append(Post("", created_at=time, author=author, deleted=True))
    with contextlib.closing(TimeOrder()) as order:
        order.add(records)
        assert {one.id for some in order.batches() for one in some if one.deleted and one.id} == overtaken
