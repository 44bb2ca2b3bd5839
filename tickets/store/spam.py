"""What the journal says of a sender: whether a person has blocked them, and whether they are known as a customer."""

from enum import Enum, auto

from tickets.store import Store

# The condition on `kind` repeats that of the index events_about_spam, or SQLite would not use it.
_LAST_DECISION = """
    SELECT kind FROM tickets JOIN events ON ticket_id = tickets.id
    WHERE customer = ? AND kind IN ('marked_spam', 'not_spam')
        AND (kind = 'not_spam' OR json_extract(body, '$.blocks_sender'))
    ORDER BY seq DESC LIMIT 1
"""

_WAS_ANSWERED = """
    SELECT 1 FROM tickets JOIN messages ON messages.ticket_id = tickets.id JOIN events USING (seq)
    WHERE customer = ? AND direction = 'out' AND NOT json_extract(body, '$.automated') LIMIT 1
"""


class Standing(Enum):
    BLOCKED = auto()
    KNOWN = auto()
    """We have answered this address, or a person has brought its mail back from spam."""
    STRANGER = auto()


def standing(store: Store, address: str) -> Standing:
    if not address:
        return Standing.STRANGER
    if decision := store.db.execute(_LAST_DECISION, (address,)).fetchone():
        return Standing.KNOWN if decision[0] == "not_spam" else Standing.BLOCKED
    return Standing.KNOWN if store.db.execute(_WAS_ANSWERED, (address,)).fetchone() else Standing.STRANGER
