"""Reads .eml files, mbox files and Maildir folders."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tickets.importers.base import Readings, Rejection, Source
from tickets.mail.conversation import customer
from tickets.mail.reading import headers, mime
from tickets.mail.reading.parse import parse
from tickets.models import Arrival, Direction
from tickets.settings import DeskSettings
from tickets.util.errors import DeskError
from tickets.util.text import decode

SEPARATOR = re.compile(
    rb"From \S[^\n]{0,300}?\d\d:\d\d[^\n]{0,60}\n(?=[!-9;-~]{1,100}:)|From \S{0,300} ?\r?\n(?=[\w-]+:)"
)

_SORTED_AT_ONCE = 300_000
_CHUNK = 2**20
_PEEK = 2**15
_OWN_EXPORT = b"From desk-export "
_DATE = re.compile(rb"^date:([^\n]*+)", re.I | re.M)
_ESCAPED = re.compile(rb"\n>(>*+From )")
_FOLDERS = {
    "sent": "sent,sent mail,sent items,sent messages,gesendet,envoyés,messages envoyés,enviados,inviati,verzonden",
    "drafts": "draft,drafts,entwürfe,brouillons,borradores,rascunhos,bozze,concepten",
    "spam": "spam,junk,junk email,junk e-mail",
    "trash": "trash,bin,deleted items,deleted messages,papierkorb,corbeille,papelera,lixeira,cestino,prullenbak",
}
_KIND_OF_FOLDER = {name: kind for kind, names in _FOLDERS.items() for name in names.split(",")}


def read_eml(source: Source) -> Readings:
    if source.path.stat().st_size > mime.LARGEST_MAIL:
        raise mime.TooLarge
    raw = source.path.read_bytes()
    # Saved from an editor as "Unicode".
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    arrival = parse(decode(raw).encode() if is_wide else raw, source.options.desk)
    yield _filed(arrival, _maildir_labels(source.path))


def is_maildir(folder: Path) -> bool:
    return (folder / "cur").is_dir() or ((folder / "new").is_dir() and (folder / "tmp").is_dir())


def maildir_files(folder: Path) -> Iterator[Path]:
    """The mails of the folder and of its subfolders, oldest first."""
    every = (
        path
        for inner in sorted([*folder.glob("**/cur"), *folder.glob("**/new")])
        if inner.is_dir()
        for path in sorted(inner.iterdir())
        if path.is_file() and not path.name.startswith(".")
    )
    while batch := list(islice(every, _SORTED_AT_ONCE)):
        yield from sorted(batch, key=_time_of_file)


def _time_of_file(path: Path) -> float:
    try:
        with path.open("rb") as file:
            date = _date(file.read(_PEEK))
        return date.timestamp() if date else path.stat().st_mtime
    except OSError:
        return 0  # Reading it will fail too, and be reported.


def _maildir_labels(path: Path) -> list[str]:
    if path.parent.name not in ("cur", "new"):
        return []
    flags = path.name.partition(":2,")[2]
    return [path.parent.parent.name.rpartition(".")[2], "drafts" * ("D" in flags), "trash" * ("T" in flags)]


def _date(start: bytes) -> datetime | None:
    found = _DATE.search(start)
    return headers.date(found[1].decode("latin-1")) if found else None


class _Place(NamedTuple):
    time: float
    start: int
    end: int
    line: int


def read_mbox(source: Source) -> Readings:
    """Oldest first: Gmail exports in no order, and a ticket's status rests on which message was last."""
    with source.path.open("rb") as scanned, source.path.open("rb") as file:
        places = _places(scanned, file)
        while batch := sorted(islice(places, _SORTED_AT_ONCE)):
            for place in batch:
                source.bytes_of_mail += place.end - place.start
                try:
                    yield _from_mbox(source, file, place)
                except DeskError as error:
                    yield Rejection(source.where(place.line), str(error))


def _places(scanned: BinaryIO, file: BinaryIO) -> Iterator[_Place]:
    time = 0.0
    starts = _starts(scanned)
    start, line = next(starts)
    for end, next_line in starts:
        file.seek(start)
        top = file.read(min(_PEEK, end - start))
        if top.strip(b"\r\n \xef\xbb\xbf"):
            date = _date(top)
            time = date.timestamp() if date else time  # One with no date stays behind its neighbour.
            yield _Place(time, start, end, line)
        start, line = end, next_line


def _starts(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """The offset and line of the file's start, of each separator and of its end."""
    yield 0, 1
    offset, line = 0, 1
    while chunk := file.read(_CHUNK):
        # A separator that begins in this chunk may end in the next.
        ahead = chunk + file.read(1024)
        file.seek(offset + len(chunk))
        counted = 0
        for found in re.finditer(rb"\nFrom ", ahead):
            start = found.start() + 1
            if start <= len(chunk) and SEPARATOR.match(ahead, start):
                line, counted = line + chunk.count(b"\n", counted, start), start
                yield offset + start, line
        offset, line = offset + len(chunk), line + chunk.count(b"\n", counted)
    yield offset, line


def _from_mbox(source: Source, file: BinaryIO, place: _Place) -> Arrival:
    if place.end - place.start > mime.LARGEST_MAIL + 1024:
        raise mime.TooLarge
    file.seek(place.start)
    separator = file.readline(1024).removeprefix(b"\xef\xbb\xbf")
    if not separator.startswith(b"From "):
        file.seek(place.start)
    raw = _ESCAPED.sub(rb"\n\1", file.read(place.end - file.tell()))
    if raw.endswith((b"\n\n", b"\n\r\n")):
        raw = raw[: -2 if raw.endswith(b"\r\n") else -1]
    arrival = parse(raw, source.options.desk)
    # A sender can write these headers too, so they count only where the exporter puts them.
    if separator.startswith(_OWN_EXPORT):
        return _from_desk(arrival, mime.head(raw))
    if raw[:20].lower().startswith((b"x-gm-thrid:", b"x-gmail-labels:")):
        return _from_gmail(source.options.desk, arrival, mime.head(raw))
    is_deleted = separator.startswith(b"From - ") and _is_deleted_in_thunderbird(mime.head(raw))
    # A mail program names the file after its folder. Apple Mail writes Sent.mbox/mbox.
    folder = source.path.parent.stem if source.path.name == "mbox" else source.path.stem
    return _filed(arrival, [folder, "trash" * is_deleted])


def _is_deleted_in_thunderbird(message: mime.Part) -> bool:
    """It stays in the file, flagged, until the folder is compacted."""
    return re.fullmatch(r"[0-9a-f]{3}[89a-f]", message.token("x-mozilla-status")) is not None


def is_index(path: Path) -> bool:
    """What a mail program keeps beside its mbox files."""
    return path.suffix == ".msf" or path.name in ("table_of_contents", "msgFilterRules.dat", "popstate.dat")


def _from_desk(arrival: Arrival, message: mime.Part) -> Arrival:
    direction = message.token("x-desk-direction")
    if direction not in list(Direction):
        raise DeskError("Its X-Desk-Direction is not in, out or note.")
    thread = f"desk {message.get('x-desk-thread')}"
    arrival = _changed(arrival, direction=Direction(direction))
    closed = message.token("x-desk-status") == "resolved"
    return replace(arrival, source_id=message.token("x-desk-origin") or thread, thread=thread, closed=closed)


def _from_gmail(settings: DeskSettings, arrival: Arrival, message: mime.Part) -> Arrival:
    arrival = _filed(arrival, headers.text(message.get("x-gmail-labels")).split(","))
    mail = arrival.mail
    if settings.is_ours(mail.answer_to):
        mail = mail.model_copy(update={"direction": Direction.OUT})
    # Gmail puts all mail from one contact form in one thread, whoever filled the form in.
    number, person = message.get("x-gm-thrid"), customer(settings, mail)
    return replace(arrival, thread=f"gmail {number} {person}") if number and person else arrival


def _filed(arrival: Arrival, labels: list[str]) -> Arrival:
    """What it means that the mail was kept under these labels, or in this folder."""
    kinds = {_KIND_OF_FOLDER.get(label.strip(' "').lower()) for label in labels}
    if "drafts" in kinds:
        return _changed(arrival, direction=Direction.NOTE)
    # A contact form that mails the mailbox through its own account is filed as sent, too.
    if "sent" in kinds and arrival.mail.to != [arrival.mail.sender]:
        return _changed(arrival, direction=Direction.OUT)
    if "spam" in kinds:
        return _changed(arrival, automated=True)
    return replace(arrival, closed=True) if "trash" in kinds else arrival


def _changed(arrival: Arrival, **fields: object) -> Arrival:
    return replace(arrival, mail=arrival.mail.model_copy(update=fields))
