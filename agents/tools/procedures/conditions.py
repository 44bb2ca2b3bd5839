"""A procedure's conditions on a record, such as "status = paid" or "date within 30 days"."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Self

from agents.tools.records.columns import Column
from agents.tools.records.tables import truth
from tickets.util import clock

_CONDITION = re.compile(
    r"(?P<column>\w+)"
    r"(?: +(?P<word>is set|is empty|within|older than|contains)\b| *(?P<sign>[!<>]=|[=<>]))"
    r" *(?P<value>.*)"
)
_DAYS = re.compile(r"(\d{1,5}) +days?")
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARE: dict[str, Callable[[Any, Any], Any]] = {**_ORDER, "=": operator.eq, "!=": operator.ne}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Condition:
    column: str
    test: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError with advice."""
        found = _CONDITION.fullmatch(text.strip())
        if not found or bool(found["value"]) == (found["word"] or "").startswith("is ") or found["value"][:1] == "=":
            raise ValueError(f"{text!r} is not like 'status = paid', 'seats > 5' or 'refund is empty'")
        condition = cls(found["column"].lower(), found["word"] or found["sign"], found["value"].strip("\"'"))
        if condition.test in ("within", "older than") and not _DAYS.fullmatch(condition.value):
            raise ValueError(f"{text!r} needs a number of days, as in 'date {condition.test} 30 days'")
        if condition.test in _ORDER and condition._bound is None:
            raise ValueError(f"{text!r} needs a plain number such as 1200.50, or a date such as 2026-03-31")
        return condition

    @property
    def _bound(self) -> Decimal | date | None:
        with suppress(ValueError):
            return Decimal(self.value) if _NUMBER.fullmatch(self.value) else date.fromisoformat(self.value)
        return None

    def holds(self, cell: str, column: Column) -> bool:
        """Raises ValueError, with a clause, if the answer would rest on a guess at what the cell means."""
        if self.test.startswith("is "):
            return bool(cell) == (self.test == "is set")
        if self.test == "contains":
            return self.value.casefold() in cell.casefold()
        is_number = isinstance(self._bound, Decimal)
        meanings = column.numbers(cell) if is_number else column.days(cell)
        if self.test in ("=", "!=") and (self._bound is None or not meanings):
            return self._says(cell) == (self.test == "=")
        noun, example = ("number", "1250.00") if is_number else ("date", "2026-03-31")
        if not meanings and re.search(r"\d", cell):
            raise ValueError(f"its {self.column}, {cell!r}, is not a {noun} like {example}")
        answers = set(map(self._compare, meanings))
        if len(answers) > 1:
            either = " or ".join(sorted(map(str, meanings)))
            raise ValueError(f"its {self.column}, {cell!r}, could be {either}; write it like {example}")
        return any(answers)

    def _says(self, cell: str) -> bool:
        if (wanted := truth(self.value)) is not None:
            return truth({"": "no", "0": "no", "1": "yes"}.get(cell, cell)) is wanted
        return cell.casefold() == self.value.casefold()

    def _compare(self, value: Any) -> bool:
        if self.test in _COMPARE:
            return bool(_COMPARE[self.test](value, self._bound))
        age: int = (clock.now().date() - value).days
        days = int(self.value.split()[0])
        # East of Greenwich, today's date can be UTC's tomorrow.
        return -1 <= age <= days if self.test == "within" else age > days
