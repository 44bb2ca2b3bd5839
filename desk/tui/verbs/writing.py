"""Writing and editing a reply."""

from __future__ import annotations

import os
import shlex
import subprocess
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from agents.case import letter
from agents.checks.edits import save_edit
from desk import canned as canned_replies
from desk.tui import look
from desk.tui.session import Session
from desk.tui.verbs import on_ticket
from desk.tui.widgets.dialogs import Choose
from desk.tui.widgets.editor import Writing
from desk.views.ticket import Dossier
from tickets.lifecycle import Status
from tickets.store import Store, edits
from tickets.store.edits import Edit
from tickets.util.errors import DeskError, Refused
from tickets.util.text import decode, printable

if TYPE_CHECKING:
    from desk.tui.screens.workbench import Workbench

GROUP = "Write"


def _begin(bench: Workbench, dossier: Dossier, *, afresh: bool = False, text: str | None = None) -> Writing:
    """Opens the editor on the operator's unsaved text if there is any, or else on the draft or a blank letter."""
    ticket = dossier.ticket
    if ticket.status is Status.SENDING:
        raise Refused("The reply is approved already; press u to take it back first.")
    draft = None if afresh else dossier.draft
    original = draft.text if draft else letter.letter(bench.session.config, ticket, [" "]).replace("\n \n", "\n\n")
    writing = Writing(ticket.id, ticket.last_message_id, afresh, original)
    if text is None and dossier.unsaved:
        text, writing.seen_message = dossier.unsaved.text, dossier.unsaved.seen_message
    elif text is None and dossier.stopped and not afresh and (draft is None or dossier.is_anothers_draft):
        text = dossier.stopped.text
    bench.start_writing(writing, original if text is None else text, row=0 if draft or text else 2)
    return writing


@on_ticket("e", "edit", GROUP)
async def edit(bench: Workbench, dossier: Dossier) -> None:
    """Edit the draft"""
    _begin(bench, dossier)


@on_ticket("w", "write my own", GROUP)
async def write(bench: Workbench, dossier: Dossier) -> None:
    """Write your own reply, without the draft or its actions"""
    _begin(bench, dossier, afresh=True)


@on_ticket("E", "$EDITOR", GROUP)
async def edit_outside(bench: Workbench, dossier: Dossier) -> None:
    """Edit the draft in $EDITOR"""
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not command:
        raise DeskError("Set EDITOR to your editor's command, as in `export EDITOR=nano`.")
    _begin(bench, dossier)
    editor, path = bench.view.editor, bench.session.scratch / f"ticket-{dossier.ticket.id}.txt"
    path.write_text(editor.text + "\n", "utf-8")
    try:
        with bench.app.suspend():
            status = _run(command, str(path))
    except SuspendNotSupported:
        raise DeskError("This terminal cannot hand over to another program; edit here instead.") from None
    editor.load_text(printable(decode(path.read_bytes())).strip())
    path.unlink()
    if status:
        raise DeskError(f"{command} {status}, so the text is here and not yet saved.")
    await save(bench, dossier)


def _run(command: str, path: str) -> str:
    """What went wrong, if anything. It must not raise: Textual would not take the terminal back."""
    try:
        status = subprocess.run([*shlex.split(command), path], check=False).returncode
    except (OSError, ValueError) as error:
        return f"could not be run ({error})"
    return f"exited with status {status}" if status else ""


@on_ticket("ctrl+s", "save", GROUP, while_writing=True)
async def save(bench: Workbench, dossier: Dossier) -> None:
    """Save what you wrote as the next draft"""
    session, editor = bench.session, bench.view.editor
    if (writing := editor.writing) is None:
        return
    if writing.seen_message != dossier.ticket.last_message_id:
        writing.seen_message = dossier.ticket.last_message_id
        bench.view.show_editor()
        raise Refused("The customer wrote again while you were writing. Read it, then save again.")
    is_unchanged = editor.text.strip() == writing.original.strip()
    if is_unchanged and (writing.afresh or dossier.draft is None):
        raise Refused("You have not written anything yet.")
    if not (is_unchanged and dossier.draft and dossier.draft.text == writing.original):
        await session.write(_save, session, writing, editor.text)
    bench.stop_writing()
    bench.tell("Saved. y approves it.")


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


@on_ticket("X", "discard edit", GROUP)
async def discard(bench: Workbench, dossier: Dossier) -> None:
    """Throw away your unsaved edit"""
    if dossier.unsaved is None:
        raise Refused("You have no unsaved edit on this ticket.")
    await bench.session.write(edits.drop, dossier.ticket.id, bench.session.operator)
    bench.tell("Your unsaved edit is gone.")


@on_ticket("c", "canned reply", GROUP, while_writing=True)
async def canned(bench: Workbench, dossier: Dossier) -> None:
    """Use a canned reply (Ctrl+T while you write)"""
    home = bench.session.home
    replies = await bench.session.read(lambda _: canned_replies.filled_in(home, dossier.ticket))
    if not replies:
        raise DeskError(f"There are no canned replies yet; put a .txt file for each in {home.path / 'canned'}.")
    options = [look.dotted(look.line(name, "bold"), look.line(text, look.DIM)) for name, text in replies.items()]
    if (index := await bench.ask(Choose("Canned replies", options))) is not None:
        text = list(replies.values())[index]
        if bench.view.editor.writing is None and dossier.unsaved is None:
            _begin(bench, dossier, afresh=True, text=text)
        else:
            _insert(bench, dossier, text)


@on_ticket("I", "insert passage", GROUP, while_writing=True)
async def insert(bench: Workbench, dossier: Dossier) -> None:
    """Insert one of the help centre's nearest passages"""
    passages = dossier.nearest_passages
    if not passages:
        raise Refused("The help centre had no passage near this ticket.")
    options = [look.dotted(look.line(item.title, "bold"), look.line(item.text, look.DIM)) for item in passages]
    index = await bench.ask(Choose("Insert a passage", options)) if len(passages) > 1 else 0
    if index is not None:
        _insert(bench, dossier, passages[index].text)


def _insert(bench: Workbench, dossier: Dossier, text: str) -> None:
    editor = bench.view.editor
    if editor.writing is None:
        _begin(bench, dossier)
        if editor.cursor_location == (0, 0):
            # After the greeting, which is where the cursor of a blank letter stands too.
            editor.move_cursor((min(2, editor.document.line_count - 1), 0))
            text += "\n\n"
    editor.insert(printable(text))
