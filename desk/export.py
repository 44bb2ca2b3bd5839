"""Writes every ticket out: as JSON Lines or mbox, which `desk import` reads back, or as CSV for a spreadsheet."""

import base64
import csv
import io
import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from desk.views import ticket_json
from tickets.audit.output import replacing
from tickets.mail import compose
from tickets.models import Direction, Message, Ticket
from tickets.operations import duplicates
from tickets.store import Store
from tickets.store.export import is_erased, unmerged_tickets
from tickets.store.journal import ERASED
from tickets.util import clock
from tickets.util.errors import DeskError
from tickets.util.text import printable

_CSV_COLUMNS = (
    *("ticket_id", "status", "priority", "tags", "assignee", "customer", "subject"),
    *("direction", "from", "date", "body", "attachments"),
)
# A spreadsheet may skip leading blanks, and takes the full-width signs for the plain ones.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|\t")


@dataclass(frozen=True)
class Letter:
    """A message with the bytes that the journal holds for it."""

    message: Message
    raw: bytes | None
    files: list[bytes]
    origin: str
    """Lets this desk know the message again, should the export be imported here."""


Conversations = Iterator[tuple[Ticket, list[Letter]]]


def export(store: Store, target: Path) -> tuple[int, int]:
    """Returns how many tickets and messages it wrote. They are all as they were at one moment."""
    write = _WRITERS.get(target.suffix.lower())
    if write is None:
        raise DeskError(f"{target} has to end in .jsonl, .mbox or .csv, which says what format to write.")
    if target.is_file():
        raise DeskError(f"{target} exists; name another file, or remove it first.")
    tickets = messages = 0

    def conversations() -> Conversations:
        nonlocal tickets, messages
        for ticket_id in unmerged_tickets(store):
            if letters := list(_letters(store, ticket_id)):
                tickets, messages = tickets + 1, messages + len(letters)
                yield store.tickets.get(ticket_id), letters

    with replacing(target) as scratch, scratch.open("wb") as file, store.snapshot():
        write(store, conversations(), file)
    return tickets, messages


def _letters(store: Store, ticket_id: int) -> Iterator[Letter]:
    """Whatever was erased is left out."""
    for message in store.messages.conversation(ticket_id, with_side=True):
        if is_erased(store, message.id):
            continue
        added = store.journal.entry(store.messages.seq(message.id))
        raw, files = store.journal.resolve([added.fields["raw"], added.fields["files"]])
        kept = [(file, data) for file, data in zip(message.attachments, files, strict=False) if data is not ERASED]
        message = message.model_copy(update={"attachments": [file for file, _ in kept]})
        origin = duplicates.origin(store, added.seq)
        yield Letter(message, None if raw is ERASED else raw, [data for _, data in kept], origin)


def _json_lines(store: Store, conversations: Conversations, file: BinaryIO) -> None:
    for ticket, letters in conversations:
        line = ticket_json.summary(store, ticket) | {"messages": [_as_json(letter) for letter in letters]}
        file.write(json.dumps(line).encode() + b"\n")


def _as_json(letter: Letter) -> dict[str, object]:
    message = letter.message
    same = {"direction", "automated", "reply_to", "to", "cc", "subject", "message_id", "references", "text"}
    return message.model_dump(include=same) | {
        "from": message.sender or None,
        "name": message.sender_name,
        "desk_origin": letter.origin,
        "date": clock.iso(message.date),
        "full_text": message.full_text or message.text,
        "attachments": [
            attachment.model_dump() | {"data": base64.b64encode(data).decode()}
            for attachment, data in zip(message.attachments, letter.files, strict=True)
        ],
    }


def _mbox(store: Store, conversations: Conversations, file: BinaryIO) -> None:
    """The mboxrd kind. Four headers of our own carry what a mail does not say."""
    for ticket, letters in conversations:
        # Keyed, so that the tickets of two desks stay apart when both are imported into a third.
        thread = store.messages.fingerprint("export", str(ticket.id)).hex()
        for letter in letters:
            message = letter.message
            if message.direction is not Direction.IN and not message.to and ticket.customer:
                message = message.model_copy(update={"to": [ticket.customer]})
            raw = (letter.raw or compose.render(message, letter.files)).replace(b"\r\n", b"\n")
            file.write(
                f"From desk-export {time.asctime(message.date.utctimetuple())}\nX-Desk-Thread: {thread}\n"
                f"X-Desk-Direction: {message.direction}\nX-Desk-Status: {ticket.status}\n"
                f"X-Desk-Origin: {letter.origin}\n".encode()
            )
            raw = re.sub(rb"\AFrom [^:\n][^\n]*\n", b"", raw)  # A saved mail may begin with a separator of its own.
            file.write(re.sub(rb"(?m)^(>*From )", rb">\1", raw.removesuffix(b"\n")) + b"\n\n")


def _csv(_store: Store, conversations: Conversations, file: BinaryIO) -> None:
    """A row a message. Excel needs the byte-order mark to read UTF-8."""
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        writer.writerow(_CSV_COLUMNS)
        for ticket, letters in conversations:
            triage = (str(ticket.id), ticket.status, ticket.priority.name.lower(), " ".join(ticket.tags))
            about = (*triage, ticket.assignee or "", ticket.customer, ticket.subject)
            for message in (letter.message for letter in letters):
                names = "\n".join(attachment.name for attachment in message.attachments)
                said = (message.direction, message.sender or message.sender_name, clock.iso(message.date), message.text)
                writer.writerow(map(_inert, (*about, *said, names)))


def _inert(cell: str) -> str:
    cell = printable(cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell


_WRITERS: dict[str, Callable[[Store, Conversations, BinaryIO], None]] = {
    ".jsonl": _json_lines,
    ".mbox": _mbox,
    ".csv": _csv,
}
