"""The judgements that the loop needs. The loop never asks which engine makes them."""

from typing import Protocol

from agents.board import Board
from agents.case import Assignment, Case
from agents.plan import Finding, Opinion, Plan, Verdict
from tickets.models import Draft


class Engine(Protocol):
    """Any method may raise `Escalate`, and is always believed."""

    name: str

    async def plan(self, case: Case) -> Plan: ...

    async def work(self, case: Case, assignment: Assignment) -> Finding: ...

    async def review(self, case: Case, board: Board) -> Verdict:
        """Judges the findings against the customer's own words, never against the planner's reasons."""
        ...

    async def check(self, case: Case, draft: Draft) -> Opinion | None:
        """Judges a finished draft and its actions afresh. None from an engine that has no independent check."""
        ...

    async def close(self) -> None: ...
