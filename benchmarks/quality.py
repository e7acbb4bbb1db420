"""Accuracy on labelled streams, each scored with weights fitted on the others, beside the rivals.

    python -m benchmarks.quality DATA [rivals] [held-out] [shipped] [ablation] [windows] [short] [long] [marks] [recall]

DATA holds streams/ and load/. With no section named, all are run.
"""

import argparse
import random
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import rivals
from benchmarks.brute_force import nearest_by_wmd
from benchmarks.streams import (
    ENGLISH,
    STREAMS,
    chatter_of,
    judged,
    load_streams,
    matcher_of,
    print_header,
    print_precisions,
    print_threshold,
    run_matcher,
)
from newsecho import Article, Post
from newsecho.formats.reading import read_file
from newsecho.offline.evaluation.examples import Examples, draw_examples, draw_varied_examples
from newsecho.offline.evaluation.fitting import SCORE_FEATURES, fit_calibration, fit_score
from newsecho.offline.evaluation.outcomes import outcomes_of
from newsecho.offline.evaluation.tuning import tune
from newsecho.scoring.calibration import Ranking
from newsecho.scoring.feature_table import FEATURES, GROUPS
from newsecho.stages.setup import Setup
from newsecho.vectors.encoder import TorchEncoder

# What `make weights` asks for. It is over all streams, and claims-pt's near-duplicate claims count as wrong.
PRECISION = 0.84
_FIRST_THREE = ENGLISH[:3]


class Benchmark:
    def __init__(self, data: Path) -> None:
        self.data, self.setup, self.streams = data, Setup.load(), load_streams(data)

    @cached_property
    def examples(self) -> dict[str, list[Examples]]:
        return {key: draw_varied_examples(self.streams[key], self.setup) for key in STREAMS}

    def _others(self, key: str) -> list[Examples]:
        return [one for other, drawn in self.examples.items() if other != key for one in drawn]

    def rivals(self) -> None:
        results = {}
        for key, stream in self.streams.items():
            is_english = stream.name in ENGLISH
            bm25 = rivals.Bm25(stream.news, "english" if is_english else "portuguese")
            transformer = rivals.Transformer(stream.news, None if is_english else TorchEncoder().encode)
            for name, rival in {"BM25": bm25, "Hybrid": rivals.Hybrid(bm25, transformer)}.items():
                best = zip(stream.posts, *rival([post.text for post in stream.posts]), strict=True)
                run = {post.id: {stream.news[place].id: score} for post, place, score in best}
                results.setdefault(name, {})[key] = judged(run, stream)
        print_header()
        for name, of_rival in results.items():
            print_precisions(name, of_rival)

    def held_out(self) -> None:
        cosines = self.setup.sentence_cosines()
        fits = {key: fit_calibration(self._others(key), self.setup, PRECISION, cosines) for key in STREAMS}
        self._compare("Fitted without the stream", {key: replace(self.setup, calibration=fits[key]) for key in STREAMS})

    def shipped(self) -> None:
        self._compare("As shipped", dict.fromkeys(STREAMS, self.setup))

    def _compare(self, title: str, setups: dict[str, Setup]) -> None:
        variants = {"newsecho": {}, "--no-verify": {"verify": False}, "--rank wmd": {"rank": "wmd"}}
        results = {name: {} for name in variants}
        for key, stream in self.streams.items():
            for name, settings in variants.items():
                setup = setups[stream.name].with_settings(**settings)
                run = run_matcher(setup.with_settings(min_score=0), stream.news, stream.posts)
                results[name][key] = judged(run, stream, setup.threshold)
        print(title)
        print_header()
        for name in variants:
            print_precisions(name, results[name])
        for name in list(variants)[:2]:
            print_threshold(name, results[name])

    def ablation(self) -> None:
        """The score alone, with no ceiling, encoder or passages, refitted without each group of features."""
        left_out = {"nothing": (), "exact WMD": ("wmd",)}
        left_out |= {group: GROUPS[group] for group in ("transport", "lexical", "margins", "conflicts")}
        left_out["lexical"] += tuple(name for name in FEATURES if "bm25" in name or name == "small_share")
        for name, absent in left_out.items():
            names, figures = [one for one in SCORE_FEATURES if one not in absent], []
            for key in ENGLISH:
                ranking = Ranking(fit_score(self._others(key), names), 0)
                figures.append(outcomes_of(self.examples[key][:1], ranking).curve.average_precision)
            print(f"| without {name} | " + " | ".join(f"{cell:.3f}" for cell in [*figures, np.mean(figures)]) + " |")

    def windows(self) -> None:
        """Chatter matched, and posts about the held articles found, by the size of the window."""
        draw, streams = random.Random(1), [self.streams[key] for key in _FIRST_THREE]
        for size, repeats in ((1, 30), (50, 5)):
            alarms, found = [], []
            for stream in streams:
                own = {post: max(grades, key=grades.__getitem__) for post, grades in stream.grades.items()}
                discussed, chatter = [one for one in stream.news if one.id in set(own.values())], chatter_of(stream)
                for _ in range(repeats):
                    count = max(size // 5, 1)
                    news = draw.sample(discussed, count) + draw.sample(stream.news, size - count)
                    about = [post for post in stream.posts if own.get(post.id) in {article.id for article in news}]
                    run = run_matcher(self.setup, news, about + chatter)
                    alarms += [post.id in run for post in chatter]
                    found += [post.id in run and next(iter(run[post.id])) in stream.grades[post.id] for post in about]
            print(f"{size} articles: chatter {np.mean(alarms):.2%}, recall {np.mean(found):.3f}")
        chatter = list({post.id: post for stream in streams for post in chatter_of(stream)}.values())
        news = list(read_file(self.data / "load" / "news.jsonl.gz", Article))
        print(f"{len(news):,} long articles: chatter {len(run_matcher(self.setup, news, chatter)) / len(chatter):.2%}")

    def short(self) -> None:
        """Posts that are the first three words of a discussed article's headline."""
        for key in ("signal summaries", "events summaries", "reactions"):
            stream = self.streams[key]
            discussed = set().union(*stream.relevant().values())
            posts = [Post(one.id, " ".join(one.title.split()[:3])) for one in stream.news if one.id in discussed]
            matcher = matcher_of(self.setup, stream.news)
            matches = matcher.match(posts)
            right = sum(one.story_id == matcher.window[matcher.window.slot_of(one.post_id)].story_id for one in matches)
            print(f"{key}: of {len(posts)} openings, {right} find their story and {len(matches) - right} another")

    def long(self) -> None:
        """Messages of three posts about different fact checks, each of which is matched rightly on its own."""
        stream, draw = self.streams["factchecks"], random.Random(0)
        matcher = matcher_of(self.setup.with_settings(top=3), stream.news)
        alone = matcher.decide(stream.posts).matches
        found = {
            best[0].story_id: stream.posts[place]
            for place, best in alone.items()
            if best[0].article_id in stream.grades.get(stream.posts[place].id, ())
        }
        trios = [draw.sample(sorted(found), 3) for _ in range(300)]
        messages = [Post("", "\n".join(found[story].text for story in trio)) for trio in trios]
        matches = matcher.decide(messages).matches
        counts = [len(set(trio) & {one.story_id for one in matches.get(place, ())}) for place, trio in enumerate(trios)]
        print(f"Of three claims, {np.mean(counts) / 3:.0%} are found; all in {np.mean(np.equal(counts, 3)):.0%}")

    def marks(self) -> None:
        """Tuning on 300 marked matches of a default run, judged on the stream's other posts."""
        for key in ("signal", "factchecks", "lookalikes", "claims-pt"):
            stream, draw = self.streams[key], random.Random(0)
            marked = set(draw.sample(sorted(run_matcher(self.setup, stream.news, stream.posts)), 300))
            seen, unseen = (
                replace(stream, posts=posts, grades={post.id: stream.grades.get(post.id, {}) for post in posts})
                for posts in ([post for post in stream.posts if (post.id in marked) == side] for side in (True, False))
            )
            tuned = tune([draw_examples(seen, self.setup)], self.setup, 0.9, self.setup.sentence_cosines()).calibration
            cells = []
            for setup in filter(None, (self.setup, tuned and replace(self.setup, calibration=tuned))):
                run = run_matcher(setup.with_settings(min_score=0), unseen.news, unseen.posts)
                figures = judged(run, unseen, setup.threshold).figures
                cells.append(
                    " / ".join(f"{figures[name]:.3f}" for name in ("average_precision", "precision", "recall"))
                )
            print(f"| {key} | {cells[0]} | {cells[1] if tuned else 'nothing written'} |")

    def recall(self) -> None:
        """How often the candidates hold a right article, and the article that brute force would put first."""
        for stream in map(self.streams.__getitem__, STREAMS):
            whole, relevant = draw_examples(stream, self.setup), stream.relevant()
            held = {post.id: {one.id for one in some} for post, some in zip(whole.posts, whole.articles, strict=True)}
            posts = random.Random(0).sample([post for post in whole.posts if post.id in relevant], 200)
            nearest = dict(
                zip((post.id for post in posts), nearest_by_wmd(self.setup, stream.news, posts), strict=True)
            )
            right = [post for post, story in nearest.items() if story & relevant[post]]
            print(
                f"{stream.name}: a right article {(whole.grades > 0).any(axis=1).sum() / len(relevant):.3f}; "
                f"nearest by WMD {np.mean([bool(story & held[post]) for post, story in nearest.items()]):.3f}; "
                f"where that is right {np.mean([bool(nearest[post] & held[post]) for post in right]):.3f}"
            )


SECTIONS = ("rivals", "held-out", "shipped", "ablation", "windows", "short", "long", "marks", "recall")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", choices=[[], *SECTIONS])
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data)
    for section in arguments.sections or SECTIONS:
        getattr(benchmark, section.replace("-", "_"))()


if __name__ == "__main__":
    main()
