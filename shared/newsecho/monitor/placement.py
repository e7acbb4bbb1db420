"""Keeping each post in the story where the matcher and the marks put it."""

from collections.abc import Iterable, KeysView, Set

from msgspec.structs import asdict, astuple, replace

from newsecho.monitor.clock import Clock
from newsecho.monitor.corrections import Corrections, Grades, grade_in
from newsecho.monitor.dirty import Dirty, Move, Stretch
from newsecho.monitor.journal import Journal, Progress
from newsecho.monitor.kept import KeptPosts, in_order
from newsecho.monitor.mention import UNDATED, Mention, Origin
from newsecho.monitor.story import Story, outlet_of


class Placement:
    """The stories with their posts. Each change is noted for the store, in `journal`, and the rules, in `dirty`."""

    def __init__(self, clock: Clock, capacity: int) -> None:
        self.clock = clock
        self.stories: dict[str, Story] = {}
        # The story of each article in the window.
        self.in_window: dict[str, str] = {}
        self.corrections = Corrections()
        self.dirty: dict[str, Dirty] = {}
        self.progress = Progress()
        self.journal = Journal()
        # Rises with each change to a story.
        self.revision = 0
        self._posts = KeptPosts(capacity)

    def __len__(self) -> int:
        return self._posts.counted()

    def mentions_of(self, post_id: str) -> tuple[Mention, ...]:
        """One for each story that the post was matched to, whether or not a mark has taken it out."""
        return self._posts.get(post_id)

    def post_ids(self) -> KeysView[str]:
        """Those of the posts that are kept."""
        return self._posts.ids()

    def set_capacity(self, capacity: int) -> None:
        """Keep so many posts from the next expiry on."""
        self._posts.capacity = capacity

    def story_of(self, article_id: str) -> Story | None:
        """The story that has the article, if that is still known."""
        if article_id in self.in_window:
            return self.stories[self.in_window[article_id]]
        return next((story for story in self.stories.values() if article_id in story.articles), None)

    def _story(self, story_id: str) -> Story:
        if story_id not in self.stories:
            self.stories[story_id] = Story(story_id)
        return self.stories[story_id]

    def _dirty(self, story_id: str) -> Dirty:
        self.journal.dirty.add(story_id)
        if story_id not in self.dirty:
            self.dirty[story_id] = Dirty()
        return self.dirty[story_id]

    def _next_number(self) -> int:
        self.progress.last_number += 1
        return self.progress.last_number

    def _place(self, post_id: str, decided: list[Mention], moved_at: float | None) -> None:
        """Give a post these matches, in place of any before. `moved_at` is the time of its edit or deletion."""
        earlier, mentions = self._replace(post_id, decided, moved_at)
        if self.corrections.wrong_articles and _corrected(earlier) != _corrected(mentions):
            self._place_again(self._heirs(post_id))

    def _apply_marks(self, articles: Set[str]) -> int:
        """Place again the posts that are set aside, and those of the stories with these articles."""
        mentions = [mention for story in self.stories.values() for mention in story.set_aside.values()]
        for story in self.stories.values():
            if not story.articles.keys().isdisjoint(articles):
                mentions += [one for one in story.timeline.mentions if self._judged(one, set()) is not one]
        return self._place_again(mentions)

    def _place_again(self, mentions: Iterable[Mention]) -> int:
        """Bring posts, and their replies and quotes, into line with the marks. Returns how many change their story."""
        waiting, changed = sorted(mentions, key=in_order, reverse=True), set()
        while waiting:
            post_id = waiting.pop().post_id
            decided = [self._as_decided(mention) for mention in self._posts.get(post_id)]
            earlier, later = self._replace(post_id, decided, None)
            if _corrected(earlier) != _corrected(later):
                changed.add(post_id)
                waiting += self._heirs(post_id)
        return len(changed)

    def _heirs(self, post_id: str) -> list[Mention]:
        return [self._posts.get(answer)[0] for answer in self._posts.answers(post_id)]

    def _as_decided(self, mention: Mention) -> Mention:
        origin, place = asdict(mention.origin) if mention.origin else {}, mention.decided
        outlet = "" if place.ambiguous else outlet_of(self.stories[place.story_id].articles[place.article_id])
        return replace(mention, number=self._next_number(), outlet=outlet, wrong=False, origin=None, **origin)

    def _judged(self, mention: Mention, taken: set[str]) -> Mention:
        """The mention itself, unless a mark takes it out or moves it. It cannot move to a story in `taken`."""
        articles = self.stories[mention.story_id].articles
        if articles.keys().isdisjoint(self.corrections.wrong_articles) or mention.origin:
            return mention
        grades = self.corrections.deciding(mention, articles) or self._inherited(mention)
        if grade_in(grades, articles) is not False:
            return mention
        for target in [article for article, right in grades.items() if right]:
            story = self.story_of(target)
            if story and story.id not in taken and self.corrections.grade(mention, story.articles) is not False:
                taken.add(story.id)
                return _moved(mention, story, target)
        return replace(mention, wrong=True)

    def _inherited(self, mention: Mention) -> Grades:
        """A reply or a quote that has its match from a post goes where that post goes."""
        if mention.parent is None:
            return {}
        for parent in self._posts.get(mention.parent):
            if parent.decided.story_id == mention.story_id:
                moved = {parent.article_id: True} if parent.origin else {}
                return {mention.article_id: not (parent.wrong or parent.origin), **moved}
        return self.corrections.of_post(mention.parent)

    def _replace(
        self, post_id: str, decided: list[Mention], moved_at: float | None
    ) -> tuple[tuple[Mention, ...], tuple[Mention, ...]]:
        """Returns the post's mentions before and after."""
        earlier = self._posts.pop(post_id)
        if self.corrections.wrong_articles:
            taken = {mention.story_id for mention in decided}
            decided = [self._judged(mention, taken) for mention in decided]
        leaving = {(mention.story_id, mention.wrong): mention for mention in earlier}
        mentions = tuple([self._put(one, leaving.pop((one.story_id, one.wrong), None), moved_at) for one in decided])
        if mentions:
            self._posts.put(post_id, mentions)
        for mention in leaving.values():
            self._unfile(mention)
            self._tally(mention, -1)
            self._move(mention, moved_at, joins=False)
        return earlier, mentions

    def _put(self, mention: Mention, earlier: Mention | None, moved_at: float | None) -> Mention:
        if earlier:
            mention = replace(mention, number=earlier.number)
            if astuple(mention) == astuple(earlier):
                return earlier
            self.stories[earlier.decided.story_id].set_aside.pop(earlier.number, None)
            self._tally(earlier, -1)
        elif moved_at is not None:
            self._move(mention, moved_at, joins=True)
        elif not mention.wrong and mention.time != UNDATED:
            self._dirty(mention.story_id).stretches.append(Stretch(mention.time, mention.number, mention.time))
        self._file(mention, is_update=earlier is not None)
        self.journal.mentions[mention.number] = mention
        self._tally(mention, 1)
        return mention

    def _let_go(self, post_id: str) -> None:
        """Forget a post that still stands, so it stays in the hourly counts."""
        for mention in self._posts.pop(post_id):
            self._unfile(mention)
            if not mention.wrong:
                self.journal.expired.append(mention)

    def _file(self, mention: Mention, *, is_update: bool = False) -> None:
        self.revision += 1
        if mention.wrong or mention.origin:
            self.stories[mention.decided.story_id].set_aside[mention.number] = mention
        if not mention.wrong:
            timeline = self.stories[mention.story_id].timeline
            timeline.update(mention) if is_update else timeline.add(mention)

    def _unfile(self, mention: Mention) -> None:
        self.revision += 1
        if mention.wrong or mention.origin:
            del self.stories[mention.decided.story_id].set_aside[mention.number]
        if not mention.wrong:
            self.stories[mention.story_id].timeline.remove(mention)
        self.journal.mentions[mention.number] = None

    def _move(self, mention: Mention, at: float | None, *, joins: bool) -> None:
        if at is None or mention.wrong or mention.time == UNDATED:
            return
        at = max(min(at, self.clock.present()), mention.time, self.progress.checked)
        move = Move(at, self._next_number(), joins, mention.time, mention.number, mention.author_key)
        self._dirty(mention.story_id).moves.append(move)
        self.progress.newest = max(self.progress.newest, at)

    def _tally(self, mention: Mention, amount: int) -> None:
        # An earlier post may repeat one that was counted and let go, so those hours are final.
        if not mention.wrong and (mention.time >= self.progress.complete_since or mention.time == UNDATED):
            self.journal.tallies.append((mention, amount))


def _corrected(mentions: Iterable[Mention]) -> set[tuple[str, str | None]]:
    """Each story that marks have taken a post out of, with the article that it has moved to."""
    return {
        (one.decided.story_id, None if one.wrong else one.article_id) for one in mentions if one.wrong or one.origin
    }


def _moved(mention: Mention, story: Story, article_id: str) -> Mention:
    return replace(
        mention,
        article_id=article_id,
        story_id=story.id,
        outlet=outlet_of(story.articles[article_id]),
        # Its link was to another article.
        via="text" if mention.via == "link" else mention.via,
        led_by=None,
        ambiguous=False,
        origin=Origin(mention.article_id, mention.story_id, mention.via, mention.led_by, mention.ambiguous),
    )
