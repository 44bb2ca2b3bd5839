"""desk doctor."""

import click

from desk.cli.common import current_home, say
from tickets.util.errors import DeskError
from tickets.util.text import one_line


@click.command("doctor")
def command() -> None:
    """Check the desk's health, and say what to do about each fault."""
    from desk.doctor.checkup import checkup
    from desk.doctor.findings import State

    faults = []
    for finding in checkup(current_home()):
        say(f"{finding.state:<5}  {finding.check:<12}  {one_line(finding.detail)}")
        if finding.state is State.FAULT:
            faults.append(finding.check)
    if faults:
        raise DeskError(f"The desk is unwell: see {', '.join(faults)}.")
