"""desk approve."""

import asyncio
from pathlib import Path

import click

from desk.cli.common import current_home, say, ticket_argument
from tickets import actors
from tickets.errors import DeskError, Refused


@click.command("approve")
@ticket_argument
@click.option("--version", type=int, metavar="N", help="The draft that you read; refused if there is a newer one.")
@click.option("--body-file", type=click.Path(path_type=Path), metavar="FILE", help="Send this text instead.")
def command(ticket_id: int, version: int | None, body_file: Path | None) -> None:
    """Approve a draft and deliver it at once."""
    from agents.editing import save_edit
    from desk.postman import Postman
    from tickets.mail import charsets, outbox
    from tickets.models import ApprovalState
    from tickets.operations import review
    from tickets.store import runners

    home, actor = current_home(), actors.login()
    text = charsets.decode(body_file.read_bytes()) if body_file else None
    with home.open() as store, runners.running(store.locks, "approve") as runner:
        postman = Postman(home, store, runner)
        with store.transaction():
            if text is not None:
                if version not in (None, store.tickets.get(ticket_id).draft_version):
                    raise Refused(f"Version {version} is not the current draft of ticket {ticket_id}.")
                version = save_edit(store, ticket_id, actor, text).draft_version
            approval = review.approve(store, ticket_id, actor, version=version)
        draft = store.drafts.get(ticket_id, approval.version)
        for warning in draft.warnings if draft else []:
            say(f"Warning: {warning}", err=True)
        asyncio.run(postman.deliver(approval.id))
        if store.approvals.get(approval.id).state is ApprovalState.FAILED:
            escalation = store.tickets.escalation(store.tickets.get(ticket_id))
            raise DeskError(escalation.detail if escalation else "The reply could not be delivered.")
        say(f"Not mailed, as no SMTP server is set: the reply is in {outbox.path(home.outbox, approval)}.")
