"""desk task."""

import click

from desk.cli.common import current_home, json_option, say, say_json
from desk.views import ticket_json
from tickets import actors


@click.command("task")
@click.argument("number", metavar="[N]", type=int, required=False)
@click.option("--done", is_flag=True, help="It was done elsewhere; the reply that waits for it goes out.")
@click.option("--failed", is_flag=True, help="It was not done; the reply goes back to a person.")
@click.option("--note", default="", metavar="TEXT", help="A reference or a reason, for the journal.")
@json_option
def command(number: int | None, done: bool, failed: bool, note: str, as_json: bool) -> None:
    """List the actions that wait for a person, or close one."""
    if done + failed != (number is not None) or (as_json and number is not None):
        raise click.UsageError("Use `desk task [--json]`, `desk task N --done` or `desk task N --failed`.")
    home = current_home()
    with home.open() as store:
        if number is None:
            tasks = store.actions.tasks()
            if as_json:
                say_json([{"ticket": task.ticket_id, **ticket_json.action(task.action, task)} for task in tasks])
            else:
                lines = [f"#{task.ticket_id}  {ticket_json.action_line(task.action, task)}" for task in tasks]
                say("\n".join(lines) or "No task is open.")
            return

        import asyncio

        from desk.service.dispatch import dispatch
        from tickets.operations import acting

        _, approval = acting.close_task(store, number, actors.login(), done=done, note=note)
        if done and approval:
            say("\n".join(asyncio.run(dispatch(home, store, approval))))
        else:
            say(f"Task {number} is marked as {'done' if done else 'failed'}. Nothing was mailed.")
