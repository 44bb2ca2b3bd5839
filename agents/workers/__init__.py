"""The workers, as data: one TOML file each. A desk's workers/ folder changes them and adds more."""

import re
from functools import lru_cache
from pathlib import Path

from pydantic import Field

from tickets.settings import Section
from tickets.util import toml
from tickets.util.errors import DeskError
from tickets.util.watch import stamps

_BUILT_IN = ("billing", "technical", "account")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,29}")
_RESERVED = ("supervisor", "planner", "reviewer", "checker", "gate")


class Worker(Section):
    name: str
    description: str = Field(min_length=1)
    """Which asks are this worker's. The planner routes by it."""
    prompt: str = ""
    """What a language model is told about this worker's abilities and limits."""
    tools: list[str] = ["procedures", "help_centre", "records"]
    examples: list[str] = []
    """Requests that belong to this worker, for the local router."""
    clarify: str = "Could you tell me a little more about what you need?"
    """What the local engine asks when a request is too vague to answer."""


def load_workers(folder: Path) -> dict[str, Worker]:
    """A file named after a built-in worker changes only the keys that it sets."""
    return dict(_load(folder, tuple(stamps(folder, ".toml").items())))


@lru_cache(8)
def _load(folder: Path, files: tuple[tuple[str, str], ...]) -> dict[str, Worker]:
    """`files` has each one's name and stamp, so they are read again only after a change."""
    here = Path(__file__).parent
    workers: dict[str, Worker] = {}
    for path in [*(here / f"{name}.toml" for name in _BUILT_IN), *(folder / name for name, _ in files)]:
        name = path.stem.lower()
        if not _NAME.fullmatch(name) or name in _RESERVED:
            raise DeskError(f"{path}: name a worker's file with one plain word of its own, such as shipping.toml.")
        worker = toml.load(path, Worker, workers[name].model_dump() if name in workers else {"name": name})
        if worker.name != name:
            raise DeskError(f"{toml.where(path, ['name'])}: a worker is named after its file; remove this line.")
        workers[name] = worker
    return workers
