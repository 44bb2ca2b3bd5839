"""Measures the signs that an article answers a question. `ranking.py` weighs them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.language.encoder import Floats
from agents.tools.help_centre.articles import Article
from agents.tools.help_centre.bm25 import Bm25, Codes, term_codes

Signs = dict[str, NDArray[np.floating]]
"""For each sign, its value for every article, or for every passage."""

_MEANING_SIGNS = ("passage", "heading", "article")
# A mail is about this much nearer to another mail than to an article on the same thing, by its manner alone.
_MAIL_LIKENESS = 0.1
# A refusal counts only against mail that is nearer to it than this, so that the article still answers its own topic.
_SAME_QUESTION = 0.7


@dataclass(frozen=True)
class IndexedArticle:
    source: str
    article: Article
    terms: list[Codes]
    """By passage."""
    passage_vectors: Floats
    heading_vectors: Floats
    """By passage too: of the title and heading alone. Both are empty without the search model."""


@dataclass(frozen=True)
class Example:
    """A question that an operator answered from an article, or for which they turned the article down."""

    source: str
    vector: Floats
    is_right: bool


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6), np.float32)


def _cosines(vectors: Floats, vector: Floats) -> Floats:
    # Not a matrix product, which would wake a pool of BLAS threads that then spin.
    return np.asarray(np.einsum("pd,d->p", vectors, vector), np.float32)


class Collection:
    """The articles, ready to be measured against a question. It never changes, so any thread may use it."""

    def __init__(self, indexed: Iterable[IndexedArticle]) -> None:
        self.articles = sorted((each for each in indexed if each.article.passages), key=lambda each: each.source)
        self.places = {each.source: place for place, each in enumerate(self.articles)}
        self._sizes = np.array([len(each.terms) for each in self.articles], np.int64)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._by_article = Bm25([np.concatenate(each.terms) for each in self.articles])
        self._by_passage = Bm25([codes for each in self.articles for codes in each.terms])
        if self.articles and all(each.passage_vectors.size for each in self.articles):
            self._passages = np.concatenate([each.passage_vectors for each in self.articles])
            self._headings = np.concatenate([each.heading_vectors for each in self.articles])
            self._wholes = _unit(np.add.reduceat(self._passages, self._starts))

    def passages_of(self, place: int) -> slice:
        return slice(self._starts[place], self._starts[place] + self._sizes[place])

    def passage_signs(self, question: str, vector: Floats | None) -> Signs:
        signs: Signs = {"passage_words": self._by_passage.scores(self._term_weights(question))}
        if vector is not None:
            signs["passage"] = _cosines(self._passages, vector)
            signs["heading"] = _cosines(self._headings, vector)
        return signs

    def article_signs(
        self, question: str, vector: Floats | None, by_passage: Signs, examples: Sequence[Example]
    ) -> Signs:
        signs: Signs = {name: np.maximum.reduceat(values, self._starts) for name, values in by_passage.items()}
        signs["article_words"] = self._by_article.scores(self._term_weights(question))
        # A long page has a near passage for any question, by chance alone.
        signs["length"] = np.log(self._sizes)
        if vector is not None:
            signs["article"] = _cosines(self._wholes, vector)
            signs = self._taught(signs, vector, examples)
        return signs

    def _term_weights(self, question: str) -> dict[int, float]:
        weights = {int(code): self._by_article.rarity(int(code)) for code in set(term_codes(question))}
        # The first paragraph is the subject, or else the point of the mail.
        lead, _, rest = question.partition("\n\n")
        if rest:
            weights |= {int(code): 2 * weights[int(code)] for code in term_codes(lead)}
        # A long question has more terms that can match, but not in proportion.
        scale = math.sqrt(1 + sum(weights.values()))
        return {code: weight / scale for code, weight in weights.items()}

    def _taught(self, signs: Signs, vector: Floats, examples: Sequence[Example]) -> Signs:
        """Returns the signs as if each article's right examples were part of it, and a sign for its wrong ones."""
        taught, refuted = np.zeros(len(self.articles)), np.zeros(len(self.articles))
        right: dict[int, list[Floats]] = {}
        for example in examples:
            if (place := self.places.get(example.source)) is None:
                continue
            if example.is_right:
                right.setdefault(place, []).append(example.vector)
            else:
                refuted[place] = max(refuted[place], float(example.vector @ vector))
        for place, vectors in right.items():
            stacked = np.array(vectors)
            taught[place] = (_cosines(stacked, vector).max() + _unit(stacked.sum(axis=0)) @ vector) / 2
        lifted: Signs = {name: np.maximum(signs[name], taught - _MAIL_LIKENESS) for name in _MEANING_SIGNS}
        lifted["refuted"] = np.maximum(refuted - np.maximum(taught, _SAME_QUESTION), 0)
        return signs | lifted
