"""Compares a figure in a reply with the words of its source: amounts, dates, percentages, durations and counts."""

import re
from collections.abc import Iterator
from decimal import Decimal

from text_to_num import alpha2digit

from agents.language import entities
from tickets import money

_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")
_NUMBER = r"\d{1,15}(?:[.,]\d{1,6}){0,5}"
_UNITS = {
    "%": ("%", 1),
    "percent": ("%", 1),
    "per cent": ("%", 1),
    "minute": ("minutes", 1),
    "hour": ("minutes", 60),
    "day": ("minutes", 24 * 60),
    "week": ("minutes", 7 * 24 * 60),
    "month": ("months", 1),
    "year": ("months", 12),
}
_UNIT = "|".join(_UNITS)
# In "5 to 10 working days", both numbers are days.
_MEASURE = re.compile(
    rf"(?P<number>{_NUMBER})(?=(?:\s?(?:-|–|to|or|and)\s?{_NUMBER})?[\s-]?(?:[a-z]+\s)??(?P<unit>{_UNIT})|)", re.I
)
_ONE = re.compile(rf"\b(?:an?|per|each|every)(?=\s(?:{_UNIT}))", re.I)


def is_in(figure: str, source: str) -> bool:
    """Returns whether the source has this figure. The figure is in digits; the source may spell its numbers out."""
    spellings = list(dict.fromkeys(_spellings(source)))
    if entities.find(figure):
        return not entities.unsupported(figure, spellings)
    known = [measure for spelling in spellings for measure in _measures(spelling)]
    return all(any(_agree(wanted, found) for found in known) for wanted in _measures(figure))


def numbers(source: str) -> set[Decimal]:
    """Returns every number in the source, leaving out the digits of dates, links and ids."""
    found: set[Decimal] = set()
    for spelling in set(_spellings(source)):
        for entity in entities.find(spelling):
            if entity.kind != "amount" and not entity.written.isdigit():
                spelling = spelling.replace(entity.written, " ")
        for values, _ in _measures(spelling):
            found |= values
    return found


def _spellings(text: str) -> Iterator[str]:
    yield text
    for language in _LANGUAGES:
        yield alpha2digit(text, language, threshold=0)


_Measure = tuple[set[Decimal], str]
"""What a number may mean ("1,250" is two numbers), and its unit if that is one of `_UNITS`."""


def _measures(text: str) -> list[_Measure]:
    found = _MEASURE.finditer(_ONE.sub("1", text))
    return [(set(money.readings(match["number"]).values()), (match["unit"] or "").lower()) for match in found]


def _agree(wanted: _Measure, found: _Measure) -> bool:
    (values, unit), (known, known_unit) = wanted, found
    if unit and known_unit:
        (scale, factor), (known_scale, known_factor) = _UNITS[unit], _UNITS[known_unit]
        scaled = {value * factor for value in values}
        return scale == known_scale and any(value * known_factor in scaled for value in known)
    # Code knows no other language's word for a day or a week. The sign for per cent is the same in all.
    is_percentage = any(name and _UNITS[name][0] == "%" for name in (unit, known_unit))
    return not is_percentage and not values.isdisjoint(known)
