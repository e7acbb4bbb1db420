"""The features in plain Python and NumPy, from their definitions. No kernel, index or constant is the product's.

It takes from the product only what features are computed from: words, their terms, vectors and general frequencies,
and the directions of places and people.
"""

import math
from collections import Counter
from datetime import timedelta
from statistics import fmean

import numpy as np
import scipy.optimize

from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer
from newsecho.vectors.name_probe import name_probe
from tests.scoring.reference_names import Names, Word, conflicts

words_of = Tokenizer()


def unit(vector):
    return vector / (np.linalg.norm(vector) or 1)


def exact_wmd(left, right, costs):
    """By a general linear program."""
    rows, columns = np.kron(np.eye(len(left)), np.ones(len(right))), np.kron(np.ones(len(left)), np.eye(len(right)))
    return scipy.optimize.linprog(costs.ravel(), A_eq=np.vstack([rows, columns]), b_eq=[*left, *right]).fun


class Reference:
    """`story_of` has each article's story, by id."""

    def __init__(self, model, news, story_of, by_idf=True):
        self.model, self.news, self.story_of, self.by_idf = model, {one.id: one for one in news}, story_of, by_idf
        self.words = {one.id: words_of(one.title) + words_of(one.text) for one in news}
        self.terms = {name: list(map(term_of, words)) for name, words in self.words.items()}
        self.title_length = {one.id: len(words_of(one.title)) for one in news}
        self.mean_length = fmean(map(len, self.words.values()))
        self.story_count = len(set(story_of.values()))
        held = {(story_of[name], term) for name, terms in self.terms.items() for term in terms}
        self.stories_with = Counter(term for _, term in held)
        self.known = {}
        self.names = Names(name_probe(model), self.vector, self.general_idf)
        self.means = {name: self.article_mean(words) for name, words in self.words.items()}

    def look_up(self, word):
        if word not in self.known:
            frequency = math.exp(-self.model.surprisal(self.model.rows([word]))[0])
            idf = max(-math.log(1 - math.exp(-400 * frequency)), 0.05)
            self.known[word] = self.model.vectors([word])[0].astype(float), idf
        return self.known[word]

    def vector(self, word):
        return self.look_up(word)[0]

    def general_idf(self, word):
        return self.look_up(word)[1]

    def idf(self, word):
        general = self.general_idf(word)
        share = (self.stories_with[term_of(word)] + 300 * math.exp(-general)) / (self.story_count + 300)
        return (general - math.log(share)) / 2

    def article_mean(self, words):
        return unit(sum(self.vector(one) * self.general_idf(one) / (1 + at / 20) for at, one in enumerate(words[:120])))

    def cloud(self, words):
        counts = Counter(word for word in words if self.vector(word).any())
        weights = np.array([count * (self.idf(word) if self.by_idf else 1) for word, count in counts.items()])
        return list(counts), weights / weights.sum(), np.array([self.vector(word) for word in counts])

    def transport(self, post, article):
        """The post's words that have vectors, both sides' weights, and the costs between them."""
        own, left, vectors = self.cloud(words_of(post.text))
        _, right, lead = self.cloud(self.words[article][:40])
        return own, left, right, np.linalg.norm(vectors[:, None] - lead[None], axis=2)

    def eligible(self, post):
        def in_time(published):
            return timedelta(hours=-2) <= post.created_at - published <= timedelta(hours=48)

        return [
            one.id for one in self.news.values() if not (post.created_at and one.published) or in_time(one.published)
        ]

    def evidence(self, post, article):
        """For each distinct word: itself, its IDF, and how often and where first the article has its term."""
        rows, seen, terms = [], set(), self.terms[article]
        for word in dict.fromkeys(words_of(post.text)):
            term = term_of(word)
            # A second form of a word that the news has is no further evidence.
            if term in seen and self.stories_with[term]:
                rows.append((word, 0.0, 0, None))
                continue
            seen.add(term)
            places = [place for place, one in enumerate(terms) if one == term]
            count = sum(3 if place < self.title_length[article] else 1 for place in places)
            rows.append((word, self.idf(word), count, min(places, default=None)))
        return rows

    def overlap(self, post, article, nearest):
        """`nearest` has words' costs to the lead, where near words are to count."""
        total = 0
        for word, idf, count, first in self.evidence(post, article):
            near = 0.8 * np.interp(1 - nearest[word] ** 2 / 2, [0.25, 0.8], [0, 1]) if word in nearest else 0
            shared = 0.4 + 0.6 / (1 + max(first - self.title_length[article], 0) / 15) if count else 0
            total += idf * max(near, shared)
        return math.log1p(total)

    def lexical(self, post, article):
        rows = self.evidence(post, article)
        half_at = 1.2 * (0.25 + 0.75 * min(len(self.words[article]) / self.mean_length, 3))
        idf, counts = (np.array([row[column] for row in rows], float) for column in (1, 2))
        firsts = np.array([np.nan if row[3] is None else row[3] for row in rows], float)
        impacts, follows = 2.2 * counts / (counts + half_at), np.append(False, np.diff(firsts) == 1)
        return {
            "bm25": math.log1p(idf @ impacts),
            "bm25_share": idf @ impacts / idf.sum(),
            "repetition": idf @ np.log1p(counts) / idf.sum(),
            "lead_overlap": math.log1p(idf[firsts < 40].sum()),
            "title_overlap": math.log1p(idf[firsts < self.title_length[article]].sum()),
            "phrases": math.log1p(follows.sum()),
            "bm25_by_phrase": math.log1p((idf - 0.7 * follows * np.minimum(idf, np.roll(idf, 1))) @ impacts),
            "rarest": max(idf[counts > 0], default=0),
            "brevity": max(7 - len(rows), 0) / 6,
        }

    def lead_kinds(self, article):
        """Each word of the lead with its kinds, which a word has only the first time."""
        one, seen, lead = self.news[article], set(), []
        title = self.names.read(one.title)[:40]
        for word, kinds in title + self.names.read(one.text, 40 - len(title)):
            lead.append((word, dict.fromkeys(kinds, 0) if word in seen else kinds))
            seen.add(word)
        return lead

    def shared_names(self, post, article):
        rows, lead = self.evidence(post, article), self.lead_kinds(article)
        kinds = [lead[first][1] if count and first < 40 else Counter() for _, _, count, first in rows]
        is_name = [one["name"] > 0.5 for one in kinds]
        telling = [not name and (row[2] > 0 or row[1] > 4.5) for name, row in zip(is_name, rows, strict=True)]
        apart = rows[0][2] and rows[-1][2] and abs(rows[0][3] - rows[-1][3]) > 1
        return {
            "shared_people": math.log1p(sum(one["person"] for one in kinds)),
            "one_name": float(len(rows) <= 2 and not apart),
            "bare_name": float(len(rows) <= 2 and not (apart or sum(is_name) == sum(telling) == 1)),
        }

    def conflicts(self, post, article, nearest):
        story = [name for name, story in self.story_of.items() if story == self.story_of[article]]
        written, own = dict(reversed(self.names.read(post.text))), []
        for word, idf, count, _ in self.evidence(post, article):
            leads = sum(term_of(word) in self.terms[name][:40] for name in story)
            near = np.interp(1 - nearest.get(word, 2**0.5) ** 2 / 2, [0.58, 0.75], [0, 1]) * (not word[0].isdigit())
            is_had = count or (idf and leads * 32 >= len(story))
            own.append(Word(term_of(word), written[word], idf, 0 if is_had else 1 - near))
        lead = [Word(term_of(word), kinds, 1, 1) for word, kinds in self.lead_kinds(article)]
        return conflicts(own, lead, self.title_length[article] or 12)

    def pooled(self, post, article):
        story = [name for name, story in self.story_of.items() if story == self.story_of[article]]
        own = lent = 0
        for word, idf, count, first in self.evidence(post, article):
            leads = sum(term_of(word) in self.terms[name][:40] for name in story)
            if count and first < 40:
                own += idf
            elif leads * 32 >= len(story):
                lent += idf * leads / (leads + 1)
        return math.log1p(own + lent) - math.log1p(own)

    def alone(self, post, article, nearest=()):
        """The features that need no rivals and no transport."""
        words = list(dict.fromkeys(words_of(post.text)))
        stories = len(self.eligible(post)) * self.story_count / len(self.news)
        own = self.lexical(post, article) | self.shared_names(post, article)
        own |= {
            "crossed": 0,
            "crossed_bm25": 0,
            "cosine": unit(sum(self.idf(word) * self.vector(word) for word in words)) @ self.means[article],
            "overlap": self.overlap(post, article, nearest),
            "pooled": self.pooled(post, article),
            "topicality": fmean(self.general_idf(word) - self.idf(word) for word in words),
            "smallness": max(1 - math.log(max(stories, 1), 2000), 0),
            "wordiness": max(math.log(len(words) / 20), 0),
        }
        return own | {
            "small_overlap": own["smallness"] * own["overlap"],
            "small_share": own["smallness"] * own["bm25_share"],
            "wordy_share": own["wordiness"] * own["bm25_share"],
        }

    def pairs(self, post, candidates, leaders):
        """Each candidate's features, with RWMD for WMD. Its rivals are the other stories' `leaders`."""
        plain = {article: self.alone(post, article) for article in candidates}
        for article in candidates:
            words, left, right, costs = self.transport(post, article)
            nearest = dict(zip(words, costs.min(axis=1), strict=True))
            own = self.alone(post, article, nearest) | self.conflicts(post, article, nearest)
            rivals = [other for other in leaders if self.story_of[other] != self.story_of[article]]
            unrelated = [other for other in rivals if self.means[other] @ self.means[article] < 0.5]

            def lead_over(others, name, own=own):
                return own[name] - max([0, *(plain[other][name] for other in others)])

            yield own | {
                "wmd": max(left @ costs.min(axis=1), right @ costs.min(axis=0)),
                "rwmd_post": left @ costs.min(axis=1),
                "rwmd_lead": right @ costs.min(axis=0),
                "overlap_margin": own["overlap"] - fmean([plain[other]["overlap"] for other in rivals] or [0]),
                "bm25_shortfall": min(lead_over(rivals, "bm25_share"), 0),
                "bm25_margin_unrelated": lead_over(unrelated, "bm25_share"),
                "cosine_margin": lead_over(rivals, "cosine"),
                "cosine_margin_unrelated": lead_over(unrelated, "cosine"),
            }

    def search(self, post):
        """The log BM25 of the best eligible article of each story, best first, and 0 to make up seven."""
        best = Counter()
        for article in self.eligible(post):
            story = self.story_of[article]
            best[story] = max(best[story], self.lexical(post, article)["bm25"])
        return sorted([*best.values(), *[0] * 7], reverse=True)[:7]

    def quick(self, post, leading):
        """The quick features, given the post's best three articles by BM25."""
        pairs = [self.alone(post, article) for article in leading]
        highest = {
            name: max(pair[name] for pair in pairs) for name in pairs[0] if name not in ("one_name", "bare_name")
        }
        best, *others = self.search(post)
        return highest | {
            "margin_over_next": best - others[0],
            "margin_over_rest": best - fmean(others),
            "small_margin": (best - fmean(others)) * highest["smallness"],
        }
