"""Compares the amounts that a reply names with the money that its actions move."""

import re
from collections.abc import Iterator, Sequence

from tickets import money
from tickets.models import Action

_NUMBER = r"\d+(?:[.,'’\u00a0\u202f]\d+| \d{3}\b)*"
_SIGN = f"[{''.join(money.SIGNS)}]"
_NAMES = {"dollar": "$", "euro": "€", "pound": "£", "yen": "¥", "rupee": "₹"}
_NAMED = re.compile(rf"(?<=\d) ?({'|'.join(_NAMES)})s?\b", re.IGNORECASE)
_GIVES_BACK = re.compile(r"refund|credit(?! card)|reimburs|\bback\b|returned", re.IGNORECASE)
# A whole number with no currency is money only where nothing else could stand: "a refund of 59."
_BARE = r"(?:(?<=refunded )|(?<=refunded you )|(?<=refund of )|(?<=credited )|(?<=credit of ))\d+(?= to\b|[.,]?$|[.,] )"
_SENTENCE_END = re.compile(r"[.;!?]\s|\n\s*\n")
_CLAUSE_END = re.compile(r",\s|\b(?:and|but|so)\b")
_STANDS_ALONE = re.compile(
    r"\b(?:I|we|you|is|are|was|were|will|has|have|paid|charged|costs?|stays?|stands?|remains?|leav(?:es|ing)|not)\b",
    re.IGNORECASE,
)


def _amounts(text: str, currency: str) -> list[str]:
    code = rf"(?:{'|'.join({currency, 'CHF', *(code for codes in money.SIGNS.values() for code in codes)})})"
    marked = rf"(?:{_SIGN}|\b{code}) ?{_NUMBER}(?: {code}\b)?|{_NUMBER}\s?(?:{_SIGN}|{code}\b)"
    with_cents = r"(?<![\w.,:/-])\d+(?:[.,]\d{3})*[.,]\d\d(?![\w%]|[.,]\d)"
    return re.findall(f"{marked}|{with_cents}|{_BARE}", text, re.IGNORECASE)


def _promises(text: str) -> Iterator[str]:
    """Each clause that gives money back; then with the fragments of its sentence, as in "both, 98.00 in all"."""
    for sentence in _SENTENCE_END.split(text):
        clauses = _CLAUSE_END.split(sentence)
        if giving := [clause.strip() for clause in clauses if _GIVES_BACK.search(clause)]:
            yield from giving
            yield "; ".join([*giving, *(clause for clause in clauses if not _STANDS_ALONE.search(clause))])


def disagreement(text: str, actions: Sequence[Action]) -> str | None:
    """A sentence that says how they differ. A reply may name other amounts too, or none at all."""
    moved = [action.money for action in actions if action.money]
    whole = money.total(moved)
    if whole is None:
        return None
    text = _NAMED.sub(lambda name: _NAMES[name[1].lower()], text)
    for part in (*_promises(text), text):
        named = _amounts(part, whole.currency)
        if named and not any(amount.is_written(written) for written in named for amount in (*moved, whole)):
            return f"The reply says {named[0]}, but the action is for {' and '.join(map(str, moved))}."
    return None
