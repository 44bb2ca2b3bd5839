"""Reads conversations as Intercom's API gives them."""

from tickets.importers import fields, turns
from tickets.importers.conversations import inside, objects_in
from tickets.importers.fields import Fields, Record, text
from tickets.importers.turns import Turn
from tickets.models import Arrival, Direction
from tickets.util.errors import DeskError

_CUSTOMERS = ("user", "lead", "contact")
# A reply that also opens, closes, snoozes or assigns has that part's type. Any other text may never have been sent.
_REPLIES = ("comment", "open", "close", "snoozed", "assignment", "assign_and_reopen", "away_mode_assignment")


def is_conversation(record: Record) -> bool:
    return "conversation_parts" in record or (record.get("type") == "conversation" and "source" in record)


def read(record: Record, reader: Fields) -> list[Arrival]:
    conversation_id, holder = text(record.get("id"), "id"), record.get("conversation_parts")
    if holder is None:
        raise DeskError(
            f"Intercom conversation {conversation_id} comes without its replies, as in the API's list;"
            f" export /conversations/{conversation_id} instead."
        )
    parts = objects_in(holder if isinstance(holder, dict) else record, "conversation_parts")
    if isinstance(source := record.get("source"), dict):
        parts = [{**source, "part_type": "comment", "created_at": record.get("created_at")}, *parts]
    said = [_turn(part, reader) for part in parts if not part.get("redacted")]
    # A visitor may give their address only some way into a chat.
    customer = next((turn.address for turn in said if turn.direction is Direction.IN and turn.address), "")
    subject = turns.plain(inside(source, "subject"), []) or text(record.get("title"), "title")
    return turns.as_arrivals(conversation_id, subject, customer, text(record.get("state"), "state"), said)


def _turn(part: Record, reader: Fields) -> Turn:
    author, kind = part.get("author"), part.get("part_type")
    if inside(author, "type") in _CUSTOMERS:
        direction = Direction.IN
    else:
        direction = Direction.OUT if kind in _REPLIES else Direction.NOTE
    attached = [
        f"[Attached in Intercom: {text(file.get('name'), 'name')} {text(file.get('url'), 'url')}]"
        for file in objects_in(part, "attachments")
    ]
    # "We usually reply within a day" answers nothing. What Intercom's AI agent wrote does.
    is_a_notice = inside(author, "type") == "bot" and not inside(author, "from_ai_agent")
    name, address = fields.person(author)
    return Turn(
        direction,
        name,
        address,
        reader.date(part.get("created_at")),
        turns.plain(part.get("body"), attached),
        is_by_a_bot=direction is Direction.OUT and (is_a_notice or part.get("delivered_as") == "automated"),
    )
