"""Makes and reads files that are exactly as open as the desk's folder: to its owner, or to its group too."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

SHARED_MARK = stat.S_ISUID
"""On a shared desk's folder. The bit does nothing on a folder, and only the folder's owner can set or clear it."""


def _is_shared(folder: Path) -> bool:
    return bool(folder.stat().st_mode & stat.S_IWGRP)


def others_can_write(status: os.stat_result) -> bool:
    return bool(status.st_mode & (stat.S_IWGRP | stat.S_IWOTH))


def open_bytes(path: Path) -> BinaryIO:
    """Opens one of a desk's files. On a shared desk it must be a file that the operators can read themselves.

    Otherwise a link to the service's secrets, put among the articles, would show them to everyone.
    """
    file = path.open("rb")
    opened = os.fstat(file.fileno())
    for folder in (parent.stat() for parent in path.absolute().parents):
        if folder.st_mode & SHARED_MARK and others_can_write(folder):
            is_the_groups = opened.st_gid == folder.st_gid and opened.st_mode & stat.S_IRGRP
            if not (is_the_groups or opened.st_mode & stat.S_IROTH):
                file.close()
                raise PermissionError(errno.EACCES, "it is closed to the desk's group", str(path))
    return file


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read()


def replaceable_program(folder: Path, command: Iterable[str]) -> str | None:
    """Returns the command's program or script if it lies in this folder, and others can write there."""
    if not others_can_write(folder.stat()):
        return None
    for word in [word for word in command if not word.startswith("-")][:2]:
        path = os.path.join(folder, os.path.expanduser(word))  # noqa: PTH111, PTH118
        is_inside = Path(path).is_relative_to(folder) or Path(os.path.realpath(path)).is_relative_to(folder.resolve())
        if is_inside and os.path.isfile(path):  # noqa: PTH113 - pathlib raises for a word that is too long for a name.
            return word
    return None


def file_mode(folder: Path) -> int:
    return 0o660 if _is_shared(folder) else 0o600


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700)
    except FileExistsError:
        return path
    if _is_shared(path.parent):
        path.chmod(0o2770)
    return path


def open_or_create(path: Path, flags: int = os.O_RDWR) -> int:
    """Returns a descriptor. The mode is set after creation, because the umask would strip the group's bits."""
    try:
        descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        # A colleague could have left a link here to one of this user's own files.
        return os.open(path, flags | os.O_NOFOLLOW)
    os.fchmod(descriptor, file_mode(path.parent))
    return descriptor


def write_whole(path: Path, data: bytes, *, only_we_write: bool = False, is_secret: bool = False) -> None:
    """After a crash the file is complete or absent. A secret one is this user's alone, whatever its folder is."""
    descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            if not is_secret:
                os.fchmod(descriptor, file_mode(path.parent) & ~(stat.S_IWGRP if only_we_write else 0))
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(scratch).replace(path)
    finally:
        Path(scratch).unlink(missing_ok=True)
