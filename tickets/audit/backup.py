"""Copies the live database as it is at one moment, without holding up the desk."""

from pathlib import Path

from tickets.audit.output import replacing
from tickets.store import Store, crosscheck
from tickets.store.faults import StoreFault, explained
from tickets.util.errors import DeskError

_MAGIC = b"SQLite format 3\0"


def back_up(store: Store, target: Path) -> tuple[int, bytes]:
    """Returns the head of the copy's journal. An earlier backup is replaced, but only by a complete and sound one."""
    _refuse_to_overwrite(store, target)
    with replacing(target) as scratch:
        with explained(target):
            store.copy_to(scratch)
        with explained(store.path):
            faults, head = crosscheck.inspect_copy(scratch)
        if faults:
            raise StoreFault(f"{store.path} is damaged, so no backup was made: {faults[0]}.")
        return head


def _refuse_to_overwrite(store: Store, target: Path) -> None:
    live = store.path.resolve()
    if str(target.resolve()) in (str(live), f"{live}-wal", f"{live}-shm") or Path(f"{target}-wal").exists():
        raise DeskError(f"{target} belongs to a database in use; name another file.")
    if target.is_file():
        with target.open("rb") as file:
            if file.read(len(_MAGIC)) not in (_MAGIC, b""):
                raise DeskError(f"{target} exists and is not a backup; name another file.")
