"""A desk is a folder. This module finds it, makes it and opens it."""

import grp
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from desk.config import Config
from tickets.store import Store
from tickets.util import files, toml
from tickets.util.errors import DeskError

FOLDERS = ("knowledge", "procedures", "records", "workers", "canned", "outbox")


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def at(cls, path: Path | None, name: str = "desk") -> "Home":
        """The named folder, or else the platform's user data folder."""
        return cls((path or platformdirs.user_data_path(name)).expanduser().absolute())

    @property
    def settings_file(self) -> Path:
        return self.path / "desk.toml"

    @property
    def database(self) -> Path:
        return self.path / "desk.db"

    @property
    def outbox(self) -> Path:
        return self.path / "outbox"

    def exists(self) -> bool:
        return self.settings_file.exists() or self.database.exists()

    @cached_property
    def config(self) -> Config:
        return toml.load(self.settings_file, Config) if self.settings_file.exists() else Config()

    def open(self) -> Store:
        if not self.exists():
            raise DeskError(f"There is no desk in {self.path}; make one with `desk init`, or try `desk demo`.")
        return Store(self.database)

    def check_can_create(self, group: str | None) -> None:
        if self.exists():
            raise DeskError(f"There is already a desk in {self.path}, and it was left as it is.")
        if group:
            _group_id(group)

    def create(self, settings: str, group: str | None = None) -> None:
        self.check_can_create(group)
        group_id = _group_id(group) if group else None
        self.path.mkdir(parents=True, exist_ok=True)
        if group_id is not None:
            os.chown(self.path, -1, group_id)
        self.path.chmod(0o2770 if group else 0o700)
        for name in FOLDERS:
            files.make_folder(self.path / name)
        files.write_whole(self.settings_file, settings.encode())
        self.open().close()


def _group_id(name: str) -> int:
    try:
        return grp.getgrnam(name).gr_gid
    except KeyError:
        raise DeskError(f"There is no Unix group called {name}.") from None
