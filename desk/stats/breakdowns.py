"""The window's work by operator, by tag, by inbox and by week."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from statistics import median

from desk.stats.figures import Operator, Share, Week
from tickets.store.stats import BACKLOG, Span, TicketFacts


def median_first_reply(tickets: Sequence[TicketFacts]) -> float | None:
    waits = [ticket.first_reply_seconds for ticket in tickets if ticket.first_reply_seconds is not None]
    return round(median(waits)) if waits else None


def operators(window: Span, tickets: Sequence[TicketFacts]) -> list[Operator]:
    """Returns the people who approved a reply or closed a ticket, most replies first."""
    replies, closed = window.replies_by_person(), window.closed_by_person()
    answered_first = defaultdict(list)
    for ticket in tickets:
        answered_first[ticket.first_replier].append(ticket)
    found = []
    for name in sorted({*replies, *closed}):
        sent, unedited = replies.get(name, (0, 0))
        found.append(Operator(name, sent, unedited, closed.get(name, 0), median_first_reply(answered_first[name])))
    return sorted(found, key=lambda operator: -operator.replies)


def by_tag(tickets: Sequence[TicketFacts]) -> list[Share]:
    tagged = defaultdict(list)
    for ticket in tickets:
        for tag in ticket.tags:
            tagged[tag].append(ticket)
    return _shares(tagged)


def by_inbox(tickets: Sequence[TicketFacts]) -> list[Share]:
    filed = defaultdict(list)
    for ticket in tickets:
        filed[ticket.inbox].append(ticket)
    return _shares(filed)


def _shares(named: dict[str, list[TicketFacts]]) -> list[Share]:
    """Returns a share for each name, largest first."""
    shares = [
        Share(
            name=name,
            opened=len(tickets),
            answered=sum(ticket.first_reply_seconds is not None for ticket in tickets),
            backlog=sum(ticket.status in BACKLOG for ticket in tickets),
            unedited=sum(ticket.was_answered_unedited for ticket in tickets),
            median_first_reply_seconds=median_first_reply(tickets),
        )
        for name, tickets in named.items()
    ]
    return sorted(shares, key=lambda share: (-share.opened, share.name))


def weeks(days: dict[date, list[TicketFacts]]) -> list[Week]:
    """Returns each week from Monday, oldest first. History is left out, since no draft could have answered it."""
    worked: dict[date, list[TicketFacts]] = defaultdict(list)
    for day, tickets in days.items():
        worked[day - timedelta(days=day.weekday())] += [ticket for ticket in tickets if not ticket.is_history]
    found = []
    for monday, tickets in worked.items():
        unedited = sum(ticket.was_answered_unedited for ticket in tickets)
        found.append(Week(monday, len(tickets), unedited, unedited / len(tickets) if tickets else None))
    return found
