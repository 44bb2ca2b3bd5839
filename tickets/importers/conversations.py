"""Tickets that come with their whole conversation: Zendesk's export, and the desk's own."""

import base64
import hashlib
from dataclasses import replace
from typing import Any

from tickets.importers import fields
from tickets.importers.fields import Fields, Record, text
from tickets.mail.reading import quotes
from tickets.mail.reading.file_names import safe_name
from tickets.mail.reading.headers import domain
from tickets.models import Arrival, Attachment, Direction, Mail
from tickets.settings import DeskSettings
from tickets.util.errors import DeskError

MailAndFiles = tuple[Mail, list[bytes]]

_ROLES = {"end-user": Direction.IN, "agent": Direction.OUT, "admin": Direction.OUT}


def as_arrivals(ticket_id: str, said: list[MailAndFiles], status: object, *, waiting: bool = False) -> list[Arrival]:
    """Returns the messages of one ticket, tied together. `waiting` says that the team's answer is not among them."""
    first = said[0][0]
    # An id is unique only within its own help desk, and a later export of the ticket must find the same thread.
    opening = (ticket_id, first.answer_to.lower(), first.to[:1], str(first.date), first.full_text or first.text)
    thread = hashlib.sha256(repr(opening).encode()).hexdigest()
    closed = fields.is_closed(status)
    arrivals = [
        Arrival(mail, files=files, source_id=f"{thread}/{place}" if place else ticket_id, thread=thread, closed=closed)
        for place, (mail, files) in enumerate(said)
    ]
    arrivals[0] = replace(arrivals[0], waiting=waiting)
    if fields.is_with_the_team(status) and _team_spoke_last([mail for mail, _ in said]):
        arrivals[-1] = replace(arrivals[-1], unfinished=True)
    return arrivals


def _team_spoke_last(mails: list[Mail]) -> bool:
    public = [mail for mail in mails if mail.direction is not Direction.NOTE]
    spoken = [mail.direction for mail in public if not mail.automated]
    return not public or spoken[-1:] == [Direction.OUT]


def objects_in(record: Record, key: str) -> list[Record]:
    found = record.get(key) or []
    if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
        raise DeskError(f"Its {key} are not a list of JSON objects.")
    return found


def _texts(record: Record, key: str) -> list[str]:
    found = record.get(key) or []
    return [text(item, key) for item in (found if isinstance(found, list) else [found])]


def addresses_in(record: Record, key: str) -> list[str]:
    return [address for given in _texts(record, key) if (address := fields.person(given)[1])]


def inside(record: object, *keys: str) -> Any:
    found: Any = record
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def from_desk(record: Record, reader: Fields) -> list[Arrival]:
    ticket = reader.of(record)
    customer_name, customer = fields.person(ticket["from"])
    said: list[MailAndFiles] = []
    for message in objects_in(record, "messages"):
        given, direction = reader.of(message), text(message.get("direction", "in"), "direction").lower()
        if direction not in list(Direction):
            raise DeskError(f"A message's direction is {direction[:30]!r}, not in, out or note.")
        inbound = direction == Direction.IN
        name, sender = fields.person(given["from"]) if given["from"] or not inbound else (customer_name, customer)
        reply_to = fields.person(message.get("reply_to"))[1]
        if inbound and not said and customer.lower() not in ("", (reply_to or sender).lower()):
            reply_to = customer
        kept = [attached for attached in objects_in(message, "attachments") if "data" in attached]
        files = [_from_base64(attached["data"]) for attached in kept]
        new, whole = fields.message_text(given["body"]), fields.message_text(message.get("full_text"))
        automated = message.get("automated")
        if automated is None and inbound:
            own_subject = text(given["subject"] or (None if said else ticket["subject"]), "subject")
            automated = fields.is_automated(name, reply_to or sender, own_subject)
        mail = Mail(
            direction=Direction(direction),
            sender=sender,
            sender_name=text(given["name"], "name") or name,
            reply_to=reply_to,
            to=addresses_in(message, "to") or ([customer] if customer and not inbound else []),
            cc=addresses_in(message, "cc"),
            subject=text(given["subject"] or ticket["subject"], "subject"),
            date=reader.date(given["date"]),
            text=new,
            full_text="" if whole == new else whole,
            message_id=text(message.get("message_id"), "message_id"),
            references=_texts(message, "references"),
            automated=automated is True,
            attachments=[
                Attachment(
                    name=safe_name(text(attached.get("name"), "attachment's name")),
                    media_type=text(attached.get("media_type"), "media_type") or "application/octet-stream",
                    size=len(data),
                )
                for attached, data in zip(kept, files, strict=True)
            ],
        )
        said.append((mail, files))
    arrivals = as_arrivals(text(ticket["id"], "id"), said, ticket["status"])
    return [
        replace(arrival, source_id=text(message.get("desk_origin"), "desk_origin") or arrival.source_id)
        for arrival, message in zip(arrivals, record["messages"], strict=True)
    ]


def _from_base64(data: object) -> bytes:
    try:
        return base64.b64decode(text(data, "attachment's data"), validate=True)
    except ValueError:
        raise DeskError("An attachment's data is not base64.") from None


def is_zendesk(record: Record) -> bool:
    return "requester_id" in record or isinstance(record.get("via"), dict) or _has_comments(record)


def _has_comments(record: Record) -> bool:
    comments = record.get("comments")
    return isinstance(comments, list) and any(isinstance(comment, dict) and "public" in comment for comment in comments)


def from_zendesk(record: Record, reader: Fields, desk: DeskSettings) -> list[Arrival]:
    ticket = reader.of(record)
    origin = fields.person(inside(record, "via", "source", "from"))
    if desk.is_ours(origin[1]):  # The team began it.
        origin = fields.person(inside(record, "via", "source", "to"))
    name, customer = max(fields.person(ticket["from"]), origin, key=lambda who: bool(who[1]))
    requester_id = record.get("requester_id") or inside(record, "requester", "id")
    description = {"body": ticket["body"], "created_at": ticket["date"], "author_id": requester_id}
    comments = objects_in(record, "comments") or [description]
    sides, subject = _sides(record, comments), text(ticket["subject"], "subject")
    said: list[MailAndFiles] = []
    for comment in comments:
        writer_name, writer = fields.person(comment.get("author") or inside(comment, "via", "source", "from"))
        author_id = comment.get("author_id") or inside(comment, "author", "id")
        side = _side_by_role(comment.get("author")) or sides.get(str(author_id))
        if requester_id is None and not said and side is not Direction.OUT:
            requester_id = author_id
        is_requester = str(author_id) == str(requester_id) or (writer and writer.lower() == customer.lower())
        if str(comment.get("public")).lower() in ("false", "0"):
            direction = Direction.NOTE
        elif is_requester:
            direction, writer_name, writer = Direction.IN, name, customer
        else:
            direction = side or _side_by_route(comment, customer, desk)
        inbound = direction is Direction.IN
        whole = _comment_text(comment)
        new = quotes.new_text(whole, is_reply=bool(said))
        mail = Mail(
            direction=direction,
            sender=writer,
            sender_name=writer_name,
            reply_to=customer if inbound and not (said or writer) else "",  # Or there would be nobody to answer.
            to=[customer] if customer and not inbound else [],
            subject=subject,
            date=reader.date(comment.get("created_at") or ticket["date"]),
            text=new,
            full_text="" if new == whole else whole,
            # The subject is the first comment's alone: a person may write on under "Automatic reply:".
            automated=inbound and fields.is_automated(writer_name, writer, "" if said else subject),
        )
        said.append((mail, []))
    if not (subject or any(mail.text for mail, _ in said)):
        raise DeskError("It has no subject, no description and no comments.")
    if all(mail.date for mail, _ in said):
        said.sort(key=lambda one: str(one[0].date))
    waiting = not record.get("comments") and fields.is_with_the_customer(ticket["status"])
    return as_arrivals(text(ticket["id"], "id"), said, ticket["status"], waiting=waiting)


def _sides(record: Record, comments: list[Record]) -> dict[str, Direction]:
    """Which side each user is on, by id, as far as the ticket says. Agents can be copied in too, so a role decides."""
    sides = dict.fromkeys([*_texts(record, "collaborator_ids"), *_texts(record, "email_cc_ids")], Direction.IN)
    if assignee_id := record.get("assignee_id") or inside(record, "assignee", "id"):
        sides[str(assignee_id)] = Direction.OUT
    copied = record["collaborator"] if isinstance(record.get("collaborator"), list) else []
    for user in (record.get("submitter"), *copied, *(comment.get("author") for comment in comments)):
        if (side := _side_by_role(user)) and (user_id := inside(user, "id")):
            sides[str(user_id)] = side
    return sides


def _side_by_role(user: object) -> Direction | None:
    return _ROLES.get(str(inside(user, "role")))


def _side_by_route(comment: Record, customer: str, desk: DeskSettings) -> Direction:
    """Someone whom the ticket does not describe is an agent, unless they mailed the desk from outside."""
    sender, to = (fields.person(inside(comment, "via", "source", end))[1].lower() for end in ("from", "to"))
    # Zendesk's own address for the desk need not be among our aliases.
    is_to_us = desk.is_ours(to) or (inside(comment, "via", "channel") == "email" and to != customer.lower())
    # Agents can answer by mail as well.
    is_from_us = desk.is_ours(sender) or domain(sender) == domain(desk.address) != domain(customer)
    return Direction.IN if sender and is_to_us and not is_from_us else Direction.OUT


def _comment_text(comment: Record) -> str:
    written = comment.get("body") or comment.get("plain_body")
    if not written and comment.get("html_body"):
        written = f"<div>{text(comment['html_body'], 'html_body')}</div>"
    # The export links to its attachments and does not hold them.
    links = [
        f"[Attached in Zendesk: {' '.join(text(file.get(key), key) for key in ('file_name', 'content_url')).strip()}]"
        for file in objects_in(comment, "attachments")
    ]
    return "\n".join([fields.message_text(written), *links]).strip()
