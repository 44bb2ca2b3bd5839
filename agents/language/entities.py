"""Finds the links, dates, amounts and ids in a text, in a form in which two spellings of one thing compare equal."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from tickets import money, quantities


@dataclass(frozen=True)
class Entity(quantities.Found):
    kind: str
    """link, address, date, amount or id."""
    readings: frozenset[Hashable]
    """What it may mean: 03/04/2026 is two days."""
    implies: frozenset[Hashable] = frozenset()
    """Its less exact forms, such as a date without its year."""


_HOST = r"(?:[a-z0-9-]{1,63}\.){1,8}"
# ASCII only where no scheme says that it is a link, and never the punctuation of a sentence in Chinese or Japanese.
_REST = r"[^\s<>\"'`)\]“”«»\u3000-\u303f\uff00-\uffef]"
_LINK = re.compile(
    rf"""(?:https?|ftp)://{_REST}+
    | (?<![\w.+-])[a-z0-9_.+-]{{1,64}}@{_HOST}[a-z]{{2,}}
    | (?<![\w.@/-])(?:www\.{_HOST}[a-z]{{2,}} | {_HOST}(?:[a-z]{{2,}}(?=/\w) | (?-i:com|net|org|io)\b))(?:/{_REST}*)?
    """,
    re.I | re.X,
)
_ID = re.compile(r"(?<![a-z0-9_-])(?:\#\d{3,}|(?=[a-z_-]{0,40}\d)[a-z0-9]+(?:[_-][a-z0-9]+)*)", re.I)
# A number that fills a record's or a table's cell. "5 days" cannot be what "$5" was copied from.
_CELL = re.compile(
    rf"""[:|]\ ?"?-?({quantities.NUMBER})(?![\w%]|[.,:]\d|[\s-](?:[a-z]{{3,}}s|day|business|working)\b)""", re.I | re.X
)


def _links(text: str) -> Iterator[Entity]:
    for match in _LINK.finditer(text):
        written = match[0].rstrip(".,;:!?*")
        if written.endswith("…"):
            continue
        host, slash, path = re.sub(r"^(?:\w+://)?(?:www\.)?", "", written, flags=re.I).rstrip("/").partition("/")
        link = host.lower() + slash + path
        shorter = {host.lower().rpartition("@")[2], link.partition("#")[0], link.partition("?")[0]}
        kind = "address" if "@" in host and "://" not in written else "link"
        yield Entity(written, match.start(), kind, frozenset({link}), frozenset(shorter))


def _dates(text: str) -> Iterator[Entity]:
    for date in quantities.dates(text):
        in_any_year = frozenset((None, month, day) for _, month, day in date.days)
        yield Entity(date.written, date.start, "date", date.days, in_any_year)


def _amounts(text: str) -> Iterator[Entity]:
    for amount in quantities.amounts(text):
        if amount.currencies:
            readings = frozenset((value, currency) for value in amount.values for currency in amount.currencies)
            yield Entity(amount.written, amount.start, "amount", readings or frozenset({amount.written}))


def _ids(text: str) -> Iterator[Entity]:
    """INV-1042, ch_3x9 and 88213 are ids. 2FA, 30-day, 1080p and 10-15 are not."""
    for match in _ID.finditer(text):
        token = match[0].lstrip("#").lower()
        if "_" in token:
            fewest_digits = 1
        elif token[0].isalpha() or match[0].startswith("#"):
            fewest_digits = 3
        else:
            fewest_digits = 5
        if sum(map(str.isdigit, token)) >= fewest_digits:
            yield Entity(match[0], match.start(), "id", frozenset({token}), frozenset(re.findall(r"\d{3,}", token)))


def find(text: str) -> list[Entity]:
    """Returns the text's entities. Each is taken out as it is found, so that a date in a link is no date."""
    found: list[Entity] = []
    for finder in (_links, _dates, _amounts, _ids):
        found += list(finder(quantities.without(text, found)))
    return found


def unsupported(text: str, sources: Iterable[str]) -> list[Entity]:
    """Returns the text's entities that none of the sources has."""
    missing = find(text)
    for source in sources:
        if not missing:
            break
        known = set(_supported_by(source))
        missing = [entity for entity in missing if known.isdisjoint(entity.readings)]
    return missing


def _supported_by(text: str) -> Iterator[Hashable]:
    entities = find(text)
    for entity in entities:
        yield from entity.readings | entity.implies
    rest = quantities.without(text, entities)
    bare_numbers = {amount.number for amount in quantities.amounts(rest)}
    bare_numbers.update(_CELL.findall(rest), (entity.written for entity in entities if entity.written.isdigit()))
    # A record has its amount in one column and its currency, if any, in another.
    currencies = quantities.currencies(text) or money.CODES
    for number in bare_numbers:
        yield from ((value, currency) for value in money.readings(number).values() for currency in currencies)
    yield from re.findall(r"\d{3,}", rest)
