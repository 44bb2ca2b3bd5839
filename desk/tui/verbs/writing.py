"""Writing and editing a reply."""

import os
import shlex
import subprocess

from textual.app import SuspendNotSupported

from agents.case import letter
from agents.checks.edits import save_edit
from desk import canned as canned_replies
from desk.session import Session
from desk.tui.screens.dialogs import Choose
from desk.tui.text import style
from desk.tui.verbs import _side_mail as side_mail
from desk.tui.verbs.registry import Group, InFooter, on_ticket
from desk.tui.verbs.ui import UI
from desk.tui.widgets.editor import Writing
from desk.views.ticket import TicketDetails
from tickets.lifecycle import Status
from tickets.operations import review
from tickets.store import Store, edits
from tickets.store.edits import Edit
from tickets.util.errors import DeskError, Refused
from tickets.util.text import decode, printable


def begin_writing(ui: UI, details: TicketDetails, *, afresh: bool = False, text: str | None = None) -> Writing:
    """Opens the editor on the operator's unsaved text if there is any, or else on the draft or a blank letter."""
    ticket = details.ticket
    if ticket.status is Status.SENDING:
        raise Refused(f"The reply is approved already; press {ui.keys['undo']} to take it back first.")
    review.refuse_if_side_mail_waits(ui.session.store, ticket)
    seen_message = ticket.last_message_id
    if text is None and (unsaved := details.unsaved):
        text, seen_message = unsaved.text, unsaved.seen_message
        afresh = afresh or unsaved.afresh
    elif text is None and details.stopped and not afresh and (details.draft is None or details.is_anothers_draft):
        text = details.stopped.text
        afresh = details.draft is not None and details.draft.actions != details.stopped.actions
    draft = None if afresh else details.draft
    original = draft.text if draft else letter.letter(ui.session.config, ticket, [" "]).replace("\n \n", "\n\n")
    # A text begun on a blank letter is the operator's own too, whatever draft arrives while it is unsaved.
    writing = Writing(ticket.id, seen_message, afresh=draft is None, original=original)
    ui.start_writing(writing, original if text is None else text, row=0 if draft or text else 2)
    return writing


@on_ticket("e", "edit", Group.WRITE, footer=InFooter(20, lambda details: details.can_be_approved))
async def edit(ui: UI, details: TicketDetails) -> None:
    """Edit the draft"""
    if details.draft and details.draft.side:
        await side_mail.edit(ui, details, details.draft)
    else:
        begin_writing(ui, details)


def _needs_own_words(details: TicketDetails) -> bool:
    return details.ticket.status not in (Status.REVIEW, Status.SENDING, Status.SNOOZED)


@on_ticket("w", "write", Group.WRITE, footer=InFooter(25, _needs_own_words))
async def write(ui: UI, details: TicketDetails) -> None:
    """Write your own reply, without the draft or its actions"""
    begin_writing(ui, details, afresh=True)


@on_ticket("E", "$EDITOR", Group.WRITE)
async def edit_outside(ui: UI, details: TicketDetails) -> None:
    """Edit the draft in $EDITOR"""
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not command:
        raise DeskError("Set EDITOR to your editor's command, as in `export EDITOR=nano`.")
    begin_writing(ui, details)
    editor, path = ui.editor, ui.session.scratch / f"ticket-{details.ticket.id}.txt"
    path.write_text(editor.text + "\n", "utf-8")
    try:
        with ui.app.suspend():
            status = _run(command, str(path))
    except SuspendNotSupported:
        raise DeskError("This terminal cannot hand over to another program; edit here instead.") from None
    editor.load_text(printable(decode(path.read_bytes())).strip())
    path.unlink()
    if status:
        raise DeskError(f"{command} {status}, so the text is here and not yet saved.")
    await save(ui, details)


def _run(command: str, path: str) -> str:
    """What went wrong, if anything. It must not raise: Textual would not take the terminal back."""
    try:
        status = subprocess.run([*shlex.split(command), path], check=False).returncode
    except (OSError, ValueError) as error:
        return f"could not be run ({error})"
    return f"exited with status {status}" if status else ""


@on_ticket("ctrl+s", "save", Group.WRITE, while_writing=True)
async def save(ui: UI, details: TicketDetails) -> None:
    """Save what you wrote as the next draft"""
    session, editor = ui.session, ui.editor
    if (writing := editor.writing) is None:
        return
    if writing.seen_message != details.ticket.last_message_id:
        writing.seen_message = details.ticket.last_message_id
        ui.view.show_editor()
        raise Refused("The customer wrote again while you were writing. Read it, then save again.")
    is_unchanged = editor.text.strip() == writing.original.strip()
    if is_unchanged and writing.afresh:
        raise Refused("You have not written anything yet.")
    if not (is_unchanged and details.draft and details.draft.text == writing.original):
        await session.write(_save, session, writing, editor.text)
    ui.stop_writing()
    ui.tell(f"Saved. {ui.keys['approve']} approves it.")


def _save(store: Store, session: Session, writing: Writing, text: str) -> None:
    ticket_id, operator, seen = writing.ticket_id, session.operator, writing.seen_message
    with store.transaction():
        save_edit(store, ticket_id, operator, text, seen_message=seen, afresh=writing.afresh, config=session.config)
        edits.drop(store, ticket_id, operator)


def keep_unsaved(store: Store, ticket_id: int, operator: str, unsaved: Edit | None) -> None:
    # The last keystroke can be reported after the save, as it always is when $EDITOR returns.
    draft = store.drafts.current(store.tickets.get(ticket_id))
    if unsaved and not (draft and draft.text == unsaved.text.strip()):
        edits.keep(store, ticket_id, operator, unsaved)
    else:
        edits.drop(store, ticket_id, operator)


@on_ticket("X", "discard edit", Group.WRITE)
async def discard(ui: UI, details: TicketDetails) -> None:
    """Throw away your unsaved edit, or the forward that waits"""
    if details.draft and details.draft.side:
        await side_mail.discard(ui, details)
        return
    if details.unsaved is None:
        raise Refused("You have no unsaved edit on this ticket.")
    await ui.session.write(edits.drop, details.ticket.id, ui.session.operator)
    ui.tell("Your unsaved edit is gone.")


@on_ticket("c ctrl+t", "canned reply", Group.WRITE, while_writing=True)
async def canned(ui: UI, details: TicketDetails) -> None:
    """Use a canned reply"""
    home = ui.session.home
    replies = await ui.session.read(lambda _: canned_replies.filled_in(home, details.ticket))
    if not replies:
        raise DeskError(f"There are no canned replies yet; put a .txt file for each in {home.path / 'canned'}.")
    options = [style.dotted(style.line(name, "bold"), style.line(text, style.DIM)) for name, text in replies.items()]
    if (index := await ui.ask(Choose("Canned replies", options))) is not None:
        text = list(replies.values())[index]
        if ui.editor.writing is None and details.unsaved is None:
            begin_writing(ui, details, afresh=True, text=text)
        else:
            insert_text(ui, details, text)


def insert_text(ui: UI, details: TicketDetails, text: str) -> None:
    editor = ui.editor
    if editor.writing is None:
        begin_writing(ui, details)
        if editor.cursor_location == (0, 0):
            # After the greeting, which is where the cursor of a blank letter stands too.
            editor.move_cursor((min(2, editor.document.line_count - 1), 0))
            text += "\n\n"
    editor.insert(printable(text))
