"""Which of a customer's rows a mail means: by an id, an amount, a date or a month, or as "my last payment"."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import date

from agents.language import entities
from agents.tools.records.tables import Table
from tickets import money, quantities
from tickets.models import Evidence

# What follows these words is the row that the customer does not mean.
_RULED_OUT = re.compile(
    r"\b(?:not (?:the|my|for)|except|other than|rather than|instead of|before|after|since)(?: [^\s,;]+){1,3}", re.I
)
_LATEST = re.compile(
    r"\b(?:my|our|the|your) (?:last|latest|newest|most recent)\b"
    r"(?! (?:\d|(?:but|two|three|four|few|couple|several|day|week|month|year|time|e?-?mail|message)s?\b))",
    re.I,
)
_TOKEN = re.compile(r"#?\w+(?:-\w+)*")
_SERIES = re.compile(r"[a-z]+(?:_|-?(?=\d))|#")
_NUMBERED = re.compile(r"\b([a-z]+)(?: number| no\.?| id)?:? #?(\d{3,})\b(?![-/.,]\d)", re.I)
_MONEY_COLUMN = re.compile(r"amount|total|price|cost|fee")


@dataclass(frozen=True)
class Mention:
    kind: str
    """id, amount, date or month."""
    written: str
    readings: frozenset[Hashable]


def mentions(text: str) -> list[Mention]:
    text = quantities.without(text, [link for link in entities.find(text) if link.kind in ("link", "address")])
    dates, months = quantities.dates(text), quantities.months(text)
    # "Refund 1042" more likely names an invoice than a sum.
    amounts = [a for a in quantities.amounts(text) if a.currencies or not a.number.isdigit() or len(a.number) < 4]
    ids = filter(_is_id, _TOKEN.findall(quantities.without(text, [*dates, *amounts])))
    return [
        *(Mention("date", day.written, day.days) for day in dates),
        *(Mention("amount", amount.written, amount.values) for amount in amounts),
        *(Mention("month", month.written, frozenset({month.number})) for month in months),
        *(Mention("id", token, frozenset({token.lstrip("#").lower()})) for token in ids),
    ]


def _is_id(text: str) -> bool:
    """A short number is more likely a quantity."""
    is_short_number = text.isdigit() and len(text) < 3
    return bool(_TOKEN.fullmatch(text) and re.search(r"\d|[a-z]_", text)) and not is_short_number


def _series(name: str) -> str:
    """What the ids of one kind start with: KL-, ch_."""
    found = _SERIES.match(name.lower())
    return found[0] if found else ""


class Rows:
    """One customer's rows in a table, the last first."""

    def __init__(self, table: Table, customer: str) -> None:
        self._table = table
        self.all = table.of_customer(customer)
        self._marks = {row.id: set(self._read(row)) for row in self.all}

    def _read(self, row: Evidence) -> Iterator[tuple[str, Hashable]]:
        """Each way in which a mail could name the row."""
        for name, cell in row.fields.items():
            column = self._table.column(name)
            if money.readings(cell) and (_MONEY_COLUMN.search(name) or quantities.amounts(cell)):
                yield from (("amount", number) for number in column.numbers(cell))
                continue
            days = column.days(cell) if re.search(r"\d", cell) else set()
            for day in days:
                yield from (("date", (year, day.month, day.day)) for year in (None, day.year % 100))
                yield "month", day.month
            if _is_id(cell) and (cell.isdigit() or not days):
                yield from (("id", part) for part in (cell.lstrip("#").lower(), *re.findall(r"\d{3,}$", cell)))
                yield from (("series", _series(cell)), ("noun", name.partition("_")[0]))

    def has(self, row: Evidence, mention: Mention) -> bool:
        return any((mention.kind, reading) in self._marks[row.id] for reading in mention.readings)

    def unknown(self, text: str) -> list[str]:
        """The text's ids that are in no row, though they start like the rows' own or follow a column's name."""
        text, marks = _RULED_OUT.sub(";", text), set().union(*self._marks.values())
        numbered = {number for noun, number in _NUMBERED.findall(text) if ("noun", noun.lower()) in marks}
        return [
            said.written
            for said in mentions(text)
            if said.kind == "id" and not any(self.has(row, said) for row in self.all)
            if said.readings & numbered or ((series := _series(said.written)) and ("series", series) in marks)
        ]

    def named(self, text: str) -> list[list[Evidence]]:
        """For each thing that the text names, the rows that it could be. "£5 on 3 May" is one if a row has both."""
        text = _RULED_OUT.sub(";", text)
        said = mentions(text)
        groups: dict[frozenset[Mention], list[Evidence]] = {}
        for row in self.all:
            if own := frozenset(mention for mention in said if self.has(row, mention)):
                groups.setdefault(own, []).append(row)
        if not groups and _LATEST.search(text):
            latest = max(map(self._day, self.all))
            rows = [row for row in self.all if self._day(row) == latest]
            return [rows[:1] if latest == date.min else rows]
        return [rows for own, rows in groups.items() if not any(own < other for other in groups)]

    def _day(self, row: Evidence) -> date:
        return max(self._table.column("date").days(row.fields.get("date", "")), default=date.min)
