"""Makes this folder's files. Run it with the code of commit fcd5e6f on PYTHONPATH, and never with a later one.

The two toy models are written as text with whole numbers, so their fingerprints are the same on any CPU.
"""

import json
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import wordfreq
from newsecho.matching.features import FEATURES

from newsecho import Article, Matcher, Post, Settings

HERE = Path(__file__).parent
draw, noise = random.Random(0), np.random.default_rng(0)
WORDS = [word for word in wordfreq.top_n_list("en", 3000)[1500:] if word.isalpha() and len(word) > 3][:400]
SLANG = {f"zz{word}": word for word in WORDS[:5]}


def newsecho(*arguments):
    return subprocess.run(["newsecho", *map(str, arguments)], cwd=HERE, check=True, stdout=subprocess.PIPE).stdout


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def write_model(name, vectors):
    lines = (f"{word} {' '.join(map(str, vector))}" for word, vector in vectors.items())
    write_lines(HERE / name, [f"{len(vectors)} 12", *lines])


def write_stream(folder, articles, count):
    """A third of the posts are about an article."""
    news = [{"id": f"a{n}", "title": text(5), "text": text(draw.randint(5, 25))} for n in range(articles)]
    about = {f"p{n}": draw.choice(news) for n in range(count // 3)}
    texts = {f"p{n}": text(draw.randint(2, 24)) for n in range(count)}
    for post, article in about.items():
        shared = f"{article['title']} {article['text']}".split()[draw.randrange(4) :][: draw.randint(2, 6)]
        texts[post] = " ".join([*shared, text(3)])
    write_lines(folder / "news.jsonl", map(json.dumps, news))
    write_lines(folder / "posts.jsonl", (json.dumps({"id": post, "text": said}) for post, said in texts.items()))
    return news, texts, about


def text(length):
    return " ".join(draw.choices(WORDS, k=length))


meanings = dict(zip(WORDS, noise.integers(-9, 10, (len(WORDS), 12)), strict=True))
write_model("news.vec", meanings)
# The posts' space is the news's with its axes turned, and some words of its own.
write_model("posts.vec", {word: np.roll(meanings[SLANG.get(word, word)], 1) for word in [*WORDS, *SLANG]})

with tempfile.TemporaryDirectory() as labelled:
    about = write_stream(Path(labelled), 100, 1200)[2]
    write_lines(Path(labelled) / "qrels.tsv", (f"{post}\t{article['id']}\t1" for post, article in about.items()))
    newsecho("calibrate", labelled, "--model", "news.vec", "--verify", "--precision", 0.95)
newsecho("align", "fit", "--source", "posts.vec", "--target", "news.vec", "--out", "posts.matrix")
shutil.rmtree(HERE / "refreshed", ignore_errors=True)
# Two versions: the older knows only some of the slang.
with tempfile.TemporaryDirectory() as folder:
    fewer = (HERE / "posts.vec").read_text().splitlines()[1:-2]
    write_lines(Path(folder) / "fewer.vec", [f"{len(fewer)} 12", *fewer])
    for source in (Path(folder) / "fewer.vec", "posts.vec"):
        newsecho("align", "refresh", "--model", "news.vec", "--source", source, "--refreshed", "refreshed")
(HERE / "refreshed/.lock").unlink()

news, texts, _ = write_stream(HERE, 6, 18)
with (HERE / "news.jsonl").open("a") as news_file, (HERE / "posts.jsonl").open("a") as posts_file:
    news.append({"id": "plain", "title": " ".join(SLANG.values()), "text": ""})
    news_file.write(json.dumps(news[-1]) + "\n")
    posts_file.write(json.dumps({"id": "slang", "text": " ".join(SLANG)}) + "\n")

BY_WMD = ["--rank", "wmd", "--min-score", "0"]
RUNS = {
    "score": ["--calibration", "calibration.json"],
    "wmd": ["--calibration", "calibration.json", *BY_WMD],
    "matrix": ["--calibration", "calibration.json", *BY_WMD, "--post-model", "posts.vec", "--matrix", "posts.matrix"],
    "refreshed": ["--calibration", "calibration.json", *BY_WMD, "--refreshed", "refreshed"],
}
expected = {}
for run, options in RUNS.items():
    printed = newsecho("match", "--news", "news.jsonl", "--posts", "posts.jsonl", "--model", "news.vec", *options)
    fields = ("post_id", "article_id", "score", "wmd", "alignment")
    expected[run] = [{name: one.get(name) for name in fields} for one in map(json.loads, printed.splitlines())]

matcher = Matcher(HERE / "news.vec", Settings(rank="wmd", min_score=0))
matcher.add_news(Article(**article) for article in news)
batch = matcher.prefilter(matcher.embed(matcher.tokenize([Post(*post) for post in texts.items()])))
expected["features"] = [
    {"post_id": post, "article_id": batch.articles[pair].article.id}
    | dict(zip(FEATURES, batch.features[pair].astype(float).round(5).tolist(), strict=True))
    for post, pair in zip(texts, batch.offsets[batch.shortlist_of], strict=True)
]
for name, rows in expected.items():
    write_lines(HERE / f"expected-{name}.jsonl", map(json.dumps, rows))
