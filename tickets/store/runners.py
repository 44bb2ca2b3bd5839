"""Tells which of a desk's processes are alive.

Each holds a lock on a file of its own, which the kernel drops when the process dies. Unlike a lease, that needs no
heartbeat, never expires under a slow process, and frees a dead one's work at once.
"""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tickets.util import files

SERVICE = "service"


@contextmanager
def running(locks: Path, role: str) -> Iterator[str]:
    """Yields this process's name, which is alive until the block ends."""
    name = f"{role}-{secrets.token_hex(6)}"
    # Locked under another name first, so that nobody finds it unlocked and takes it for dead.
    unborn, path = locks / f"{name}.new", locks / f"{name}.runner"
    descriptor = files.open_or_create(unborn)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        unborn.rename(path)
        yield name
    finally:
        path.unlink(missing_ok=True)
        os.close(descriptor)


def is_alive(locks: Path, name: str | None) -> bool:
    path = locks / f"{name}.runner"
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    path.unlink(missing_ok=True)
    return False


def any_alive(locks: Path, role: str) -> bool:
    return any(is_alive(locks, path.stem) for path in locks.glob(f"{role}-*.runner"))


def announce(locks: Path, name: str, text: str) -> None:
    """Tells the other processes something that should last only as long as this one does."""
    with (locks / f"{name}.runner").open("r+b") as file:
        # Padded, so that one write replaces all of the last and a reader never sees half of each.
        file.write(text.encode().ljust(512))


def announcements(locks: Path, role: str) -> dict[str, str]:
    found = {}
    for path in locks.glob(f"{role}-*.runner"):
        with suppress(FileNotFoundError):  # It quit just now.
            if is_alive(locks, path.stem) and (text := path.read_text("utf-8").strip()):
                found[path.stem] = text
    return found
