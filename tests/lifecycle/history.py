"""Random histories of posts and news, and a plain reference for where they end."""

import random
from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace

from newsecho import Article, Matcher, Post
from tests.services.stream import WORDS

AUTHORS = [f"author-{number}" for number in range(14)]
MIN_AUTHORS, WITHIN, COOLDOWN = 3, timedelta(minutes=15), timedelta(minutes=40)
RULES = f'[[rule]]\nname = "busy"\nmin_authors = {MIN_AUTHORS}\nwithin = "15m"\ncooldown = "40m"\n'


class Step(NamedTuple):
    """Records that arrive together, and what is then done to the program: "", "look" or "restart"."""

    news: list[Article]
    posts: list[Post]
    then: str = ""


class Lifecycle:
    """The rules of a post's life, with nothing forgotten and nothing fast."""

    def __init__(self):
        self.standing, self.versions, self.gone, self.closed, self.read_by = {}, {}, set(), {}, {}

    def read(self, post):
        if post.deleted and post.id:
            self.gone.add(post.id)
        elif post.deleted:
            before = self.closed.get(post.author)
            if post.author not in self.closed or (before and not (post.created_at and post.created_at <= before)):
                self.closed[post.author] = post.created_at
                self.gone |= self.read_by.get(post.author, set())
        else:
            self.read_by.setdefault(post.author, set()).add(post.id)
            closed = self.closed.get(post.author)
            if post.author in self.closed and not (closed and post.created_at and post.created_at > closed):
                self.gone.add(post.id)
            versions, version = self.versions.setdefault(post.id, []), (post.text, post.urls, post.edited_at)
            latest = versions[-1][2] if versions else None
            if version not in versions and not (latest and not (post.edited_at and post.edited_at >= latest)):
                versions.append(version)
                self.standing[post.id] = post
        self.standing = {post_id: one for post_id, one in self.standing.items() if post_id not in self.gone}


def with_inherited(posts, own):
    """By post: its one match. Level by level, a post with none takes the best of those that its parents have."""
    found = {post_id: (match, 0) for post_id, match in own.items()}
    for _ in range(len(posts)):
        before, found = found, {post_id: (match, 0) for post_id, match in own.items()}
        for post in posts:
            parents = [(via, before.get(key)) for via, key in (("quote", post.quote_of), ("reply", post.reply_to))]
            offers = [(replace(one[0], via=via), one[1] + 1) for via, one in parents if one and one[1] < 4]
            if offers and post.id not in own:
                found[post.id] = max(offers, key=lambda one: (one[0].score, -one[1]))
        if found == before:
            break
    return {post_id: match for post_id, (match, _) in found.items()}


class Reference:
    """After every record it matches all the standing posts to all the news anew, and checks the rule."""

    def __init__(self, setup):
        self._matcher, self._lifecycle = Matcher(setup), Lifecycle()
        # By post: its match.
        self.matches = {}
        self.ways = set()
        # Each is a story's id, the end of the span, and its authors.
        self.alerts = set()

    def take(self, step):
        for record in [*step.news, *step.posts]:
            self._matcher.add_news([record]) if isinstance(record, Article) else self._lifecycle.read(record)
            posts = list(self._lifecycle.standing.values())
            own = {found[0].post_id: found[0] for found in self._matcher.decide(posts).matches.values()}
            self.matches = with_inherited(posts, own)
            self.ways |= {match.via for match in self.matches.values()}
            for story_id, about in self._by_story().items():
                self._check(story_id, [post for post in about if post.created_at])

    def pairs(self):
        return {(post_id, match.article_id) for post_id, match in self.matches.items()}

    def texts(self):
        return {post_id: self._lifecycle.standing[post_id].text for post_id in self.matches}

    def counts(self):
        return {key: (len(posts), len({post.author for post in posts})) for key, posts in self._by_story().items()}

    def _by_story(self):
        stories = {}
        for post_id, match in self.matches.items():
            stories.setdefault(match.story_id, []).append(self._lifecycle.standing[post_id])
        return stories

    def _check(self, story_id, posts):
        for end in sorted(post.created_at for post in posts):
            authors = {post.author for post in posts if end - WITHIN < post.created_at <= end}
            rests = any(key == story_id and abs(end - other) < COOLDOWN for key, other, _ in self.alerts)
            if len(authors) >= MIN_AUTHORS and not rests:
                self.alerts.add((story_id, end, len(authors)))


class Author:
    """Makes up a history that starts at `start` and lasts under two hours, so that every article can match."""

    def __init__(self, seed, start):
        self._draw, self._now, self._sent, self._posts = random.Random(seed), start, [], []
        self._news = [self._article(number, start) for number in range(7)]
        # A follow-up shares the words of an earlier report, so its posts match that one until it comes.
        for earlier, later in ((0, 4), (1, 5)):
            words = self._news[earlier].title.split()[:6] + self._draw.sample(WORDS, 4)
            self._news[later] = replace(self._news[later], title=" ".join(words))
        self._late = self._news[3:6]

    def steps(self, count):
        """The last article is for the posts with no time, which one account writes, so that they raise no alert."""
        yield Step([*self._news[:3], self._news[6]], [])
        for number in range(count):
            then = self._draw.choices(["", "look", "restart"], [7, 1, 2])[0]
            if self._late and number >= count * (4 - len(self._late)) // 4:
                yield Step([self._late.pop()], [], then)
            else:
                posts = self._run_of_posts() if number % 3 == 0 else [self._change()]
                self._sent += posts
                yield Step([], posts, then)

    def _article(self, number, published):
        title, text = (" ".join(self._draw.sample(WORDS, size)) for size in (8, 40))
        return Article(f"article-{number}", title, text, published, f"https://outlet{number}.example/report")

    def _tick(self):
        self._now += timedelta(seconds=self._draw.randint(1, 50))
        return self._now

    def _text(self):
        article = self._draw.choice(self._news[:6])
        return self._draw.choice([article.title, article.title, f"see {article.url}", "made pancakes for grandmother"])

    def _run_of_posts(self):
        records = []
        for _ in range(self._draw.randint(6, 14)):
            kind, post_id = self._draw.random(), f"post-{len(self._posts)}"
            if kind < 0.1 and self._posts:
                records.append(Post(self._draw.choice(self._posts).id, created_at=self._tick(), deleted=True))
            elif kind < 0.15:
                records.append(Post("", "", self._tick(), author=self._draw.choice(AUTHORS), deleted=True))
            elif kind < 0.25 and self._sent:
                records.append(self._draw.choice(self._sent))
            elif kind < 0.32:
                records.append(Post(post_id, self._news[6].title, author=AUTHORS[0]))
                self._posts.append(records[-1])
            else:
                post = Post(post_id, self._text(), self._tick(), author=self._draw.choice(AUTHORS))
                records.append(self._reply(post) if kind < 0.7 else post)
                self._posts.append(records[-1])
        return records

    def _reply(self, post):
        """Its parent is a recent post, itself or one still to come. Some are reposts, and some speak for themselves."""
        parent = f"post-{len(self._posts) + self._draw.randint(-8, 3)}"
        text = self._draw.choice(["", "made pancakes for grandmother", "made pancakes for grandmother", post.text])
        return replace(post, text=text, **{self._draw.choice(["reply_to", "quote_of"]) if text else "quote_of": parent})

    def _change(self):
        kind, post = self._draw.random(), self._draw.choice(self._posts)
        if kind < 0.4 and post.created_at:
            return replace(post, text=self._text(), edited_at=self._tick() if kind < 0.15 else None)
        if kind < 0.5:
            return Post(post.id, deleted=True)
        if kind < 0.62:
            return Post("", "", self._tick(), author=self._draw.choice([post.author, AUTHORS[0]]), deleted=True)
        # What is most likely to go wrong when it comes again: a closing, or a post that has since changed.
        changed = {one.id for one in self._sent if one not in self._posts}
        return self._draw.choice([one for one in self._sent if one.id in changed] or self._sent)
