"""Everything an operator can do. One list feeds the keys, the key bar, the palette and the help."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from desk.views.ticket import Dossier
from tickets.util.errors import Refused

if TYPE_CHECKING:
    from desk.tui.screens.workbench import Workbench

OnTicket = Callable[["Workbench", Dossier], Awaitable[None]]
OnDesk = Callable[["Workbench"], Awaitable[None]]


@dataclass(frozen=True)
class Verb:
    name: str
    key: str
    """Empty for one that only the palette offers."""
    label: str
    help: str
    group: str
    run: OnDesk
    while_writing: bool


VERBS: dict[str, Verb] = {}


def on_desk(key: str, label: str, group: str, *, while_writing: bool = False) -> Callable[[OnDesk], OnDesk]:
    """Registers the function under its own name. Its docstring's first line is its help."""

    def register(run: OnDesk) -> OnDesk:
        summary = (run.__doc__ or "").partition("\n")[0]
        VERBS[run.__name__] = Verb(run.__name__, key, label, summary, group, run, while_writing)
        return run

    return register


def on_ticket(key: str, label: str, group: str, *, while_writing: bool = False) -> Callable[[OnTicket], OnTicket]:
    """The same, for what needs a ticket. It gets the ticket as the operator saw it when they pressed the key."""

    def register(run: OnTicket) -> OnTicket:
        def with_ticket(bench: "Workbench") -> Awaitable[None]:
            if bench.view.dossier is None:
                raise Refused("There is no ticket here.")
            return run(bench, bench.view.dossier)

        with_ticket.__name__, with_ticket.__doc__ = run.__name__, run.__doc__
        on_desk(key, label, group, while_writing=while_writing)(with_ticket)
        return run

    return register
