"""Reads conversations as Help Scout's Mailbox API gives them."""

from tickets.importers import fields, turns
from tickets.importers.conversations import addresses_in, inside, objects_in
from tickets.importers.fields import Fields, Record, text
from tickets.importers.turns import Turn
from tickets.models import Arrival, Direction
from tickets.util.errors import DeskError

_NEVER_REACHED_THE_CUSTOMER = ("draft", "review", "underreview", "bounced")
_CHATS = ("chat", "beaconchat")


def page_of(record: Record) -> list[Record] | None:
    """Returns the conversations on a page of the API's list, or None if this is no such page."""
    if inside(record, "_embedded", "conversations") is None:
        return None
    return objects_in(record["_embedded"], "conversations")


def is_conversation(record: Record) -> bool:
    return "primaryCustomer" in record or inside(record, "_embedded", "threads") is not None


def read(record: Record, reader: Fields) -> list[Arrival]:
    if record.get("id") is None and "subject" not in record:
        raise DeskError("It is a list of Help Scout threads without their conversation; export with embed=threads.")
    name = f"Help Scout conversation {text(record.get('number') or record.get('id'), 'number')}".strip()
    embedded = record.get("_embedded")
    threads = objects_in(embedded, "threads") if isinstance(embedded, dict) else []
    if not threads and isinstance(record.get("threads"), list):
        threads = objects_in(record, "threads")
    if not threads:
        raise DeskError(f"{name} comes without its messages; export it with embed=threads.")
    # They come newest first. A line item is an event, such as an assignment.
    said = [_turn(thread, reader) for thread in reversed(threads) if thread.get("type") != "lineitem"]
    if all(turn.date for turn in said):
        said.sort(key=lambda turn: str(turn.date))
    status = "deleted" if record.get("state") == "deleted" else text(record.get("status"), "status")
    return turns.as_arrivals(
        text(record.get("id"), "id"),
        text(record.get("subject"), "subject"),
        fields.person(record.get("primaryCustomer"))[1],
        "open" if status == "active" else status,
        said,
    )


def _turn(thread: Record, reader: Fields) -> Turn:
    direction, writer = _direction(thread), thread.get("createdBy")
    if direction is Direction.IN and inside(writer, "type") != "customer":
        writer = thread.get("customer")  # One of the team entered it for them.
    embedded = thread.get("_embedded")
    files = objects_in(embedded, "attachments") if isinstance(embedded, dict) else []
    attached = [f"[Attached in Help Scout: {text(file.get('filename'), 'filename')}]" for file in files]
    return Turn(
        direction,
        name=" ".join(text(inside(writer, part), "name") for part in ("first", "last")).strip(),
        address=fields.person(writer)[1],
        date=reader.date(thread.get("createdAt")),
        text=turns.plain(thread.get("body"), attached),
        to=addresses_in(thread, "to"),
        cc=addresses_in(thread, "cc"),
    )


def _direction(thread: Record) -> Direction:
    """Whatever is not known to have been said to the customer or by them, a forward for one, is a private note."""
    kind, is_by_customer = thread.get("type"), inside(thread, "createdBy", "type") == "customer"
    if thread.get("state") in _NEVER_REACHED_THE_CUSTOMER:
        return Direction.NOTE
    if kind == "customer" or (is_by_customer and kind in (*_CHATS, "phone")):
        return Direction.IN
    return Direction.OUT if kind in ("message", "reply", *_CHATS) else Direction.NOTE
