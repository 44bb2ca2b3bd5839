"""The workers, as data: one TOML file each. A desk's workers/ folder changes them and adds more."""

import re
from functools import lru_cache
from pathlib import Path

from agents.workers.teams import organised
from agents.workers.worker import Worker
from tickets.util import toml
from tickets.util.errors import DeskError
from tickets.util.watch import stamps

_BUILT_IN = ("billing", "technical", "account")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,29}")
_RESERVED = ("supervisor", "planner", "reviewer", "checker", "gate")


__all__ = ["Worker", "load_teams", "load_workers"]


def load_workers(folder: Path) -> dict[str, Worker]:
    """A file named after a built-in worker changes only the keys that it sets."""
    return {name: worker for name, worker in _everyone(folder).items() if not worker.members}


def load_teams(folder: Path) -> dict[str, Worker]:
    return {name: team for name, team in _everyone(folder).items() if team.members}


def _everyone(folder: Path) -> dict[str, Worker]:
    return _load(folder, tuple(stamps(folder, ".toml").items()))


@lru_cache(8)
def _load(folder: Path, files: tuple[tuple[str, str], ...]) -> dict[str, Worker]:
    """`files` has each one's name and stamp, so they are read again only after a change."""
    here = Path(__file__).parent
    workers: dict[str, Worker] = {}
    paths: dict[str, Path] = {}
    for path in [*(here / f"{name}.toml" for name in _BUILT_IN), *(folder / name for name, _ in files)]:
        name = path.stem.lower()
        if not _NAME.fullmatch(name) or name in _RESERVED:
            raise DeskError(f"{path}: name a worker's file with one plain word of its own, such as shipping.toml.")
        worker = toml.load(path, Worker, workers[name].model_dump() if name in workers else {"name": name})
        if worker.name != name:
            raise DeskError(f"{toml.where(path, ['name'])}: a worker is named after its file; remove this line.")
        workers[name], paths[name] = worker, path
    return organised(workers, paths)
