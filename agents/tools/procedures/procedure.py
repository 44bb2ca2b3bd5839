"""Procedures: a desk's own answers, with example requests, conditions on a record, a reply and perhaps an action."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from pydantic import Field, field_validator

from agents.tools import Query
from agents.tools.faults import STRIPE, Unavailable, file_fault, read_or_fault
from agents.tools.procedures.conditions import Condition
from agents.tools.procedures.matching import Match, match
from agents.tools.procedures.row_choice import Unmet, amount_doubts, choose
from agents.tools.records.tables import ID_COLUMNS, STRIPE_COLUMNS, LiveTable, Records, Table
from agents.workers import Worker
from agents.workers.actions import CANCEL, CREDIT, KINDS, REFUND, McpName
from tickets import money
from tickets.models import Evidence, EvidenceKind, Proposal
from tickets.settings import Section
from tickets.util import salvage, toml
from tickets.util.watch import Watched

WARNING = "warning"
"""The field of a filled-in procedure that says what to check before it is approved."""

_PLACEHOLDER = re.compile(r"\{(\w+)\}")

Fault = tuple[str, str]
"""The key at fault, and what is wrong with it."""


class Procedure(Section):
    title: str
    worker: str
    examples: list[str] = Field(min_length=1)
    counter_examples: list[str] = []
    """Requests that are like the examples, and that the procedure must not answer."""
    record: str = ""
    """The file under records/, without .csv, or the list in Stripe, in which the customer must have a row."""
    when: list[str] = []
    """Conditions on that row."""
    reply: str = Field(min_length=1)
    action: str = ""
    """What has to be done for the reply to be true."""
    amount: str = ""
    details: str = ""
    arguments: dict[str, str | bool | int | float] = {}
    """For an action that is an MCP tool."""

    @field_validator("when")
    @classmethod
    def _readable(cls, conditions: list[str]) -> list[str]:
        for condition in conditions:
            Condition.parse(condition)
        return conditions

    @field_validator("amount", mode="before")
    @classmethod
    def _as_text(cls, amount: object) -> object:
        return str(amount) if isinstance(amount, int | float) else amount

    def placeholders(self) -> list[tuple[str, str]]:
        """Each column that is filled in, after the key that holds it."""
        arguments = " ".join(map(str, self.arguments.values()))
        texts = {"reply": self.reply, "amount": self.amount, "details": self.details, "arguments": arguments}
        return [(key, column.lower()) for key, text in texts.items() for column in _PLACEHOLDER.findall(text)]


@dataclass(frozen=True)
class _File:
    procedure: Procedure | None
    """For a file that cannot be loaded, as much as can be made out, to tell which tickets need it."""
    fault: Unavailable | None = None


def _read(path: Path) -> _File:
    loaded = read_or_fault(lambda _: toml.load(path, Procedure, {"title": path.stem}), path)
    if isinstance(loaded, Procedure):
        return _File(loaded)
    worker, examples = "".join(salvage.texts(path, "worker")), salvage.texts(path, "examples")
    return _File(Procedure(title=path.stem, worker=worker, examples=examples, reply="?") if examples else None, loaded)


@dataclass(frozen=True)
class _Candidate:
    path: Path
    procedure: Procedure
    match: Match


class Procedures:
    name = "procedures"
    description = "The team's own approved answers, filled in from this customer's records."

    def __init__(self, folder: Path, records: Records) -> None:
        self._records = records
        self._watched = Watched(folder, "*.toml", _read)
        self._files: dict[Path, _File] = {}
        self._workers: Collection[str] = ()

    def refresh(self, workers: Mapping[str, Worker]) -> None:
        """Reads the files that have changed. One with a mistake is listed in `faults`, and holds up what it matches."""
        self._watched.refresh()
        self._workers = workers
        self._files = {path: self._checked(path, file, workers) for path, file in self._watched.files.items()}

    @property
    def faults(self) -> list[Unavailable]:
        """Includes the fault of a file under records/ that a procedure needs."""
        return [file.fault for file in self._files.values() if file.fault]

    def _checked(self, path: Path, file: _File, workers: Mapping[str, Worker]) -> _File:
        if file.fault or file.procedure is None:
            return file
        if unreadable := self._records.fault_of(file.procedure.record):
            return replace(file, fault=unreadable)
        if fault := self._fault(file.procedure, workers):
            return replace(file, fault=file_fault(path, f"{toml.where(path, [fault[0]])}: {fault[1]}."))
        return file

    def _fault(self, procedure: Procedure, workers: Mapping[str, Worker]) -> Fault | None:
        table = self._records.tables.get(procedure.record)
        columns = table.columns if table else STRIPE_COLUMNS.get(procedure.record)
        source = f"records/{procedure.record}.csv" if table else procedure.record
        if procedure.worker not in workers:
            return "worker", f"there is no worker called {procedure.worker}; choose from {', '.join(workers)}"
        if procedure.record and columns is None:
            return "record", f"there is no records/{procedure.record}.csv"
        if procedure.record in STRIPE_COLUMNS and not workers[procedure.worker].reads_stripe:
            return (
                "record",
                f"only the {KINDS[REFUND].worker} worker reads Stripe, and one that owns {REFUND} or {CANCEL}",
            )
        used = [("when", Condition.parse(condition).column) for condition in procedure.when]
        for key, column in used + procedure.placeholders():
            if columns is None and (column != "email" or key == "when"):
                return key, f'{column} needs a record; add one, as in record = "charges"'
            if columns and column not in (*columns, "email"):
                return key, f"{source} has no column {column}"
        return _action_fault(procedure, workers, source, columns)

    def _candidates(self, ask: str, mail: str = "") -> list[_Candidate]:
        """Returns the procedures that the ask requests, likeliest first."""
        candidates = []
        for path, file in self._files.items():
            procedure = file.procedure
            if procedure is None:
                continue
            if found := match(procedure.examples, procedure.counter_examples, ask, mail, acts=bool(procedure.action)):
                candidates.append(_Candidate(path, procedure, found))
        return sorted(candidates, key=lambda candidate: -candidate.match.chance)

    def best_match(self, ask: str, mail: str = "") -> Procedure | None:
        procedures = (candidate.procedure for candidate in self._candidates(ask, mail))
        return next((procedure for procedure in procedures if procedure.worker in self._workers), None)

    def requested(self, mail: str) -> dict[str, Procedure]:
        """Returns each sentence that surely requests a procedure, with the likeliest such procedure."""
        by_sentence: dict[str, Procedure] = {}
        for candidate in self._candidates(mail):
            if not candidate.match.doubt and candidate.procedure.worker in self._workers:
                by_sentence.setdefault(candidate.match.sentence, candidate.procedure)
        return by_sentence

    def look_up(self, query: Query) -> list[Evidence]:
        """The nearest procedure that applies, with its row; or else why each that matches does not."""
        candidates = self._candidates(query.hint) if query.hint else []
        candidates += self._candidates(query.text, query.mail)
        unmet = []
        for candidate in candidates:
            path, procedure = candidate.path, candidate.procedure
            is_anothers = procedure.worker != query.worker and procedure.worker in self._workers
            if is_anothers or f"procedure:{path.stem}" in query.rejected:
                continue
            if (file := self._files.get(path)) and file.fault:
                raise file.fault.copy()
            try:
                return self._filled(path, procedure, query, _doubts(candidate, candidates))
            except Unmet as why:
                unmet.append(_unmet(path, procedure, why))
        return unmet

    def _filled(self, path: Path, procedure: Procedure, query: Query, doubts: list[str]) -> list[Evidence]:
        choice = choose(self._table(procedure, query), query, procedure.when) if procedure.record else None
        row = choice.row if choice else None
        cells = {"email": query.customer, **(row.fields if row else {})}
        if empty := [column for _, column in procedure.placeholders() if not cells.get(column)]:
            raise Unmet(f"there is no {empty[0]} to fill in")
        action = _proposal(procedure, cells, row)
        if choice and action:
            doubts += choice.doubts
        if action and action.kind in (REFUND, CREDIT):
            doubts += amount_doubts(query, action.amount or cells.get("amount", ""))
        filled = Evidence(
            id=f"procedure:{path.stem}",
            kind=EvidenceKind.PROCEDURE,
            source=path.name,
            title=procedure.title,
            text=_fill(procedure.reply, {column: _for_a_letter(cell) for column, cell in cells.items()}),
            fields={WARNING: " ".join(doubts)} if doubts else {},
            rests_on=[row.id] if row else [],
            action=action,
        )
        return [filled, row] if row else [filled]

    def _table(self, procedure: Procedure, query: Query) -> Table:
        if table := self._records.tables.get(procedure.record):
            return table
        if any(found.source == STRIPE for found in query.live if found.kind == EvidenceKind.UNAVAILABLE):
            raise Unavailable(STRIPE, f"The procedure “{procedure.title}” needs Stripe.")
        return LiveTable([row for row in query.live if row.source == procedure.record])


def _doubts(chosen: _Candidate, candidates: list[_Candidate]) -> list[str]:
    """Returns why the procedure may not be what the customer asks for, or not all of it."""
    doubts = [chosen.match.doubt] if chosen.match.doubt else []
    for other in candidates:
        has_another_action = other.procedure.action not in ("", chosen.procedure.action)
        if has_another_action and other.match.sentence == chosen.match.sentence:
            doubts.append(f"The same words may ask for “{other.procedure.title}”.")
    return doubts


def _unmet(path: Path, procedure: Procedure, why: Unmet) -> Evidence:
    return Evidence(
        id=f"unmet:{path.stem}",
        kind=EvidenceKind.UNMET,
        source=path.name,
        title=procedure.title,
        text=f"The procedure “{procedure.title}” matches, but {why}.",
    )


def _action_fault(
    procedure: Procedure, workers: Mapping[str, Worker], source: str, columns: Collection[str] | None
) -> Fault | None:
    kinds = {kind.name: kind for worker in workers.values() for kind in worker.kinds}
    owners = {kind.name: worker.name for worker in workers.values() for kind in worker.kinds}
    name, kind = procedure.action, kinds.get(procedure.action)
    is_mcp_tool = McpName.parse(name) is not None
    takes = {
        "amount": name in (REFUND, CREDIT),
        "details": bool(kind and "{details}" in kind.effect),
        "arguments": is_mcp_tool,
    }
    if name and kind is None and not is_mcp_tool:
        return "action", f"there is no action called {name}; choose from {', '.join(kinds)}, or an MCP server__tool"
    for key, is_taken in takes.items():
        if getattr(procedure, key) and not is_taken:
            return key, f"{name} takes no {key}" if name else f"{key} needs an action"
    if kind and owners[name] != procedure.worker:
        return "action", f"only the {owners[name]} worker may propose {name}"
    if (name == CREDIT and not procedure.amount) or (takes["details"] and not procedure.details):
        return "action", f"{name} needs {'an amount' if name == CREDIT else 'details'}"
    if procedure.amount and not _PLACEHOLDER.search(procedure.amount) and not money.readings(procedure.amount):
        return "amount", f"{procedure.amount!r} is not an amount like 10.00"
    if name in (REFUND, CANCEL) and columns is None:
        return "action", f"{name} needs a record to act on"
    if name in (REFUND, CANCEL) and columns and not set(columns) & set(ID_COLUMNS):
        return "action", f"{name} needs an id column in {source}"
    if name == REFUND and columns and "amount" not in columns:
        return "action", f"{name} needs an amount column in {source}"
    return None


def _proposal(procedure: Procedure, cells: Mapping[str, str], row: Evidence | None) -> Proposal | None:
    if not procedure.action:
        return None
    arguments = {name: _fill(v, cells) if isinstance(v, str) else v for name, v in procedure.arguments.items()}
    details = json.dumps(arguments) if arguments else _fill(procedure.details, cells)
    amount = _fill(procedure.amount, cells)
    return Proposal(kind=procedure.action, target=row.id if row else "", amount=amount, details=details)


def _for_a_letter(cell: str) -> str:
    with suppress(ValueError):
        day = date.fromisoformat(cell)
        if cell == day.isoformat():
            return f"{day.day} {day:%B %Y}"
    return cell


def _fill(template: str, cells: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: cells[found[1].lower()], template).strip()
