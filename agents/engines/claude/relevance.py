"""Chooses which of the first look-ups' results a worker is sent. Its tools can still fetch the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from agents.case.case import Assignment, Case
from agents.language import entities
from agents.language.words import terms
from agents.workers.actions import CREDIT, REFUND
from tickets.models import Evidence, EvidenceKind

_DOUBTFUL_PASSAGES = 3
_NEWEST_ROWS = 4
_ROWS = (EvidenceKind.RECORD, EvidenceKind.STRIPE)


@dataclass(frozen=True)
class Selection:
    shown: list[Evidence]
    rows_left_out: Counter[str]
    """By the table's name."""


def select(case: Case, assignment: Assignment) -> Selection:
    shown: dict[str, Evidence] = {}
    tables: dict[str, dict[str, Evidence]] = defaultdict(dict)
    for found in assignment.evidence.values():
        for evidence in found:
            if evidence.kind in _ROWS:
                tables[evidence.source][evidence.id] = evidence
        others = [evidence for evidence in found if evidence.kind not in (EvidenceKind.ARTICLE, *_ROWS)]
        shown |= {evidence.id: evidence for evidence in [*others, *_passages(found)]}

    needed = {name for evidence in shown.values() for name in evidence.rests_on}
    named = _entities([case.request, *assignment.feedback])
    left_out: Counter[str] = Counter()
    for table, rows in tables.items():
        newest = list(rows)[:_NEWEST_ROWS] if _is_in_field(assignment, table, list(rows.values())) else []
        for name, row in rows.items():
            if name in newest or name in needed or _is_named(row, named):
                shown[name] = row
            else:
                left_out[table] += 1
    return Selection(list(shown.values()), left_out)


def _passages(found: list[Evidence]) -> list[Evidence]:
    """A clear match comes with the other passages of its article. Without one, the nearest few are sent."""
    passages = [evidence for evidence in found if evidence.kind == EvidenceKind.ARTICLE]
    clear = {passage.source for passage in passages if passage.confident}
    return [passage for passage in passages if passage.source in clear] or passages[:_DOUBTFUL_PASSAGES]


def _is_in_field(assignment: Assignment, table: str, rows: list[Evidence]) -> bool:
    """Whether the table concerns this worker or its asks. A table with one row describes the customer, and does."""
    worker = assignment.worker
    moves_money = any(kind.name in (REFUND, CREDIT) for kind in assignment.kit.actions)
    if len(rows) == 1 or (moves_money and "amount" in rows[0].fields):
        return True
    subject = " ".join([worker.description, *(f"{ask.summary} {ask.quote}" for ask in assignment.asks)])
    return not set(terms(subject)).isdisjoint(terms(table.removesuffix(".csv").replace("_", " ")))


def _entities(texts: Iterable[str]) -> list[str]:
    """Returns the ids and dates that are written. An amount would name every month's row."""
    return [entity.written for text in texts for entity in entities.find(text) if entity.kind in ("id", "date")][:20]


def _is_named(row: Evidence, named: list[str]) -> bool:
    return any(not entities.unsupported(written, [row.text]) for written in named)
