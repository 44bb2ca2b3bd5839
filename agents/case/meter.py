"""What an engine tells the desk about its model calls, so that they are capped, journalled and paid for once."""

from contextlib import AbstractContextManager
from typing import Protocol

from tickets.events import Content, ModelCalled


class Meter(Protocol):
    def recorded_answer(self, request: list[Content]) -> object | None:
        """Returns the answer to this very request, if a process got it and stopped before it finished the ticket."""

    def go_ahead(self) -> None:
        """Raises if the ticket has moved on, the desk is backing off, or a budget is spent."""

    def calling(self, model: str) -> AbstractContextManager[None]:
        """Notes whether the call inside it was answered, which starts or ends a back-off."""

    def record(self, role: str, call: ModelCalled) -> None:
        """Journals a finished call, and counts it against the budgets."""
