"""What workers may look things up with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from tickets.models import Evidence


@dataclass(frozen=True)
class Query:
    customer: str
    """Always the ticket's own: no model can name another."""
    worker: str
    text: str
    hint: str = ""
    """An operator's words on what to look for."""
    rejected: Collection[str] = ()
    """The ids of evidence that a reviewer turned down."""
    live: Sequence[Evidence] = ()
    """What the worker's connectors hold on this customer."""
    mail: str = ""
    """The whole request, of which `text` may be one ask."""
    within: Sequence[str] = ()
    """The folders under knowledge/ that answer the ticket's inbox. With none, all do."""


class Tool(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    def look_up(self, query: Query) -> list[Evidence]:
        """Only reads. Best first. It runs in a thread, so it may block."""
        ...
