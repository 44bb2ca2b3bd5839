"""Reads a conversation: who belongs to it, what the customer wrote, and what no reply covers yet."""

from collections.abc import Sequence

from tickets.mail.reading import subjects
from tickets.models import Direction, Mail, Message, Ticket
from tickets.settings import DeskSettings


def topic(subject: str) -> str:
    return subjects.without_prefixes(subject).casefold()


def customer(settings: DeskSettings, mail: Mail) -> str:
    """The other party to this message; empty if there is none."""
    people = [mail.answer_to] if mail.direction is Direction.IN else [*mail.to, *mail.cc]
    return next((address.lower() for address in people if not settings.is_ours(address)), "")


def strangers(ticket: Ticket, conversation: Sequence[Message]) -> set[int]:
    """The messages whose senders neither the customer nor the team had brought into the thread."""
    participants = Participants(ticket)
    return {message.id for message in conversation if not participants.admit(message)}


def last_from_thread(ticket: Ticket, conversation: Sequence[Message]) -> Mail:
    """Returns the message that a reply answers: the customer's last that is no stranger's, or else our own last."""
    unknown = strangers(ticket, conversation)
    theirs = [message for message in conversation if message.from_customer and message.id not in unknown]
    ours = [message for message in conversation if message.direction is Direction.OUT]
    return (theirs or ours)[-1] if theirs or ours else Mail()


class Participants:
    """The people on a thread, as it grows message by message."""

    def __init__(self, ticket: Ticket) -> None:
        self._customer = ticket.customer
        self._people = {ticket.customer}
        self._opener: str | None = None
        """The first From. It may be a contact form's, shared by everyone who uses the form."""

    def includes_writer(self, mail: Mail) -> bool:
        if mail.automated or mail.direction is not Direction.IN:
            return True
        sender, answer_to = mail.sender.lower(), mail.answer_to.lower()
        opens = self._opener is None and answer_to == self._customer
        is_opener = sender == self._opener and answer_to in (sender, self._customer)
        return opens or is_opener or sender == self._customer or {sender, answer_to} <= self._people

    def admit(self, mail: Mail) -> bool:
        """Adds the people whom the message names, unless it is a stranger's. Returns whether it is no stranger's."""
        if not self.includes_writer(mail):
            return False
        if mail.automated or mail.direction is Direction.NOTE:
            return True
        if self._opener is None and mail.direction is Direction.IN and mail.answer_to.lower() == self._customer:
            self._opener = mail.sender.lower()
        copied = (address.lower() for address in (mail.answer_to, *mail.to, *mail.cc))
        self._people.update(address for address in copied if address != self._opener)
        return True


def own_words(conversation: list[Message]) -> dict[int, str]:
    """What the customer wrote, by message. A subject counts once, however often replies repeat it."""
    seen = {""}
    words = {}
    for message in conversation:
        subject = "" if topic(message.subject) in seen else message.subject
        seen.add(topic(message.subject))
        if message.from_customer:
            words[message.id] = f"{subject}\n\n{message.text}".strip()
    return words


def open_request(conversation: list[Message]) -> str:
    words = own_words(conversation)
    return "\n\n".join(words[message.id] for message in unanswered(conversation))


def unanswered(conversation: list[Message]) -> list[Message]:
    """The customer's messages that no reply covers, or else their last one."""
    still_open = [message for message in conversation[_answered(conversation) :] if message.from_customer]
    return still_open or [message for message in conversation if message.from_customer][-1:]


def _answered(conversation: list[Message]) -> int:
    """How many messages our replies cover. A reply covers none that crossed it, or that was merged in later."""
    covered = 0
    places: dict[str, int] = {}
    for place, message in enumerate(conversation, 1):
        if message.from_customer and message.message_id:
            places[message.message_id] = place
        elif message.direction is Direction.OUT and not (message.automated and message.imported):
            covered = max(covered, places.get(message.references[-1], place) if message.references else place)
    return covered
