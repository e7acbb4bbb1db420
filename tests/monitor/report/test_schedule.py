import asyncio
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import prometheus_client
import pytest

from newsecho.monitor.clock import Clock
from newsecho.monitor.digest import DistinctiveWords
from newsecho_services.monitor.background import background_work
from newsecho_services.monitor.delivery import outbox
from newsecho_services.monitor.delivery.webhooks import Webhook
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.report import schedule
from newsecho_services.monitor.report.schedule import ReportSchedule
from tests.monitor.made_up import at, default_setup, open_monitor, said, upsert
from tests.monitor.receiver import Receiver

DAY = 24 * 60


class LiveMonitor:
    """Runs a monitor's background work at a time that the test sets."""

    def __init__(self, folder, *receivers, **choices):
        self.minutes, self._folder, self._choices = 0, folder, choices
        self._reports = ReportSchedule("day", UTC, [Webhook(receiver.url) for receiver in receivers])

    def run(self, minutes, scenario):
        self.minutes = minutes

        async def run(monitor):
            work = background_work(monitor, Queries(monitor, DistinctiveWords(default_setup().model)), self._reports)
            await monitor.outbox.deliver_during(asyncio.wait_for(scenario(monitor), 30), *work)

        clock = Clock(lambda: at(self.minutes).timestamp(), running=True)
        with open_monitor(self._folder, clock=clock, **self._choices) as monitor:
            asyncio.run(run(monitor))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


async def some_turns(monitor=None):
    await asyncio.sleep(0.05)


def count(monitor, *changes):
    monitor.count(changes)
    monitor.save()


def days(receiver):
    return [(record["from"][8:10], record["summary"][0]) for _, record in receiver.accepted]


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(schedule, "_CHECK_SECONDS", 0.002)
    monkeypatch.setattr(outbox, "_FIRST_WAIT", 0.002)


def test_each_day_is_reported_once_to_each_destination_across_restarts(tmp_path):
    with Receiver() as steady, Receiver(*[503] * 10_000) as failing:
        failing.retry_after = "0"
        live = LiveMonitor(tmp_path, steady, failing)

        async def first_day(monitor):
            monitor.apply([upsert("story")])
            count(monitor, said("early", 500))
            live.minutes = DAY + 1
            await some_turns()
            assert steady.tries == []
            count(monitor, said("late", DAY - 1), said("next", DAY + 1))
            await until(lambda: failing.tries and max(monitor.store.reported_through().values()) == at(DAY).timestamp())

        async def until_served(monitor):
            await until(
                lambda: set(monitor.store.reported_through().values()) == {at(live.minutes // DAY * DAY).timestamp()}
            )
            await some_turns()

        async def after_a_stop(monitor):
            await some_turns()
            assert len(steady.tries) == 1
            live.minutes += 6
            await until_served(monitor)

        live.run(600, first_day)
        failing.script.clear()
        live.run(DAY + 30, until_served)
        live.run(3 * DAY + 30, after_a_stop)
        live.run(3 * DAY + 60, until_served)
    expected = ["1 story drew 2 posts.", "1 story drew 1 post.", "No post was matched to a story in this period."]
    assert days(steady) == days(failing) == list(zip(["05", "06", "07"], expected, strict=True))
    assert len({key for key, _ in failing.tries}) == 3


@pytest.mark.parametrize(
    ("every", "zone", "start", "end"),
    [
        ("week", "UTC", "03-23 00", "03-30 00"),
        ("week", "Europe/London", "03-23 00", "03-29 23"),
        ("day", "America/Sao_Paulo", "03-29 03", "03-30 03"),
        ("day", "Asia/Kolkata", "03-28 18", "03-29 18"),
    ],
)
def test_periods_follow_the_zones_calendar(every, zone, start, end):
    now = datetime(2026, 3, 30, 12, tzinfo=UTC).timestamp()
    periods = ReportSchedule(every, ZoneInfo(zone), []).periods_ended(0, now)
    assert (len(periods), [f"{edge:%m-%d %H}" for edge in periods[-1]]) == (7, [start, end])
    assert ReportSchedule(every, ZoneInfo(zone), []).periods_ended(periods[-1][1].timestamp(), now) == []


def test_the_metrics_name_the_ten_leading_outlets_and_ours(tmp_path):
    def series():
        [family] = [one for one in prometheus_client.REGISTRY.collect() if one.name == "newsecho_outlet_posts"]
        return {(one.labels["outlet"], one.labels["ours"]): one.value for one in family.samples}

    async def fill(monitor):
        for size in range(1, 15):
            monitor.apply([upsert(f"s{size}", f"s{size}", source=f"Outlet {size}")])
            count(monitor, *(said(f"p{size}-{number}", 1, story=f"s{size}") for number in range(size)))

    async def check(monitor):
        await until(series)
        assert series() == {(f"Outlet {size}", str(size == 2).lower()): size for size in (2, *range(5, 15))}

    live = LiveMonitor(tmp_path, ours=["Outlet 2"])
    live.run(10, fill)
    live.run(10, check)
    assert series() == {}
