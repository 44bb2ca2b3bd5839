"""desk demo."""

import click
from click.core import ParameterSource

from desk.cli.common import current_home, open_screen
from desk.home import Home
from tickets.util.errors import DeskError


@click.command("demo")
@click.option("--reset", is_flag=True, help="Start the sample company afresh.")
@click.pass_context
def command(context: click.Context, reset: bool) -> None:
    """Open the screen on a sample company, in a folder of its own."""
    from desk import demo as sample

    # DESK_HOME names the user's real desk, which the demo must not touch.
    is_named = context.find_root().get_parameter_source("home") is ParameterSource.COMMANDLINE
    home = current_home() if is_named else Home.at(None, "desk-demo")
    if home.exists() and not home.config.desk.demo:
        raise DeskError(f"{home.path} holds a real desk; name another folder for the demo.")
    if reset and home.exists():
        sample.remove(home)
    if not home.exists():
        sample.create(home)
    open_screen(Home(home.path))
