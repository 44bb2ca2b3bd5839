"""What an export reads besides tickets and conversations."""

from collections.abc import Iterator

from tickets.store import Store


def unmerged_tickets(store: Store) -> Iterator[int]:
    """A merged ticket's messages are in its survivor's conversation."""
    return (row[0] for row in store.db.execute("SELECT id FROM tickets WHERE merged_into IS NULL ORDER BY id"))


def is_erased(store: Store, message_id: int) -> bool:
    kept = "SELECT 1 FROM messages JOIN content ON content.id = content_id WHERE messages.id = ?"
    return store.db.execute(kept, (message_id,)).fetchone() is None
