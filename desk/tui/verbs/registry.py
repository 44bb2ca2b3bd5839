"""The decorators that make a function a verb.

The function's name is the verb's id, which users write in desk.toml, so it must not change once released.
The first line of its docstring is its help.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any, Generic, TypeVar

from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.models import Ticket

Run = TypeVar("Run", bound=Callable[..., Awaitable[None]])


class Group(StrEnum):
    """The headings of the help, in order."""

    DECIDE = "Decide"
    WRITE = "Write"
    SORT = "Sort"
    READ = "Read"
    DESK = "Desk"


class Target(Enum):
    DESK = auto()
    TICKET = auto()
    MARKED = auto()


@dataclass(frozen=True)
class InFooter:
    """The footer shows the few verbs of lowest rank among those that suit the open ticket."""

    rank: int
    suits: Callable[[TicketDetails], bool] = lambda details: True


@dataclass(frozen=True)
class Verb:
    id: str
    keys: str
    """Its default keys, separated by spaces. Empty for a verb that only the palette offers."""
    label: str
    help: str
    group: Group
    target: Target
    run: Callable[..., Awaitable[None]]
    footer: InFooter | None
    while_writing: bool


VERBS: dict[str, Verb] = {}


@dataclass(frozen=True)
class _Decorator(Generic[Run]):
    target: Target

    def __call__(
        self, keys: str, label: str, group: Group, *, footer: InFooter | None = None, while_writing: bool = False
    ) -> Callable[[Run], Run]:
        def register(run: Any) -> Any:
            name, summary = run.__name__, run.__doc__.partition("\n")[0]
            if name in VERBS:
                raise ValueError(f"Two verbs are called {name}.")
            VERBS[name] = Verb(name, keys, label, summary, group, self.target, run, footer, while_writing)
            return run

        return register


on_desk = _Decorator[Callable[[UI], Awaitable[None]]](Target.DESK)
"""For a verb that needs no ticket."""
on_ticket = _Decorator[Callable[[UI, TicketDetails], Awaitable[None]]](Target.TICKET)
"""For a verb on the open ticket, which it gets as the operator saw it."""
on_marked = _Decorator[Callable[[UI, list[Ticket]], Awaitable[None]]](Target.MARKED)
"""For a verb on the marked tickets, or on the open one if none is marked."""
