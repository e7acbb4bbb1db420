"""Rules and alerts."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from newsecho.monitor.alert import Alert
from newsecho_services.monitor.answers.shapes.common import PeriodPage, Span
from newsecho_services.monitor.forms import RuleForm


class Rule(RuleForm, frozen=True, kw_only=True, forbid_unknown_fields=False):
    """A rule's settings, where it is from, and its alerts so far."""

    id: str
    source: Literal["default", "file", "page"]
    problem: str | None
    watch_names: list[str]
    alerts: int
    last_alert_at: datetime | None


class Rules(Struct):
    """All the rules."""

    rules: list[Rule]


class Preview(Span):
    """The alerts that a rule would have raised, and the latest of them."""

    total: int
    complete: bool
    alerts: list[Alert]


class Alerts(PeriodPage):
    """A page of the alerts, latest first."""

    alerts: list[Alert]
