"""Where replies go when no mail server is set: a folder of .eml files, which are never mailed later."""

from pathlib import Path

from tickets.models import Approval
from tickets.util import files


def path(folder: Path, approval: Approval) -> Path:
    """The time keeps replies apart after a restore, when the desk gives out the same numbers again."""
    released = f"{approval.release_at:%Y%m%dT%H%M%S%f}"[:-3]
    return folder / f"{approval.ticket_id:06}-{approval.version}-{released}.eml"


def put(folder: Path, approval: Approval, raw: bytes) -> None:
    files.write_whole(path(files.make_folder(folder), approval), raw)
