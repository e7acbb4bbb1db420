import asyncio
import contextlib
import json
import sqlite3
from datetime import timedelta

import msgspec
import pytest

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, Post
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.text.tokenizer import Tokenizer
from newsecho.window.indexer import Indexer
from newsecho_services.monitor import settings
from newsecho_services.monitor.clock import Clock
from newsecho_services.monitor.delivery import outbox
from newsecho_services.monitor.delivery.webhooks import Webhook, slack_message
from newsecho_services.monitor.settings import DeskSettings
from newsecho_services.monitor.store.marks import whole_article
from tests.monitor.made_up import at, decided, default_setup, said, upsert
from tests.monitor.receiver import Receiver
from tests.monitor.scripted_day import DAM_TEXT, SECRET

BURST = [said(f"p{n}", n) for n in range(10)]


def open_desk(folder, *destinations, **choices):
    return DeskSettings(folder, destinations=destinations, **choices).open(default_setup().model, Clock(running=False))


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def deliver(desk):
    async def run():
        delivering = asyncio.create_task(desk.outbox.deliver(desk.save))
        await desk.outbox.emptied(20)
        assert delivering.cancel()

    asyncio.run(run())


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between tries, which are noted and skipped."""
    noted, sleep = [], asyncio.sleep

    async def note(seconds):
        noted.extend([seconds] * (seconds >= 0.5))
        await sleep(min(seconds, 0.01))

    monkeypatch.setattr(outbox.asyncio, "sleep", note)
    return noted


def test_a_webhook_is_retried_with_the_same_key(tmp_path, pauses, caplog):
    with Receiver("drop", "drop", 503, 429) as receiver, open_desk(tmp_path, Webhook(f"{receiver.url}/s3cret")) as desk:
        desk.count(decided(*BURST))
        desk.save()
        deliver(desk)
        [alert] = desk.alerts()
    assert receiver.tries == [(alert.id, json.loads(msgspec.json.encode(alert)))] * 5
    assert pauses == [0.5, 1, 7, 7]
    assert "HTTP 503" in caplog.text
    assert "s3cret" not in caplog.text
    assert b"s3cret" not in stored_bytes(tmp_path)


@pytest.mark.parametrize("status", [404, 307])
def test_a_refusal_or_redirect_is_final_and_holds_up_no_other_webhook(tmp_path, pauses, status):
    with Receiver(status) as bad, Receiver() as good, open_desk(tmp_path, Webhook(bad.url), Webhook(good.url)) as desk:
        desk.count(decided(*BURST))
        desk.save()
        deliver(desk)
        assert (len(bad.tries), len(good.accepted), desk.outbox.given_up, pauses) == (1, 1, 1, [])


def test_a_webhook_url_that_cannot_be_sent_is_given_up_and_stops_nothing(tmp_path):
    with Receiver() as receiver:
        unsendable = Webhook(receiver.url.replace("//", "//a%3Ab:c@"))
        with open_desk(tmp_path, unsendable, Webhook(receiver.url)) as desk:
            desk.count(decided(*BURST))
            desk.save()
            deliver(desk)
            assert (len(receiver.accepted), desk.outbox.given_up) == (1, 1)


@pytest.mark.parametrize(("history", "capacity"), [(timedelta(hours=1), 10_000), (timedelta(hours=72), 70)])
def test_a_steady_story_is_no_spike_when_its_earlier_posts_are_no_longer_kept(tmp_path, monkeypatch, history, capacity):
    monkeypatch.setattr(settings, "Monitor", lambda history: Monitor(history, capacity))
    for hour in range(14):
        with open_desk(tmp_path, history=history) as desk:
            desk.count(decided(*(said(f"p{minute}", minute) for minute in range(60 * hour, 60 * hour + 60))))
            desk.save()
            alerts = desk.alerts()
    assert [alert.at for alert in alerts] == [at(9)]


@pytest.mark.parametrize("change", ["an edit", "a late post"])
def test_a_change_to_a_story_raises_no_alert_for_another_time(tmp_path, change):
    with open_desk(tmp_path, rules=[]) as desk:
        desk.apply([upsert("story")])
        desk.count(decided(*BURST, said("next day", 1440)))
        desk.save()
    with open_desk(tmp_path, rules=[Rule("added since")]) as desk:
        if change == "an edit":
            desk.apply([upsert("story", title="A corrected headline")])
        else:
            desk.count(decided(said("late", -60), said("fresh", 1441)))
        desk.save()
        assert desk.alerts() == []


def test_a_replay_dates_an_alert_by_its_article_wherever_the_batch_ends(tmp_path):
    with open_desk(tmp_path) as desk:
        desk.apply([upsert("story", minutes=90)])
        desk.count(decided(*BURST))
        desk.save()
        assert [alert.at for alert in desk.alerts()] == [at(90)]


@pytest.mark.parametrize("rule", [Rule("weekly", within=timedelta(days=7)), Rule("spike", spike=2)])
def test_a_rule_that_the_history_is_too_short_for_is_refused(tmp_path, rule):
    with pytest.raises(NewsechoError, match=f"{rule.name}.*--history"):
        open_desk(tmp_path, rules=[rule], history=timedelta(minutes=20)).__enter__()


def test_an_alert_is_delivered_after_a_restart_and_not_raised_again(tmp_path):
    with Receiver() as receiver:
        with open_desk(tmp_path, Webhook(receiver.url)) as desk:
            desk.count(decided(*BURST))
            desk.save()
        for _ in range(2):
            with open_desk(tmp_path, Webhook(receiver.url)) as desk:
                desk.count(decided(*BURST, said("more", 11)))
                desk.save()
                deliver(desk)
    assert len(receiver.tries) == 1


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://a.example/x|y> <!channel>"])
def test_a_headline_stays_text_in_slack(tmp_path, url):
    with open_desk(tmp_path) as desk:
        desk.apply([upsert("story", title="<!channel> *Q&A* " + "&" * 9000, url=url, source="<@U1>")])
        desk.count(decided(*BURST))
        desk.save()
        message = slack_message(desk.alerts()[0])
    headline, _, *links = message["blocks"]
    assert headline["text"]["type"] == "plain_text"
    assert headline["text"]["text"].startswith("&lt;!channel&gt; *Q&amp;A*")
    assert len(headline["text"]["text"]) <= 3000
    assert "<" not in json.dumps([message["text"], message["blocks"][:2]])
    expected = ["<https://a.example/x%7Cy%3E%20%3C!channel%3E>"] if url.startswith("https") else []
    assert [link["text"]["text"] for link in links] == expected


@pytest.mark.parametrize("deletion", [Post("odd id\t%", deleted=True), Post.account_deletion("writer")])
def test_a_deleted_post_leaves_the_state_and_the_marks_even_after_it_has_expired(tmp_path, deletion):
    with open_desk(tmp_path) as desk:
        desk.apply([upsert("story")])
        desk.count(decided(said("odd id\t%", 0, "writer", f"{SECRET} " * 2000), said("kept", 1)))
        desk.mark(desk.monitor.mentions_of("odd id\t%")[0], True)
        desk.mark(desk.monitor.mentions_of("kept")[0], False)
        desk.save()
        assert SECRET.encode() in (tmp_path / "state.sqlite").read_bytes()
        desk.count(decided(said("much later", 10_000)))
        desk.save()
    assert (tmp_path / "marks/qrels.tsv").read_text() == "odd%20id%09%25\tstory\t1\nkept\tstory\t0\n"
    with open_desk(tmp_path) as desk:
        desk.count(decided(deletion))
        desk.save()
        assert SECRET.encode() not in stored_bytes(tmp_path)
    assert (tmp_path / "marks/qrels.tsv").read_text() == "kept\tstory\t0\n"


def test_a_marked_article_keeps_all_its_words():
    text = f"{DAM_TEXT} The WHO and the US sent 1,200 tents. " * 4
    [entry] = Indexer().index([Article("a", "A title", text)])
    assert len(entry.article.text) < len(text)
    assert Tokenizer()(whole_article(entry).text) == Tokenizer()(text)


def test_a_state_in_use_damaged_or_of_another_version_is_refused(tmp_path):
    with open_desk(tmp_path), pytest.raises(NewsechoError, match="Another newsecho"), open_desk(tmp_path):
        pass
    with contextlib.closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(NewsechoError, match="format 99"), open_desk(tmp_path):
        pass
    (tmp_path / "state.sqlite").write_text("not a database" * 99)
    with pytest.raises(NewsechoError, match=r"state\.sqlite"), open_desk(tmp_path):
        pass


def test_the_clock_follows_the_posts_and_runs_on_but_never_past_the_present():
    present = [at(1000).timestamp()]
    clock = Clock(running=True, present=lambda: present[0])
    assert clock.follow([said("old", 10)[0], said("older", 5)[0]]) == at(10).timestamp()
    present[0] += 60
    assert clock.follow([said("late", 1)[0]]) == at(11).timestamp()
    assert clock.follow([said("future", 9999)[0]]) == present[0]


def test_a_replay_of_posts_with_no_time_stands_at_one_moment():
    present = [at(1000).timestamp()]
    clock = Clock(running=False, present=lambda: present[0])
    first = clock.follow([Post("a", "undated")])
    present[0] += 3600
    assert clock.follow([Post("b", "undated")]) == first
