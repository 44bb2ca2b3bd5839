"""Who gets a draft, and the addresses that an operator types."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tickets.mail.conversation import last_from_thread
from tickets.mail.reading import headers
from tickets.models import Envelope, Message, Ticket
from tickets.settings import DeskSettings
from tickets.util.errors import Refused
from tickets.util.text import one_line

_MOST_TYPED = 50
_WHOLE_DOMAIN = re.compile(r"@[\w-]+(?:\.[\w-]+)+$")


@dataclass(frozen=True)
class Recipients:
    to: list[str]
    cc: list[str]


def of(settings: DeskSettings, ticket: Ticket, conversation: list[Message], envelope: Envelope) -> Recipients:
    """Returns those that an operator chose, or else the customer and everyone on the message that is answered."""
    to = envelope.to or ([ticket.customer] if ticket.customer else [])
    cc = copied(settings, ticket, conversation) if envelope.cc is None else envelope.cc
    return Recipients(to, [address for address in cc if address not in to])


def copied(settings: DeskSettings, ticket: Ticket, conversation: list[Message]) -> list[str]:
    """Returns who gets a reply besides the customer: everyone on the message that it answers."""
    last = last_from_thread(ticket, conversation)
    others = dict.fromkeys(address.lower() for address in (last.answer_to, *last.to, *last.cc) if address)
    return [address for address in others if address != ticket.customer and not settings.is_ours(address)]


def typed(entries: Iterable[str]) -> dict[str, str]:
    """Returns each address, in lower case, with its name. An entry may list several. None is passed over in silence."""
    people: dict[str, str] = {}
    for entry in entries:
        for written in re.findall(r'(?:"[^"]*"|[^,;])+', one_line(entry)):
            if written.strip():
                name, address = _one_person(written.strip())
                people.setdefault(address.lower(), name)
    if len(people) > _MOST_TYPED:
        raise Refused(f"That is {len(people)} addresses, and a mail can name {_MOST_TYPED}.")
    return people


def _one_person(written: str) -> tuple[str, str]:
    found = headers.people(written)
    if len(found) == 1 and _WHOLE_DOMAIN.search(found[0][1]):
        name, address = found[0]
        # Without the brackets, "ana silva@example.org" would go to silva@example.org.
        if written == address or (written.endswith(f"<{address}>") and written.count("<") == 1):
            return name, address
    raise Refused(
        f"“{one_line(written, 80)}” is not a mail address; write ana@example.org, with commas between several."
    )
