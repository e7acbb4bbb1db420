"""One refresh: learn, test, and publish if the candidate is no worse."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from newsecho.alignment.matrix_file import load_alignment
from newsecho.alignment.space import Space
from newsecho.core.records import Article
from newsecho.lexicon.lexicon import Lexicon
from newsecho.lexicon.store import LiveLexicon
from newsecho.offline.refresh.candidate import make_candidate, train_post_space
from newsecho.offline.refresh.recent import RecentPosts
from newsecho.offline.refresh.verdict import FEWEST_TO_COMPARE, LinkedPosts, Verdict, judge
from newsecho.offline.settings import RefreshSettings
from newsecho.stages.setup import Setup
from newsecho.vectors.loading import load_model
from newsecho_services.drivers.refresh.material import Material


@dataclass(frozen=True)
class Refresh:
    """What a refresh learns from, and where it publishes."""

    setup: Setup
    live: LiveLexicon
    material: Material
    settings: RefreshSettings
    # The anchors, if not the words that both spaces have.
    word_pairs: Sequence[tuple[str, str]] | None = None
    # A post model made elsewhere, and its matrix.
    source: str | None = None
    matrix: Path | None = None

    def run(self) -> Verdict:
        """Make a candidate from the material as it is now, and publish it if it is accepted."""
        versions, live = self.live.store.versions(), self.live.current()
        recent = self.material.posts(self.settings.max_posts)
        articles, linking = list(self.material.news()), recent.linking()
        candidate = self._candidate(recent, articles)
        linked = LinkedPosts(self.setup, articles, linking) if len(linking) >= FEWEST_TO_COMPARE else None
        verdict = judge(candidate, live, linked, self.settings.min_found)
        if verdict.accepted:
            self.live.store.publish(candidate, tested_against=versions)
        return verdict

    def _candidate(self, recent: RecentPosts, articles: list[Article]) -> Lexicon:
        news, fitted = self.setup.model, None
        if self.source is None:
            space = train_post_space(recent.texts(), self.settings)
        else:
            model = load_model(self.source)
            space, fitted = Space.of(model), load_alignment(self.matrix, model, news) if self.matrix else None
        return make_candidate(
            space, news, datetime.now(UTC), articles=articles, word_pairs=self.word_pairs, fitted=fitted
        )
