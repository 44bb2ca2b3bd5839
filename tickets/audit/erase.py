"""Erases one person. Their own tickets are emptied; another customer's loses only what holds their words or address."""

import quopri
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tickets import actors, events
from tickets.audit.mentions import Mentions
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.mail.reading.encoded import hidden_text
from tickets.mail.transport import outbox
from tickets.models import Direction, Escalation, Mail, Reason, Ticket
from tickets.operations import forwarding, steps
from tickets.store import Store, erasure
from tickets.util.errors import DeskError, Refused

_IDLE = (Status.ESCALATED, Status.WAITING, Status.RESOLVED, Status.PARKED)
_QUOTATION = re.compile(r"(?m)(?:^.*:\n+)?(?:^ *>.*\n?)+")
_EMPTIED: dict[str, Any] = {
    "subject": "",
    "customer": "",
    "customer_name": "",
    "tags": [],
    "draft_version": None,
    "guidance_id": None,
    "last_message_id": 0,
}


@dataclass
class Traces:
    """Where a person is in the desk."""

    address: str
    mentions: Mentions
    own: list[int] = field(default_factory=list)
    """The tickets that are theirs."""
    others: dict[int, set[int]] = field(default_factory=dict)
    """Other customers' tickets, each with the content there that holds the address."""
    wrote_on: dict[int, int] = field(default_factory=dict)
    """Those of the others that they wrote on, each with the content of their first message there."""
    shared: set[int] = field(default_factory=set)
    named_in: list[int] = field(default_factory=list)
    """Other customers' tickets that give their full name and not the address. It may be a namesake's, so it stays."""

    def wrote(self, mail: Mail) -> bool:
        is_from_outside = mail.direction in (Direction.IN, Direction.SIDE)
        return is_from_outside and self.address in (mail.sender.lower(), mail.reply_to.lower())

    def redact(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.redact(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.redact(item) for item in value if not (isinstance(item, str) and item.lower() == self.address)]
        return self.mentions.redact(value) if isinstance(value, str) else value


def find(store: Store, address: str) -> Traces:
    traces = Traces(address.strip().lower(), Mentions(address.strip().lower()))
    if not re.fullmatch(r"[^@\s<>,]+@[^@\s<>,]+", traces.address):
        raise DeskError(f"{address} is not a mail address; give one like ana@example.org.")
    matching = erasure.content_matching(store, [traces.address], traces.mentions.has_address, hidden_text)
    names, correspondents = set[str](), set[str]()
    own = {ticket.id for ticket in store.tickets.of_customer(traces.address)}
    for ticket_id in sorted(own.union(filter(None, matching))):
        first_message = erasure.first_message_id(store, ticket_id)
        for message_id, content_id, mail in erasure.mails(store, ticket_id):
            correspondents.update((mail.sender, mail.reply_to, *mail.to, *mail.cc))
            if traces.wrote(mail):
                names.add(mail.sender_name if mail.sender.lower() == traces.address else mail.reply_to_name)
                if message_id == first_message:
                    own.add(ticket_id)
                # The work on a merged ticket's messages is in its survivor's journal.
                for holder in (ticket_id, store.tickets.survivor(ticket_id).id):
                    traces.wrote_on[holder] = min(content_id, traces.wrote_on.get(holder, content_id))
    traces.mentions = Mentions(traces.address, names - {""}, correspondents)
    if any(other.lower().endswith(traces.address) and other.lower() != traces.address for other in correspondents):
        matching = erasure.content_matching(store, [traces.address], traces.mentions.has_address, hidden_text)
    traces.shared = matching.pop(None, set())
    traces.own = sorted(own)
    others = set(traces.wrote_on).union(filter(None, matching)) - own
    traces.others = {ticket_id: matching.get(ticket_id, set()) for ticket_id in sorted(others)}
    if full_names := [name.lower() for name in names if " " in name]:
        naming = erasure.content_matching(
            store, full_names, lambda text: any(map(text.lower().__contains__, full_names))
        )
        traces.named_in = sorted(set(filter(None, naming)) - own - others)
    return traces


def erase(store: Store, outbox_folder: Path, address: str, actor: str) -> Traces:
    """After an interruption, erasing again finishes the job."""
    with store.transaction():
        traces = find(store, address)
        for ticket_id in (*traces.own, *traces.others):
            _stop(store, store.tickets.get(ticket_id), actor)
        for ticket_id in traces.own:
            _empty(store, store.tickets.get(ticket_id), actor)
        for ticket_id in traces.others:
            _redact(store, store.tickets.get(ticket_id), actor, traces)
        if traces.shared:
            erasure.delete_content(store, None, traces.shared)
            store.journal.append(None, actor, events.Erased(sorted(traces.shared), whole=False))
        naming = [number for number, text in erasure.unsaved_edits(store) if traces.mentions.has_address(text)]
        erasure.delete_edits(store, {*traces.own, *traces.wrote_on, *naming})
        erasure.delete_what_search_learnt(store, {*traces.own, *traces.others})
        # Before the commit, after which nothing would tell whose these files were.
        _clear_outbox(store, outbox_folder, traces)
    erasure.scrub(store)
    return traces


def _stop(store: Store, ticket: Ticket, actor: str) -> None:
    if steps.void_approval(store, ticket, actor, "erased").status is Status.SENDING or erasure.is_busy(
        store, ticket.id
    ):
        raise Refused(
            f"A reply or an action of ticket {ticket.id} is not settled; see `desk show {ticket.id}`, then erase."
        )


def _empty(store: Store, ticket: Ticket, actor: str) -> None:
    doomed = erasure.content_of(store, ticket.id)
    erasure.delete_content(store, ticket.id, doomed)
    closing = None if ticket.status is Status.RESOLVED else Move.CLOSE
    erased = events.Erased(sorted(doomed), whole=True, subjects=erasure.action_subjects(store, doomed))
    steps.change(store, ticket, actor, erased, closing, **_EMPTIED)
    store.tickets.update(ticket.id, topic="")


def _redact(store: Store, ticket: Ticket, actor: str, traces: Traces) -> None:
    doomed, copies = _share_of(store, ticket, traces)
    erasure.delete_content(store, ticket.id, doomed)
    erased = events.Erased(sorted(doomed), whole=False, subjects=erasure.action_subjects(store, doomed))
    ticket = steps.change(store, ticket, actor, erased)
    for message_id, mail in copies.items():
        ticket, entry = steps.record(store, ticket, actor, events.Redacted(message_id, Content.of(mail)))
        erasure.replace_message(store, message_id, entry.content_id("mail"), mail)
    named = {name: traces.redact(getattr(ticket, name)) for name in ("subject", "customer_name", "tags")}
    if named["subject"] != ticket.subject:
        store.tickets.update(ticket.id, topic="")
    draft_version = ticket.draft_version if store.drafts.current(ticket) else None
    ticket = steps.update(store, ticket, draft_version=draft_version, **named)
    if ticket.status not in _IDLE:
        # This also ends any claim, whose worker still has the erased text in memory.
        detail = "Another person's part in this conversation was erased; read what is left before answering."
        steps.escalate(store, ticket, actor, Escalation(reason=Reason.SENSITIVE, category="privacy", detail=detail))


def _share_of(store: Store, ticket: Ticket, traces: Traces) -> tuple[set[int], dict[int, Mail]]:
    """The content of another customer's ticket that must go, and the copies that replace that customer's messages."""
    held = traces.others[ticket.id]
    # Whatever came after their first message may quote it: a reply's history, a plan, a model request.
    since = traces.wrote_on.get(ticket.id)
    doomed = held | {content_id for content_id in erasure.content_of(store, ticket.id) if since and content_id >= since}
    copies, attachments, their_attachments = {}, set[int](), set[int]()
    for message_id, content_id, mail in erasure.mails(store, ticket.id):
        added = store.journal.entry(store.messages.seq(message_id))
        files = {reference["content"] for reference in added.fields["files"]}
        if added.fields["raw"] and not doomed.isdisjoint({content_id, *files}):
            doomed.add(added.content_id("raw"))
        if traces.wrote(mail):
            their_attachments |= files
            continue
        is_later = since is not None and content_id >= since
        # Our own forward is a copy of the conversation, and so of their words and files.
        is_forward = is_later and mail.direction is Direction.SIDE and actors.is_person(added.actor)
        if not is_forward:
            attachments |= files
        if content_id in doomed:
            kept = mail.model_dump()
            if is_later:
                text = forwarding.note_of(mail.text) if is_forward else mail.text
                kept |= {"full_text": "", "text": _QUOTATION.sub("", text).strip()}
            copies[message_id] = Mail.model_validate(traces.redact(kept) | {"direction": mail.direction})
    # The record of an action is what keeps it from being done twice.
    still_needed = attachments | erasure.action_content(store, ticket.id)
    return (doomed | their_attachments) - (still_needed - held), copies


def _clear_outbox(store: Store, folder: Path, traces: Traces) -> None:
    """Looks in every file, as an interrupted write or a restore leaves some that no approval names."""
    theirs = {outbox.path(folder, approval) for approval in erasure.approvals(store, {*traces.own, *traces.wrote_on})}
    for ticket_id in traces.own:
        theirs.update(outbox.acknowledgements(folder, ticket_id))
    for path in folder.iterdir() if folder.is_dir() else []:
        if path.is_file() and (path in theirs or _mentions(path, traces)):
            path.unlink(missing_ok=True)


def _mentions(path: Path, traces: Traces) -> bool:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return False  # A reply's scratch file, renamed just now.
    # Only the body is quoted-printable: decoding a header would garble an address with "=" in it.
    head, *body = re.split(rb"(\r?\n\r?\n)", data, maxsplit=1)
    return traces.mentions.has_address((head + quopri.decodestring(b"".join(body))).decode(errors="replace"))
