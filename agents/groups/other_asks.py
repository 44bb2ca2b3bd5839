"""Tells what a report of an incident asks beyond it, which the incident's reply must not close."""

from collections.abc import Sequence

import numpy as np

from agents.groups import vectors
from agents.language.embeddings import Embed
from agents.language.english import specifics
from agents.language.words import words
from agents.routing.intent import wishes
from tickets.store import Store

_REPORTS_READ = 12
_MOST_CLAUSES = 30
# What anyone asks in an outage, and its reply answers.
_ABOUT_ANY_INCIDENT = (
    "When will this be fixed?",
    "Is there any update, or an ETA?",
    "Is this a known issue or an outage on your side?",
    "Is the service down?",
    "Is anyone else having the same problem?",
    "What can I do about it? Is there a workaround?",
    "Why is this happening?",
    "Please look into this and fix it as soon as possible.",
    "Any help or advice would be appreciated.",
)
# From this cosine on, words are about the incident; and from this one, about any. By the vectors' size.
_ABOUT_IT = {vectors.MODEL_SIZE: 0.25, vectors.WORDS_SIZE: 0.1}
_ABOUT_ANY = 0.4


def first_reports(store: Store, incident_id: int) -> dict[int, str]:
    """Returns how the incident's first reports open, by ticket."""
    openings = {}
    for ticket in store.incidents.tickets(incident_id, _REPORTS_READ):
        if request := store.messages.first_from_customer(ticket.id):
            openings[ticket.id] = vectors.opening(request)
    return openings


class Coverage:
    """What an incident's reply covers for one ticket. It embeds, so it blocks."""

    def __init__(self, embed: Embed | None, reports: dict[int, str], reply: str, ticket_id: int, team: str) -> None:
        self._embed = embed
        self._our_name = set(words(team))
        # Not the ticket's own report, which would vouch for everything in it.
        others = [opening for reporter, opening in reports.items() if reporter != ticket_id]
        self._incident = vectors.unit(np.sum([vectors.vector_of(embed, text) for text in [*others, reply]], axis=0))

    def _likeness(self, text: str) -> float:
        return float(vectors.vector_of(self._embed, text) @ self._incident)

    def covers(self, text: str) -> bool:
        if not specifics(text) or self._likeness(text) >= _ABOUT_IT[len(self._incident)]:
            return True
        # The model does not know that the team's name, as in "Is Acme down?", means the service.
        plain = " ".join(word for word in text.split() if self._our_name.isdisjoint(words(word)))
        vector = vectors.vector_of(self._embed, plain)
        return any(vector @ vectors.vector_of(self._embed, usual) >= _ABOUT_ANY for usual in _ABOUT_ANY_INCIDENT)

    def left_open(self, request: str, planned: Sequence[str]) -> list[str]:
        """Returns the customer's words for whatever else they ask. `planned` holds their words for each planned ask."""
        # The ticket is in the incident, so its nearest ask is that, however it is worded.
        further = sorted(planned, key=self._likeness)[:-1]
        left = [ask for ask in planned if ask in further and not self.covers(ask)]
        # A plan can take two requests for one, so each sentence that asks for something is looked at too.
        for clause in wishes(request)[:_MOST_CLAUSES]:
            if not any(clause in ask for ask in left) and not self.covers(clause):
                left.append(clause)
        return left
