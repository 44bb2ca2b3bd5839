"""Checks on the files that the workers rely on. Unlike the service, they download and index nothing."""

from agents.case.company_guidance import read_guidance
from agents.case.resources import checked_workers
from agents.engines.claude.prompts import Prompts
from agents.language.download import cached_model
from agents.language.embeddings import load_embedder
from agents.routing.router import Router
from agents.settings.supervisor import Autonomy
from agents.tools.procedures.procedure import Procedures
from agents.tools.records.tables import Records, records_in
from agents.workers import read_workers
from desk.doctor.findings import Note
from desk.home import Home
from tickets.util.errors import DeskError
from tickets.util.text import count
from tickets.util.watch import stamps


def workers(home: Home) -> str:
    loaded = checked_workers(home.path, home.config)
    Router(home.config.gate, home.path).refresh(loaded)
    if home.config.engine.kind == "claude":
        Prompts(home.path / "prompts")
        read_guidance(home.path)
    alone = [name for name, settings in home.config.workers.items() if settings.autonomy is Autonomy.ACT_ALONE]
    named = ", ".join(f"{name} (acts alone)" if name in alone else name for name in loaded)
    if alone and not home.config.supervisor.authserv_id:
        return Note(f"{named}. Account data and actions wait for a person until [supervisor] has an authserv_id.")
    return f"{named}."


def _records(home: Home) -> Records:
    loaded = records_in(home.path / "records")
    loaded.refresh()
    return loaded


def records(home: Home) -> str:
    loaded = _records(home)
    if loaded.faults:
        raise DeskError(" ".join(map(str, loaded.faults)))
    return f"{', '.join(loaded.tables) or 'None'}."


def procedures(home: Home) -> str:
    folder = home.path / "procedures"
    loaded = Procedures(folder, _records(home))
    loaded.refresh(read_workers(home.path / "workers").workers)
    if loaded.faults:
        raise DeskError(" ".join(dict.fromkeys(map(str, loaded.faults))))
    return f"{count(len(stamps(folder, '.toml')), 'procedure')}."


def search_model(home: Home) -> str:
    if not home.config.knowledge.search_model:
        return Note("Off in desk.toml, so search works on words alone.")
    if cached_model() is None:
        return Note("Not here yet: `desk run` downloads it (23 MB), and without it search works on words alone.")
    load_embedder(home.config.knowledge, lambda _: None)
    return "Downloaded, and it loads."
