"""desk queue."""

import click

from desk.cli.common import current_home, json_option, say, say_json, say_tickets
from tickets import actors


@click.command("queue")
@click.argument("name", required=False)
@click.option("--save", metavar="QUERY", help="Save this search under that name.")
@click.option("--delete", is_flag=True, help="Delete the saved search. Its tickets stay.")
@click.option("--limit", type=click.IntRange(0, 10**12), default=50, show_default=True, metavar="N")
@json_option
def command(name: str | None, save: str | None, delete: bool, limit: int, as_json: bool) -> None:
    """List the saved queues, or the tickets in one; save or delete one."""
    from desk.views import saved_queues, ticket_json
    from tickets.util.errors import DeskError

    changes = (save is not None) + delete
    if changes > 1 or (changes and (as_json or not name)):
        raise click.UsageError("Use `desk queue [NAME]`, `desk queue NAME --save QUERY` or `desk queue NAME --delete`.")
    home, operator = current_home(), actors.login()
    with home.open() as store, store.snapshot():
        if not name:
            counts = saved_queues.counts(store, saved_queues.load(home), operator)
            if as_json:
                say_json([{"name": q.name, "query": q.search, "tickets": size} for q, size in counts.items()])
            else:
                lines = [f"{q.name:<24}  {size:>5}  {q.search or q.when_empty}" for q, size in counts.items()]
                say("\n".join(lines) or "No queue is saved; save one with `desk queue NAME --save QUERY`.")
        elif save is not None:
            say(f"Saved the queue {saved_queues.save(home, name, save).name}.")
        elif delete:
            saved_queues.delete(home, name)
            say(f"Deleted the queue {name}.")
        else:
            queue = saved_queues.require(home, name)
            if not queue.search:
                raise DeskError(queue.when_empty)
            tickets = saved_queues.tickets_in(store, queue, operator, limit)
            if as_json:
                say_json([ticket_json.for_operators(store, home.config.desk, ticket) for ticket in tickets])
            else:
                say_tickets(tickets, queue.when_empty)
