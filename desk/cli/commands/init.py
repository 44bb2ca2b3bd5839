"""desk init."""

import click

from desk.cli.common import current_home, say


@click.command("init")
@click.option("--demo", is_flag=True, help="Fill it with the sample company.")
@click.option("--group", metavar="G", help="Share it with this Unix group.")
def command(demo: bool, group: str | None) -> None:
    """Make a new desk."""
    from desk import demo as sample
    from desk.reference import commented_settings

    home = current_home()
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
