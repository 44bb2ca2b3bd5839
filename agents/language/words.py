"""Words, sentences, and the terms that search compares."""

import re
from functools import lru_cache
from itertools import pairwise

import snowballstemmer

# A single line break ends a sentence only before a list item: elsewhere it is usually a mail client's wrapping.
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n[ \t]*(?:\n|(?=(?:[-*•]|\d{1,2}[.)])\s))")
_UNFINISHED = re.compile(r"(?:^\d{1,2}|\b(?:e\.g|i\.e|mrs?|ms|dr|vs|approx|incl))\.$", re.IGNORECASE)
_HAS_WORD = re.compile(r"\w")

_WORD = re.compile(r"\w+")
# A version or an error code, such as 8.5.1 or SYNC-401: whole, it says far more than its pieces.
_COMPOUND = re.compile(r"\b\w+(?:[.-]\w+)+")
_COMMON = frozenset(
    """a able about again all also am an and any anyone anything are aren as assistance at be been but by can cannot
    cant could couldn d dear did didn didnt do does doesn doesnt don dont for from get got guide had has hasn have haven
    hello help hey hi how i if im in into is isn isnt it its ive just know like ll looking m me my need no not now of on
    one or our please pls possible re regards s should so some something t thank thanks that the their them then there
    they this to try trying up us ve very want was wasn way we were what when where which who why will with won wont
    would you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def keywords(text: str) -> list[str]:
    return [word for word in words(text) if word not in _COMMON]


@lru_cache(100_000)
def _stem(word: str) -> str:
    # A stemmer holds state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def terms(text: str) -> list[str]:
    codes = [code for code in _COMPOUND.findall(text.casefold()) if any(map(str.isdigit, code))]
    return [*map(_stem, keywords(text)), *codes]


def overlap(text: str, other: str) -> float:
    """The share of the text's word pairs that the other holds too."""
    pairs = set(pairwise(words(text)))
    return len(pairs & set(pairwise(words(other)))) / max(len(pairs), 1)


def sentences(text: str) -> list[str]:
    found: list[list[str]] = []
    for piece in _BREAK.split(text):
        if not _HAS_WORD.search(piece):
            continue
        if not (found and _UNFINISHED.search(found[-1][-1])):
            found.append([])
        found[-1].append(" ".join(piece.split()))
    return [" ".join(pieces) for pieces in found]
