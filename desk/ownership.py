"""Whether desk.toml is the owner's word. Whoever can write it can run commands as anyone who runs the desk.

Operators must be able to write the desk's folder, for SQLite's sake, so they can always put another file in its place.
What they cannot do is make one that belongs to the owner and is closed to them. That is checked on the open file.
"""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from tickets.util import files


@dataclass(frozen=True)
class SettingsFile:
    data: bytes
    doubt: str
    """Why someone besides the desk's owner may have written it, as a clause. Empty if nobody can have."""


def read(path: Path) -> SettingsFile:
    with path.open("rb") as file:
        return SettingsFile(file.read(), _doubt(path, os.fstat(file.fileno())))


def _doubt(path: Path, opened: os.stat_result) -> str:
    folder = path.parent.stat()
    if not folder.st_mode & (stat.S_IXGRP | stat.S_IXOTH):
        return ""
    if files.others_can_write(opened):
        return "others can write it"
    owners = (folder.st_uid, 0)
    if files.others_can_write(folder) and (opened.st_uid not in owners or path.lstat().st_uid not in owners):
        return "it does not belong to the desk's owner"
    return ""


def tighten(path: Path) -> bool:
    """Closes the owner's desk.toml to others, if this user may. Returns whether it was open.

    On a shared desk this happens once, and the folder is then marked. After that, an open file in this place may be
    any of the owner's that an operator filled and renamed, so it is not taken for the owner's word.
    """
    if not path.exists():
        return False
    folder, file = path.parent.stat(), path.lstat()
    is_shared = files.others_can_write(folder)
    if os.geteuid() not in (folder.st_uid, 0) or (is_shared and folder.st_mode & files.SHARED_MARK):
        return False
    is_the_owners = stat.S_ISREG(file.st_mode) and file.st_uid in (folder.st_uid, 0)
    was_open = is_the_owners and bool(_doubt(path, file))
    if was_open:
        # A new file, since an operator may still have the old one open for writing.
        files.write_whole(path, path.read_bytes(), only_we_write=True)
        os.chown(path, file.st_uid, file.st_gid, follow_symlinks=False)
    if is_shared:
        path.parent.chmod(stat.S_IMODE(folder.st_mode) | files.SHARED_MARK)
    return was_open
