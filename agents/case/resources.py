"""What a desk knows: its workers, router, help centre, procedures and customer records."""

import math
import threading
import time
from pathlib import Path

from agents.language.embeddings import Embed, NoModel, load_embedder
from agents.language.english import is_vague
from agents.routing.router import Router
from agents.settings import AgentsConfig
from agents.tools import Tool
from agents.tools.help_centre.search import HelpCentre
from agents.tools.procedures.procedure import Procedures
from agents.tools.records.tables import Records
from agents.workers import Worker, load_teams, load_workers
from tickets.util.errors import DeskError
from tickets.util.progress import Report


def checked_workers(home: Path, config: AgentsConfig) -> dict[str, Worker]:
    """The desk's workers. Raises if the settings name a worker, or a worker names a tool, that there is not."""
    workers, tools = load_workers(home / "workers"), (Procedures.name, HelpCentre.name, Records.name)
    for name in config.workers.keys() - workers.keys() - load_teams(home / "workers").keys():
        raise DeskError(f"desk.toml has [workers.{name}], but the workers are {', '.join(workers)}.")
    for worker in workers.values():
        for tool in set(worker.tools).difference(tools):
            path = home / "workers" / f"{worker.name}.toml"
            raise DeskError(f"{path} names the tool {tool}, but the tools are {', '.join(tools)}.")
    return workers


class Resources:
    """Loading is slow and blocks: make it, and refresh it, in a thread."""

    def __init__(self, home: Path, config: AgentsConfig, report: Report = lambda _: None) -> None:
        self.home = home
        self._config = config
        self._refreshing = threading.Lock()
        self._looked_at = -math.inf
        self.workers = checked_workers(home, config)
        self.teams: dict[str, Worker] = {}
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
        self.records = Records(home / "records")
        self.procedures = Procedures(home / "procedures", self.records, self.embed)
        self.tools: dict[str, Tool] = {tool.name: tool for tool in (self.procedures, self.help_centre, self.records)}
        self.refresh()

    def refresh(self) -> None:
        """Takes up edited files, so that the next ticket uses them."""
        asked_at = time.monotonic()
        with self._refreshing:
            # Tickets that waited for the lock together can share one look at the files.
            if self._looked_at > asked_at:
                return
            began = time.monotonic()
            self.workers = checked_workers(self.home, self._config)
            self.teams = load_teams(self.home / "workers")
            self.router.refresh(self.workers)
            self.records.refresh()
            self.procedures.refresh(self.workers)
            self.help_centre.refresh()
            self._looked_at = began

    def worker_in_scope(self, request: str, likeliest: str) -> str | None:
        """The worker for a request that the desk's own procedures or help centre clearly cover, if they do."""
        if procedure := self.procedures.best_match(request):
            return procedure.worker
        is_covered = any(passage.confident for passage in self.help_centre.search(request))
        return likeliest if is_covered and not is_vague(request) else None
