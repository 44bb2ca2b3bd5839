"""Every check, in order."""

import asyncio
import os
from collections.abc import Callable, Iterator
from functools import partial

from agents.tools.connectors.registry import Connectors
from desk.doctor import record, resources
from desk.doctor.findings import Diagnosis, Note, State, examine
from desk.doctor.help_centre import help_centre
from desk.home import Home
from desk.service.rules import load as load_rules
from tickets.mail.transport import health
from tickets.models import DEFAULT_INBOX
from tickets.operations import rules
from tickets.util.errors import DeskError
from tickets.util.text import count


def checkup(home: Home) -> Iterator[Diagnosis]:
    """A check is left out when what it needs has failed already."""
    if not home.exists():
        home.open()  # Raises, with the advice that every command gives.
    yield (settings := examine("settings", partial(_settings, home)))
    yield examine("permissions", partial(record.permissions, home))
    yield (database := examine("database", partial(record.database, home)))
    if database.state is not State.FAULT:
        with home.open() as store:
            for check in (record.journal, record.service, record.tickets, record.notices):
                yield examine(check.__name__, partial(check, store))
    if settings.state is not State.FAULT:
        yield from _resources(home)
        yield from _outside(home)


def _settings(home: Home) -> str:
    home.require_trusted_settings()
    for name, inbox in home.config.desk.inboxes.items():
        for folder in inbox.knowledge:
            if not (home.path / "knowledge" / folder).is_dir():
                raise DeskError(f"The inbox {name} is answered from knowledge/{folder}, but there is no such folder.")
    address = home.config.desk.address
    if "address" not in home.config.desk.model_fields_set:
        return Note(f"Replies would come from {address}: set address under [desk] in {home.settings_file}.")
    return f"{home.settings_file}, for {address}."


def _resources(home: Home) -> Iterator[Diagnosis]:
    yield (workers := examine("workers", partial(resources.workers, home)))
    yield (records := examine("records", partial(resources.records, home)))
    if State.FAULT not in (workers.state, records.state):
        yield examine("procedures", partial(resources.procedures, home))
    if (home.path / rules.FILE).exists():
        yield examine("rules", lambda: f"{count(len(load_rules(home)), 'rule')}.")
    yield examine("help centre", partial(help_centre, home))
    yield examine("search model", partial(resources.search_model, home))


def _outside(home: Home) -> Iterator[Diagnosis]:
    config, connectors = home.config, Connectors(home.path, home.config)
    yield from _mail(home)
    if config.engine.kind == "local":
        yield Diagnosis("engine", State.OK, "local, which calls no model.")
    else:
        yield _with_secrets(home, "engine", [*filter(None, [config.engine.key_variable])], partial(_model, home))
    if config.stripe.api_key_env:
        yield _with_secrets(home, "stripe", [config.stripe.api_key_env], lambda: connectors.stripe.health())
    for name, server in config.mcp.items():
        secrets = [*server.env, *filter(None, [server.token_env])]
        yield _with_secrets(home, f"mcp.{name}", secrets, partial(connectors.server_health, name))


def _with_secrets(home: Home, name: str, variables: list[str], check: Callable[[], str]) -> Diagnosis:
    if missing := [variable for variable in variables if not os.environ.get(variable)]:
        return _without_secret(home, name, f"Not checked, as {missing[0]} is not set here.")
    return examine(name, check)


def _without_secret(home: Home, name: str, detail: str) -> Diagnosis:
    """Only the service needs secrets. If none runs, though, the next may well be started from this shell."""
    if record.is_served(home.path / "locks"):
        return Diagnosis(name, State.NOTE, f"{detail} The running service may have it.")
    return Diagnosis(name, State.FAULT, f"{detail} Set it where `desk` or `desk run` starts.")


def _model(home: Home) -> str:
    # Imported here because the SDK takes seconds to load.
    from agents.engines.claude.health import probe

    return asyncio.run(probe(home.config.engine))


def _mail(home: Home) -> Iterator[Diagnosis]:
    states = {"ok": State.OK, "off": State.NOTE, "failed": State.FAULT}
    config = home.config
    for inbox in config.desk.inboxes:
        for found in health.check(config.imap_of(inbox), config.smtp_of(inbox), home.path):
            name = found.name.lower() if inbox == DEFAULT_INBOX else f"{inbox}.{found.name.lower()}"
            if found.state == "unchecked":
                yield _without_secret(home, name, found.detail)
            else:
                yield Diagnosis(name, states[found.state], found.detail)
