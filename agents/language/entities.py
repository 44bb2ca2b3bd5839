"""Finds the links, dates, amounts and ids in a text, in a form in which two spellings of one thing compare equal."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from tickets import money


@dataclass(frozen=True)
class Specific:
    kind: str
    written: str
    readings: frozenset[Hashable]
    """What it may mean: 03/04/2026 is two days."""
    implies: frozenset[Hashable] = frozenset()
    """Its less exact forms, such as a date without its year."""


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
_CURRENCY_NAMES = {"dollar": "$", "dólare": "$", "euro": "€", "pound": "£", "yen": "¥", "rupee": "₹"}
_CODES = {"CHF", "SEK", "NOK", "DKK", "PLN", "CZK", "ZAR", *(code for codes in money.SIGNS.values() for code in codes)}

_HOST = r"(?:[a-z0-9-]{1,63}\.){1,8}"
# ASCII only where no scheme says that it is a link, and never the punctuation of a sentence in Chinese or Japanese.
_REST = r"[^\s<>\"'`)\]“”«»\u3000-\u303f\uff00-\uffef]"
_LINK = rf"""(?:https?|ftp)://{_REST}+
    | (?<![\w.+-])[a-z0-9_.+-]{{1,64}}@{_HOST}[a-z]{{2,}}
    | (?<![\w.@/-])(?:www\.{_HOST}[a-z]{{2,}} | {_HOST}(?:[a-z]{{2,}}(?=/\w) | (?-i:com|net|org|io)\b))(?:/{_REST}*)?"""
# A lower-case "may" is the verb.
_MONTH = rf"(?!(?-i:may)\b)(?P<month>{'|'.join(_MONTHS)})\b"
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?:[.,]?\s(?:de\s)?(?P<year>(?:19|20)\d\d)\b)?"
_DATES = (
    r"(?<![\w.-])(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    r"(?<!\d)(?:(?P<year>\d{4})\s?[年년]\s?)?(?P<month>\d\d?)\s?[月월]\s?(?P<day>\d\d?)\s?[日일]",
    r"(?<![\w./-])(?P<day>\d\d?)[-/.](?P<either>\d\d?)(?:[-/.](?=(?:19|20)\d\d)|/)(?P<year>\d\d(?:\d\d)?)\b",
    rf"(?<![\w.,$€£-]){_DAY}\.?[\s-](?:of\s|de\s)?{_MONTH}{_YEAR}",
    rf"\b(?=[a-z]{{3,9}}\.?\s\d){_MONTH}\.?\s{_DAY}\b(?![.,:]\d){_YEAR}",
)
_NUMBER = r"\d{1,15}(?:[.,'’\u00a0\u202f]\d{1,3}(?!\d)|\ \d{3}(?=[.,]\d\d\b|\s?€)){0,6}"
_SIGN, _CODE = f"[{''.join(money.SIGNS)}]", f"(?:{'|'.join(sorted(_CODES))})"
_UNIT = rf"(?:{_SIGN}|(?<![a-z])(?:{_CODE}|(?:{'|'.join(_CURRENCY_NAMES)})s?)(?![a-z]))"
_AMOUNT = rf"""(?P<before>{_SIGN}|\b(?-i:{_CODE}))\ ?(?P<number>{_NUMBER})(?:\ (?P<code>(?-i:{_CODE}))\b)?
    | (?<![\w.,-])(?P<leading>{_NUMBER})[\ \u00a0\u202f]?(?P<after>{_UNIT})(?!\d)"""
_ID = r"(?<![a-z0-9_-])(?:\#\d{3,}|(?=[a-z_-]{0,40}\d)[a-z0-9]+(?:[_-][a-z0-9]+)*)"
# A number that may be money without saying so: it has cents, fills a cell, or follows a word for paying.
# Neither "error 500" nor "5 days" can be what "$500" or "$5" was copied from.
_BARE_AMOUNT = re.compile(
    rf"""(?: (?<![\w.,])(?=[\d.,]{{1,20}}[.,]\d\d\b) | [:|]\ ?"?
        | \b(?:amount|bill|charg|cost|credit|fee|paid|pay|price|refund|total)\w*\ (?:[a-z]{{1,5}}\ )?
    )-?({_NUMBER})(?![\w%]|[.,:]\d|[\s-](?:[a-z]{{3,}}s|day|business|working)\b)""",
    re.I | re.X,
)
_CURRENCY = re.compile(_UNIT, re.I)


def _link(found: re.Match[str]) -> Specific | None:
    written = found[0].rstrip(".,;:!?*")
    if written.endswith("…"):
        return None
    host, slash, path = re.sub(r"^(?:\w+://)?(?:www\.)?", "", written, flags=re.I).rstrip("/").partition("/")
    link = host.lower() + slash + path
    shorter = {host.lower().rpartition("@")[2], link.partition("#")[0], link.partition("?")[0]}
    kind = "address" if "@" in host and "://" not in written else "link"
    return Specific(kind, written, frozenset({link}), frozenset(shorter))


def _date(found: re.Match[str]) -> Specific | None:
    parts = found.groupdict()
    day, name = int(parts["day"]), parts.get("either") or parts["month"]
    month = int(name) if name.isdigit() else _MONTHS.get(name.casefold(), 0)
    orders = [(month, day), (day, month)] if "either" in parts else [(month, day)]
    days = [(month, day) for month, day in orders if 1 <= month <= 12 and 1 <= day <= 31]
    year = int(parts["year"]) % 100 if parts["year"] else None
    if not days:
        return None
    return Specific("date", found[0], frozenset((year, *d) for d in days), frozenset((None, *d) for d in days))


def _currencies(unit: str) -> tuple[str, ...]:
    return money.SIGNS.get(_CURRENCY_NAMES.get(unit.lower().removesuffix("s"), unit), (unit.upper(),))


def _amount(found: re.Match[str]) -> Specific:
    values = money.readings(found["number"] or found["leading"]).values()
    currencies = _currencies(found["code"] or found["before"] or found["after"])
    readings = frozenset((value, currency) for value in values for currency in currencies)
    return Specific("amount", found[0], readings or frozenset({found[0]}))


def _id(found: re.Match[str]) -> Specific | None:
    """INV-1042, ch_3x9 and 88213 are ids. 2FA, 30-day, 1080p and 10-15 are not."""
    token = found[0].lstrip("#").lower()
    digits = sum(map(str.isdigit, token))
    if digits < (1 if "_" in token else 3 if token[0].isalpha() or found[0][0] == "#" else 5):
        return None
    return Specific("id", found[0], frozenset({token}), frozenset(re.findall(r"\d{3,}", token)))


_FINDERS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], Specific | None]]] = [
    (re.compile(pattern, re.I | re.X), read)
    for pattern, read in [(_LINK, _link), *((date, _date) for date in _DATES), (_AMOUNT, _amount), (_ID, _id)]
]


def _split(text: str) -> tuple[list[Specific], str]:
    """The specifics, and the rest. Each is taken out as it is found, so that a date in a link is no date."""
    specifics = []
    for pattern, read in _FINDERS:
        kept, end = [], 0
        for found in pattern.finditer(text):
            if specific := read(found):
                specifics.append(specific)
                kept.append(text[end : found.start()])
                end = found.end()
        text = " ; ".join([*kept, text[end:]])
    return specifics, text


def unsupported(text: str, sources: Iterable[str]) -> list[Specific]:
    """The text's specifics that none of the sources has."""
    missing = _split(text)[0]
    for source in sources:
        if not missing:
            break
        known = set(_supported_by(source))
        missing = [specific for specific in missing if known.isdisjoint(specific.readings)]
    return missing


def _supported_by(text: str) -> Iterator[Hashable]:
    specifics, rest = _split(text)
    for specific in specifics:
        yield from specific.readings | specific.implies
    # A record has its amount in one column and its currency, if any, in another.
    currencies = {currency for unit in _CURRENCY.findall(text) for currency in _currencies(unit)} or _CODES
    for number in {*_BARE_AMOUNT.findall(rest), *(s.written for s in specifics if s.written.isdigit())}:
        yield from ((value, currency) for value in money.readings(number).values() for currency in currencies)
    yield from re.findall(r"\d{3,}", rest)
