"""The judgements that the loop needs. The loop never asks which engine makes them."""

from typing import Annotated, Protocol

from pydantic import BeforeValidator, Field

from agents.case.case import Assignment, Case
from agents.case.judgements import Finding, Opinion, Plan, Verdict
from agents.case.work_state import WorkState
from tickets.models import Model

_Tokens = Annotated[int, BeforeValidator(lambda number: number or 0), Field(ge=0, lt=2**40)]


class Usage(Model):
    input_tokens: _Tokens = 0
    output_tokens: _Tokens = 0
    cache_read_input_tokens: _Tokens = 0
    cache_creation_input_tokens: _Tokens = 0


class Fault(Exception):
    """A call that gave nothing usable."""

    def __init__(
        self, cause: str, said: str = "", *, passing: bool = False, lasting: bool = False, retry_after: float = 0
    ) -> None:
        super().__init__(f"{cause} It said: {said}" if said else cause)
        self.cause = cause
        """Our own words only, so fit for a banner. What the server `said` may quote the customer."""
        self.passing = passing
        """Another attempt may succeed."""
        self.lasting = lasting
        """Every call will fail until a person mends the key, the settings or the account."""
        self.retry_after = retry_after


class Rejected(Fault):
    """The server will not take this request, though it may take others."""


class Overflow(Fault):
    def __init__(self, said: str = "") -> None:
        super().__init__("The ticket does not fit in the model's context window.", said)


class Engine(Protocol):
    """Any method may raise `Escalate`, and is always believed."""

    name: str
    writes: bool
    """It writes prose of its own, so it can follow a person's words and learn from a refusal."""

    async def plan(self, case: Case) -> Plan: ...

    async def work(self, case: Case, assignment: Assignment) -> Finding: ...

    async def review(self, case: Case, state: WorkState) -> Verdict:
        """Judges the findings against the customer's own words, never against the planner's reasons."""
        ...

    async def check(self, case: Case, state: WorkState, *, may_go_alone: bool) -> Opinion | None:
        """Reads `state.reply` afresh, and lists what it states. None from an engine that has no independent check."""
        ...

    async def close(self) -> None: ...
