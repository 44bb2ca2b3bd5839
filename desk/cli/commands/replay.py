"""desk replay."""

import textwrap

import click

from desk.cli.common import current_home, json_option, say, say_json, ticket_argument
from tickets.util import clock


@click.command("replay")
@ticket_argument
@json_option
def command(ticket_id: int, as_json: bool) -> None:
    """Print every step of a ticket, in order."""
    from tickets.audit import replay
    from tickets.audit.narrate import narrate

    with current_home().open() as store, store.snapshot():
        entries = replay.replay(store, ticket_id)
    if as_json:
        say_json([replay.as_json(entry) for entry in entries])
        return
    for step in narrate(entries):
        say(f"{step.entry.seq:>6}  {clock.iso(step.entry.at)}  {step.entry.actor:<14}  {step.title}")
        sections = step.sections
        if step.diff:
            sections = {"Changes": "\n".join(step.diff)} | {key: sections[key] for key in sections if key != "Text"}
        for heading, text in sections.items():
            say(f"{'':8}{heading}:\n{textwrap.indent(text, ' ' * 10)}")
