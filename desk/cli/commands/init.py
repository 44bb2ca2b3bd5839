"""desk init."""

import sys

import click

from desk.cli.common import current_home, say
from tickets.util.errors import DeskError


@click.command("init")
@click.option("--demo", is_flag=True, help="Fill it with the sample company.")
@click.option("--guided", is_flag=True, help="Ask for the address, the mail provider, the engine and the help centre.")
@click.option("--group", metavar="G", help="Share it with this Unix group.")
def command(demo: bool, guided: bool, group: str | None) -> None:
    """Make a new desk."""
    from desk import demo as sample
    from desk.reference import commented_settings

    home = current_home()
    if guided:
        if demo:
            raise click.UsageError("Give --guided or --demo, not both.")
        if not sys.stdin.isatty():
            raise DeskError("The questions need a terminal; without one, run `desk init` and edit desk.toml.")
        from desk.setup.guided import run

        run(home, group, say)
        return
    if demo:
        sample.create(home, group)
        say(f"Made a desk with the sample company in {home.path}. Open it with `desk`.")
        return
    home.create(commented_settings(), group)
    say(
        f"Made an empty desk in {home.path}. Next:\n"
        "  1. Set your support address and your team's name in desk.toml there.\n"
        "  2. Put your help centre's Markdown files in knowledge/.\n"
        "  3. Bring tickets in with `desk import FILE`, or connect a mailbox in desk.toml.\n"
        "  4. Run `desk`."
    )
