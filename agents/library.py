"""What a desk knows: its workers, router, help centre, procedures and customer records."""

import threading
from pathlib import Path

from agents.config import AgentsConfig
from agents.knowledge.help_centre import HelpCentre
from agents.knowledge.meaning import Embed, NoModel, load_embedder
from agents.knowledge.progress import Report
from agents.routing.router import Router
from agents.tools import Tool
from agents.tools.procedures import Procedures
from agents.tools.records import Records
from agents.workers import load_workers
from tickets.errors import DeskError


class Library:
    """Loading is slow and blocks: make it, and refresh it, in a thread."""

    def __init__(self, home: Path, config: AgentsConfig, report: Report = lambda _: None) -> None:
        self.home = home
        self._config = config
        self._refreshing = threading.Lock()
        self.workers = load_workers(home / "workers")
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
        with self._refreshing:
            self.workers = load_workers(self.home / "workers")
            self._check_names()
            self.router.refresh(self.workers)
            self.records.refresh()
            self.procedures.refresh(self.workers)
            self.help_centre.refresh()

    def _check_names(self) -> None:
        for name in self._config.workers.keys() - self.workers.keys():
            raise DeskError(f"desk.toml has [workers.{name}], but the workers are {', '.join(self.workers)}.")
        for worker in self.workers.values():
            for tool in set(worker.tools) - self.tools.keys():
                path = self.home / "workers" / f"{worker.name}.toml"
                raise DeskError(f"{path} names the tool {tool}, but the tools are {', '.join(self.tools)}.")

    def worker_in_scope(self, request: str, likeliest: str) -> str | None:
        """The worker for a request that the desk's own procedures or help centre clearly cover, if they do."""
        if procedure := self.procedures.best_match(request):
            return procedure.worker
        return likeliest if any(passage.confident for passage in self.help_centre.search(request)) else None
