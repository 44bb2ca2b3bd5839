"""desk train."""

import click

from desk.cli.common import current_home, json_option, say, say_json
from tickets.util.text import count


@click.command("train")
@click.option("--reset", is_flag=True, help="Forget what was learnt, and go back to the shipped router.")
@json_option
def command(reset: bool, as_json: bool) -> None:
    """Teach the router from the desk's re-routes, approvals and examples."""
    from agents.case.resources import checked_workers
    from agents.routing import learning, lessons
    from agents.routing.router import Router

    home = current_home()
    with home.open() as store:
        if reset:
            (home.path / lessons.FILE).unlink(missing_ok=True)
            say("The router is as it was shipped.", err=as_json)
            return
        workers, router = checked_workers(home.path, home.config), Router(home.config.gate, home.path)
        router.refresh(workers)
        samples = learning.samples(store, router, workers)
    result = learning.contest(router, samples)
    if result.is_won:
        learning.learn(router, samples).save(home.path)
    if as_json:
        say_json(vars(result) | {"adopted": result.is_won})
    elif result.tickets < learning.FOLDS:
        say(
            f"The router stays as it is: it takes {learning.FOLDS} newly re-routed or approved tickets to test a new "
            f"one, and there {'is' if result.tickets == 1 else 'are'} {result.tickets}. "
            "Examples in workers/ apply without training."
        )
    else:
        say(
            f"Of {count(result.tickets, 'ticket')} that neither learnt from, the old router gets {result.old_right:,} "
            f"right and the new one {result.new_right:,}. "
            + ("The new one takes over from the next ticket." if result.is_won else "The old one stays.")
        )
