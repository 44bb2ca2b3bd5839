"""desk show."""

import click

from agents.engines import spend
from agents.suggestions import offers
from desk.cli.common import current_home, json_option, say, say_json, ticket_argument
from desk.views import ticket_json
from tickets import actors
from tickets.mail import compose
from tickets.operations import acting, envelopes
from tickets.util import clock
from tickets.util.text import one_line


@click.command("show")
@ticket_argument
@json_option
def command(ticket_id: int, as_json: bool) -> None:
    """Show one ticket."""
    home = current_home()
    with home.open() as store, store.snapshot():
        ticket = store.tickets.get(ticket_id)
        if as_json:
            say_json(ticket_json.for_operators(store, home.config.desk, ticket, is_whole=True))
            return
        say(f"#{ticket.id} {ticket.subject}\n{ticket.customer or 'No sender'} · {ticket.status}")
        for message in store.messages.conversation(ticket.id, with_side=True):
            writer = message.sender or message.sender_name
            say(f"\n── {message.direction} · {writer} · {clock.iso(message.date)}\n{message.text}")
            for attachment in message.attachments:
                say(f"[attached: {attachment.name}]")
        if ticket.status == "escalated" and (escalation := store.tickets.escalation(ticket)):
            say(f"\n── escalated: {escalation.reason}\n{escalation.detail}")
            if escalation.quote:
                say(f"“{escalation.quote}”")
        if draft := store.drafts.current(ticket):
            say(f"\n── draft {draft.version} by {draft.author}")
        people = envelopes.recipients_of(store, home.config.desk, ticket, draft)
        if people.to and (draft or ticket.status == "escalated"):
            say(f"To: {', '.join(people.to)}" if draft else f"\n── a reply would go\nTo: {', '.join(people.to)}")
            if people.cc:
                say(f"Cc: {', '.join(people.cc)}")
        if draft:
            if draft.side:
                say(f"Subject: {draft.side.subject}\nA side conversation: the customer does not get this.")
            for file in draft.envelope.files:
                say(f"Attached: {file.name} ({file.size:,} bytes)")
            text = draft.text if draft.side else compose.signed(home.config.desk, ticket, draft.text, actors.login())
            say(f"\n{text}\n")
            if draft.translation:
                say(f"── the model's translation\n{draft.request_translation}\n\n{draft.translation}\n")
            for follow_up in draft.follow_ups:
                say(f"Follow up: {follow_up.what}")
            for item in draft.checklist:
                say(f"[{'x' if item.answered else ' '}] {item.worker}: {item.summary}")
            for action, begun in acting.progress(store, ticket, draft):
                say(f"→ {ticket_json.action_line(action, begun)}")
            for warning in draft.warnings:
                say(f"! {warning}")
        if suggestions := offers.of_ticket(store, ticket):
            say(f"\n── suggestions, for `desk pick {ticket.id} NUMBER`")
        for number, suggestion in enumerate(suggestions, 1):
            say(f"{number}. {one_line(suggestion.title, 80)} ({suggestion.source})")
        if (spent := spend.of_ticket(store, ticket.id)).calls:
            say(f"\n{spent}")
