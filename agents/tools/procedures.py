"""Procedures: a desk's own answers, with example requests, conditions on a record, and a reply to fill in."""

import operator
import re
from collections.abc import Collection, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path

from pydantic import Field, field_validator

from agents.knowledge.meaning import Embed, similarity
from agents.tools import Query
from agents.tools.records import Records
from agents.watch import Watched
from tickets import toml
from tickets.errors import DeskError
from tickets.models import Evidence
from tickets.settings import Section

_CONDITION = re.compile(r"(\w+) +(is set|is empty|[!<>]=|[=<>]) *(.*)")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MATCH = 0.62


class Procedure(Section):
    title: str
    worker: str
    examples: list[str] = Field(min_length=1)
    record: str = ""
    """The file under records/, without .csv, in which the customer must have a row."""
    when: list[str] = []
    """Conditions on that row."""
    reply: str = Field(min_length=1)

    @field_validator("when")
    @classmethod
    def _readable(cls, conditions: list[str]) -> list[str]:
        for condition in conditions:
            if not _CONDITION.fullmatch(condition):
                raise ValueError(f"{condition!r} is not like 'status = paid', 'seats > 5' or 'refund is empty'")
        return conditions


def _holds(condition: str, row: Mapping[str, str]) -> bool:
    column, test, wanted = _CONDITION.findall(condition)[0]
    value = row.get(column.lower(), "")
    if test.startswith("is "):
        return bool(value) if test == "is set" else not value
    try:
        return bool(_COMPARE[test](Decimal(value), Decimal(wanted)))
    except InvalidOperation:
        return bool(_COMPARE[test](value.casefold(), wanted.casefold())) and (bool(value) or test == "!=")


class Procedures:
    name = "procedures"
    description = "The team's own approved answers, filled in from this customer's records."

    def __init__(self, folder: Path, records: Records, embed: Embed | None) -> None:
        self._records = records
        self._embed = embed
        self._watched = Watched(folder, "*.toml", lambda path: toml.load(path, Procedure, {"title": path.stem}))

    def refresh(self, workers: Collection[str]) -> None:
        self._watched.refresh()
        for path, procedure in self._watched.files.items():
            if fault := self._fault(procedure, workers):
                raise DeskError(f"{toml.where(path, [fault[0]])}: {fault[1]}.")

    def _fault(self, procedure: Procedure, workers: Collection[str]) -> tuple[str, str] | None:
        """The key at fault, and what is wrong with it."""
        table = self._records.tables.get(procedure.record)
        if procedure.worker not in workers:
            return "worker", f"there is no worker called {procedure.worker}; choose from {', '.join(workers)}"
        if procedure.record and table is None:
            return "record", f"there is no records/{procedure.record}.csv"
        used = [("when", condition.split()[0]) for condition in procedure.when]
        for key, column in used + [("reply", name) for name in _PLACEHOLDER.findall(procedure.reply)]:
            if table is None:
                return key, f'{column} needs a record; add one, as in record = "charges"'
            if table.columns and column.lower() not in table.columns:
                return key, f"records/{procedure.record}.csv has no column {column}"
        return None

    def _matches(self, text: str) -> list[tuple[Path, Procedure]]:
        scored = [(similarity(self._embed, text, p.examples), path, p) for path, p in self._watched.files.items()]
        return [(path, p) for score, path, p in sorted(scored, key=lambda match: -match[0]) if score >= _MATCH]

    def best_match(self, text: str) -> Procedure | None:
        return next((procedure for _, procedure in self._matches(text)), None)

    def look_up(self, query: Query) -> list[Evidence]:
        for path, procedure in self._matches(f"{query.text}\n{query.hint}".strip()):
            name = f"procedure:{path.stem}"
            if procedure.worker != query.worker or name in query.rejected:
                continue
            rows = self._records.of_customer(query.customer, procedure.record) if procedure.record else []
            rows = [row for row in rows if all(_holds(condition, row.fields) for condition in procedure.when)][:1]
            if procedure.record and not rows:
                continue
            cells = {"email": query.customer, **rows[0].fields} if rows else {}
            if all(cells.get(column.lower()) for column in _PLACEHOLDER.findall(procedure.reply)):
                text = _fill(procedure.reply, cells)
                filled = Evidence(
                    id=name,
                    kind="procedure",
                    source=path.name,
                    title=procedure.title,
                    text=text,
                    rests_on=[row.id for row in rows],
                )
                return [filled, *rows]
        return []


def _fill(template: str, cells: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: cells[found[1].lower()], template).strip()
