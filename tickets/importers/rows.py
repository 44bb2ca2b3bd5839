"""Reads tickets from JSON Lines and CSV."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parseaddr
from pathlib import Path

from tickets.errors import DeskError
from tickets.importers.base import Readings, Rejection
from tickets.importers.tables import read_table
from tickets.mail import charsets
from tickets.models import Arrival, Mail

_COLUMNS = {
    "id": ("id", "ticket_id"),
    "from": ("from", "email", "sender", "requester_email"),
    "subject": ("subject", "title"),
    "body": ("body", "description", "text", "message"),
    "date": ("date", "created_at", "created_time"),
}


def read_json_lines(path: Path) -> Readings:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(charsets.decode(line))
            except ValueError as error:
                yield Rejection(f"{path}, line {number}", f"It is not JSON: {error}.")
            else:
                yield _reading(row, f"{path}, line {number}")


def read_csv(path: Path) -> Readings:
    for number, row in read_table(path):
        yield _reading(row, f"{path}, line {number}")


def _reading(row: object, where: str) -> Arrival | Rejection:
    if not isinstance(row, dict):
        return Rejection(where, "It is not a JSON object.")
    try:
        return _arrival(row)
    except DeskError as error:
        return Rejection(where, str(error))


def _arrival(row: Mapping[str, object]) -> Arrival:
    cells = {
        field: next((str(row[name]).strip() for name in names if row.get(name) is not None), "")
        for field, names in _COLUMNS.items()
    }
    if not cells["body"]:
        raise DeskError("It has no body.")
    name, address = parseaddr(cells["from"])
    if cells["from"] and "@" not in address:
        name, address = cells["from"], ""
    mail = Mail(
        sender=address, sender_name=name, subject=cells["subject"], text=cells["body"], date=_date(cells["date"])
    )
    return Arrival(mail, source_id=cells["id"])


def _date(text: str) -> datetime | None:
    if not text:
        return None
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        raise DeskError(f"The date {text!r} is not like 2026-03-02T09:14:00Z.") from None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
