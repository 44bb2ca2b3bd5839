"""Reads tickets from JSON and CSV."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from tickets.importers import conversations, fields, help_scout, intercom, objects, tables
from tickets.importers.base import Readings, Rejection, Source, rereadable
from tickets.importers.fields import Fields, Record, text
from tickets.models import Arrival, Direction, Mail
from tickets.settings import DeskSettings
from tickets.util.errors import DeskError

_LONGEST_SUBJECT = 1000
_ROWS_SAMPLED = 20
_EMPTY_LISTS: dict[str, Any] = {name: [] for name in ("to", "cc", "references", "authentication", "attachments")}
"""Left out, each would be deep-copied from its default, which takes longer than reading the row."""
_COMMENT_COLUMN = re.compile(r"comments?(?:_\d+)?")


def read_json_lines(path: Path) -> Readings:
    with rereadable(path) as real:
        yield from read_json(Source(real, name=str(path)))


def read_json(source: Source) -> Readings:
    def all_dates() -> Iterator[str]:
        found = objects.read(Source(source.path))
        return (str(reader.of(one[1])["date"]) for one in found if not isinstance(one, Rejection))

    reader = Fields(source.options, all_dates)
    users = cache(lambda: objects.users(source))
    for found in objects.read(source):
        if isinstance(found, Rejection):
            yield found
            continue
        line, record = found
        if "fr_due_by" in record and "body" not in source.options.columns:
            raise DeskError(
                "It looks like an export from Freshdesk's API, which desk cannot read; import the mailbox as mbox, "
                "or a CSV with from, subject, body and date columns."
            )
        for ticket in _tickets_in(source, record):
            try:
                yield from _from_object(ticket, reader, source.options.desk, users)
            except DeskError as error:
                yield Rejection(source.where(line), str(error))


def _tickets_in(source: Source, record: Record) -> list[Record]:
    """Returns the record itself, or its conversations if it is a page of Help Scout's."""
    page = help_scout.page_of(record)
    if page is None:
        return [record]
    source.has_next_page = bool(conversations.inside(record, "_links", "next"))
    return page


def _from_object(record: Record, reader: Fields, desk: DeskSettings, users: Callable[[], Record]) -> list[Arrival]:
    if len(record) == 1 and isinstance(record.get("ticket"), dict):
        record = record["ticket"]
    if isinstance(record.get("messages"), list) and record["messages"]:
        return conversations.from_desk(record, reader)
    if help_scout.is_conversation(record):
        return help_scout.read(record, reader)
    if intercom.is_conversation(record):
        return intercom.read(record, reader)
    if conversations.is_zendesk(record):
        if "requester_id" in record and not record.get("requester"):
            record = {**record, "requester": users().get(str(record["requester_id"]))}
        return conversations.from_zendesk(record, reader, desk)
    if not reader.keys(tuple(record))["body"]:
        raise DeskError(f"It has no body; if one of its keys ({_listed(list(record))}) is that, add --map body=KEY.")
    return _from_row(record, reader, [])


def read_csv(source: Source) -> Readings:
    def all_dates() -> Iterator[str]:
        rows = tables.read_rows(Source(source.path), header) if header else ()
        return (str(reader.of(row[1])["date"]) for row in rows if not isinstance(row, Rejection))

    reader = Fields(source.options, all_dates)
    header = tables.find_header(source, lambda names: sum(map(bool, reader.keys(tuple(names)).values())))
    if header is None:
        return
    keys = reader.keys(tuple(header.names))
    _check_columns(source, keys, [name for name in header.names if name])
    if not keys["from"] and "from" not in source.options.columns:
        _check_for_senders(source, header, keys)
    used = {key for found in keys.values() for key in found[:1]}
    comments = [name for name in header.names if _COMMENT_COLUMN.fullmatch(name) and name not in used]
    for row in tables.read_rows(source, header):
        if isinstance(row, Rejection):
            yield row
            continue
        line, cells = row
        try:
            yield from _from_row(cells, reader, [cells[name] for name in comments])
        except DeskError as error:
            yield Rejection(source.where(line), str(error))


def _check_columns(source: Source, keys: dict[str, list[str]], names: list[str]) -> None:
    for field, column in source.options.columns.items():
        if column and not keys[field]:
            raise DeskError(f"It has no column {column!r} for --map {field}; its columns are {_listed(names)}.")
    if keys["body"]:
        return
    if {"requester", "subject"} <= set(names):
        raise DeskError("It looks like Zendesk's CSV export, which holds no message text; use its JSON export instead.")
    raise DeskError(f"No column holds the message; if one of {_listed(names)} does, add --map body=COLUMN.")


def _check_for_senders(source: Source, header: tables.Header, keys: dict[str, list[str]]) -> None:
    """Addresses under a name that we do not know would otherwise give tickets with nobody to mail."""
    used = {key for found in keys.values() for key in found}
    for row in islice(tables.read_rows(Source(source.path), header), _ROWS_SAMPLED):
        for name, cell in () if isinstance(row, Rejection) else row[1].items():
            address = fields.person(cell)[1] if name not in used and len(cell) < 100 else ""
            if address and not source.options.desk.is_ours(address):
                raise DeskError(
                    f"No column is named as the sender's, but {name} holds addresses; add --map from={name}, "
                    "or --map from= to import without senders."
                )


def _listed(names: list[str]) -> str:
    return ", ".join(text(name[:40], "name") for name in names[:30]) or "none"


def _from_row(record: Record, reader: Fields, comments: list[str]) -> list[Arrival]:
    given = reader.of(record)
    body = fields.message_text(given["body"])
    subject = " ".join(text(given["subject"], "subject")[:_LONGEST_SUBJECT].split())
    if not (body or subject):
        raise DeskError("Its body is empty.")
    name, address = fields.person(given["from"])
    if "@" in name and not address:
        raise DeskError(f"Its sender, {name[:80]!r}, is not a mail address.")
    name, date = text(given["name"], "name") or name, reader.date(given["date"])
    automated = fields.is_automated(name, address, subject)
    mail = Mail(
        sender=address, sender_name=name, subject=subject, text=body, date=date, automated=automated, **_EMPTY_LISTS
    )
    row_id = text(given["id"], "id").removesuffix(".0")
    waiting = not given["reply"] and fields.is_with_the_customer(given["status"])
    if not (given["note"] or given["reply"] or any(comments)):
        return [Arrival(mail, source_id=row_id, closed=fields.is_closed(given["status"]), waiting=waiting)]
    ours = [(Direction.NOTE, note) for note in (given["note"], *comments)] + [(Direction.OUT, given["reply"])]
    to = [address] if address else []
    later = [
        Mail(direction=direction, to=to, subject=subject, text=fields.message_text(written), date=date)
        for direction, written in ours
        if written and isinstance(written, str)
    ]
    return conversations.as_arrivals(row_id, [(said, []) for said in (mail, *later)], given["status"], waiting=waiting)
