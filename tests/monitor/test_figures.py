"""Every figure equals a plain recount, after edits, deletions, marks, expiry and restarts."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from newsecho.monitor import sketch
from newsecho_services.monitor.answers.requests import (
    CompareQuery,
    OutletsQuery,
    PeopleQuery,
    PeriodQuery,
    PostsExport,
    PostsQuery,
    StoriesQuery,
    StoryQuery,
)
from newsecho_services.monitor.reading import open_queries
from tests.monitor import recount
from tests.monitor.made_up import at, missed, open_monitor, queries_of

OURS, HISTORY = "Daily", timedelta(hours=9)


def part(view, expected):
    return {name: view[name] for name in expected}


def play(room, monitor, queries):
    """Some hours, or some days, of news, posts and marks."""
    rng = room.rng
    room.hour += rng.choice([1, 2, 3, 5, 30, 200])
    monitor.apply([room.publish() for _ in range(rng.randrange(1, 4))] + [room.change_outlet()])
    monitor.count([missed(f"clock{room.hour}", 60 * room.hour + 60)])
    monitor.save()
    room.expire(monitor.counts.horizon)
    for _ in range(4):
        for _ in range(rng.randrange(25)):
            monitor.count([room.change()])
        if room.posts:
            queries.mark(*room.mark())


class Check:
    """The figures of one period."""

    def __init__(self, room, queries, **period):
        self.room, self.queries, self.period = room, queries, period
        echo = queries.overview(PeriodQuery(**period))["period"]
        self.start, self.end = echo["from"].timestamp(), echo["to"].timestamp() if period else 1e12
        self.kept = self.within(room.kept(), self.start, self.end)
        # With no period, stories show the posts that are kept, and outlets the whole hours of those.
        self.in_hours = self.kept + self.within(room.expired, self.start, self.end)
        self.rows = self.in_hours if period else self.kept

    def within(self, rows, start, end):
        return [row for row in rows if start <= row.time < end]

    def authors(self, view, rows):
        exact, estimated = len({row.post.author for row in rows}), not set(rows) <= set(self.kept)
        assert (view["authors"], view["authors_estimated"]) == (pytest.approx(exact, abs=estimated), estimated)

    def series(self, view, rows):
        assert view["posts"] == list(map(len, recount.in_steps(rows, view)))

    def listed(self, **choices):
        answer = self.queries.stories(StoriesQuery(**self.period, **choices, limit=200))
        assert answer["total"] == len(answer["stories"])
        return answer["stories"]

    def stories(self):
        room, totals = self.room, Counter(row.story for row in self.rows)
        listed = self.listed(order="total")
        assert [row["posts"] for row in listed] == sorted(totals.values(), reverse=True)
        assert {row["id"] for row in self.listed()} == {row["id"] for row in listed} == set(totals)
        for view in listed:
            rows, times = [row for row in self.rows if row.story == view["id"]], room.first_articles(view["id"])
            assert part(view, recount.counts(rows)) == recount.counts(rows)
            assert (set(view["outlets"]), view["first_outlet"]) == (set(times), room.first_outlet(view["id"]))
            self.authors(view, rows)
            self.series(view["sparkline"], rows)
            ours = OURS in times and {
                "published": times[OURS],
                "first": view["first_outlet"] == OURS,
                "behind_seconds": (times[OURS] - min(times.values())).total_seconds(),
                **part(recount.ways([row for row in rows if row.outlet == OURS]), ("posts", "by_link")),
            }
            assert view["ours"] == (ours or None)
        for story in room.rng.sample(sorted(totals), min(len(totals), 2)):
            self.story(story, room.rng.choice([one for one in room.articles if room.story_of[one] == story]))

    def story(self, story, article):
        outlet, whole = self.room.articles[article].source, [row for row in self.rows if row.story == story]
        for narrowed in ({}, {"article": article}, {"outlet": outlet}):
            rows = [row for row in whole if part(row._asdict(), narrowed) == narrowed]
            view = self.queries.story(story, StoryQuery(**self.period, **narrowed))
            assert part(view, recount.counts(rows)) == recount.counts(rows)
            credited = Counter(row.article for row in whole if row.article)
            assert {one["id"]: one["posts"] for one in view["articles"] if one["posts"]} == credited
            self.authors(view, rows)
            self.series(view["timeline"], rows)
            authors = [len({row.post.author for row in step}) for step in recount.in_steps(rows, view["timeline"])]
            assert view["timeline"]["authors"] == pytest.approx(authors, abs=view["authors_estimated"])
            self.posts(story, self.period | narrowed, [row for row in rows if row in self.kept])

    def posts(self, story, choices, rows):
        posts = self.queries.posts(story, PostsQuery(**choices, order="earliest", limit=200))["posts"]
        copies = {row.post.id: len({one.post.author for one in rows if one.post.text == row.post.text}) for row in rows}
        assert {post["post_id"]: post["posted_by"] for post in posts} == copies
        exported = self.queries.post_rows(PostsExport(**choices, story=story, order="top"))
        assert sorted((row["post_id"], row["text"]) for row in exported) == sorted(
            (r.post.id, r.post.text) for r in rows
        )
        people, expected = self.queries.people(story, PeopleQuery(**choices, limit=200))["people"], recount.people(rows)
        assert {one["author"]: part(one, expected[one["author"]]) for one in people} == expected
        drew = [one["replies"] + one["quotes"] + one["reposts"] for one in people]
        assert drew == sorted(drew, reverse=True)

    def ours(self):
        room, posted = self.room, {row.story for row in self.rows}
        times = {story: room.first_articles(story).get(OURS) for story in room.story_of.values()}
        start = self.start if self.period or room.expired else 0
        silent = {story for story, time in times.items() if time and start <= time.timestamp() < self.end} - posted
        missed = {story for story in posted if not times[story]}
        expected = {"ours": (posted - missed) | silent, "silent": silent, "missed": missed}
        assert {show: {row["id"] for row in self.listed(show=show)} for show in expected} == expected
        sizes = {"stories": len(expected["ours"]), "silent": len(silent), "missed": len(missed)}
        sizes["posts"] = sum(row.outlet == OURS for row in self.in_hours)
        assert part(self.queries.overview(PeriodQuery(**self.period))["ours"], sizes) == sizes

    def outlets(self):
        room, answer = self.room, self.queries.outlets(OutletsQuery(**self.period))
        before = answer["before"] and [time.timestamp() for time in answer["before"].values()]
        credited = [row for row in self.in_hours if row.outlet]
        assert {row.outlet for row in credited} <= {view["outlet"] for view in answer["outlets"]}
        for view in answer["outlets"]:
            outlet = view["outlet"]
            rows = [row for row in credited if row.outlet == outlet]
            times = {story: room.first_articles(story).get(outlet) for story in room.story_of.values()}
            start = self.start if self.period or room.expired else 0
            begun = [story for story, time in times.items() if time and start <= time.timestamp() < self.end]
            earlier = before and sum(row.outlet == outlet for row in self.within(room.kept() + room.expired, *before))
            expected = recount.ways(rows) | {
                "share": len(rows) / max(len(credited), 1),
                "shared": sum(row.outlet is None and bool(times[row.story]) for row in self.in_hours),
                "stories": len(begun),
                "first": sum(room.first_outlet(story) == outlet for story in begun),
                "posts_before": earlier,
                "change": len(rows) / earlier - 1 if earlier else None,
            }
            assert part(view, expected) == expected
            self.authors(view, rows)

    def two_of_ours(self):
        ours = {OURS, "Wire"}
        self.queries.set_ours(sorted(ours))
        shared = [row for row in self.in_hours if not row.outlet and ours & set(self.room.first_articles(row.story))]
        expected = {"shared": len(shared), "posts": sum(row.outlet in ours for row in self.in_hours)}
        assert part(self.queries.overview(PeriodQuery(**self.period))["ours"], expected) == expected
        self.queries.set_ours([OURS])

    def totals(self):
        view = self.queries.overview(PeriodQuery(**self.period))
        assert part(view, recount.counts(self.in_hours)) == recount.counts(self.in_hours)
        assert sum(view["timeline"]["posts"]) == len(self.in_hours)
        self.authors(view, self.in_hours)
        outlet, story = self.room.articles["a0"].source, self.room.story_of[self.room.recent_article()]
        chart = self.queries.compare(CompareQuery(**self.period, story=(story,), outlet=(outlet,)))
        self.series(chart | chart["series"][0], [row for row in self.rows if row.story == story])
        self.series(chart | chart["series"][1], [row for row in self.in_hours if row.outlet == outlet])


def check(room, queries):
    first, last = sorted(room.rng.sample(range(room.hour + 2), 2))
    hours = {"start": at(60 * first).isoformat(), "end": at(60 * last).isoformat()}
    for period in ({}, {"last": room.rng.choice(["2h", "6h", "2d", "9w"])}, hours):
        figures = Check(room, queries, **period)
        figures.stories(), figures.ours(), figures.outlets(), figures.totals()


@pytest.mark.parametrize("seed", range(4))
def test_every_figure_equals_a_recount(tmp_path, seed):
    room = recount.Newsroom(random.Random(seed))
    for run in range(4):
        with open_monitor(tmp_path, history=HISTORY, ours=() if run else (OURS,)) as monitor:
            queries = queries_of(monitor)
            for _ in range(3):
                play(room, monitor, queries)
                check(room, queries)
            Check(room, queries, last="2d").two_of_ours()
            monitor.save()
            with open_queries(tmp_path) as beside:
                check(room, beside)


@pytest.mark.parametrize("authors", [1, 30, 1000, 10_000, 200_000])
def test_merged_sketches_estimate_the_distinct_authors_within_three_standard_errors(authors):
    names = [f"did:plc:{number}" for number in range(authors)]
    overlapping = sketch.merge(sketch.sketch_of(names[: authors * 2 // 3]), sketch.sketch_of(names[authors // 3 :]))
    assert sketch.estimate([overlapping, sketch.sketch_of(names[::2])]) == pytest.approx(authors, rel=0.048)
    assert len(overlapping) <= 8192
