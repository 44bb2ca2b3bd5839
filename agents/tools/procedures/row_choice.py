"""Chooses the row that a procedure is filled in from, and says what a person should check about the choice."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agents.language.english import gist
from agents.routing.intent import wishes
from agents.tools import Query
from agents.tools.procedures.conditions import Condition
from agents.tools.procedures.row_mentions import Rows, mentions
from agents.tools.records.tables import Table, identifier
from tickets import money
from tickets.models import Evidence
from tickets.util.errors import DeskError

_A_PART = re.compile(r"\b(?:half|partial(?:ly)?|partly|part of|some of|the difference|pro[- ]?rat\w+)\b|\d ?%", re.I)


class Unmet(Exception):
    """Why a procedure that matches the request does not apply, as a clause."""


@dataclass(frozen=True)
class Choice:
    row: Evidence
    doubts: list[str]
    """Why it may be the wrong row to act on."""


def choose(table: Table, query: Query, when: Sequence[str]) -> Choice:
    """The row that the mail names, or else the last that meets the conditions. Never another than the one named."""
    rows = Rows(table, query.customer)
    if not rows.all:
        raise Unmet("the records hold nothing for this customer")
    named, is_certain = _named(rows, query)
    candidates = named or rows.all
    row = next((row for row in candidates if not _failure(table, query, row, when)), None)
    if row is None:
        raise Unmet(_failure(table, query, candidates[0], when))
    doubts = []
    rivals = (other for other in (named if is_certain else rows.all) if other is not row)
    if any(_may_fit(table, query, other, when) for other in rivals):
        doubts.append(f"Several records fit, and the request does not say plainly which: check {_name(row)}.")
    days = [mention for mention in mentions(gist(query.text)) if mention.kind in ("date", "month")]
    if days and not any(rows.has(row, day) for day in days):
        doubts.append(f"The mail speaks of {days[0].written}, which is not the date of {_name(row)}.")
    return Choice(row, doubts)


def _named(rows: Rows, query: Query) -> tuple[list[Evidence], bool]:
    """The rows meant, and whether the request itself names them: another sentence may name one only in passing."""
    asking = "\n".join(wishes(query.text))
    for text, is_certain in ((query.hint, True), (asking, True), (gist(query.text), False), (gist(query.mail), False)):
        if unknown := rows.unknown(text):
            raise Unmet(f"{unknown[0]} is not among this customer's records")
        groups = rows.named(text)
        if len(groups) > 1:
            raise Unmet(f"the mail names several records: {', '.join(_name(group[0]) for group in groups)}")
        if groups:
            return groups[0], is_certain
    return [], False


def _failure(table: Table, query: Query, row: Evidence, when: Sequence[str]) -> str:
    """The first condition that the row does not meet, as a clause."""
    cells = {"email": query.customer, **row.fields}
    for written in when:
        condition = Condition.parse(written)
        cell = cells.get(condition.column, "")
        try:
            if not condition.holds(cell, table.column(condition.column)):
                return f"{_name(row)} fails “{written}” (its {condition.column} is {cell or 'empty'})"
        except ValueError as error:
            raise DeskError(f"The record {row.title}: {error}.") from error
    return ""


def _may_fit(table: Table, query: Query, row: Evidence, when: Sequence[str]) -> bool:
    """An unreadable cell in a row that is not used is no reason to stop."""
    try:
        return not _failure(table, query, row, when)
    except DeskError:
        return True


def _name(row: Evidence) -> str:
    return identifier(row) or row.title


def amount_doubts(query: Query, amount: str) -> Iterator[str]:
    """Whether the customer may want another sum than the one that would be paid."""
    text = gist(query.mail or query.text)
    paid = set(money.readings(amount).values())
    others = [said.written for said in mentions(text) if said.kind == "amount" and paid.isdisjoint(said.readings)]
    if others:
        yield f"The mail names {' and '.join(dict.fromkeys(others))}, but this pays {amount}: check the amount."
    elif _A_PART.search(text):
        yield f"The mail may ask for only a part, but this pays {amount}: check the amount."
