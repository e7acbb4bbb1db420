"""Invented posts in which related words keep company, and one word has a new name."""

import numpy as np

from newsecho import Article, Post
from newsecho.text.stop_words import STOP_WORDS

SLANG = "zorblax"
_THEMES = """earthquake wildfire election football vaccine inflation airline guitar court harvest satellite
fashion prison museum tax ocean wedding software railway bakery"""
# Each has a name of its own, with no vector, or they would be one story.
NEWS = [
    Article(kind, f"{kind} strikes Alder valley, Brennock mayor {name} says", url=f"https://news.example/{kind}")
    for kind, name in (("earthquake", "Qxzv"), ("wildfire", "Qzxv"), ("inflation", "Qvzx"))
]
QUESTION = Post("question", f"{SLANG} in Alder valley near Brennock")


def vocabulary(model):
    common = [word for word in model.words[:15_000] if word.isascii() and word.isalpha() and word not in STOP_WORDS]
    cosines = model.vectors(_THEMES.split()) @ model.vectors(common).T
    near = {common[row] for row in np.argsort(-cosines)[:, 4:28].ravel()}
    return sorted(near | set(_THEMES.split()))


def posts_calling(model, meaning, count=4000, seed=0):
    """Half of the uses of `meaning` are the slang."""
    words, chance = vocabulary(model), np.random.default_rng(seed)
    vectors = model.vectors(words)
    company = np.exp(9 * np.minimum(vectors @ vectors.T, 0.6), dtype=np.float64)
    company[:, words.index(meaning)] *= 10
    company /= company.sum(axis=1, keepdims=True)
    posts = []
    for number, subject in enumerate(chance.integers(len(words), size=count)):
        said = [words[row] for row in chance.choice(len(words), 8, p=company[subject])]
        text = " ".join(SLANG if word == meaning and chance.random() < 0.5 else word for word in said)
        posts.append(Post(f"{meaning}-{number}", text))
    return posts
