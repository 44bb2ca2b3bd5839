"""Reads each ticket once the workers have: it joins a known incident, completes a new burst, or is just remembered."""

import logging
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from agents.groups import bursts, matching, vectors
from agents.groups.matching import Known
from agents.groups.vectors import Background, Signature
from agents.language.embeddings import Embed
from agents.language.encoder import Floats
from tickets import actors
from tickets.lifecycle import Status
from tickets.models import Mail, Ticket
from tickets.operations import incidents
from tickets.store import Store, questions
from tickets.store import vectors as stored
from tickets.store.incidents import IncidentState
from tickets.util import clock

log = logging.getLogger(__name__)

_BATCH = 16
_DAY = timedelta(days=1)
_MOST_REMEMBERED = 10_000
_SPARE_ROWS = 1000
# Tickets are read in the order of their dates, but one that is slow with the workers holds up the rest only this long.
_WAIT_FOR_WORKERS = timedelta(seconds=30)
_WATCHED = (IncidentState.SUSPECTED, IncidentState.OPEN, IncidentState.DISMISSED)


class RecentTickets:
    """The vectors of the tickets before a date that are in no incident, in memory."""

    def __init__(self, store: Store, around: datetime, size: int) -> None:
        rows = stored.outside_incidents(store, around - matching.USUAL_PERIOD, around + _DAY, _MOST_REMEMBERED)
        self._around = around
        self.count = len(rows)
        room = self.count + _SPARE_ROWS
        self.ids = np.zeros(room, np.int64)
        self.dates = np.zeros(room, np.float64)
        self.is_report = np.zeros(room, np.bool_)
        self.vectors: Floats = np.zeros((room, size), np.float32)
        if rows:
            ids, dates, is_report, packed = zip(*rows, strict=True)
            self.ids[: self.count], self.dates[: self.count], self.is_report[: self.count] = ids, dates, is_report
            self.vectors[: self.count] = vectors.unpack(packed, size)

    def can_take(self, date: datetime) -> bool:
        return self.count < len(self.ids) and abs(date - self._around) <= _DAY

    def add(self, ticket: Ticket, vector: Floats, *, is_report: bool) -> None:
        place = self.count
        self.ids[place], self.dates[place], self.is_report[place] = ticket.id, ticket.created_at.timestamp(), is_report
        self.vectors[place] = vector
        self.count += 1

    def forget(self, ticket_ids: list[int]) -> None:
        self.dates[np.isin(self.ids, ticket_ids)] = np.inf

    def until(self, date: datetime) -> NDArray[np.intp]:
        """Returns the places of the tickets up to this date, oldest first."""
        places = np.flatnonzero(self.dates[: self.count] <= date.timestamp())
        return places[np.argsort(self.dates[places], kind="stable")]


class Noticer:
    """It embeds, so it blocks: use it in a thread, with that thread's own store."""

    def __init__(self, embed: Embed | None) -> None:
        self._embed = embed
        self._size = vectors.size_with(embed)
        self._has_begun = False
        self._version: int | None = None
        self._recent: RecentTickets | None = None
        self._known: dict[int, Known] = {}

    def read_due(self, store: Store) -> int:
        """Reads the next few tickets and unanswered asks. Returns 0 once nothing is left to read."""
        if not self._has_begun and stored.size(store) != self._size:
            stored.start_over(store, self._size)
        self._has_begun = True
        if stored.size(store) != self._size:
            return 0  # Of two services, only one of which has the search model, the later to start does the work.
        return self._read_tickets(store) + self._read_questions(store)

    def _read_questions(self, store: Store) -> int:
        """Stores a vector for each unanswered ask that is only a part of its ticket, for the overview to group."""
        if not questions.has_unread(store):
            return 0
        asks, through = questions.unread(store)
        packed = {ask: self._pack(vectors.opening(Mail(text=ask.quote))) for ask in asks}
        with store.transaction():
            if stored.size(store) == self._size:
                questions.store_vectors(store, packed, through)
        return 1

    def _pack(self, text: str) -> bytes:
        return vectors.pack(vectors.vector_of(self._embed, text))

    def _read_tickets(self, store: Store) -> int:
        stored.queue_new_tickets(store, clock.now())
        due = _due(store)
        if not due:
            return 0
        packed = {ticket.id: self._packed_vector(store, ticket) for ticket in due}
        with store.transaction():
            if stored.size(store) != self._size:
                return 0
            if stored.version(store) != self._version:
                self._recent = None
            self._version = None  # Should the transaction fail, what is in memory is ahead of the database.
            for ticket_id, vector in packed.items():
                self._take(store, store.tickets.get(ticket_id), vector)
            stored.note_change(store)
            version = stored.version(store)
        self._version = version
        return len(due)

    def _packed_vector(self, store: Store, ticket: Ticket) -> bytes | None:
        """Returns None for a ticket that belongs in no group: spam, a machine's mail, a sensitive or an erased one."""
        request = None if incidents.why_it_cannot_join(store, ticket) else store.messages.first_from_customer(ticket.id)
        return self._pack(vectors.opening(request)) if request else None

    def _take(self, store: Store, ticket: Ticket, packed: bytes | None) -> None:
        if packed is None:
            stored.delete(store, ticket.id)
            return
        if self._recent is None or not self._recent.can_take(ticket.created_at):
            self._recent = RecentTickets(store, ticket.created_at, self._size)
            self._known = {}
            for incident in store.incidents.in_states(*_WATCHED):
                self._learn(store, incident.id, ticket.created_at)
        # History never reached the workers.
        is_report = ticket.claim > 0 and ticket.status is not Status.RESOLVED
        if not stored.put(store, ticket.id, packed, is_report=is_report):
            return
        if incident_of_its_own := store.incidents.of_ticket(ticket.id):
            self._learn(store, incident_of_its_own.id, ticket.created_at)
            return
        vector = vectors.unpack([packed], self._size)[0]
        self._recent.add(ticket, vector, is_report=is_report)
        if is_report and incidents.may_be_swept_in(store, ticket):
            self._judge(store, self._recent, ticket, vector)

    def _learn(self, store: Store, incident_id: int, date: datetime) -> None:
        """Takes up the incident as it now is, unless it is past taking reports."""
        incident = store.incidents.get(incident_id)
        known = matching.known(store, incident, self._size) if incident.state in _WATCHED else None
        if known and (known.takes_reports_at(date) or known.first > date):
            self._known[incident_id] = known

    def _judge(self, store: Store, recent: RecentTickets, ticket: Ticket, vector: Floats) -> None:
        date = ticket.created_at
        earlier = recent.until(date)
        background = Background(recent.vectors[earlier[-matching.BACKGROUND_TICKETS :]])
        known = [each for each in self._known.values() if each.takes_reports_at(date)]
        if incident := matching.best_match(known, background, vector, date):
            self._join(store, recent, incident.id, [ticket], date)
            if incident.state is IncidentState.SUSPECTED:
                # Now that it has grown, it may resemble reports that came earlier.
                grown = Signature(background, self._known[incident.id].reports)
                self._join(store, recent, incident.id, _reports_like(store, recent, grown, date), date)
            return
        direction = background.removed_from(vector)
        is_alike = background.are_alike(recent.vectors[: recent.count], direction, background.alike)
        burst = earlier[bursts.burst(recent.dates[earlier], is_alike[earlier], recent.is_report[earlier])]
        if not len(burst):
            return
        # Ordinary tickets on a nearby subject are counted in a burst, and must not help to define it.
        signature = Signature(background, background.core_of(recent.vectors[burst]))
        reports = _reports_like(store, recent, signature, date)
        for candidate in known:
            # The same thing in other words is not a second incident.
            if signature.is_same_as(Signature(background, candidate.reports)):
                self._join(store, recent, candidate.incident.id, reports, date)
                return
        # One person's five mails, or a script's, are no outage.
        if len({report.customer or report.id for report in reports}) >= bursts.FEWEST_REPORTS:
            incident_id = incidents.suspect(store, reports)
            log.info("Incident %d is suspected, from %d tickets.", incident_id, len(reports))
            recent.forget([report.id for report in reports])
            self._learn(store, incident_id, date)

    def _join(
        self, store: Store, recent: RecentTickets, incident_id: int, reports: list[Ticket], date: datetime
    ) -> None:
        if not reports:
            return
        for report in reports:
            incidents.join(store, incident_id, report, actors.DESK)
        # A dismissed incident's tickets go on showing what is usual.
        if self._known[incident_id].incident.state is not IncidentState.DISMISSED:
            recent.forget([report.id for report in reports])
        self._learn(store, incident_id, date)


def _due(store: Store) -> list[Ticket]:
    """Returns the head of the queue, as far as the workers have read it. Until then a ticket may prove sensitive."""
    due = []
    for ticket in stored.unread(store, _BATCH):
        if ticket.status is Status.WORKING and clock.now() - ticket.updated_at > _WAIT_FOR_WORKERS:
            continue
        if ticket.status in (Status.NEW, Status.WORKING):
            break
        due.append(ticket)
    return due


def _reports_like(store: Store, recent: RecentTickets, signature: Signature, date: datetime) -> list[Ticket]:
    """Returns the reports of the day before this date that match the signature and may join an incident."""
    in_the_day = (recent.dates >= (date - _DAY).timestamp()) & (recent.dates <= date.timestamp())
    places = np.flatnonzero(in_the_day & recent.is_report)
    alike = places[signature.matches(recent.vectors[places])]
    tickets = [store.tickets.get(ticket_id) for ticket_id in recent.ids[alike].tolist()]
    return [ticket for ticket in tickets if incidents.may_be_swept_in(store, ticket)]
