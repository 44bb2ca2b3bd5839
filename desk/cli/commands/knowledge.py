"""desk knowledge."""

import click


@click.group("knowledge")
def command() -> None:
    """Work with the help centre in knowledge/."""
