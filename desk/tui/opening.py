"""Hands an attachment to the desktop, where there is one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tickets.mail import attachments
from tickets.models import Message
from tickets.store import Store

# The desktop picks a program by the file's ending, and a customer chose that: only these are safe to hand over.
_VIEWABLE = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".pdf", ".txt", ".log", ".mp4", ".mov"}


def open_attachment(store: Store, message: Message, index: int, folder: Path) -> str:
    """Returns what it did, in words."""
    path = attachments.save(store, message, index, folder)
    has_desktop = sys.platform == "darwin" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    opener = shutil.which("open" if sys.platform == "darwin" else "xdg-open") if has_desktop else None
    if opener and path.suffix.lower() in _VIEWABLE:
        quiet = subprocess.DEVNULL
        subprocess.Popen([opener, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        return f"Opened {path}."
    return f"Saved until you quit, as {path}"
