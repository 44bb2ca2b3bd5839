"""Numbers and dates in a record's column. "1,250" and "03/04/2026" can be read two ways; the other cells say which."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import TypeVar

from tickets import clock, money

T = TypeVar("T")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d?)(?!\d)")
_NAMED = re.compile(r"(?:[a-z]+,? )?(?:(\d\d?)\w*[-/. ]+([a-z]{3,9})|([a-z]{3,9})\.? (\d\d?)\w*)[-/., ]+(\d{4}|\d\d)\b")
_ORDERS = ("day first", "month first")


def _day(year: str, month: str | int, day: str) -> date | None:
    with suppress(ValueError):
        return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    return None


def _dates(text: str) -> dict[str, date]:
    """The date under each order that fits it. A time after it is ignored."""
    found: Iterable[date | None] = (None, None)
    if numeric := _NUMERIC.match(text):
        first, mark, second, third = numeric.groups()
        if len(first) == 4:
            found = [_day(first, second, third)] * 2
        elif len(third) > 1:
            found = (_day(third, second, first), None if mark == "." else _day(third, first, second))
    elif (named := _NAMED.match(text.lower())) and (month := (named[2] or named[3])[:3]) in _MONTHS:
        found = [_day(named[5], _MONTHS.index(month) + 1, named[1] or named[4])] * 2
    elif re.fullmatch(r"1\d{9}", text):
        found = [clock.from_epoch(int(text)).date()] * 2
    return {order: day for order, day in zip(_ORDERS, found, strict=True) if day}


class Column:
    def __init__(self, cells: Iterable[str]) -> None:
        self._cells = set(cells)

    def _proven(self, read: Callable[[str], Mapping[str, object]]) -> set[str]:
        """The styles that some cell can only be read in."""
        return {style for found in map(read, self._cells) if len(found) == 1 for style in found}

    @cached_property
    def _marks(self) -> set[str]:
        return self._proven(money.readings)

    @cached_property
    def _orders(self) -> set[str]:
        return self._proven(_dates)

    def numbers(self, cell: str) -> set[Decimal]:
        """What the cell can mean: nothing, one number, or two if the column does not settle it."""
        return _in_style(money.readings(cell), self._marks)

    def dates(self, cell: str) -> set[date]:
        return _in_style(_dates(cell), self._orders)


def _in_style(readings: Mapping[str, T], styles: set[str]) -> set[T]:
    return {value for style, value in readings.items() if style in styles} or set(readings.values())
