"""desk approve."""

from pathlib import Path

import click

from desk.cli.common import attach_option, cc_option, current_home, read_body, say, ticket_argument
from tickets import actors
from tickets.util.errors import Refused


@click.command("approve")
@ticket_argument
@click.option("--version", type=int, metavar="N", help="The draft that you read. Needed if it carries an action.")
@click.option("--body-file", type=click.Path(path_type=Path), metavar="FILE", help="Send this text instead.")
@click.option("--confirm-amount", metavar="X", help="The money that its actions move in all, as in 49.00.")
@click.option("--drop-action", type=click.IntRange(1), multiple=True, metavar="N", help="Leave out its Nth action.")
@click.option("--lower-to", metavar="X", help="Refund or credit this much instead of what was proposed.")
@click.option("--to", multiple=True, metavar="A", help="Send it to these addresses instead.")
@cc_option
@attach_option
def command(
    ticket_id: int,
    version: int | None,
    body_file: Path | None,
    confirm_amount: str | None,
    drop_action: tuple[int, ...],
    lower_to: str | None,
    to: tuple[str, ...],
    cc: tuple[str, ...],
    attach: tuple[Path, ...],
) -> None:
    """Approve a draft, carry out its actions and deliver it."""
    import asyncio

    from desk import approving
    from desk.service.dispatch import dispatch
    from tickets.mail import attachments
    from tickets.operations import acting

    home = current_home()
    request = approving.Request(
        ticket_id,
        actors.login(),
        version=version,
        amount=confirm_amount,
        text=read_body(body_file) if body_file else None,
        drop_actions=[number - 1 for number in drop_action],
        lower_to=lower_to,
        to=to or None,
        cc=cc or None,
        attach=[attachments.read(home.config.desk, path) for path in attach],
    )
    with home.open() as store:
        with store.transaction():
            ticket = store.tickets.get(ticket_id)
            draft = store.drafts.current(ticket)
            if draft and draft.actions and version is None:
                due = acting.to_confirm(store, ticket, draft)
                flags = f"--version {draft.version}" + (f" --confirm-amount {due.number}" if due else "")
                raise Refused(f"The draft carries an action: read it with `desk show {ticket_id}`, then add {flags}.")
            approval = approving.approve(store, home.config, request)
        draft = store.drafts.get(ticket_id, approval.version)
        for warning in draft.warnings if draft else []:
            say(f"Warning: {warning}", err=True)
        say("\n".join(asyncio.run(dispatch(home, store, approval))))
