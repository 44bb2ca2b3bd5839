"""Writing first, forwarding, splitting, and choosing a draft's recipients and files."""

import os
from pathlib import Path

from agents.case import letter
from desk.tui.screens.dialogs import Choose, Prompt
from desk.tui.screens.mail_dialogs import TEXT, MailForm, PathPrompt
from desk.tui.text import style
from desk.tui.verbs.registry import Group, InFooter, on_desk, on_ticket
from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.mail import attachments
from tickets.mail.reading import subjects
from tickets.models import DEFAULT_INBOX, Direction, Reason, StoredDraft
from tickets.operations import composing, envelopes, forwarding, review, splitting
from tickets.util import clock, when
from tickets.util.errors import Refused


@on_desk("C", "compose", Group.WRITE)
async def compose(ui: UI) -> None:
    """Write a new mail to anyone"""
    session, settings = ui.session, ui.session.config.desk
    inbox = await _choose_inbox(ui)
    if inbox is None:
        return
    sign_off = f"\n\n{letter.sign_off(session.config, inbox)}"
    opened = []

    async def save(form: dict[str, str]) -> None:
        if form[TEXT].strip() == sign_off.strip():
            raise Refused("You have not written anything yet.")
        ticket = await session.write(
            composing.compose,
            settings,
            session.operator,
            to=[form["To"]],
            cc=[form["Cc"]],
            subject=form["Subject"],
            text=form[TEXT],
            inbox=inbox,
        )
        opened.append(ticket.id)

    title = f"New mail from {settings.inbox(inbox).address}"
    if await ui.ask(MailForm(title, {"To": "", "Cc": "", "Subject": ""}, save, text=sign_off)):
        ui.go_to(opened[0])
        ui.tell(f"Drafted as #{opened[0]}. {ui.keys['attach']} attaches a file, and {ui.keys['approve']} approves it.")


async def _choose_inbox(ui: UI) -> str | None:
    inboxes = ui.session.config.desk.inboxes
    if len(inboxes) == 1:
        return DEFAULT_INBOX
    index = await ui.ask(Choose("From which address?", [style.line(inbox.address) for inbox in inboxes.values()]))
    return None if index is None else list(inboxes)[index]


@on_ticket(
    ">", "forward", Group.WRITE, footer=InFooter(30, lambda details: details.ticket.reason is Reason.SIDE_ANSWER)
)
async def forward(ui: UI, details: TicketDetails) -> None:
    """Forward the ticket to a third party, or write to them again"""
    session, ticket = ui.session, details.ticket
    review.refuse_if_side_mail_waits(session.store, ticket)

    async def save(form: dict[str, str]) -> None:
        await session.write(
            forwarding.forward,
            session.config.desk,
            ticket.id,
            session.operator,
            to=[form["To"]],
            cc=[form["Cc"]],
            note=form[TEXT],
        )

    advice = "The customer never sees this. A first mail has the conversation below it, without notes."
    lines = {"To": _last_third_party(ui, details), "Cc": ""}
    if await ui.ask(MailForm("Forward", lines, save, text="", advice=advice)):
        ui.go_to(ticket.id)
        ui.tell(f"Drafted. {ui.keys['approve']} approves it, and {ui.keys['discard']} discards it.")


def _last_third_party(ui: UI, details: TicketDetails) -> str:
    for message in reversed(details.messages):
        if message.direction is Direction.SIDE and not message.automated:
            others = [each for each in (message.answer_to, *message.to) if not ui.session.config.desk.is_ours(each)]
            return others[0] if others else ""
    return ""


def _draft_to_change(ui: UI, details: TicketDetails) -> StoredDraft:
    if details.draft is None or not details.can_be_approved:
        raise Refused(f"No draft waits here; {ui.keys['write']} writes one.")
    return details.draft


@on_ticket("W", "recipients", Group.WRITE)
async def recipients(ui: UI, details: TicketDetails) -> None:
    """Change who gets the draft: To and Cc"""
    session, version = ui.session, _draft_to_change(ui, details).version

    async def save(form: dict[str, str]) -> None:
        await session.write(
            envelopes.change,
            session.config.desk,
            details.ticket.id,
            session.operator,
            version=version,
            to=[form["To"]],
            cc=[form["Cc"]],
        )

    lines = {"To": ", ".join(details.recipients.to), "Cc": ", ".join(details.recipients.cc)}
    if await ui.ask(MailForm("Recipients", lines, save)):
        ui.tell(f"Saved. {ui.keys['approve']} approves it.")


@on_ticket("+", "attach", Group.WRITE)
async def attach(ui: UI, details: TicketDetails) -> None:
    """Attach a file to the draft"""
    session, settings, version = ui.session, ui.session.config.desk, _draft_to_change(ui, details).version
    advice = style.text(f"A file on this machine. A mail can carry {settings.attachment_limit_mb:g} MB.", style.DIM)
    if typed := await ui.ask(PathPrompt("Attach a file", advice)):
        path = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's raises for ~nobody.
        file = await session.read(lambda _: attachments.read(settings, path))
        await session.write(
            envelopes.change, settings, details.ticket.id, session.operator, version=version, attach=[file]
        )
        ui.tell(f"Attached {file.about.name}.")


@on_ticket("-", "remove file", Group.WRITE)
async def detach(ui: UI, details: TicketDetails) -> None:
    """Take a file off the draft"""
    session, draft = ui.session, _draft_to_change(ui, details)
    files = draft.envelope.files
    if not files:
        raise Refused("The draft has no files.")
    options = [style.dotted(style.line(file.name), style.text(f"{file.size:,} bytes", style.DIM)) for file in files]
    if (index := await ui.ask(Choose("Take off which file?", options))) is not None:
        await session.write(
            envelopes.change,
            session.config.desk,
            details.ticket.id,
            session.operator,
            version=draft.version,
            detach=[index],
        )
        ui.tell(f"Took off {files[index].name}.")


@on_ticket("", "split", Group.SORT)
async def split(ui: UI, details: TicketDetails) -> None:
    """Split a message into a ticket of its own"""
    session, ticket = ui.session, details.ticket
    conversation = await session.read(lambda store: store.messages.conversation(ticket.id))
    theirs = [message for message in reversed(conversation) if message.from_customer]
    if not theirs:
        raise Refused("Only a message from the customer can be split off.")
    options = [
        style.dotted(style.text(when.local(message.date, clock.now()), style.DIM), style.line(message.text))
        for message in theirs
    ]
    if (index := await ui.ask(Choose("Split off which message?", options))) is None:
        return
    message = theirs[index]
    subject = await ui.ask(Prompt("The new ticket's subject", value=subjects.without_prefixes(message.subject)))
    if subject is not None:
        opened = await session.write(
            splitting.split, session.config.desk, ticket.id, session.operator, message.id, subject
        )
        ui.tell(f"That message is now #{opened.id}.")
