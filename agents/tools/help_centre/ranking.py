"""Scores the articles against a question, and says how likely each is to be the one that answers it.

An article's score adds up three signs: how near its nearest passage is in meaning, BM25 over its words, and how much
of its title the question holds. The chances are a softmax over those scores and one more for "no article answers
this". So a chance is high only when an article both matches well and leads the others. docs/answers.md says how the
weights were chosen.
"""

import math
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from agents.language.encoder import Floats
from agents.language.words import terms
from agents.tools.help_centre.articles import Article
from tickets.store.search_index import Row


@dataclass(frozen=True)
class Weights:
    meaning: float
    words: float
    title: float
    nothing: float
    """The score of "no article answers this", in a help centre of a hundred articles."""


WITH_MEANING = Weights(meaning=14.9, words=3.8, title=2.7, nothing=10.6)
WORDS_ALONE = Weights(meaning=0, words=8.2, title=5.2, nothing=7.2)

# Among more articles, chance alone makes better matches. Beyond the sizes that were measured, this is held level.
_PER_LOG_SIZE = 1.2
_SIZES = (15, 250)
_SHORTLIST = 12
_REMEMBERED_TERMS = 20_000
NEAREST = 3
_K1, _B = 1.2, 0.75


def _code(term: str) -> int:
    return zlib.crc32(term.encode())


def term_codes(text: str) -> NDArray[np.uint32]:
    return np.array([_code(term) for term in terms(text)], np.uint32)


@dataclass(frozen=True)
class Match:
    source: str
    article: Article
    log_odds: float
    """That it is the one, against all the others and none."""
    passage_scores: list[float]


class Ranking:
    """Never changes once made, so any number of threads may search it."""

    def __init__(self, rows: Iterable[Row]) -> None:
        read = ((row, Article.model_validate_json(row.article)) for row in sorted(rows))
        kept = [(row, article) for row, article in read if article.passages]
        self._sources = [row.source for row, _ in kept]
        self._articles = [article for _, article in kept]
        self._starts = np.cumsum([0, *(len(article.passages) for article in self._articles)])
        self._vectors = np.frombuffer(b"".join(row.vectors for row, _ in kept), np.float16).astype(np.float32)
        codes = np.frombuffer(b"".join(row.terms for row, _ in kept), np.uint32)
        lengths = np.array([len(row.terms) // codes.itemsize for row, _ in kept], np.int64)
        # Term and article in one number: sorted, that is an inverted index.
        pairs = codes.astype(np.uint64) << np.uint64(32) | np.repeat(np.arange(len(kept), dtype=np.uint64), lengths)
        postings, counts = np.unique(pairs, return_counts=True)
        self._terms, self._holders = (postings >> np.uint64(32)).astype(np.uint32), postings.astype(np.uint32)
        damping = _K1 * (1 - _B + _B * lengths / max(lengths.sum() / max(len(kept), 1), 1))
        self._strengths = counts / (counts + damping[self._holders])
        # The terms of every shortlisted title and heading come up again in each search.
        self._postings = lru_cache(_REMEMBERED_TERMS)(self._find)

    def _find(self, term: str) -> slice:
        code = np.uint32(_code(term))
        return slice(self._terms.searchsorted(code), self._terms.searchsorted(code, "right"))

    def _rarity(self, term: str) -> float:
        """BM25's inverse document frequency, scaled so that a term of one article, or of none, has 1."""
        found, total = self._postings(term), len(self._articles)
        return math.log((total + 1) / (max(found.stop - found.start, 1) + 0.5)) / math.log((total + 1) / 1.5)

    def _share(self, text: str, asked: Collection[str]) -> float:
        """How much of the text the question holds, with rare terms counting for more."""
        rarities = {term: self._rarity(term) for term in terms(text)}
        return sum(rarity for term, rarity in rarities.items() if term in asked) / (sum(rarities.values()) or 1)

    def matches(self, question: str, vector: Floats | None, without: Collection[str] = ()) -> list[Match]:
        """Best first. `without` names articles that are out of the running."""
        if not self._articles:
            return []
        weights = WORDS_ALONE if vector is None else WITH_MEANING
        asked = {term: self._rarity(term) for term in terms(question)}
        # The first paragraph is the subject, or else the point of the mail.
        lead, *rest = question.split("\n\n")
        asked |= {term: 2 * asked[term] for term in terms(lead) if rest}
        # A long question has more terms that can match, but not in proportion.
        per_term = weights.words / math.sqrt(1 + sum(asked.values()))
        scores = np.zeros(len(self._articles))
        for term, weight in asked.items():
            found = self._postings(term)
            scores[self._holders[found]] += per_term * weight * self._strengths[found]
        nearness = np.zeros(self._starts[-1], np.float32)
        if vector is not None:
            # Not a matrix product, which would wake a pool of BLAS threads that then spin.
            nearness = weights.meaning * np.einsum("pd,d->p", self._vectors.reshape(-1, len(vector)), vector)
            scores += np.maximum.reduceat(nearness, self._starts[:-1])

        best = np.argsort(-scores, kind="stable")[: _SHORTLIST + len(without)]
        shortlist = [int(number) for number in best if self._sources[number] not in without]
        final = np.array([scores[n] + weights.title * self._title_share(self._articles[n], asked) for n in shortlist])
        size = min(max(len(self._articles), _SIZES[0]), _SIZES[1])
        nothing = weights.nothing + _PER_LOG_SIZE * math.log(size / 100)

        def match(place: int) -> Match:
            number = shortlist[place]
            article = self._articles[number]
            by_passage = [
                float(near)
                + per_term * sum(asked.get(term, 0) for term in set(terms(f"{passage.heading} {passage.text}"))) / 2
                + weights.title * self._share(f"{article.title} {passage.heading}", asked) / 2
                for passage, near in zip(article.passages, nearness[self._starts[number] :], strict=False)
            ]
            log_odds = final[place] - np.logaddexp.reduce([*np.delete(final, place), nothing])
            return Match(self._sources[number], article, float(log_odds), by_passage)

        return [match(place) for place in np.argsort(-final, kind="stable")[:NEAREST] if final[place] > 0]

    def article(self, source: str) -> Article | None:
        return self._articles[self._sources.index(source)] if source in self._sources else None

    def _title_share(self, article: Article, asked: Collection[str]) -> float:
        headings = {"", *(passage.heading for passage in article.passages)}
        return max(self._share(f"{article.title} {heading}", asked) for heading in headings)
