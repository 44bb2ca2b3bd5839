"""Where replies go when no mail server is set: a folder of .eml files, which are never mailed later."""

from pathlib import Path

from tickets.models import Approval
from tickets.util import clock, files


def path(folder: Path, approval: Approval) -> Path:
    """The time keeps replies apart after a restore, when the desk gives out the same numbers again."""
    released = f"{approval.release_at:%Y%m%dT%H%M%S%f}"[:-3]
    return folder / f"{approval.ticket_id:06}-{approval.version}-{released}.eml"


def put(folder: Path, approval: Approval, raw: bytes) -> None:
    files.write_whole(path(files.make_folder(folder), approval), raw)


def put_acknowledgement(folder: Path, ticket_id: int, raw: bytes) -> None:
    name = f"{ticket_id:06}-acknowledgement-{clock.now():%Y%m%dT%H%M%S}.eml"
    files.write_whole(files.make_folder(folder) / name, raw)


def acknowledgements(folder: Path, ticket_id: int) -> list[Path]:
    return list(folder.glob(f"{ticket_id:06}-acknowledgement-*"))
