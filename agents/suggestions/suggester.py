"""Works out the suggestions of the tickets that wait for a person."""

import logging

from agents.language.embeddings import Embed
from agents.suggestions import history, past_reply
from agents.suggestions.history import History
from agents.suggestions.letter_body import body_of
from agents.suggestions.offers import OF_EACH_KIND
from agents.tools.help_centre.search import HelpCentre, was_sent
from tickets.mail.conversation import open_request, own_words
from tickets.models import Evidence, EvidenceKind, Ticket
from tickets.settings import DeskSettings
from tickets.store import Store, past_replies, suggestions
from tickets.store.faults import DATABASE_FAULTS
from tickets.store.suggestions import Offered

log = logging.getLogger(__name__)

_TICKETS_AT_ONCE, _REPLIES_AT_ONCE = 8, 32


class Suggester:
    """It blocks, so use it in a thread, and in one at a time."""

    def __init__(self, help_centre: HelpCentre, embed: Embed | None, settings: DeskSettings) -> None:
        self._help_centre = help_centre
        self._embed = embed
        self._settings = settings
        self._history = History(embed)
        self._has_begun = False

    def index_replies(self, store: Store) -> int:
        """Makes the next few past replies searchable, and returns how many."""
        if self._embed and not self._has_begun:
            past_replies.enqueue_those_without_vectors(store)
        self._has_begun = True
        return history.index(store, self._embed, _REPLIES_AT_ONCE)

    def suggest_due(self, store: Store, *, is_indexing: bool) -> int:
        """Gives suggestions to the next few tickets that need them, and returns how many.

        A ticket's are worked out again when an article changes, when a backlog of past replies has been indexed, and
        when the history has doubled.
        """
        self._history.refresh(store)
        digest = self._help_centre.digest
        basis = f"{digest} {'indexing' if is_indexing else len(self._history).bit_length()}"
        # Even during a backlog, an article that was made internal or deleted must stop being offered.
        due = suggestions.outdated(store, f"{digest} *" if is_indexing else basis, _TICKETS_AT_ONCE)
        tickets = [store.tickets.get(ticket_id) for ticket_id in due]
        offers = [self._find_or_nothing(store, ticket) for ticket in tickets]
        if tickets:
            with store.transaction():
                for ticket, offered in zip(tickets, offers, strict=True):
                    suggestions.put(store, ticket, basis, offered)
        return len(tickets)

    def _find_or_nothing(self, store: Store, ticket: Ticket) -> Offered:
        """One ticket must not end the service, as it would again at every start."""
        try:
            return self.find(store, ticket)
        except DATABASE_FAULTS:
            raise
        except Exception as error:
            # Only the kind: an error's text may quote the mail, and a log is out of an erasure's reach.
            log.error("Ticket %d gets no suggestions: the search failed with %s.", ticket.id, type(error).__name__)
            return Offered([], [])

    def find(self, store: Store, ticket: Ticket) -> Offered:
        conversation = store.messages.conversation(ticket.id)
        request = open_request(conversation)
        within = self._settings.inbox(ticket.inbox).knowledge
        found = self._help_centre.search(request, within=within)
        whole = "\n\n".join(own_words(conversation).values())
        if whole != request and not any(each.confident for each in found):
            # "It still happens" has no topic of its own; the rest of the conversation gives it one.
            request = f"{request}\n\n{whole}"
            found = self._help_centre.search(request, within=within)
        articles = [each for each in found if each.kind is EvidenceKind.ARTICLE]
        return Offered(articles, self._replies(store, ticket, request, articles))

    def _replies(self, store: Store, ticket: Ticket, request: str, articles: list[Evidence]) -> list[int]:
        """Leaves out a reply that only quotes one of the articles, and a second one from the same ticket."""
        by_ticket: dict[int, int] = {}
        for message_id in self._history.search(store, request, 2 * OF_EACH_KIND, ticket.id):
            reply = past_reply.read(store, message_id)
            if reply and not was_sent(body_of(reply.message.text), (each.text for each in articles)):
                by_ticket.setdefault(reply.ticket.id, message_id)
        return list(by_ticket.values())[:OF_EACH_KIND]
