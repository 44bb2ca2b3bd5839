"""desk route."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from desk.cli.common import current_home, json_option, say, say_json
from tickets.util.errors import DeskError
from tickets.util.text import count

if TYPE_CHECKING:
    from agents.routing.models import Routing

_BATCH = 256


@click.command("route")
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def command(file: Path, as_json: bool) -> None:
    """Route JSON Lines tickets without storing them."""
    from agents.case.resources import checked_workers
    from agents.routing.router import Router
    from tickets.importers.base import Rejection
    from tickets.importers.rows import read_json_lines

    home = current_home()
    router = Router(home.config.gate, home.path)
    router.refresh(checked_workers(home.path, home.config))
    readings = read_json_lines(file)
    rejected: list[Rejection] = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while batch := list(islice(readings, _BATCH)):
            rejected += [reading for reading in batch if isinstance(reading, Rejection)]
            tickets = [reading for reading in batch if not isinstance(reading, Rejection)]
            texts = (f"{ticket.mail.subject}\n\n{ticket.mail.text}".strip() for ticket in tickets)
            for ticket, routing in zip(tickets, pool.map(router.route, texts), strict=True):
                _print(ticket.source_id, routing, home.config.supervisor.unsure, as_json)
    if rejected:
        first = rejected[0]
        raise DeskError(f"{count(len(rejected), 'line')} could not be read, first {first.where}: {first.why}")


def _print(source_id: str, routing: "Routing", unsure: float, as_json: bool) -> None:
    escalate, confidence = routing.escalation(unsure), round(routing.confidence, 4)
    if as_json:
        flag = routing.sensitive.model_dump(include={"category", "quote"}) if routing.sensitive else {}
        say_json({"id": source_id, "workers": routing.workers, "confidence": confidence, "escalate": escalate} | flag)
    else:
        say(f"{source_id}\t{'+'.join(routing.workers)}\t{confidence:.2f}\t{escalate or ''}")
