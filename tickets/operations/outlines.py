"""What intake needs to know of a conversation, kept up to date so that a long one is not read for each mail."""

from bisect import bisect_right, insort
from collections import defaultdict
from datetime import UTC, datetime

from tickets.mail.conversation import Participants
from tickets.mail.reading.inline_answers import MESSAGES_COMPARED
from tickets.models import Direction, Mail, Message, Ticket
from tickets.store import Store
from tickets.util import clock

_MOST_KEPT = 100

_Placed = tuple[datetime, int, Message]
"""A message after the two values that give its place in the conversation."""


class Outline:
    def __init__(self, ticket: Ticket) -> None:
        self.participants = Participants(ticket)
        self.addresses = {ticket.customer}
        """Everyone who wrote on it or was copied in, invited or not."""
        self.last_id = 0
        self._latest_date = datetime.min.replace(tzinfo=UTC)
        self._first: list[_Placed] = []
        self._last: list[_Placed] = []
        self._last_asked: list[_Placed] = []
        self._last_mailed: list[_Placed] = []
        self._dates: dict[tuple[Direction, bool], list[tuple[datetime, str]]] = defaultdict(list)
        """The dates and Message-IDs of what the customer and the team wrote, by direction and whether imported."""

    def extend(self, messages: list[Message]) -> None:
        """Takes in the messages that were stored since the last call, in the conversation's order."""
        for message in messages:
            self.participants.admit(message)
            self.addresses.update(address.lower() for address in (message.answer_to, *message.cc))
        for message in sorted(messages, key=lambda message: message.id):
            self._place(message)

    def _place(self, message: Message) -> None:
        self.last_id, self._latest_date = message.id, max(self._latest_date, message.date)
        # The order of `Messages.conversation`: fetched mail stands after all that came before it.
        placed = (message.date if message.imported else self._latest_date, message.id, message)
        self._first = sorted([*self._first, placed])[:1]
        self._last = sorted([*self._last, placed])[-1:]
        if message.from_customer:
            self._last_asked = sorted([*self._last_asked, placed])[-1:]
        if message.direction is not Direction.NOTE:
            self._last_mailed = sorted([*self._last_mailed, placed])[-MESSAGES_COMPARED:]
        if message.from_customer or message.direction is Direction.OUT:
            insort(self._dates[message.direction, message.imported], (message.date, message.message_id))

    @property
    def is_opened_by_customer(self) -> bool:
        return any(message.from_customer for _, _, message in self._first)

    @property
    def last_date(self) -> datetime:
        return self._last[0][2].date if self._last else self._latest_date

    @property
    def last_asked(self) -> Message | None:
        """The customer's last message."""
        return self._last_asked[0][2] if self._last_asked else None

    @property
    def last_mailed(self) -> list[Message]:
        """The last few messages that are not notes, oldest first."""
        return [message for _, _, message in self._last_mailed]

    def has_later(self, mail: Mail, direction: Direction, *, count_imported: bool = True) -> bool:
        """Whether that side wrote after this mail. Clocks differ, so a message that it answers is never later."""
        now = clock.now()
        for imported in (False, True) if count_imported else (False,):
            dates = self._dates[direction, imported]
            start, end = (bisect_right(dates, moment, key=lambda one: one[0]) for moment in (mail.date or now, now))
            if any(dates[place][1] not in mail.references for place in range(start, end)):
                return True
        return False


class Outlines:
    """The outlines of the tickets that were last used. They hold while nothing but intake writes to the desk."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[int, Outline] = {}

    def of(self, ticket: Ticket) -> Outline:
        outline = self._kept.pop(ticket.id, None) or Outline(ticket)
        outline.extend(self._store.messages.conversation(ticket.id, after=outline.last_id))
        self._kept[ticket.id] = outline
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return outline
