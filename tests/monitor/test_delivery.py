import asyncio
import json

import msgspec
import pytest

from newsecho_services.monitor.delivery import outbox
from newsecho_services.monitor.delivery.webhooks import Webhook, slack_message
from tests.monitor.made_up import open_monitor, said, stored_bytes, upsert
from tests.monitor.receiver import Receiver

BURST = [said(f"p{n}", n) for n in range(10)]


def deliver(monitor):
    asyncio.run(monitor.outbox.deliver_during(monitor.outbox.emptied(20)))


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
    with (
        Receiver("drop", "drop", 503, 429) as receiver,
        open_monitor(tmp_path, Webhook(f"{receiver.url}/s3cret")) as monitor,
    ):
        monitor.count(BURST)
        monitor.save()
        deliver(monitor)
        [alert] = monitor.store.archive.alerts()
    assert receiver.tries == [(alert.id, json.loads(msgspec.json.encode(alert)))] * 5
    assert pauses == [0.5, 1, 7, 7]
    assert "HTTP 503" in caplog.text
    assert "s3cret" not in caplog.text
    assert b"s3cret" not in stored_bytes(tmp_path)


@pytest.mark.parametrize("status", [404, 307])
def test_a_refusal_or_redirect_is_final_and_holds_up_no_other_webhook(tmp_path, pauses, status):
    with (
        Receiver(status) as bad,
        Receiver() as good,
        open_monitor(tmp_path, Webhook(bad.url), Webhook(good.url)) as monitor,
    ):
        monitor.count(BURST)
        monitor.save()
        deliver(monitor)
        assert (len(bad.tries), len(good.accepted), monitor.outbox.given_up, pauses) == (1, 1, 1, [])


def test_a_webhook_url_that_cannot_be_sent_is_given_up_and_stops_nothing(tmp_path):
    with Receiver() as receiver:
        unsendable = Webhook(receiver.url.replace("//", "//a%3Ab:c@"))
        with open_monitor(tmp_path, unsendable, Webhook(receiver.url)) as monitor:
            monitor.count(BURST)
            monitor.save()
            deliver(monitor)
            assert (len(receiver.accepted), monitor.outbox.given_up) == (1, 1)


def test_an_alert_is_delivered_after_a_restart_and_not_raised_again(tmp_path):
    with Receiver() as receiver:
        with open_monitor(tmp_path, Webhook(receiver.url)) as monitor:
            monitor.count(BURST)
            monitor.save()
        for _ in range(2):
            with open_monitor(tmp_path, Webhook(receiver.url)) as monitor:
                monitor.count([*BURST, said("more", 11)])
                monitor.save()
                deliver(monitor)
    assert len(receiver.tries) == 1


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://a.example/x|y> <!channel>"])
def test_a_headline_stays_text_in_slack(tmp_path, url):
    with open_monitor(tmp_path) as monitor:
        monitor.apply([upsert("story", title="<!channel> *Q&A* " + "&" * 9000, url=url, source="<@U1>")])
        monitor.count(BURST)
        monitor.save()
        message = slack_message(monitor.store.archive.alerts()[0])
    headline, _, *links = message["blocks"]
    assert headline["text"]["type"] == "plain_text"
    assert headline["text"]["text"].startswith("&lt;!channel&gt; *Q&amp;A*")
    assert len(headline["text"]["text"]) <= 3000
    assert "<" not in json.dumps([message["text"], message["blocks"][:2]])
    expected = ["<https://a.example/x%7Cy%3E%20%3C!channel%3E>"] if url.startswith("https") else []
    assert [link["text"]["text"] for link in links] == expected


def test_a_delivery_that_breaks_ends_the_work_beside_it(tmp_path):
    class Closed:
        name = "a closed pipe"

        async def send(self, alert):
            raise BrokenPipeError

    with open_monitor(tmp_path, Closed()) as monitor:
        monitor.count(BURST)
        monitor.save()
        with pytest.raises(BrokenPipeError):
            asyncio.run(monitor.outbox.deliver_during(asyncio.Event().wait()))
        assert monitor.outbox.waiting() == 1
