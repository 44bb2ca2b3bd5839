"""Desks with a history worth auditing."""

import time
from email import message_from_bytes, policy

from tests.support.desk import eml
from tickets import actors
from tickets.mail.reading.parse import parse
from tickets.mail.transport import outbox
from tickets.models import Action, ActionState, Draft
from tickets.money import Money
from tickets.operations import acting, delivery, intake, review, work

REFUND = Action(
    kind="refund",
    worker="billing",
    effect="Refund 49.00 USD of charge ch_2.",
    target="ch_2",
    money=Money(minor=4900, currency="USD"),
)


def arrive(desk, body, *, files=None, **headers):
    """Like `desk.mail`, with attachments by name. Returns the raw mail."""
    message = message_from_bytes(eml(body, **headers), policy=policy.default)
    for name, data in (files or {}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    raw = message.as_bytes()
    intake.receive(desk.store, desk.config.desk, parse(raw))
    return raw


def hand_in(desk, text, actions=()):
    """Gives the oldest new ticket this draft."""
    claim = work.claim_next(desk.store, "test", "scripted")
    work.hand_in(desk.store, claim, actors.ai("supervisor"), Draft(text=text, actions=list(actions)), None)


def approve(desk, ticket_id, approver="sam", **options):
    ticket = desk.ticket(ticket_id)
    amount = acting.to_confirm(desk.store, ticket, desk.draft(ticket_id))
    confirmed = {"amount": amount.number} if amount else {}
    return review.approve(desk.store, ticket_id, approver, version=ticket.draft_version, **confirmed, **options)


def begin_actions(desk, approval):
    """Releases the approval, and returns its actions as open tasks."""
    store = desk.store
    if not acting.outstanding(store, approval):
        return []
    delivery.start(store, desk.config.desk, approval.id, "test")
    with store.transaction():
        return [acting.begin(store, approval, action, 0, "test") for action, _ in acting.outstanding(store, approval)]


def send(desk, ticket_id, approver="sam"):
    """Approves the current draft, ticks its actions off, and puts the reply in the outbox."""
    store, settings, approval = desk.store, desk.config.desk, approve(desk, ticket_id, approver)
    for task in begin_actions(desk, approval):
        acting.settle(store, task, approver, ActionState.DONE, "Refunded in the dashboard.")
    outgoing = delivery.start(store, settings, approval.id, "test")
    outbox.put(desk.home.outbox, outgoing.approval, outgoing.raw)
    delivery.finish(store, settings, outgoing, "outbox")


def refunded(desk, body="I was charged twice.", **headers):
    """A ticket from its first mail to its reply, with an edit and a refund on the way."""
    arrive(desk, body, **headers)
    ticket_id = desk.store.journal.entry(desk.store.journal.head()[0]).ticket_id
    hand_in(desk, "Hello,\nWe have refunded 49.00 USD.", [REFUND])
    review.edit(desk.store, ticket_id, "sam", "Hello,\nSorry! We have refunded 49.00 USD.")
    send(desk, ticket_id)
    return ticket_id


def files_holding(folder, *needles):
    """A byte search, in any case."""
    return {
        (path.name, needle)
        for path in folder.rglob("*")
        if path.is_file()
        for data in [path.read_bytes().lower()]
        for needle in needles
        if needle.lower().encode() in data
    }


def wait_until(condition, patience=240):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
