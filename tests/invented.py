"""Seeded news and posts. The words are real and the texts are nonsense."""

import json
import random
from datetime import UTC, datetime, timedelta

from newsecho import Article, Matcher, Post, Settings
from newsecho.formats.reading import encode_records, read_file
from newsecho.text.english import is_english
from newsecho.text.stop_words import STOP_WORDS
from newsecho_services import sample

START = datetime(2026, 3, 2, tzinfo=UTC)
SAMPLE_NEWS = list(read_file(sample.NEWS, Article))
SAMPLE_POSTS = list(read_file(sample.POSTS, Post))


class Inventor:
    def __init__(self, model, seed=0, english=False):
        """The sentence encoder reads only `english` texts. Others mix English and Portuguese."""
        self.draw = random.Random(seed)
        self.words = [word for word in model.words[200:6000] if word.isalpha() and word not in STOP_WORDS]
        if english:
            self.words = list(filter(is_english, self.words))

    def text(self, length):
        # Skewed, so that some words are in most articles.
        return " ".join(self.words[int(len(self.words) * self.draw.random() ** 3)] for _ in range(length))

    def time(self, hours):
        return None if hours is None else START + timedelta(hours=self.draw.uniform(0, hours))

    def article(self, name, hours=None):
        return Article(str(name), self.text(7), self.text(self.draw.randint(0, 90)), self.time(hours))

    def news(self, count, hours=None):
        return [self.article(f"a{number}", hours) for number in range(count)]

    def post_about(self, article, name, hours=None, shared=6):
        words = f"{article.title} {article.text}".split()[:20]
        text = " ".join(self.draw.sample(words, min(shared, len(words)))) + " " + self.text(3)
        return Post(str(name), text, self.time(hours))

    def posts(self, news, count, hours=None):
        return [
            self.post_about(self.draw.choice(news), f"p{number}", hours, self.draw.choice((0, 3, 6)))
            for number in range(count)
        ]

    def labelled_folder(self, folder, articles=120, posts=600):
        news = self.news(articles)
        about = {f"p{number}": self.draw.choice(news) for number in range(posts // 3)}
        related = [self.post_about(article, name, shared=self.draw.randint(2, 6)) for name, article in about.items()]
        chatter = [Post(f"bg{number}", self.text(9)) for number in range(posts // 2)]
        orphans = [self.post_about(self.article("gone"), f"o{number}") for number in range(posts // 6)]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "news.jsonl").write_bytes(encode_records(news))
        (folder / "posts.jsonl").write_bytes(encode_records(related + chatter + orphans))
        (folder / "qrels.tsv").write_text("".join(f"{post}\t{article.id}\t1\n" for post, article in about.items()))
        return folder


def matcher_of(model, news, keep=None, **settings):
    matcher = Matcher(model, Settings(**settings), keep=keep)
    matcher.add_news(news)
    return matcher


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
