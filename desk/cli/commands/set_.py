"""desk set."""

from dataclasses import dataclass
from datetime import datetime

import click

from desk.cli.common import current_home, say
from desk.home import Home
from tickets import actors
from tickets.lifecycle import Status
from tickets.models import Priority
from tickets.operations import filing, triage
from tickets.operations import spam as parking
from tickets.store import Store
from tickets.util import clock, when
from tickets.util.errors import Refused
from tickets.util.text import count


@dataclass(frozen=True)
class Changes:
    tags: set[str]
    untags: set[str]
    assignee: str | None
    """Empty to unassign; None to leave as it is."""
    priority: Priority | None
    inbox: str | None
    snooze_until: datetime | None
    wake: bool
    close: bool
    spam: bool
    block: bool
    not_spam: bool


@click.command("set")
@click.argument("ticket_ids", metavar="ID...", type=int, nargs=-1, required=True)
@click.option("--tag", multiple=True, metavar="T", help="Add this tag.")
@click.option("--untag", multiple=True, metavar="T", help="Remove this tag.")
@click.option("--assignee", metavar="A", help='Assign to this login; "" unassigns.')
@click.option("--priority", type=click.Choice(Priority, case_sensitive=False), help="Set the priority.")
@click.option("--inbox", metavar="NAME", help="Move to this inbox, whose address replies then leave from.")
@click.option("--snooze", metavar="WHEN", help="Snooze until then: 2h, 3d, tomorrow, tue 9 or 2027-01-04.")
@click.option("--wake", is_flag=True, help="End the snooze now.")
@click.option("--close", is_flag=True, help="Close without a reply.")
@click.option("--spam", is_flag=True, help="Park as spam.")
@click.option("--block", is_flag=True, help="With --spam: park the sender's later mail too.")
@click.option("--not-spam", is_flag=True, help="Bring back from spam, and unblock the sender.")
def command(
    ticket_ids: tuple[int, ...],
    tag: tuple[str, ...],
    untag: tuple[str, ...],
    assignee: str | None,
    priority: Priority | None,
    inbox: str | None,
    snooze: str | None,
    wake: bool,
    close: bool,
    spam: bool,
    block: bool,
    not_spam: bool,
) -> None:
    """Tag, assign, prioritise, snooze, close or park tickets. If one of them refuses, none changes."""
    moves = sum([snooze is not None, wake, close, spam, not_spam])
    if moves > 1:
        raise click.UsageError("Give only one of --snooze, --wake, --close, --spam and --not-spam.")
    if block and not spam:
        raise click.UsageError("--block goes with --spam.")
    if not (moves or tag or untag or inbox) and assignee is None and priority is None:
        raise click.UsageError("Say what to change, as in --tag vip.")
    until = None if snooze is None else when.later(snooze, clock.now())
    changes = Changes(
        _tag_names(tag), _tag_names(untag), assignee, priority, inbox, until, wake, close, spam, block, not_spam
    )
    home, ids, actor = current_home(), sorted(set(ticket_ids)), actors.login()
    with home.open() as store, store.transaction():
        for ticket_id in ids:
            try:
                _apply(home, store, ticket_id, actor, changes)
            except Refused as error:
                raise Refused(f"Nothing changed, because of ticket {ticket_id}. {error}") from error
    say(f"Changed {count(len(ids), 'ticket')}.")


def _tag_names(typed: tuple[str, ...]) -> set[str]:
    return set(" ".join(typed).lower().replace(",", " ").replace("#", " ").split())


def _apply(home: Home, store: Store, ticket_id: int, actor: str, changes: Changes) -> None:
    ticket = store.tickets.get(ticket_id)
    tags = changes.tags.union(ticket.tags) - changes.untags
    if tags != set(ticket.tags):
        triage.tag(store, ticket_id, actor, tags)
    if changes.assignee is not None:
        triage.assign(store, ticket_id, actor, changes.assignee.strip().removeprefix("@") or None)
    if changes.priority is not None:
        triage.prioritise(store, ticket_id, actor, changes.priority)
    if changes.inbox:
        filing.move(store, home.config.desk, ticket_id, actor, changes.inbox)
    if changes.snooze_until:
        triage.snooze(store, ticket_id, actor, changes.snooze_until)
    if changes.wake:
        triage.wake(store, ticket_id, actor)
    # Closing what is closed is no fault, so that a script can be run twice.
    if changes.close and ticket.status is not Status.RESOLVED:
        triage.close(store, ticket_id, actor)
    if changes.spam:
        parking.mark(store, ticket_id, actor, block=changes.block)
    if changes.not_spam:
        parking.bring_back(store, ticket_id, actor)
