"""Editing and discarding a mail to a third party.

Its text never enters the reply's editor, whose unsaved words could otherwise be resumed as a reply to the customer.
"""

from desk.tui.screens.dialogs import Confirm
from desk.tui.screens.mail_dialogs import TEXT, MailForm
from desk.tui.text import style
from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.models import StoredDraft
from tickets.operations import forwarding


async def edit(ui: UI, details: TicketDetails, draft: StoredDraft) -> None:
    session = ui.session

    async def save(form: dict[str, str]) -> None:
        await session.write(forwarding.edit, details.ticket.id, session.operator, form[TEXT], version=draft.version)

    if await ui.ask(MailForm(f"To {', '.join(draft.envelope.to)}", {}, save, text=draft.text)):
        ui.tell(f"Saved. {ui.keys['approve']} approves it.")


async def discard(ui: UI, details: TicketDetails) -> None:
    question = style.line(f"Throw away the mail to {', '.join(details.recipients.to)}?")
    if await ui.ask(Confirm("Discard", question, "discard it")):
        await ui.session.write(forwarding.discard, details.ticket.id, ui.session.operator)
        ui.tell(f"Discarded. #{details.ticket.id} is as it was before.")
