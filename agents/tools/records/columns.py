"""Numbers and dates in a record's column. "1,250" and "03/04/2026" can be read two ways; the other cells say which."""

from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from functools import cached_property

from tickets import money
from tickets.importers import dates
from tickets.util.errors import DeskError


class Column:
    """Each method gives what a cell can mean: nothing, one value, or two if the column does not settle it."""

    def __init__(self, cells: Callable[[], Iterable[str]]) -> None:
        """`cells` goes through the whole column, so it is called only for a cell that needs settling."""
        self._cells = cells

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return {mark for found in map(money.readings, self._cells()) if len(found) == 1 for mark in found}

    @cached_property
    def _order(self) -> dates.Order | None:
        return dates.order_of(self._cells())

    def numbers(self, cell: str) -> set[Decimal]:
        found = money.readings(cell)
        if len(set(found.values())) < 2:
            return set(found.values())
        return {number for mark, number in found.items() if mark in self._decimal_marks} or set(found.values())

    def days(self, cell: str) -> set[date]:
        try:
            return {dates.parse(cell).date()}
        except dates.Ambiguous:
            orders: list[dates.Order] = [self._order] if self._order else ["dmy", "mdy"]
            return {dates.parse(cell, order).date() for order in orders}
        except DeskError:
            return set()
