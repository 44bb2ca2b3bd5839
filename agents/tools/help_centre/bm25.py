"""BM25 over hashed terms."""

import math
import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from agents.language.words import terms

Codes = NDArray[np.uint32]

_K1, _B = 1.2, 0.75


def term_codes(text: str) -> Codes:
    """Returns a number for each of the text's terms, in order."""
    return np.array([zlib.crc32(term.encode()) for term in terms(text)], np.uint32)


class Bm25:
    def __init__(self, documents: list[Codes]) -> None:
        self._size = len(documents)
        lengths = np.array([len(codes) for codes in documents], np.int64)
        codes = np.concatenate([np.zeros(0, np.uint32), *documents]).astype(np.uint64)
        # Term and document in one number: sorted, that is an inverted index.
        pairs = codes << np.uint64(32) | np.repeat(np.arange(self._size, dtype=np.uint64), lengths)
        postings, counts = np.unique(pairs, return_counts=True)
        self._terms = (postings >> np.uint64(32)).astype(np.uint32)
        self._holders = postings.astype(np.uint32)
        usual_length = max(lengths.sum() / max(self._size, 1), 1)
        damping = _K1 * (1 - _B + _B * lengths / usual_length)
        self._strengths = counts / (counts + damping[self._holders])

    def _postings(self, code: int) -> slice:
        key = np.uint32(code)
        return slice(self._terms.searchsorted(key), self._terms.searchsorted(key, "right"))

    def rarity(self, code: int) -> float:
        """Returns the inverse document frequency, scaled so that a term of one document, or of none, has 1."""
        found = self._postings(code)
        holders = max(found.stop - found.start, 1)
        return math.log((self._size + 1) / (holders + 0.5)) / math.log((self._size + 1) / 1.5)

    def scores(self, weights: Mapping[int, float]) -> NDArray[np.float64]:
        """Returns each document's score for a query, given as a weight for each term."""
        scores = np.zeros(self._size)
        for code, weight in weights.items():
            found = self._postings(code)
            scores[self._holders[found]] += weight * self._strengths[found]
        return scores
