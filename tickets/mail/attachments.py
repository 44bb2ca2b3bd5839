"""Files: one that an operator attaches, a stored one's bytes, and copies of it to open."""

import mimetypes
import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tickets.mail.reading.file_names import safe_name
from tickets.models import Attachment, Draft, Message
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util.errors import Refused

_MEGABYTE = 1_000_000


@dataclass(frozen=True)
class File:
    about: Attachment
    data: bytes


def read(settings: DeskSettings, path: Path) -> File:
    """Returns the file to attach. One that is too large is refused before it is read."""
    if not path.is_file():
        raise Refused(
            f"{path} is a folder; attach its files one by one." if path.is_dir() else f"There is no file {path}."
        )
    name = safe_name(path.name)
    refuse_if_too_large(settings, name, path.stat().st_size)
    data = path.read_bytes()
    media_type, compression = mimetypes.guess_type(name)
    if compression or not media_type:
        media_type = "application/octet-stream"
    return File(Attachment(name=name, media_type=media_type, size=len(data)), data)


def refuse_if_too_large(settings: DeskSettings, name: str, total: int) -> None:
    """`total` is the size of all of a mail's files, with this one."""
    if total > settings.attachment_limit_mb * _MEGABYTE:
        raise Refused(
            f"With {name} the files come to {total / _MEGABYTE:.1f} MB,"
            f" and a mail can carry {settings.attachment_limit_mb:g} MB."
        )


def of_draft(store: Store, draft: Draft) -> list[bytes]:
    found = []
    for file in draft.envelope.files:
        kept = store.journal.content(file.content_id)
        if kept is None:
            raise Refused(f"The attachment {file.name} was erased; take it off the draft.")
        found.append(kept.data)
    return found


def content(store: Store, message: Message, index: int) -> bytes:
    added = store.journal.entry(store.messages.seq(message.id))
    kept = store.journal.content(added.fields["files"][index]["content"])
    if kept is None:
        raise Refused(f"The attachment {message.attachments[index].name} was erased.")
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
