"""The workers, as data: one TOML file each. A desk's workers/ folder changes them and adds more."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from agents.workers.teams import Misfit, organised
from agents.workers.worker import Worker
from tickets.util import salvage, toml
from tickets.util.errors import DeskError
from tickets.util.watch import stamps

_BUILT_IN = ("billing", "technical", "account")
_TOOLS = ("procedures", "help_centre", "records")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,29}")
_RESERVED = ("supervisor", "planner", "reviewer", "checker", "gate")


__all__ = ["Worker", "load_teams", "load_workers", "read_workers"]


@dataclass(frozen=True)
class WorkerFiles:
    everyone: dict[str, Worker]
    """One whose file has a mistake is here too, so that its tickets are still routed to it and wait for the file."""
    mistakes: dict[Path, str]

    @property
    def workers(self) -> dict[str, Worker]:
        return {name: worker for name, worker in self.everyone.items() if not worker.members}

    @property
    def teams(self) -> dict[str, Worker]:
        return {name: team for name, team in self.everyone.items() if team.members}


def load_workers(folder: Path) -> dict[str, Worker]:
    """Returns the desk's workers, or raises DeskError for the first file with a mistake."""
    return _without_mistakes(folder).workers


def load_teams(folder: Path) -> dict[str, Worker]:
    return _without_mistakes(folder).teams


def _without_mistakes(folder: Path) -> WorkerFiles:
    read = read_workers(folder)
    for mistake in read.mistakes.values():
        raise DeskError(mistake)
    return read


def read_workers(folder: Path) -> WorkerFiles:
    """A file named after a built-in worker changes only the keys that it sets."""
    return _read_all(folder, tuple(stamps(folder, ".toml").items()))


@lru_cache(8)
def _read_all(folder: Path, files: tuple[tuple[str, str], ...]) -> WorkerFiles:
    """`files` has each one's name and stamp, so they are read again only after a change."""
    paths = {name: Path(__file__).with_name(f"{name}.toml") for name in _BUILT_IN}
    built_in = {name: _read(path, name, None) for name, path in paths.items()}
    found, mistakes = dict(built_in), {}
    for file_name, _ in files:
        path = folder / file_name
        name = path.stem.lower()
        if not _NAME.fullmatch(name) or name in _RESERVED:
            mistakes[path] = f"{path}: name a worker's file with one plain word of its own, such as shipping.toml."
            continue
        paths[name] = path
        try:
            found[name] = _read(path, name, built_in.get(name))
        except (DeskError, OSError) as error:
            mistakes[path] = f"{path} cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
            found[name] = built_in.get(name) or _stand_in(path, salvage.texts(path, "members"))
    while True:
        try:
            return WorkerFiles(organised(found, paths), mistakes)
        except Misfit as misfit:
            mistakes.setdefault(misfit.path, str(misfit))
            name = misfit.path.stem.lower()
            found[name] = built_in.get(name) or _stand_in(misfit.path, [])


def _stand_in(path: Path, members: list[str]) -> Worker:
    """Returns as much of a worker or team as can be made out from a file with a mistake. It owns no action."""
    name = path.stem.lower()
    description = " ".join(salvage.texts(path, "description")) or name
    return Worker(name=name, description=description, examples=salvage.texts(path, "examples"), members=members)


def _read(path: Path, name: str, built_in: Worker | None) -> Worker:
    worker = toml.load(path, Worker, built_in.model_dump() if built_in else {"name": name})
    if worker.name != name:
        raise DeskError(f"{toml.where(path, ['name'])}: a worker is named after its file; remove this line.")
    for tool in set(worker.tools).difference(_TOOLS):
        raise DeskError(
            f"{toml.where(path, ['tools'])}: it names the tool {tool}, but the tools are {', '.join(_TOOLS)}."
        )
    return worker
