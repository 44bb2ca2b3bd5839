"""The queue of mails that have left, and are still to be copied to a Sent folder."""

from tickets.store import Store


def add(store: Store, message_id: int, inbox: str) -> None:
    store.db.table("sent_copies").insert({"message_id": message_id, "inbox": inbox})


def due(store: Store, inbox: str, limit: int) -> list[int]:
    """Returns the ids of the messages, oldest first."""
    query = "SELECT message_id FROM sent_copies WHERE inbox = ? ORDER BY message_id LIMIT ?"
    return [message_id for (message_id,) in store.db.execute(query, (inbox, limit)).fetchall()]


def remove(store: Store, message_id: int) -> None:
    store.db.execute("DELETE FROM sent_copies WHERE message_id = ?", (message_id,))
