"""The rules in force: those that the monitor was started with, and those that users have stored."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from msgspec.structs import replace

from newsecho.core.errors import InputError
from newsecho.core.records import stable_id
from newsecho.monitor.rules import DEFAULT_RULE, MOST_RULES, Rule
from newsecho.monitor.watching.watch import Watch
from newsecho_services.monitor.answers.requests import NotFoundError
from newsecho_services.monitor.forms import RuleForm
from newsecho_services.monitor.store.store import Store

_DEFAULT_ID = "default"


class ListedRule(NamedTuple):
    """A rule, and where it is from."""

    id: str
    source: Literal["default", "file", "page"]
    form: RuleForm
    rule: Rule
    # Why a stored rule is not in force, though it is not paused: the monitor has since been started otherwise.
    problem: str | None = None


class RuleBook:
    """A file's rules are only shown. The default rule, which is given when there is no file, can be changed too."""

    def __init__(self, store: Store, given: Sequence[Rule], history: timedelta | None, *, finds_topics: bool) -> None:
        self._store, self._history, self._finds_topics = store, history, finds_topics
        self._given = {
            one.id: one
            for rule in given
            for one in [
                ListedRule(_DEFAULT_ID, "default", RuleForm.of(rule), rule)
                if rule is DEFAULT_RULE
                else ListedRule(stable_id("file", rule.name), "file", RuleForm.of(rule), rule)
            ]
        }
        self._stored = store.rules()

    def listed(self) -> list[ListedRule]:
        """The given rules, then the stored ones in the order in which they were added."""
        rules, taken = dict(self._given), {one.rule.name for one in self._given.values() if one.source == "file"}
        for rule_id, (form, rule) in self._stored.items():
            if rule_id != _DEFAULT_ID or rule_id in rules:
                clash = "The rules file has a rule of this name." if rule.name in taken else None
                source: Literal["default", "page"] = "default" if rule_id == _DEFAULT_ID else "page"
                rules[rule_id] = ListedRule(rule_id, source, form, rule, clash or self._unmet_need(rule))
        return list(rules.values())

    def active(self) -> list[Rule]:
        """Those that raise alerts."""
        return [one.rule for one in self.listed() if not (one.form.paused or one.problem)]

    def get(self, rule_id: str) -> ListedRule:
        """Raises `NotFoundError` if there is none."""
        for one in self.listed():
            if one.id == rule_id:
                return one
        raise NotFoundError("There is no such rule.")

    def checked(self, form: RuleForm, watches: Iterable[Watch]) -> RuleForm:
        """With its watches by id, so that they can be renamed. Raises InputError if this monitor cannot run it."""
        ids = {key: watch.id for watch in watches for key in (watch.record.name.casefold(), watch.id)}
        if unknown := [name for name in form.watches if name.casefold() not in ids]:
            raise InputError(f"There is no watch {unknown[0]!r}.")
        form = replace(
            form,
            name=" ".join(form.name.split()),
            watches=tuple(dict.fromkeys(ids[name.casefold()] for name in form.watches)),
        )
        if (need := self._unmet_need(form.rule())) and not form.paused:
            raise InputError(need)
        return form

    def put(self, rule_id: str | None, form: RuleForm) -> str:
        """Add a rule that has been checked, or change the one with that id. Returns its id."""
        if rule_id is not None:
            self._require_stored(rule_id)
        elif len(self._stored) >= MOST_RULES:
            raise InputError(f"There can be {MOST_RULES} stored rules at most. Remove one first.")
        if not form.name:
            raise InputError("A rule needs a name.")
        if any(one.id != rule_id and one.rule.name == form.name for one in self.listed()):
            raise InputError(f"Another rule is named {form.name!r}.")
        return self._write(rule_id or secrets.token_hex(8), form)

    def remove(self, rule_id: str) -> None:
        """Raises InputError unless a user added it."""
        if self._require_stored(rule_id).source == "default":
            raise InputError("The default rule cannot be removed. Pause it.")
        self._write(rule_id, None)

    def forget_watch(self, watch_id: str) -> None:
        """Take a watch out of the stored rules, and remove those that were for it alone."""
        for rule_id, (form, _) in list(self._stored.items()):
            if watch_id in form.watches:
                rest = tuple(one for one in form.watches if one != watch_id)
                self._write(rule_id, replace(form, watches=rest) if rest else None)

    def _write(self, rule_id: str, form: RuleForm | None) -> str:
        self._store.write_rule(rule_id, form)
        if form:
            self._stored[rule_id] = form, form.rule()
        else:
            del self._stored[rule_id]
        return rule_id

    def _require_stored(self, rule_id: str) -> ListedRule:
        if (found := self.get(rule_id)).source == "file":
            raise InputError("That rule is from the rules file. Change it there, and restart the monitor.")
        return found

    def _unmet_need(self, rule: Rule) -> str | None:
        return rule.unmet_need(self._history, finds_topics=self._finds_topics)
