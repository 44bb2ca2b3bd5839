"""What a desk knows: its workers, router, help centre, procedures and customer records."""

import math
import threading
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from agents.language.embeddings import Embed, NoModel, load_embedder
from agents.routing.intent import is_vague
from agents.routing.router import Router
from agents.settings import AgentsConfig
from agents.tools import Tool
from agents.tools.faults import Unavailable, file_fault
from agents.tools.help_centre.search import HelpCentre
from agents.tools.procedures.procedure import Procedures
from agents.tools.records.tables import records_in
from agents.workers import Worker, load_teams, load_workers, read_workers
from tickets.util.progress import Report


def checked_workers(home: Path, config: AgentsConfig) -> dict[str, Worker]:
    """Returns the desk's workers. Raises for a mistake in one's file, or if the settings name one that there is not."""
    workers = load_workers(home / "workers")
    for fault in _missing_workers(config, workers | load_teams(home / "workers")):
        raise fault
    return workers


def _missing_workers(config: AgentsConfig, workers: Collection[str]) -> list[Unavailable]:
    named = {name: f"desk.toml has [workers.{name}]" for name in config.workers}
    named |= {server.worker: f"[mcp.{name}] names the worker {server.worker}" for name, server in config.mcp.items()}
    return [
        Unavailable(f"workers/{worker}.toml", f"{where}, but the workers are {', '.join(workers)}.")
        for worker, where in named.items()
        if worker not in workers
    ]


class Resources:
    """Loading is slow and blocks: make it, and refresh it, in a thread."""

    def __init__(self, home: Path, config: AgentsConfig, report: Report = lambda _: None) -> None:
        self.home = home
        self._config = config
        self._refreshing = threading.Lock()
        self._looked_at = -math.inf
        self._reading_files = threading.Lock()
        read = read_workers(home / "workers")
        self.workers, self.teams = read.workers, read.teams
        self.worker_faults: list[Unavailable] = []
        self._folder_faults: list[Unavailable] = []
        for fault in _missing_workers(config, read.everyone):
            # A misspelt name would leave the real worker without the limits that were meant for it.
            raise fault
        self.router = Router(config.gate, home)
        self.embed: Embed | None = None
        handicap = ""
        try:
            self.embed = load_embedder(config.knowledge, report)
        except NoModel as error:
            handicap = str(error)
        self.help_centre = HelpCentre(
            home, self.embed, config.knowledge, config.reply.article_url, lambda line: report(line or handicap)
        )
        self.records = records_in(home / "records")
        self.procedures = Procedures(home / "procedures", self.records)
        self.tools: dict[str, Tool] = {tool.name: tool for tool in (self.procedures, self.help_centre, self.records)}
        # The help centre waits for the first `refresh`: indexing can take minutes, and the gate needs none of it.
        self.refresh_files()
        self.router.refresh(self.workers)

    def refresh(self) -> None:
        """Takes up edited files, so that the next ticket uses them."""
        asked_at = time.monotonic()
        with self._refreshing:
            # Tickets that waited for the lock together can share one look at the files.
            if self._looked_at > asked_at:
                return
            began = time.monotonic()
            self.refresh_files()
            self.router.refresh(self.workers)
            self.help_centre.refresh()
            self._looked_at = began

    def refresh_files(self) -> None:
        """Takes up the workers, records and procedures. A bad file is listed in `faults`, and stops no other."""
        with self._reading_files:
            folder_faults = []
            for refresh in (self._refresh_workers, self.records.refresh, lambda: self.procedures.refresh(self.workers)):
                try:
                    refresh()
                except OSError as error:
                    folder = Path(error.filename or self.home)
                    folder_faults.append(Unavailable(folder.name, f"{folder} cannot be read: {error.strerror}."))
            self._folder_faults = folder_faults

    def _refresh_workers(self) -> None:
        read = read_workers(self.home / "workers")
        mistakes = [file_fault(path, mistake) for path, mistake in read.mistakes.items()]
        self.worker_faults = mistakes + _missing_workers(self._config, read.everyone)
        self.workers, self.teams = read.workers, read.teams

    @property
    def faults(self) -> list[Unavailable]:
        return [*self._folder_faults, *self.worker_faults, *self.records.faults, *self.procedures.faults]

    def worker_in_scope(self, request: str, likeliest: str, within: Sequence[str]) -> str | None:
        """The worker for a request that the desk's own procedures or help centre clearly cover, if they do."""
        if procedure := self.procedures.best_match(request):
            return procedure.worker
        is_covered = any(passage.confident for passage in self.help_centre.search(request, within=within))
        return likeliest if is_covered and not is_vague(request) else None
