"""The files in tokens/, which hold what `desk login` was given. Only the user who signed in can read them."""

import fcntl
import hashlib
import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from tickets.mail.settings import ServerSettings
from tickets.util import files
from tickets.util.errors import DeskError

FOLDER = "tokens"


class NotOurs(DeskError):
    """The tokens are another user's."""


class Client(BaseModel):
    """The OAuth app that the company registered with its provider."""

    id: str
    secret: str = Field("", repr=False)
    tenant: str = ""
    authority: str = ""
    """Replaces the scheme and host of the provider's endpoints."""


class Grant(BaseModel):
    client: Client
    refresh_token: str = Field(repr=False)
    access_token: str = Field(repr=False)
    fresh_until: float
    """Seconds since the epoch. After this the access token is renewed before use."""


class TokenFile:
    """One login's grant. IMAP and SMTP share it, as do inboxes with the same login."""

    def __init__(self, desk_folder: Path, settings: ServerSettings) -> None:
        self._folder = desk_folder / FOLDER
        login = hashlib.sha256(settings.username.lower().encode()).hexdigest()[:16]
        self._path = self._folder / f"{settings.auth}-{login}.json"

    def prepare(self) -> None:
        """Makes the folder, for this user alone."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._require_ours()

    def exists(self) -> bool:
        if not os.path.lexists(self._folder):
            return False
        self._require_ours()
        return self._path.exists()

    def _require_ours(self) -> None:
        found = self._folder.lstat()
        if found.st_uid != os.geteuid():
            raise NotOurs(f"Only {_user(found.st_uid)}, who ran `desk login`, can use the sign-in in {self._folder}.")
        if not stat.S_ISDIR(found.st_mode):
            raise DeskError(f"{self._folder} is not a folder; remove it, and run `desk login`.")
        if found.st_mode & 0o077:
            self._folder.chmod(0o700)  # As after `chmod -R g+rw` on a shared desk.

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other threads and processes out: a refresh token that rotates must be spent only once."""
        descriptor = files.open_or_create(self._path.with_suffix(".lock"))
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def read(self) -> Grant | None:
        """None if there is none, or it is damaged, or others had access to it. The cure for each is to sign in."""
        if not self.exists():
            return None
        with self._path.open("rb") as file:
            data, opened = file.read(), os.fstat(file.fileno())
        # It names the host that secrets go to, and on a shared desk an operator can put another folder in this place.
        if opened.st_uid != os.geteuid() or opened.st_mode & 0o077:
            return None
        try:
            return Grant.model_validate_json(data)
        except ValidationError:
            return None

    def write(self, grant: Grant) -> None:
        files.write_whole(self._path, grant.model_dump_json().encode(), is_secret=True)


def _user(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"user {uid}"
