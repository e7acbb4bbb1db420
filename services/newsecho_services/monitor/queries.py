"""All that the page can ask of a running monitor, and tell it."""

import asyncio
from collections.abc import Sequence

from newsecho.monitor.digest import DistinctiveWords
from newsecho_services.infra import source_status
from newsecho_services.monitor.answers import rules
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.reader import Reader
from newsecho_services.monitor.answers.requests import NotFoundError, PeriodQuery
from newsecho_services.monitor.forms import RuleForm, WatchForm
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.views import View

__all__ = ["NotFoundError", "Queries"]


class Queries(Reader):
    """Use it in the service's thread. What it is told raises `StateError` if it cannot be saved."""

    def __init__(self, service: MonitorService, words: DistinctiveWords) -> None:
        store, watches = service.store, service.watch_tracker.watches
        super().__init__(Context(service.counts, store, words, store.ours(), service.topics.topics, watches))
        self._service = service

    def status(self) -> View:
        """The time, the totals, and whatever the user should be warned of."""
        return super().status() | {
            "posts_seen": self._service.posts_seen,
            "marks": len(self._service.marks),
            "warning": self._service.store.damage_report() or next(filter(None, self._service.notes.values()), None),
            **source_status.summary(self._service.sources()),
        }

    def mark(self, post_id: str, article_id: str, right: bool | None, move_to: str | None = None) -> View:
        """Mark a match, or with None take the mark back. A wrong one can move to the story of another article."""
        changed = self._service.mark(post_id, article_id, right, move_to)
        self._context.cache.clear()
        return {"marks": len(self._service.marks), "changed": changed}

    def set_ours(self, outlets: Sequence[str]) -> View:
        """Name the user's own outlets, and give the settings."""
        self._service.set_ours(outlets)
        self._context.ours = self._service.store.ours()
        self._context.cache.clear()
        return self.settings()

    async def put_watch(self, form: WatchForm, watch_id: str | None = None) -> View:
        """Add a watch or change one, and give its figures once it has seen the posts that are held."""
        watch_id = self._service.put_watch(watch_id, form.title(), form.subject())
        while self._service.fill_watch(watch_id):
            # Other work takes several turns of the loop, and would get only one after `sleep(0)`.
            await asyncio.sleep(0.001)
        self._context.cache.clear()
        return self.watch(watch_id, PeriodQuery())

    def remove_watch(self, watch_id: str) -> View:
        """Remove a watch, with the stored rules that are for it alone."""
        self._service.remove_watch(watch_id)
        self._context.cache.clear()
        return {"removed": watch_id}

    def rules(self) -> View:
        """Every rule, paused or not."""
        return {"rules": [rules.rule_view(self._context, one) for one in self._service.rule_book.listed()]}

    def put_rule(self, form: RuleForm, rule_id: str | None = None) -> View:
        """Add a rule or change one, and give it."""
        return rules.rule_view(self._context, self._service.rule_book.get(self._service.put_rule(rule_id, form)))

    def remove_rule(self, rule_id: str) -> View:
        """Remove a stored rule. Its alerts stay."""
        self._service.remove_rule(rule_id)
        return {"removed": rule_id}

    def preview(self, form: RuleForm) -> View:
        """What a rule would have raised."""
        checked = self._service.rule_book.checked(form, self._context.watches.by_id.values())
        return rules.preview(self._current(), checked.rule())

    def zipped_marks(self) -> bytes:
        """The marks' folder as a zip file."""
        return self._service.marks.zipped()

    def _current(self) -> Context:
        self._service.flush()
        return self._context
