"""An incident as the screen and the command line show it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agents.groups.titles import title_of_incident
from tickets import events
from tickets.models import Ticket
from tickets.operations import incident_mail
from tickets.store import Store
from tickets.store.incidents import Incident, IncidentState
from tickets.util import clock
from tickets.util.text import count

LISTED = (IncidentState.SUSPECTED, IncidentState.OPEN, IncidentState.RESOLVED)
CURRENT = (IncidentState.SUSPECTED, IncidentState.OPEN)


@dataclass(frozen=True)
class Summary:
    id: int
    title: str
    """It may be a customer's words: make it inert before showing it."""
    state: IncidentState
    tickets: list[int]


@dataclass(frozen=True)
class Report:
    ticket: Ticket
    is_told: bool
    why_left_out: str
    """Empty unless a mail to the incident's customers would pass it over."""

    @property
    def standing(self) -> str:
        if self.is_told and self.ticket.status == "sending":
            return "being told"
        return "; ".join(filter(None, ["told" if self.is_told else "", self.why_left_out])) or "not told yet"


@dataclass(frozen=True)
class Details:
    summary: Summary
    reply: str
    reports: list[Report]
    """Oldest first."""

    @property
    def headline(self) -> str:
        told = sum(report.is_told for report in self.reports)
        return f"{count(len(self.reports), 'report')}, {told:,} told"

    @property
    def dates(self) -> list[datetime]:
        return [report.ticket.created_at for report in self.reports]

    def arrivals(self, steps: int) -> list[int]:
        """Returns how many reports came in each of so many equal spans, from the first report to the last."""
        counts, dates = [0] * steps, self.dates
        for date in dates:
            share = (date - dates[0]) / (dates[-1] - dates[0]) if dates[-1] > dates[0] else 0
            counts[min(int(share * steps), steps - 1)] += 1
        return counts


def summary(store: Store, incident: Incident) -> Summary:
    title = title_of_incident(store, incident)
    return Summary(incident.id, title, incident.state, store.incidents.ticket_ids(incident.id))


def summaries(store: Store, states: tuple[IncidentState, ...]) -> list[Summary]:
    """Returns them oldest first."""
    return [summary(store, incident) for incident in store.incidents.in_states(*states)]


def details(store: Store, incident_id: int, actor: str) -> Details:
    with store.snapshot():
        incident = store.incidents.get(incident_id)
        reports = []
        for ticket in store.incidents.tickets(incident_id):
            is_told = incident_mail.told_by(store, incident_id, ticket.id) is not None
            reports.append(Report(ticket, is_told, incident_mail.why_left_out(store, incident_id, ticket, actor)))
        return Details(summary(store, incident), incident.reply, reports)


def last_written(store: Store, incident_id: int, *, resolves: bool) -> str:
    """Returns the text to start from: the last one approved for this purpose, even if it was undone, or the reply."""
    answered = store.incidents.latest_event(incident_id, events.IncidentAnswered.kind)
    if answered and answered.fields["resolves"] == resolves:
        return store.incidents.text(answered.content_id("text"))
    return "" if resolves else store.incidents.get(incident_id).reply


def as_json(shown: Summary) -> dict[str, Any]:
    """Scripts rely on these keys: add, but never rename or remove."""
    return {"id": shown.id, "title": shown.title, "state": shown.state, "tickets": shown.tickets}


def details_as_json(shown: Details) -> dict[str, Any]:
    reports = [
        {
            "ticket": report.ticket.id,
            "created_at": clock.iso(report.ticket.created_at),
            "told": report.is_told,
            "left_out": report.why_left_out or None,
        }
        for report in shown.reports
    ]
    return as_json(shown.summary) | {"reply": shown.reply or None, "reports": reports}
