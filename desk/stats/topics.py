"""What customers ask about, and what the help centre could not answer."""

import re
from collections import defaultdict
from datetime import date

from agents.groups import titles, vectors
from agents.groups.clusters import clusters
from agents.routing.intent import is_thanks, is_vague
from desk.stats.figures import Question, Topic, Topics
from tickets.store import Store, questions
from tickets.store import vectors as stored
from tickets.store.questions import OpenAsk
from tickets.store.stats import Span, TicketFacts
from tickets.util.text import one_line

_SHOWN = 20
_CASES_READ = 2000
_LONGEST_PLEASANTRY = 200
# A topic is broad, such as "printing". The questions of one group must be close enough for one article.
_TOPIC_STRICTNESS = 0.5
_QUESTION_STRICTNESS = 1.0


def topics(store: Store, window: Span, days: dict[date, list[TicketFacts]]) -> Topics:
    """Groups the tickets that the service has read. `days` holds the window's tickets, oldest day first."""
    day_of = {ticket.id: number for number, tickets in enumerate(days.values()) for ticket in tickets}
    drafted = {ticket.id for tickets in days.values() for ticket in tickets if ticket.was_drafted}
    read = [(ticket_id, vector) for ticket_id, vector in window.vectors() if ticket_id in day_of]
    size = stored.size(store) or vectors.MODEL_SIZE
    groups = []
    for places in clusters(vectors.unpack([vector for _, vector in read], size), _TOPIC_STRICTNESS)[:_SHOWN]:
        ticket_ids = [read[place][0] for place in places]
        daily = [0] * len(days)
        for ticket_id in ticket_ids:
            daily[day_of[ticket_id]] += 1
        half = len(daily) // 2
        groups.append(
            Topic(
                title=titles.title_of_tickets(store, ticket_ids),
                count=len(ticket_ids),
                drafted=len(drafted.intersection(ticket_ids)),
                trend=sum(daily[len(daily) - half :]) - sum(daily[:half]),
                days=daily,
                tickets=sorted(ticket_ids, reverse=True),
            )
        )
    other = len(read) - sum(group.count for group in groups)
    return Topics(groups, other, ungrouped=len(day_of) - len(read), by_words_alone=size == vectors.WORDS_SIZE)


def unanswered(store: Store, window: Span) -> list[Question]:
    """Returns the groups of questions that an article would have answered, most asked first, then newest."""
    asks = [ask for ask in window.open_asks(_CASES_READ) if not _only_thanks(ask.quote)]
    groups = sorted(_grouped(store, asks), key=lambda group: (-len({asks[at].ticket_id for at in group}), min(group)))
    found = []
    for group in groups:
        if is_vague(asks[group[0]].quote[:1000]):
            continue  # No article answers "it does not work".
        typical = [asks[place] for place in group[: titles.TICKETS_READ]]
        text = titles.most_typical([ask.summary for ask in typical], [ask.quote[:1000] for ask in typical])
        tickets = list(dict.fromkeys(asks[place].ticket_id for place in sorted(group)))
        found.append(Question(one_line(text, 200), tickets))
        if len(found) == _SHOWN:
            break
    return found


def _only_thanks(words: str) -> bool:
    return "?" not in words and len(words) <= _LONGEST_PLEASANTRY and is_thanks(words)


def _grouped(store: Store, asks: list[OpenAsk]) -> list[list[int]]:
    """Returns the places of each group's asks. What no vector groups is grouped by having the same words."""
    packed = {place: vector for place, ask in enumerate(asks) if (vector := questions.vector(store, ask))}
    places = list(packed)
    matrix = vectors.unpack(list(packed.values()), stored.size(store) or vectors.MODEL_SIZE)
    groups = [[places[row] for row in rows] for rows in clusters(matrix, _QUESTION_STRICTNESS)]
    by_words = defaultdict(list)
    for place in sorted(set(range(len(asks))).difference(*groups)):
        by_words[tuple(re.findall(r"\w+", asks[place].summary.casefold()))].append(place)
    return [*groups, *by_words.values()]
