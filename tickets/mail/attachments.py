"""A stored attachment's bytes, and copies of it to open."""

import os
from itertools import count
from pathlib import Path

from tickets.mail.reading.file_names import safe_name
from tickets.models import Message
from tickets.store import Store
from tickets.util.errors import DeskError


def content(store: Store, message: Message, index: int) -> bytes:
    added = store.journal.entry(store.messages.seq(message.id))
    kept = store.journal.content(added.fields["files"][index]["content"])
    if kept is None:
        raise DeskError("That attachment was erased.")
    return kept.data


def save(store: Store, message: Message, index: int, folder: Path) -> Path:
    """Writes a copy that only its owner can read, and never over another file."""
    data = content(store, message, index)
    path = wanted = folder / safe_name(message.attachments[index].name)
    for number in count(2):
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            break
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem} ({number})")
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
    return path
