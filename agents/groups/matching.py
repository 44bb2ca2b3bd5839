"""Recognises a further report of an incident that the desk already knows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.groups import vectors
from agents.groups.vectors import Background, Signature
from agents.language.encoder import Floats
from tickets.store import Store
from tickets.store import vectors as stored
from tickets.store.incidents import Incident, IncidentState

USUAL_PERIOD = timedelta(days=14)
BACKGROUND_TICKETS = 500
# Its first reports define an incident, so that it cannot drift away with what joins later.
_DEFINING_REPORTS = 50
_DAY = timedelta(days=1)
# How long after its last report an incident takes in another. A dismissed one does so unseen, and is not raised again.
_PATIENCE = {IncidentState.SUSPECTED: _DAY, IncidentState.DISMISSED: timedelta(days=7)}


@dataclass(frozen=True)
class Known:
    """An incident, with what is needed to recognise its reports."""

    incident: Incident
    first: datetime
    last: datetime
    reports: Floats

    def takes_reports_at(self, date: datetime) -> bool:
        patience = _PATIENCE.get(self.incident.state)
        return date >= self.first - _DAY and (patience is None or date <= self.last + patience)


def known(store: Store, incident: Incident, size: int) -> Known | None:
    """Returns None for an incident that has no vectors of this size to go by."""
    span = store.incidents.span(incident.id)
    packed = stored.of_incident(store, incident.id, _DEFINING_REPORTS) if stored.size(store) == size else []
    return Known(incident, *span, vectors.unpack(packed, size)) if span and packed else None


def background_at(store: Store, date: datetime, size: int) -> Background:
    """Returns what the tickets before this date have in common."""
    rows = stored.outside_incidents(store, date - USUAL_PERIOD, date, BACKGROUND_TICKETS)
    return Background(vectors.unpack([row.vector for row in rows if len(row.vector) == size], size))


def best_match(candidates: list[Known], background: Background, vector: Floats, date: datetime) -> Incident | None:
    """Returns the incident that a ticket with this vector and date reports, if any."""
    best, best_likeness = None, 0.0
    for candidate in candidates:
        if not candidate.takes_reports_at(date):
            continue
        signature = Signature(background, candidate.reports)
        likeness = signature.likeness(vector)
        if likeness >= max(signature.threshold, best_likeness):
            best, best_likeness = candidate.incident, likeness
    return best
