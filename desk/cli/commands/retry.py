"""desk retry."""

import click

from desk.cli.common import current_home, say
from tickets import actors
from tickets.util.text import count


@click.command("retry")
def command() -> None:
    """Retry the tickets that a model's fault or a budget held."""
    from agents.engines.outage import retry_held

    with current_home().open() as store:
        retried = retry_held(store, actors.login())
    if retried:
        say(f"{count(len(retried), 'ticket')} went back to the workers; the TUI or `desk run` takes it from there.")
    else:
        say("No ticket is held by a model's fault or a budget.")
