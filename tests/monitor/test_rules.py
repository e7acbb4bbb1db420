import random
import re
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.core.errors import InputError
from newsecho.monitor import rules
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.digest import DistinctiveWords
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import DEFAULT_RULE, Rule
from newsecho_services.cli.rules_file import read_rules
from tests.monitor.made_up import at, default_setup, later_clock, said, upsert

HOUR = timedelta(hours=1)


class Watcher:
    def __init__(self, rule=DEFAULT_RULE, articles=None):
        self.monitor, self.alerter = Monitor(later_clock()), Alerter([rule], DistinctiveWords(default_setup().model))
        self.monitor.apply(articles or [upsert("story")])

    def see(self, events, batch=1):
        alerts = self.alerter.check(self.monitor)
        for start in range(0, len(events), batch):
            self.monitor.count(events[start : start + batch])
            alerts += self.alerter.check(self.monitor)
        return alerts


def crowd(name, start, count, minutes, author=None):
    return [said(f"{name}{n}", start + minutes * n / count, author) for n in range(count)]


def test_a_burst_raises_one_alert_at_the_tenth_author():
    [alert] = Watcher().see(crowd("p", 60, 40, 40))
    assert (alert.at, alert.span_start, alert.authors, alert.posts, alert.baseline) == (at(69), at(54), 10, 10, 0)


def test_one_author_raises_nothing_alone_or_on_top_of_a_steady_story():
    assert Watcher().see(crowd("p", 0, 500, 5, "spammer")) == []
    watcher = Watcher()
    assert len(watcher.see(crowd("steady", 0, 1440, 1440), 50)) == 1
    assert watcher.see(crowd("spam", 1430, 500, 5, "spammer"), 50) == []


def test_a_spike_is_measured_against_the_storys_own_baseline():
    watcher = Watcher()
    watcher.see(crowd("steady", 0, 1440, 1440), 50)
    assert watcher.see(crowd("double", 1000, 15, 15)) == []
    [alert] = watcher.see(crowd("surge", 1400, 40, 5))
    assert (alert.authors, alert.baseline) == (45, 15)


def test_a_plain_threshold_repeats_after_each_cooldown():
    alerts = Watcher(Rule("busy", min_authors=5, cooldown=2 * HOUR)).see(crowd("p", 0, 300, 300), 37)
    assert [alert.at for alert in alerts] == [at(4), at(124), at(244)]


def test_posts_with_no_author_each_count_as_one():
    events = [replace(one, post=replace(one.post, author=None)) for one in crowd("p", 0, 10, 5)]
    assert len(Watcher().see(events)) == 1


@pytest.mark.parametrize("seed", range(6))
def test_alerts_equal_a_plain_count_of_every_span_whatever_the_batch(seed):
    rng = random.Random(seed)
    minutes = sorted(rng.sample(range(900), 250))
    authors = [f"a{rng.randrange(12)}" for _ in minutes]
    expected = []
    for end in minutes:
        present = [author for minute, author in zip(minutes, authors, strict=True) if end - 20 < minute <= end]
        if len(set(present)) >= 6 and len(present) >= 8 and (not expected or end - expected[-1] >= 60):
            expected.append(end)
    assert expected
    rule = Rule("r", min_authors=6, min_posts=8, within=timedelta(minutes=20), cooldown=HOUR)
    events = [said(f"p{minute}", minute, author) for minute, author in zip(minutes, authors, strict=True)]
    for batch in (1, 17, 250):
        assert [alert.at for alert in Watcher(rule).see(events, batch)] == list(map(at, expected))


@pytest.mark.parametrize("seed", range(6))
def test_a_burst_raises_one_alert_in_any_order_and_on_redelivery(seed):
    events = crowd("p", 60, 12, 14)
    random.Random(seed).shuffle(events)
    assert len(Watcher().see(events * 2)) == 1


def test_a_restored_alert_starts_its_cooldown():
    again = Watcher()
    again.alerter.restore(Watcher().see(crowd("p", 60, 10, 5)))
    assert again.see(crowd("q", 50, 40, 30)) == []


def test_an_alert_on_early_posts_is_dated_by_the_article():
    [alert] = Watcher(articles=[upsert("story", minutes=90)]).see(crowd("p", 0, 10, 10))
    assert (alert.span_end, alert.at) == (at(9), at(90))


@pytest.mark.parametrize(
    ("filters", "raised"),
    [
        ({"outlets": ("diario do sul",)}, True),
        ({"outlets": ("Other", "https://www.sul.example/")}, True),
        ({"outlets": ("ul.example",)}, False),
        ({"words": ("FLOODING",)}, True),
        ({"words": ("sao paulo",)}, True),
        ({"words": ("paulo sao", "flo")}, False),
        ({"words": ("flood",), "without_words": ("stadium",)}, False),
        ({"words": ("flood",), "outlets": ("Other",)}, False),
    ],
)
def test_filters(filters, raised):
    fields = {"text": "A stadium is closed.", "source": "Diário do Sul", "url": "https://news.sul.example/a"}
    watcher = Watcher(Rule("r", **filters), [upsert("story", title="Floods in São Paulo", **fields)])
    assert len(watcher.see(crowd("p", 0, 10, 5))) == raised


def test_an_outlet_rule_fires_when_that_outlets_copy_arrives():
    watcher = Watcher(Rule("r", outlets=("Late",)))
    assert watcher.see(crowd("p", 0, 10, 5)) == []
    watcher.monitor.apply([upsert("copy", minutes=30, source="Late")])
    assert [alert.at for alert in watcher.see([])] == [at(30)]


def test_an_article_is_read_once_however_many_rules_and_checks_there_are(monkeypatch):
    read, tokenize = [], rules.terms_of
    monkeypatch.setattr(rules, "terms_of", lambda text: read.append(text) or tokenize(text))
    watcher = Watcher(articles=[upsert("story", title="A headline of this test alone")])
    watcher.alerter.rules = [Rule(f"r{n}", words=(f"word{n}",)) for n in range(20)]
    read.clear()
    assert watcher.see(crowd("p", 0, 30, 5)) == []
    assert read.count("A headline of this test alone") == 1
    assert len(read) <= 22


def test_a_rules_file_as_windows_saves_it(tmp_path):
    text = '[[rule]]\r\nname = "água"\r\nwithin = "1h"\r\nspike = 2\r\nwords = "90,000"\r\n[[rule]]\r\n'
    (tmp_path / "rules.toml").write_bytes(text.encode("utf-8-sig"))
    assert read_rules(tmp_path / "rules.toml") == [
        Rule("água", within=HOUR, spike=2, words=("90,000",)),
        Rule("rule-2"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "[[rule]]"),
        ("[rule]\nspike = 2", "[[rule]]"),
        ("[[rule]\n", "line 1"),
        ("[[rule]]\n[[rule]]\nmin_author = 3", "rule 2: 'min_author' is not a setting; try min_authors"),
        ("[[rule]]\nmin_authors = 1", "one author cannot"),
        ("[[rule]]\nmin_authors = 'many'", "min_authors: Expected `int`"),
        ("[[rule]]\nwithin = 15", "within: '15' is not a number and a unit"),
        ("[[rule]]\nspike = nan", "must be over 1"),
        ("[[rule]]\nspike = 2\nwithin = '7h'", "baseline must be"),
        ("[[rule]]\nwords = ['!!']", "no word"),
        ("[[rule]]\noutlets = ['']", "outlet"),
        ("[[rule]]\nwords = 'flood, fire'", 'words: write each in its own quotes, as in ["flood", "fire"]'),
        ("[[rule]]\noutlets = ['a.example,b.example']", "own quotes"),
        ("[[rule]]\nname = 'a'\n[[rule]]\nname = 'a'", "is taken"),
        ("rule = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_rules_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises(InputError, match=f"rules.toml.*{re.escape(cause)}"):
        read_rules(tmp_path / "rules.toml")
