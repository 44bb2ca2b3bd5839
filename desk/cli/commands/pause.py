"""desk pause."""

import click

from desk.cli.common import current_home, say
from tickets import actors
from tickets.operations import pausing
from tickets.util.text import count


@click.command("pause")
@click.option("--resume", is_flag=True, help="Let workers act alone again.")
def command(resume: bool) -> None:
    """Stop every worker from sending or acting alone."""
    with current_home().open() as store:
        if resume:
            pausing.resume(store, actors.login())
            say("Not paused: each worker is as free as desk.toml says.")
            return
        stopped = pausing.pause(store, actors.login())
        say("Paused: nothing is sent or done without a person's approval, until `desk pause --resume`.")
        if stopped:
            say(f"{count(stopped, 'draft')} went back to review.")
