"""A desk is a folder. This module finds it, makes it and opens it."""

import grp
import logging
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from desk import ownership
from desk.config import Config
from tickets.store import Store
from tickets.util import files, toml
from tickets.util.errors import DeskError

log = logging.getLogger(__name__)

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

    @property
    def config(self) -> Config:
        """The settings. Commands, hosts and secrets count only if just the desk's owner can have written them."""
        return self._settings[0]

    @property
    def distrust(self) -> str:
        """Why some of the settings do not count, in sentences. Empty if all do."""
        return self._settings[1]

    def require_trusted_settings(self) -> None:
        """Raises DeskError if some settings do not count. Without its mail server, a desk would only seem to send."""
        if self.distrust:
            raise DeskError(self.distrust)

    @cached_property
    def _settings(self) -> tuple[Config, str]:
        path = self.settings_file
        if not path.exists():
            return Config(), ""
        file = ownership.read(path)
        config = toml.parse(path, file.data, Config)
        programs = (files.replaceable_program(self.path, command) for command in config.commands())
        if program := next(filter(None, programs), None):
            why = f"operators can replace {program}. The desk's owner has to move it out of the desk's folder."
        elif file.doubt and config != config.without_outside():
            why = (
                f"{file.doubt}. If the owner's next `desk doctor` says this too, they have to read the file,"
                " and then run `install -m 640 desk.toml new && mv new desk.toml` in its folder."
            )
        else:
            return config, ""
        distrust = f"The commands, hosts and secrets in {path} are not used, since {why}"
        log.warning(distrust)
        return config.without_outside(), distrust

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
        self.path.chmod(0o2770 | files.SHARED_MARK if group else 0o700)
        for name in FOLDERS:
            files.make_folder(self.path / name)
        files.write_whole(self.settings_file, settings.encode(), only_we_write=True)
        self.open().close()


def _group_id(name: str) -> int:
    try:
        return grp.getgrnam(name).gr_gid
    except KeyError:
        raise DeskError(f"There is no Unix group called {name}.") from None
