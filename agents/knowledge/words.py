"""Words and sentences."""

import re
from itertools import pairwise

_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n")
_COMMON = frozenset(
    """a about again all also am an and any anything are as at be been but by can cannot could d dear did didn do does
    doesn don for from get got had has hasn have haven hello hey hi how i if in is isn it its just ll m me my no not now
    of on or our please re regards s so some something t thank thanks that the their them then there they this to up us
    ve very was we were what when where which who why will with won would you your""".split()  # noqa: SIM905
)
# Words that say something is the matter, but not what.
_UNSPECIFIC = frozenset(
    """account anymore app asap bill billing broke broken check error fix help issue look looks matter need odd off
    problem question right seem seems site sort stopped strange thing today trouble urgent weird work working works
    wrong""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def keywords(text: str) -> list[str]:
    return [word for word in words(text) if word not in _COMMON]


def sentences(text: str) -> list[str]:
    return [" ".join(part.split()) for part in _SENTENCE_END.split(text) if _WORD.search(part)]


def is_vague(request: str) -> bool:
    """True when all that the request says is that something is wrong. A name under it may be the one other word."""
    said = set(keywords(request))
    return bool(said & _UNSPECIFIC) and len(said - _UNSPECIFIC) <= request.count("\n") // 3


def overlap(text: str, other: str) -> float:
    """The share of the text's word pairs that the other holds too."""
    pairs = set(pairwise(words(text)))
    return len(pairs & set(pairwise(words(other)))) / max(len(pairs), 1)
