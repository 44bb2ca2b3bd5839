"""Finds the amounts of money, the dates and the months in a text. Everything that looks for one in prose uses this."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from tickets import money
from tickets.money import Money

Day = tuple[int | None, int, int]
"""The year's last two digits if it is given, the month and the day."""


@dataclass(frozen=True)
class Found:
    written: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.written)


@dataclass(frozen=True)
class Amount(Found):
    number: str
    currencies: tuple[str, ...]
    """What its sign, code or name allows, likeliest first. Empty for a bare number."""

    @property
    def values(self) -> frozenset[Decimal]:
        """What it may mean: "1,234" has two values."""
        return frozenset(money.readings(self.number).values())

    def says(self, amount: Money) -> bool:
        is_currency = not self.currencies or amount.currency in self.currencies
        return is_currency and amount.is_written(self.number)


@dataclass(frozen=True)
class Date(Found):
    days: frozenset[Day]
    """What it may mean: 03/04/2026 is two days."""


@dataclass(frozen=True)
class Month(Found):
    number: int


_MONTH_NAMES = (
    "january jan enero janvier januar jänner janeiro gennaio januari",
    "february feb febrero février februar fevereiro febbraio februari",
    "march mar marzo mars märz março maart",
    "april apr abril avril aprile",
    "may mayo mai maio maggio mei",
    "june jun junio juin juni junho giugno",
    "july jul julio juillet juli julho luglio",
    "august aug agosto août augustus",
    "september sep sept septiembre septembre setembro settembre",
    "october oct octubre octobre oktober outubro ottobre",
    "november nov noviembre novembre novembro",
    "december dec diciembre décembre dezember dezembro dicembre",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
# A lower-case "may" is the verb.
_MONTH = rf"(?!(?-i:may)\b)(?P<month>{'|'.join(_MONTHS)})\b"
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?:[.,]?\s(?:de\s)?(?P<year>(?:19|20)\d\d)\b)?"
_DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?<![\w.-])(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"(?<!\d)(?:(?P<year>\d{4})\s?[年년]\s?)?(?P<month>\d\d?)\s?[月월]\s?(?P<day>\d\d?)\s?[日일]",
        r"(?<![\w./-])(?P<day>\d\d?)[-/.](?P<either>\d\d?)(?:[-/.](?=(?:19|20)\d\d)|/)(?P<year>\d\d(?:\d\d)?)\b",
        rf"(?<![\w.,$€£-]){_DAY}\.?[\s-](?:of\s|de\s)?{_MONTH}{_YEAR}",
        rf"\b(?=[a-z]{{3,9}}\.?\s\d){_MONTH}\.?\s{_DAY}\b(?![.,:]\d){_YEAR}",
    )
]
# With no day beside it, only a full English name counts: Jan and Mai are people. "May I ...?" names no month.
_MONTH_ALONE = re.compile(
    rf"\b(?!may (?:i|we)\b|(?-i:may))(?:{'|'.join(names.split()[0] for names in _MONTH_NAMES)})\b", re.I | re.A
)

NUMBER = r"\d{1,15}(?:[.,'’\u00a0\u202f]\d{1,3}(?!\d)|\ \d{3}(?=[.,]\d\d\b|\s?(?:€|(?-i:[A-Z]{3})\b))){0,6}"
_CURRENCY_NAMES = {"dollar": "$", "dólare": "$", "buck": "$", "euro": "€", "pound": "£", "quid": "£"}
_CURRENCY_NAMES |= {"yen": "¥", "rupee": "₹"}
_SIGN = f"[{''.join(money.SIGNS)}]"
_CODE = f"(?:{'|'.join(sorted(money.CODES))})"
# In lower case most codes are words: "try", "pen", "mad".
_LOWER_CASE_CODE = f"(?:{'|'.join(sorted({'CHF', *(codes[0] for codes in money.SIGNS.values()), 'CAD', 'AUD'}))})"
_UNIT = rf"(?:{_SIGN}|(?<![a-z])(?:(?-i:{_CODE})|{_LOWER_CASE_CODE}|(?:{'|'.join(_CURRENCY_NAMES)})s?)(?![a-z]))"
_CURRENCY = re.compile(_UNIT, re.I)
_WITH_CURRENCY = re.compile(
    rf"""(?P<before>{_SIGN}|\b(?-i:{_CODE}))\ ?(?P<number>{NUMBER})(?:\ (?P<code>(?-i:{_CODE}))\b)?
    | (?<![\w.,-])(?P<leading>{NUMBER})[\ \u00a0\u202f]?(?P<after>{_UNIT})(?!\d)""",
    re.I | re.X,
)
_WITH_CENTS = re.compile(r"(?<![\w.,:/-])(?P<number>\d{1,15}(?:[.,]\d{3}){0,5}[.,]\d\d)(?![\w%]|[.,]\d)")
# A whole number with no currency is money only where nothing else could stand: "a refund of 59", but not
# "refunded 2 seats" or "refunded 1 of the charges".
_AFTER_A_WORD_FOR_PAYING = re.compile(
    rf"""\b(?: billed | charged | costs? | credited | paid | pay | refund(?:ed)?
        | (?:amount|charge|cost|credit|fee|payment|price|refund|total)\ (?:of|is|was) )
    (?:\ (?:me|us|you))? (?:\ (?:about|just|only))? \ (?P<number>{NUMBER})
    (?= [.,;:!?)]?(?:$|\n) | [.,;:!?)]\s
        | \ (?: a|again|and|as|at|back|but|by|each|every|for|from|if|in|instead|last|on|per|please|so|this|to|today
            | too|twice|when|which|with|yesterday )\b
        | \ of\ (?!them\b|(?:\w+\ ){{0,2}}\w+s\b) )""",
    re.I | re.X,
)


def without(text: str, found: Iterable[Found]) -> str:
    """Returns the text with these blanked out. Everything else keeps its position."""
    pieces, end = [], 0
    for each in sorted(found, key=lambda each: each.start):
        pieces += [text[end : each.start], ";" * len(each.written)]
        end = each.end
    return "".join([*pieces, text[end:]])


def dates(text: str) -> list[Date]:
    """Returns the days that the text names, in its order."""
    found: list[Date] = []
    for pattern in _DATES:
        for match in pattern.finditer(without(text, found)):
            if days := _days(match):
                found.append(Date(match[0], match.start(), days))
    return sorted(found, key=lambda date: date.start)


def _days(match: re.Match[str]) -> frozenset[Day]:
    parts = match.groupdict()
    day, name = int(parts["day"]), parts.get("either") or parts["month"]
    month = int(name) if name.isdigit() else _MONTHS.get(name.casefold(), 0)
    year = int(parts["year"]) % 100 if parts["year"] else None
    orders = [(month, day), (day, month)] if "either" in parts else [(month, day)]
    return frozenset((year, month, day) for month, day in orders if 1 <= month <= 12 and 1 <= day <= 31)


def months(text: str) -> list[Month]:
    """Returns the months that the text names outside its dates."""
    matches = _MONTH_ALONE.finditer(without(text, dates(text)))
    return [Month(match[0], match.start(), _MONTHS[match[0].lower()]) for match in matches]


def amounts(text: str) -> list[Amount]:
    """Returns the amounts of money that the text names, in its order. No part of a date is one."""
    text = without(text, dates(text))
    found = []
    for match in _WITH_CURRENCY.finditer(text):
        unit = match["code"] or match["before"] or match["after"]
        found.append(Amount(match[0], match.start(), match["number"] or match["leading"], _currencies(unit)))
    for pattern in (_WITH_CENTS, _AFTER_A_WORD_FOR_PAYING):
        for match in pattern.finditer(without(text, found)):
            found.append(Amount(match["number"], match.start("number"), match["number"], ()))
    return sorted(found, key=lambda amount: amount.start)


def currencies(text: str) -> set[str]:
    """Returns every currency that a sign, code or name in the text can mean."""
    return {currency for unit in _CURRENCY.findall(text) for currency in _currencies(unit)}


def _currencies(unit: str) -> tuple[str, ...]:
    sign = _CURRENCY_NAMES.get(unit.lower().removesuffix("s"), unit)
    return money.SIGNS.get(sign, (unit.upper(),))
