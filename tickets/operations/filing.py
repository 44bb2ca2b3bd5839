"""Which inbox a ticket belongs to, and so which address its replies leave from."""

from tickets import events
from tickets.lifecycle import Status
from tickets.models import Direction, Mail, Ticket
from tickets.operations import steps
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util.errors import Refused


def inbox_of(settings: DeskSettings, mail: Mail, otherwise: str) -> str:
    """Returns the inbox that the mail was written to, or that wrote it.

    To counts before Cc. `otherwise` settles a tie, and takes a mail that names no inbox, as a blind copy does.
    """
    headers = (mail.to, mail.cc) if mail.direction is Direction.IN else ([mail.sender],)
    for addresses in headers:
        named = [name for address in addresses if (name := settings.inbox_at(address))]
        if named:
            return otherwise if otherwise in named else named[0]
    return otherwise


def file(store: Store, ticket: Ticket, actor: str, inbox: str) -> Ticket:
    """A step of another operation: puts the ticket in this inbox, unless it is there."""
    if inbox == ticket.inbox:
        return ticket
    return steps.change(store, ticket, actor, events.Filed(inbox), inbox=inbox)


def move(store: Store, settings: DeskSettings, ticket_id: int, actor: str, inbox: str) -> Ticket:
    """Moves a ticket to another inbox, at a person's wish."""
    settings.require_inbox(inbox)
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        if ticket.status is Status.SENDING and inbox != ticket.inbox:
            raise Refused("A reply is being sent; undo it or wait for it, then move the ticket.")
        return file(store, ticket, actor, inbox)
