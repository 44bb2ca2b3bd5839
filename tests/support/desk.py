"""A real desk in a temporary folder, with short ways to do what tests do most."""

import json
import subprocess
import sys
from email.message import EmailMessage
from email.utils import make_msgid

from agents.case.resources import Resources
from agents.supervisor.loop import Supervisor
from desk.home import Home
from desk.service.loop import serve
from tickets import actors
from tickets.audit.replay import replay
from tickets.mail.reading.parse import parse
from tickets.models import Draft
from tickets.operations import intake, work

SETTINGS = '[desk]\naddress = "support@example.com"\n'


def eml(body, subject="Help", sender="Ana Silva <ana@example.org>", **headers):
    message = EmailMessage()
    defaults = {"From": sender, "To": "support@example.com", "Subject": subject}
    defaults["Message-ID"] = make_msgid(domain="example.org")
    for name, value in (defaults | {name.replace("_", "-"): value for name, value in headers.items()}).items():
        message[name] = value
    message.set_content(body)
    return message.as_bytes()


class Desk:
    def __init__(self, home, store):
        self.home = home
        self.store = store

    @property
    def config(self):
        return self.home.config

    def configure(self, toml):
        """Replaces all of desk.toml but its first lines, which leave the [desk] table open."""
        self.write("desk.toml", SETTINGS + toml)
        self.home = Home(self.home.path)

    def write(self, name, text):
        path = self.home.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def mail(self, body, **headers):
        """A mail arrives as if fetched. Returns the id of the ticket that it last changed."""
        intake.receive(self.store, self.config.desk, parse(eml(body, **headers)))
        return self.store.journal.entry(self.store.journal.head()[0]).ticket_id

    def follow_up(self, ticket_id, body, **headers):
        last = [message for message in self.store.messages.conversation(ticket_id) if message.message_id][-1]
        return self.mail(body, subject=f"Re: {last.subject}", In_Reply_To=last.message_id, **headers)

    def drafted(self, body="Where is my invoice?", text="It is under Settings.", **headers):
        """A ticket in review, without running an engine."""
        ticket_id = self.mail(body, **headers)
        claim = work.claim_next(self.store, "test", "scripted")
        assert claim.ticket_id == ticket_id
        work.hand_in(self.store, claim, actors.ai("supervisor"), Draft(text=text), None)
        return ticket_id

    async def run(self):
        """`desk run --once`, in this process."""
        await serve(self.home, once=True)

    async def handle(self, engine):
        """The next new ticket, through the real loop with this engine."""
        supervisor = Supervisor(engine, Resources(self.home.path, self.config), self.config)
        await supervisor.handle(self.store, work.claim_next(self.store, "test", engine.name))

    def ticket(self, ticket_id=1):
        return self.store.tickets.get(ticket_id)

    def draft(self, ticket_id=1):
        return self.store.drafts.current(self.ticket(ticket_id))

    def escalation(self, ticket_id=1):
        return self.store.tickets.escalation(self.ticket(ticket_id))

    def events(self, ticket_id=1, kind=None):
        return [entry for entry in replay(self.store, ticket_id) if kind in (None, entry.kind)]

    def outbox(self):
        return sorted(self.home.outbox.glob("*.eml"))

    def command(self, *arguments):
        return [sys.executable, "-m", "desk", "--home", str(self.home.path), *map(str, arguments)]

    def cli(self, *arguments):
        return subprocess.run(self.command(*arguments), capture_output=True, text=True, stdin=subprocess.DEVNULL)

    def json(self, *arguments):
        done = self.cli(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
