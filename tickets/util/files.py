"""Creates files that are exactly as open as the desk's folder: to its owner, or to its group too."""

import os
import stat
import tempfile
from pathlib import Path


def _is_shared(folder: Path) -> bool:
    return bool(folder.stat().st_mode & stat.S_IWGRP)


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
        return os.open(path, flags)
    os.fchmod(descriptor, file_mode(path.parent))
    return descriptor


def write_whole(path: Path, data: bytes) -> None:
    """After a crash the file is complete or absent."""
    descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, file_mode(path.parent))
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(scratch).replace(path)
    finally:
        Path(scratch).unlink(missing_ok=True)
