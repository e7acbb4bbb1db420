import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.core.errors import InputError
from newsecho.monitor.rules import Rule
from newsecho.monitor.watching.subject import Subject
from newsecho_services.monitor.forms import RuleForm
from tests.monitor.made_up import missed, open_monitor, queries_of, said, upsert
from tests.topics import town

BUSY = RuleForm("busy", min_authors=3, cooldown="15m")


def feed(monitor, start):
    """Returns the rules that a burst then meets."""
    monitor.count([said(f"{start}-{number}", start + number) for number in range(12)])
    before = monitor.store.archive.alerts()
    monitor.save()
    return sorted(alert.rule for alert in monitor.store.archive.alerts() if alert not in before)


def test_stored_rules_outlast_a_restart_and_run_beside_a_file_until_they_are_paused_or_removed(tmp_path):
    with open_monitor(tmp_path) as monitor:
        rule_id = monitor.put_rule(None, BUSY)
        monitor.put_rule("default", replace(monitor.rule_book.get("default").form, paused=True))
    with open_monitor(tmp_path) as monitor:
        assert feed(monitor, 0) == ["busy"]
    with open_monitor(tmp_path, rules=[Rule("filed", cooldown=timedelta(hours=1))]) as monitor:
        filed, stored = queries_of(monitor).rules()["rules"]
        assert [(one["source"], one["alerts"]) for one in (filed, stored)] == [("file", 0), ("page", 1)]
        assert feed(monitor, 100) == ["busy", "filed"]
        monitor.put_rule(rule_id, replace(BUSY, paused=True))
        assert feed(monitor, 200) == ["filed"]
        monitor.put_rule(rule_id, BUSY)
        assert feed(monitor, 300) == ["busy", "filed"]
        monitor.remove_rule(rule_id)
        assert feed(monitor, 400) == ["filed"]
        for change in (lambda: monitor.put_rule(filed["id"], BUSY), lambda: monitor.remove_rule(filed["id"])):
            with pytest.raises(InputError, match="from the rules file"):
                change()


@pytest.mark.parametrize(
    ("choices", "problem"),
    [
        ({"rules": [Rule("busy", min_authors=99)]}, "The rules file has a rule of this name."),
        ({"rules": [], "history": timedelta(minutes=30)}, "The rule 'busy' needs a --history of 1h or more."),
    ],
)
def test_a_stored_rule_that_a_later_start_cannot_run_says_so_and_is_kept(tmp_path, choices, problem):
    with open_monitor(tmp_path) as monitor:
        monitor.put_rule(None, replace(BUSY, within="1h"))
    with open_monitor(tmp_path, **choices) as monitor:
        assert (queries_of(monitor).rules()["rules"][-1]["problem"], feed(monitor, 0)) == (problem, [])
    with open_monitor(tmp_path, rules=[]) as monitor:
        assert feed(monitor, 100) == ["busy"]


def test_rules_follow_a_renamed_watch_and_go_with_their_last_one(tmp_path):
    with open_monitor(tmp_path, rules=[]) as monitor:
        otters, herons = (monitor.put_watch(None, name, Subject(words=(name,))) for name in ("otters", "herons"))
        monitor.put_rule(None, RuleForm("one", "watch", watches=("Otters",)))
        monitor.put_rule(None, RuleForm("two", "watch", watches=(otters, herons)))
        monitor.put_watch(otters, "river life", Subject(words=("otters",)))
        listed = queries_of(monitor).rules()["rules"]
        assert [rule["watch_names"] for rule in listed] == [["river life"], ["river life", "herons"]]
        monitor.remove_watch(otters)
    with open_monitor(tmp_path, rules=[]) as monitor:
        assert [(rule.name, rule.watches) for rule in monitor.rule_book.active()] == [("two", (herons,))]


@pytest.mark.parametrize(
    "form",
    [
        RuleForm("r", min_authors=6, cooldown="1h", words=("dam",)),
        RuleForm("r", min_authors=4, spike=2, baseline="1h", cooldown="1h"),
        RuleForm("r", "watch", min_authors=8, cooldown="30m"),
        RuleForm("r", "topic"),
    ],
    ids=["threshold", "spike", "watch", "topic"],
)
def test_a_preview_gives_the_alerts_that_the_rule_raises_and_raises_none(tmp_path, form):
    chance = random.Random(1)
    times = sorted(chance.choice([60, 200, 330]) + chance.expovariate(1 / 25) for _ in range(150))
    changes = [
        chance.choice([said, said, missed])(f"p{n}", time, f"a{n % 40}", "an otter", chance.choice("ab"))
        for n, time in enumerate(times)
    ]
    if form.kind == "topic":
        changes = town.unmatched(town.in_order(town.chatter(7), town.burst()))

    def run(folder, rules):
        with open_monitor(folder, rules=rules) as monitor:
            monitor.apply([upsert("a", "a", "Dam fails"), upsert("b", "b", "Rates rise")])
            monitor.fill_watch(monitor.put_watch(None, "otters", Subject(words=("otter",))))
            monitor.count(changes)
            monitor.save()
            preview = queries_of(monitor).preview(form)
            monitor.save()
            return preview, monitor.store.archive.alerts()

    (preview, unasked), (_, raised) = run(tmp_path / "previewed", []), run(tmp_path / "run", [form.rule()])
    assert (unasked, preview["total"], preview["complete"]) == ([], len(raised), True)
    previewed, real = ([(one.at, one.title, one.authors) for one in alerts] for alerts in (preview["alerts"], raised))
    assert previewed == real != []
