"""Opening, naming and dismissing an incident, and which tickets are in it. None of this changes a ticket."""

from collections.abc import Sequence
from dataclasses import replace

from tickets import actors, events
from tickets.events import Content
from tickets.lifecycle import Status
from tickets.models import Reason, Ticket
from tickets.store import Store, vectors
from tickets.store.incidents import Incident, IncidentState
from tickets.util.errors import Refused
from tickets.util.text import one_line

_LONGEST_TITLE = 120


def is_sensitive(store: Store, ticket_id: int) -> bool:
    """Returns whether the ticket was found sensitive, and no person has cleared it since."""
    for entry in reversed(store.journal.entries(ticket_id, events.Escalated.kind)):
        if entry.fields["reason"] == Reason.SENSITIVE:
            clearings = (store.journal.latest(ticket_id, kind.kind) for kind in (events.HandedBack, events.Rerouted))
            return not any(clearing and clearing.seq > entry.seq for clearing in clearings)
    return False


def why_it_cannot_join(store: Store, ticket: Ticket) -> str:
    """Returns what keeps the ticket out of any incident, to follow "Ticket 7"; empty if nothing does."""
    if ticket.merged_into:
        return f"was merged into ticket {ticket.merged_into}"
    if ticket.status is Status.PARKED:
        return "is parked"
    if not ticket.last_message_id:
        return "holds no message from a customer"
    if is_sensitive(store, ticket.id):
        return "is sensitive, and needs an answer of its own"
    return ""


def may_be_swept_in(store: Store, ticket: Ticket) -> bool:
    """Returns whether the desk may put the ticket in an incident. It never undoes what a person decided."""
    return store.incidents.membership(ticket.id) is None and not why_it_cannot_join(store, ticket)


def suspect(store: Store, tickets: Sequence[Ticket]) -> int:
    """Records the desk's suspicion, and returns the incident's id."""
    with store.transaction():
        incident_id = _create(store, actors.DESK, IncidentState.SUSPECTED)
        for ticket in tickets:
            join(store, incident_id, ticket, actors.DESK)
        return incident_id


def open_new(store: Store, ticket_ids: Sequence[int], actor: str, title: str = "") -> Incident:
    """Opens an incident with these tickets."""
    with store.transaction():
        incident_id = _create(store, actor, IncidentState.OPEN)
        add(store, incident_id, ticket_ids, actor)
        if title:
            rename(store, incident_id, actor, title)
        return store.incidents.get(incident_id)


def _create(store: Store, actor: str, state: IncidentState) -> int:
    incident_id = store.incidents.insert(state)
    store.journal.append(None, actor, events.IncidentChanged(incident_id, state))
    return incident_id


def set_state(store: Store, incident_id: int, actor: str, state: IncidentState) -> None:
    """Runs inside its caller's transaction."""
    if store.incidents.get(incident_id).state is not state:
        store.incidents.update(incident_id, state=state)
        store.journal.append(None, actor, events.IncidentChanged(incident_id, state))
        vectors.note_change(store)


def confirm(store: Store, incident_id: int, actor: str) -> None:
    """Opens a suspected incident, or a resolved one again."""
    with store.transaction():
        if store.incidents.get(incident_id).state is IncidentState.DISMISSED:
            raise Refused(f"Incident {incident_id} was dismissed; open a new one from its tickets.")
        set_state(store, incident_id, actor, IncidentState.OPEN)


def dismiss(store: Store, incident_id: int, actor: str) -> None:
    with store.transaction():
        if current(store, incident_id).reply_id:
            raise Refused(f"The customers of incident {incident_id} have been told of it, so resolve it instead.")
        set_state(store, incident_id, actor, IncidentState.DISMISSED)


def current(store: Store, incident_id: int) -> Incident:
    """Returns the incident, if it is suspected or open."""
    incident = store.incidents.get(incident_id)
    if incident.state not in (IncidentState.SUSPECTED, IncidentState.OPEN):
        raise Refused(f"Incident {incident_id} was {incident.state}.")
    return incident


def rename(store: Store, incident_id: int, actor: str, title: str) -> None:
    title = one_line(title)
    if not 0 < len(title) <= _LONGEST_TITLE:
        raise Refused(f"A title takes from 1 to {_LONGEST_TITLE} characters.")
    with store.transaction():
        named = events.IncidentNamed(store.incidents.get(incident_id).id, Content.of(title, shared=True))
        store.incidents.update(incident_id, title_id=store.journal.append(None, actor, named).content_id("title"))


def add(store: Store, incident_id: int, ticket_ids: Sequence[int], actor: str) -> None:
    """Moves the tickets into the incident. Adding one again says that the person has read its later messages."""
    with store.transaction():
        current(store, incident_id)
        for ticket_id in dict.fromkeys(ticket_ids):
            ticket = store.tickets.get(ticket_id)
            if why := why_it_cannot_join(store, ticket):
                raise Refused(f"Ticket {ticket_id} {why}.")
            earlier = store.incidents.of_ticket(ticket_id)
            join(store, incident_id, ticket, actor)
            if earlier:
                _dismiss_if_emptied(store, earlier, actor)
        vectors.note_change(store)


def join(store: Store, incident_id: int, ticket: Ticket, actor: str) -> None:
    """Runs inside its caller's transaction."""
    store.incidents.join(incident_id, ticket)
    store.journal.append(ticket.id, actor, events.JoinedIncident(incident_id, ticket.last_message_id))


def carry_over(store: Store, source: Ticket, survivor: Ticket, actor: str) -> None:
    """A step of a merge: the survivor takes the source's place, or the customer would hear no more of the incident."""
    incident, membership = store.incidents.of_ticket(source.id), store.incidents.membership(source.id)
    if incident and membership and incident.state is not IncidentState.RESOLVED and may_be_swept_in(store, survivor):
        # With the source's message, so that whatever the customer wrote later still waits for a person.
        join(store, incident.id, replace(survivor, last_message_id=membership.message_id), actor)
        vectors.note_change(store)


def remove(store: Store, incident_id: int, ticket_ids: Sequence[int], actor: str) -> None:
    with store.transaction():
        incident = current(store, incident_id)
        members = set(store.incidents.ticket_ids(incident_id))
        for ticket_id in dict.fromkeys(ticket_ids):
            if ticket_id not in members:
                raise Refused(f"Ticket {ticket_id} is not in incident {incident_id}.")
            store.incidents.remove(ticket_id)
            store.journal.append(ticket_id, actor, events.LeftIncident(incident_id))
        _dismiss_if_emptied(store, incident, actor)
        vectors.note_change(store)


def _dismiss_if_emptied(store: Store, incident: Incident, actor: str) -> None:
    if incident.state is IncidentState.SUSPECTED and not store.incidents.ticket_ids(incident.id):
        set_state(store, incident.id, actor, IncidentState.DISMISSED)
