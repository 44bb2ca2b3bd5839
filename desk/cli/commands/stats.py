"""desk stats."""

import click

from desk.cli.common import current_home, json_option, say, say_json


@click.command("stats")
@click.option(
    "--days",
    type=click.IntRange(1, 3660),
    default=30,
    show_default=True,
    metavar="N",
    help="Today and the days before.",
)
@json_option
def command(days: int, as_json: bool) -> None:
    """Show volume, reply times, each worker's record, and cost."""
    from pydantic_core import to_jsonable_python

    from desk.stats.overview import overview
    from desk.stats.report import report

    home = current_home()
    with home.open() as store:
        figures = overview(store, home.config, days)
    if as_json:
        say_json(to_jsonable_python(figures))
    else:
        say(report(figures))
