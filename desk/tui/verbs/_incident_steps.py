"""What the keys of the incident's screen do. Each returns what to tell the operator, or raises DeskError."""

from datetime import timedelta

from agents.groups.mailing import Mailing, prepare
from desk.tui.screens.dialogs import Confirm, Prompt
from desk.tui.screens.incident_dialogs import ApproveForAll, Choice, WriteForAll
from desk.tui.text import style
from desk.tui.verbs.ui import UI
from desk.views import incident as view
from tickets.operations import incident_mail, incidents
from tickets.util.errors import Refused
from tickets.util.text import count

_ADVICE = "Each customer's greeting and your signature are added, and {name} becomes their first name."


async def confirm(ui: UI, incident_id: int) -> str:
    await ui.session.write(incidents.confirm, incident_id, ui.session.operator)
    return f"Incident {incident_id} is open."


async def dismiss(ui: UI, incident_id: int) -> str:
    question = style.text("Its tickets stay as they are, and further ones like them raise nothing.")
    if not await ui.ask(Confirm(f"Dismiss incident {incident_id} for good", question, "dismiss")):
        return ""
    await ui.session.write(incidents.dismiss, incident_id, ui.session.operator)
    return f"Dismissed incident {incident_id}."


async def rename(ui: UI, incident_id: int) -> str:
    advice = style.text("In your own words: it is kept when a customer is erased, and the workers see it.", style.DIM)
    if title := await ui.ask(Prompt("Title", advice, ui.session.store.incidents.get(incident_id).title)):
        await ui.session.write(incidents.rename, incident_id, ui.session.operator, title)
    return ""


async def add(ui: UI, incident_id: int) -> str:
    typed = await ui.ask(Prompt("Add tickets", placeholder="12 15 31"))
    if not typed:
        return ""
    numbers = typed.replace("#", " ").replace(",", " ").split()
    if not all(number.isdecimal() and len(number) < 19 for number in numbers):
        raise Refused("Give the tickets' numbers, with spaces between them.")
    await ui.session.write(incidents.add, incident_id, list(map(int, numbers)), ui.session.operator)
    return f"Added {count(len(numbers), 'ticket')}."


async def remove(ui: UI, incident_id: int, ticket_id: int) -> str:
    await ui.session.write(incidents.remove, incident_id, [ticket_id], ui.session.operator)
    return f"Removed #{ticket_id}. + adds it again."


async def undo(ui: UI, incident_id: int) -> str:
    stopped, gone = await ui.session.write(incident_mail.undo, incident_id, ui.session.operator)
    store = ui.session.store
    ui.approvals[:] = [each for each in ui.approvals if store.approvals.get(each).state != "void"]
    return f"Undone: stopped {count(stopped, 'mail')}" + (f", but {gone:,} had left." if gone else ". None had left.")


async def mail(ui: UI, incident_id: int, *, resolves: bool) -> str:
    """Has the operator write the reply or the closing update, see who gets it, and approve."""
    session = ui.session
    incidents.current(session.store, incident_id)
    title = f"Resolve incident {incident_id}" if resolves else f"Reply to incident {incident_id}"
    advice = f"{_ADVICE} Leave it empty to tell nobody." if resolves else _ADVICE
    start = view.last_written(session.store, incident_id, resolves=resolves)
    unsent = session.scratch / f"incident-{incident_id}-{'update' if resolves else 'reply'}.txt"
    mailing = None
    while mailing is None:
        text = await ui.ask(WriteForAll(title, advice, start, unsent))
        if text is None:
            return ""
        if not text and not resolves:
            raise Refused("The reply is empty.")
        mailing = await (_approved(ui, incident_id, text, resolves=resolves) if text else _silence(ui, incident_id))
    seconds = session.config.desk.undo_seconds
    approvals = await session.write(
        incident_mail.send,
        incident_id,
        session.operator,
        mailing.text,
        mailing.letters,
        resolves=resolves,
        delay=timedelta(seconds=seconds),
    )
    unsent.unlink(missing_ok=True)
    # One is enough for the workbench's undo, which takes back its whole mailing.
    ui.approvals.extend(approval.id for approval in approvals[-1:])
    news = f"Approved {count(len(approvals), 'mail')}" + (", and resolved the incident." if resolves else ".")
    if changed := len(mailing.letters) - len(approvals):
        news += f" Left out {count(changed, 'ticket')} that changed meanwhile."
    if approvals and seconds:
        news += f" In {seconds:g} s they {'leave' if session.mails else 'are saved in outbox/'}. u takes them all back."
    return news


async def _approved(ui: UI, incident_id: int, text: str, *, resolves: bool) -> Mailing | None:
    """Returns the mailing that the operator approved, or None if they went back to the text."""
    session, also_untold = ui.session, False
    while True:
        mailing = await session.read(
            prepare, session.config, incident_id, session.operator, text, resolves=resolves, also_untold=also_untold
        )
        other_audience = "only those told" if also_untold else "also the untold" if mailing.untold else ""
        choice = await ui.ask(ApproveForAll(mailing, other_audience))
        if choice is not Choice.OTHER_AUDIENCE:
            return mailing if choice is Choice.APPROVE else None
        also_untold = not also_untold


async def _silence(ui: UI, incident_id: int) -> Mailing | None:
    question = Confirm(f"Resolve incident {incident_id}", style.text("No customer gets an update."), "resolve")
    return Mailing(incident_id, "", resolves=True) if await ui.ask(question) else None
