"""desk route."""

from pathlib import Path

import click

from desk.cli.common import current_home, json_option, say, say_json


@click.command("route")
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def command(file: Path, as_json: bool) -> None:
    """Route JSON Lines tickets without storing them."""
    from agents.routing.router import Router
    from tickets.errors import DeskError
    from tickets.importers.base import Rejection
    from tickets.importers.rows import read_json_lines

    config = current_home().config
    router = Router(config.gate)
    for reading in read_json_lines(file):
        if isinstance(reading, Rejection):
            raise DeskError(f"{reading.where}: {reading.why}")
        routing = router.route(f"{reading.mail.subject}\n\n{reading.mail.text}".strip())
        triggers = {
            "sensitive": routing.sensitive,
            "asked_for_human": routing.wants_human,
            "language": routing.foreign,
            "novel": routing.novel,
            "low_confidence": routing.confidence <= config.supervisor.unsure,
        }
        escalate = next((reason for reason, applies in triggers.items() if applies), None)
        confidence = round(routing.confidence, 4)
        if as_json:
            say_json(
                {"id": reading.source_id, "workers": routing.workers, "confidence": confidence, "escalate": escalate}
            )
        else:
            say(f"{reading.source_id}\t{'+'.join(routing.workers)}\t{confidence:.2f}\t{escalate or ''}")
