"""All that the page can ask of a running monitor, and tell it."""

from collections.abc import Sequence

from newsecho.monitor.digest import DistinctiveWords
from newsecho_services.infra import source_status
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.reader import Reader
from newsecho_services.monitor.answers.requests import NotFoundError
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.views import View

__all__ = ["NotFoundError", "Queries"]


class Queries(Reader):
    """Use it in the service's thread. What it is told raises `StateError` if it cannot be saved."""

    def __init__(self, service: MonitorService, words: DistinctiveWords) -> None:
        super().__init__(
            Context(service.counts, service.store.archive, words, service.store.ours(), service.topics.topics)
        )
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

    def zipped_marks(self) -> bytes:
        """The marks' folder as a zip file."""
        return self._service.marks.zipped()

    def _current(self) -> Context:
        self._service.flush()
        return self._context
