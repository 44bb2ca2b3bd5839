"""The sample company. It is data only, and takes the same way in as anyone's."""

import shutil
from pathlib import Path

from desk.home import Home
from tickets.importers.run import import_paths
from tickets.store import runners
from tickets.util import files
from tickets.util.errors import DeskError

COMPANY = Path(__file__).parent / "company"
MAIL = Path(__file__).parent / "mail"


def create(home: Home, group: str | None = None) -> None:
    home.create((COMPANY / "desk.toml").read_text("utf-8"), group)
    for source in COMPANY.glob("*/*"):
        target = home.path / source.relative_to(COMPANY)
        if not target.exists():
            files.write_whole(target, source.read_bytes())
    with home.open() as store:
        import_paths(store, Home(home.path).config.desk, [MAIL])


def remove(home: Home) -> None:
    if runners.any_alive(home.path / "locks", runners.SERVICE):
        raise DeskError(f"The demo in {home.path} is open; quit it first.")
    shutil.rmtree(home.path)
