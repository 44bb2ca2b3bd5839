"""Where replies go when no mail server is set: a folder of .eml files, which are never mailed later."""

from pathlib import Path

from tickets import files
from tickets.models import Approval


def path(folder: Path, approval: Approval) -> Path:
    return folder / f"{approval.ticket_id:06}-{approval.version}.eml"


def put(folder: Path, approval: Approval, raw: bytes) -> None:
    files.write_whole(path(files.make_folder(folder), approval), raw)
