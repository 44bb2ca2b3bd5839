"""Attachments: names that are safe as file names, and copies to open."""

import os
import re
import unicodedata
from itertools import count
from pathlib import Path

from tickets.models import Message
from tickets.store import Store
from tickets.util.errors import DeskError

_LONGEST_NAME = 200
"""Bytes. File systems allow 255."""


def safe_name(name: str) -> str:
    """One visible file name: no folder, no leading dot or dash, and nothing that disguises its ending."""
    last = re.split(r"[/\\]", name.rstrip("/\\"))[-1][-1000:]
    seen = "".join(letter for letter in " ".join(last.split()) if unicodedata.category(letter)[0] != "C")
    plain = re.sub(r'[<>:"|?*]', "_", unicodedata.normalize("NFC", seen)).lstrip(".- ").rstrip(". ")
    stem, dot, ending = plain.rpartition(".")
    stem, ending = (stem, dot + ending) if stem and len(ending) <= 10 else (plain, "")
    stem = stem.encode()[: _LONGEST_NAME - len(ending.encode())].decode(errors="ignore").rstrip(". ")
    return (stem or "attachment") + ending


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
