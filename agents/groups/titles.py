"""Names a group of tickets in the words of one of its customers. The name is never stored, so erasure needs no step."""

from collections import Counter
from collections.abc import Sequence

from agents.language.english import gist
from agents.language.words import sentences, terms
from tickets.mail.reading import subjects
from tickets.store import Store
from tickets.store.incidents import Incident
from tickets.util.text import one_line

TICKETS_READ = 12
_LONGEST = 80


def title_of_incident(store: Store, incident: Incident) -> str:
    """Returns the title that a person gave, or else one in its customers' words."""
    if incident.title:
        return incident.title
    first = [ticket.id for ticket in store.incidents.tickets(incident.id, TICKETS_READ)]
    return title_of_tickets(store, first) or f"Incident {incident.id}"


def title_of_tickets(store: Store, ticket_ids: Sequence[int]) -> str:
    requests = [store.messages.first_from_customer(ticket_id) for ticket_id in ticket_ids[:TICKETS_READ]]
    lines, texts = [], []
    for request in filter(None, requests):
        subject, text = subjects.without_prefixes(request.subject), gist(request.text[:500])
        lines += [subject] if terms(subject) else sentences(text)[:1]
        texts.append(f"{subject}\n{text}")
    return most_typical(lines, texts)


def most_typical(lines: Sequence[str], texts: Sequence[str]) -> str:
    """Returns the line that says most of what the texts share, and least else."""
    texts_with = Counter(term for text in texts for term in set(terms(text)))

    def typicality(line: str) -> float:
        own = set(terms(line))
        shared = sum(max(texts_with[term] - 1, 0) for term in own)
        # Two more than its length, so that a line of one common word does not win.
        return shared / (len(own) + 2)

    return one_line(max(lines, key=typicality, default=""), _LONGEST)
