"""Opening an attachment, on the desktop where there is one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from desk.tui.screens.dialogs import Choose
from desk.tui.text import style
from desk.tui.verbs.registry import Group, on_ticket
from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.mail import attachments
from tickets.models import Message
from tickets.store import Store
from tickets.util.errors import Refused

# The desktop picks a program by the file's ending, and a customer chose that: only these are safe to hand over.
_VIEWABLE = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".pdf", ".txt", ".log", ".mp4", ".mov"}


@on_ticket("v", "attachments", Group.READ)
async def attachment(ui: UI, details: TicketDetails) -> None:
    """Open an attachment"""
    conversation = await ui.session.read(lambda store: store.messages.conversation(details.ticket.id, with_side=True))
    found = [(message, index) for message in conversation for index in range(len(message.attachments))]
    if not found:
        raise Refused("This ticket has no attachments.")
    files = [message.attachments[index] for message, index in found]
    options = [
        style.dotted(style.line(f.name), style.line(f"{f.media_type}, {f.size:,} bytes", style.DIM)) for f in files
    ]
    if (choice := await ui.ask(Choose("Attachments", options))) is not None:
        ui.tell(await ui.session.read(_open, *found[choice], ui.session.scratch))


def _open(store: Store, message: Message, index: int, folder: Path) -> str:
    """Returns what it did, in words."""
    path = attachments.save(store, message, index, folder)
    has_desktop = sys.platform == "darwin" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    opener = shutil.which("open" if sys.platform == "darwin" else "xdg-open") if has_desktop else None
    if opener and path.suffix.lower() in _VIEWABLE:
        quiet = subprocess.DEVNULL
        subprocess.Popen([opener, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        return f"Opened {path}."
    return f"Saved until you quit, as {path}"
