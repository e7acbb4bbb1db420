"""A random newsroom, and its figures counted the plain way: from a list of the posts that stand."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from newsecho.core.records import Article, Match, Post, stable_id
from newsecho.stages.changes import Closed, Deleted, Matched
from newsecho.window.log import Upsert
from tests.monitor.made_up import at, edited, missed

OUTLETS = ("Daily", "Wire", "Post")
TEXTS = ("one view", "another view", "a third view")
COPIES = ("{}", "{}", "RT @someone: {}", "{} https://t.example/x")


class Row(NamedTuple):
    """A post as it counts. One that fits no single article has neither article nor outlet."""

    post: Post
    story: str
    article: str | None
    outlet: str | None
    via: str
    came_first: bool

    @property
    def time(self):
        return self.post.created_at.timestamp()


class Newsroom:
    """Posts are made at the hour `self.hour` or up to two before it, and a reply in the hour of its parent."""

    def __init__(self, rng):
        self.rng, self.hour, self.made = rng, 2, 0
        self.articles, self.story_of = {}, {}
        # By id, each with its match. Those that have expired can no longer change, and are rows.
        self.posts, self.expired = {}, []
        # By post: whether it is about a story, and the article that it was moved to.
        self.marks = {}

    def publish(self):
        rng, article_id = self.rng, f"a{len(self.articles)}"
        story = f"s{max(len(self.articles) // 3 - rng.randrange(2), 0)}"
        published = at(60 * self.hour + rng.randrange(3))
        article = Article(article_id, f"Headline {story}", "", published, None, rng.choice(OUTLETS))
        self.articles[article_id], self.story_of[article_id] = article, story
        return Upsert(article, story, "", 0)

    def change_outlet(self):
        """Of an article whose posts are all kept, since the hours of the others are final."""
        final = {row.article for row in self.expired}
        article = self.rng.choice([one for one in self.articles.values() if one.id not in final])
        article = replace(article, source=self.rng.choice(OUTLETS))
        self.articles[article.id] = article
        return Upsert(article, self.story_of[article.id], "", 0)

    def recent_article(self):
        return self.rng.choice(list(self.articles)[-6:])

    def change(self):
        rng = self.rng
        kind = rng.choices(["new", "again", "edit", "miss", "delete", "close"], [24, 3, 2, 1, 2, 0.3])[0]
        if kind == "new" or not self.posts:
            return self._stand(*self._new_post())
        post, match = self.posts[rng.choice(list(self.posts))]
        if kind == "again":
            # Mostly to another article of the same story, as when a later report fits better.
            story = [one for one in self.articles if self.story_of[one] == match.story_id]
            article = rng.choice(story) if rng.random() < 0.8 else self.recent_article()
            return self._stand(replace(post, reposts=rng.randrange(9)), article, match.via)
        if kind == "close":
            self._forget([key for key, (one, _) in self.posts.items() if one.author == post.author], post.author)
            return Closed(post.author, at(60 * self.hour + 60).timestamp())
        self._forget([post.id])
        if kind == "edit":
            return edited(self._stand(replace(post, text=f"edit {rng.random()}"), self.recent_article(), "text"))
        return Deleted(post.id) if kind == "delete" else edited(missed(post.id, 0, post.author, "nothing"))

    def mark(self):
        """The arguments of a mark on a post that is where the matcher put it, or of taking one back."""
        post, match = self.posts[self.rng.choice(list(self.posts))]
        right, target = self.rng.choice([(True, None), (False, None), (False, self.recent_article()), (None, None)])
        target = None if target and self.story_of[target] == match.story_id else target
        self.marks.pop(post.id, None)
        if right is not None:
            grades = {match.story_id: right} | ({self.story_of[target]: True} if target else {})
            self.marks[post.id] = post, self._copy_key(post, match), grades, target or match.article_id
        return post.id, match.article_id, right, target

    def expire(self, horizon):
        old = [key for key, (post, _) in self.posts.items() if post.created_at.timestamp() < horizon]
        self.expired += filter(None, map(self._row, old))
        for key in old:
            del self.posts[key]

    def kept(self):
        return list(filter(None, map(self._row, self.posts)))

    def first_articles(self, story):
        """When each outlet first published on a story."""
        own = [one for one in self.articles.values() if self.story_of[one.id] == story]
        return {one.source: one.published for one in sorted(own, key=lambda one: one.published, reverse=True)}

    def first_outlet(self, story):
        times = self.first_articles(story)
        firsts = [outlet for outlet, time in times.items() if time == min(times.values())]
        return firsts[0] if len(times) > 1 == len(firsts) else None

    def _new_post(self):
        rng, self.made = self.rng, self.made + 1
        text = rng.choice(COPIES).format(rng.choice(TEXTS)) if rng.random() < 0.3 else f"text {self.made}"
        time = at(60 * (self.hour - rng.randrange(3)) + rng.randrange(60))
        author = f"u{rng.randrange(25)}"
        post = Post(f"p{self.made}", text, time, author=author, handle=f"{author}.example", reposts=rng.randrange(3))
        via = rng.choice(["text", "text", "link", "reply", "quote"])
        if via in ("text", "link") or not self.posts:
            return post, self.recent_article(), "link" if via == "link" else "text"
        parent, match = self.posts[rng.choice(list(self.posts))]
        field = "reply_to" if via == "reply" else "quote_of"
        return replace(post, created_at=parent.created_at, **{field: parent.id}), match.article_id, via

    def _stand(self, post, article, via):
        ids = stable_id(post.id, article), post.id, article, self.story_of[article]
        match = Match(*ids, self.rng.random(), 0.5, via, "", None, "m", (), led_by=self.rng.choice([None, None, 9.0]))
        self.posts[post.id] = post, replace(match, ambiguous=via != "link" and self.rng.random() < 0.3)
        return Matched(post, [self.posts[post.id][1]])

    def _forget(self, post_ids, author=None):
        for key in post_ids:
            del self.posts[key]
        self.marks = {key: one for key, one in self.marks.items() if key not in post_ids and one[0].author != author}

    def _copy_key(self, post, match):
        parent = {"reply": post.reply_to, "quote": post.quote_of}.get(match.via)
        return next((text for text in TEXTS if text in post.text), post.text), parent

    def _marks_on(self, post_id, story):
        """The post's own mark on a story, or else a Wrong on one of its copies."""
        if post_id in self.marks and story in self.marks[post_id][2]:
            return self.marks[post_id]
        key = self._copy_key(*self.posts[post_id])
        copies = [one for _, one in sorted(self.marks.items()) if one[1] == key and one[2].get(story) is False]
        return next(iter([one for one in copies if len(one[2]) > 1] + copies), None)

    def _destination(self, post_id):
        """The article that marks have moved a post to, "stays", or None if it is out."""
        post, match = self.posts[post_id]
        parent = self._copy_key(post, match)[1]
        mark = self._marks_on(post_id, match.story_id)
        if not mark and parent in self.posts and self.posts[parent][1].story_id == match.story_id:
            target = self._destination(parent)
        else:
            _, _, grades, article = mark or self.marks.get(parent) or (None, None, {}, None)
            target = "stays" if grades.get(match.story_id, True) else article if len(grades) > 1 else None
        if target in ("stays", None):
            return target
        there = self._marks_on(post_id, self.story_of[target])
        return None if there and not there[2][self.story_of[target]] else target

    def _row(self, post_id):
        post, match = self.posts[post_id]
        if (target := self._destination(post_id)) is None:
            return None
        if target != "stays":
            via = "text" if match.via == "link" else match.via
            return Row(post, self.story_of[target], target, self.articles[target].source, via, False)
        credited = (None, None) if match.ambiguous else (match.article_id, self.articles[match.article_id].source)
        return Row(post, match.story_id, *credited, match.via, match.led_by is not None)


def ways(rows):
    vias = Counter(row.via for row in rows)
    return {"posts": len(rows)} | {f"by_{via}": vias[via] for via in ("text", "link", "reply", "quote")}


def counts(rows):
    ambiguous = sum(row.article is None for row in rows)
    return ways(rows) | {"came_first": sum(row.came_first for row in rows), "ambiguous": ambiguous}


def in_steps(rows, series):
    start, step = series["start"].timestamp(), series["step_seconds"]
    return [[row for row in rows if (row.time - start) // step == place] for place in range(len(series["posts"]))]


def people(rows):
    found = {}
    for author in {row.post.author for row in rows}:
        own = [row.post for row in rows if row.post.author == author]
        ids, others = {post.id for post in own}, [row.post for row in rows if row.post.author != author]
        echoes = [
            sum(one.text == post.text or one.text[:4] == "RT @" for one in others if one.quote_of == post.id)
            for post in own
        ]
        found[author] = {
            "handle": f"{author}.example",
            "posts": len(own),
            "replies": sum(post.reply_to in ids for post in others),
            "quotes": sum(post.quote_of in ids for post in others) - sum(echoes),
            "reposts": sum(map(max, echoes, (post.reposts * (post.text[:4] != "RT @") for post in own))),
            "first_post_at": min(post.created_at for post in own),
        }
    return found
