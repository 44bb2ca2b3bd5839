"""Seeded random walks through every operation, for what goes wrong only where features meet."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest

from desk.views import ticket_json
from tickets import actors
from tickets.audit import erase
from tickets.audit.narrate import narrate
from tickets.audit.replay import replay
from tickets.audit.verify import verify
from tickets.lifecycle import Status
from tickets.mail.attachments import File
from tickets.models import ApprovalState, Attachment, Direction, Draft, Escalation, FollowUp, Reason
from tickets.operations import (
    composing,
    delivery,
    envelopes,
    forwarding,
    incident_mail,
    incidents,
    review,
    spam,
    splitting,
    triage,
    work,
)
from tickets.store import crosscheck
from tickets.store.incidents import IncidentState
from tickets.util import clock
from tickets.util.errors import Refused

CUSTOMERS = ["ana@example.org", "ana@example.org", "ben@example.org"]
COPIED, STRANGER, VENDOR, COLLEAGUE = "cy@example.org", "zed@example.org", "parts@vendor.example", "kim@example.com"
ASIDE = "only-for-the-vendor"


def words_of(address):
    return f"words-of-{address.partition('@')[0]}"


class Walk:
    def __init__(self, desk, seed):
        self.desk, self.store, self.settings = desk, desk.store, desk.config.desk
        self.random = random.Random(seed)
        self.leaving = []

    def ticket(self):
        last = self.store.db.execute("SELECT max(id) FROM tickets").fetchone()[0]
        return self.store.tickets.survivor(self.random.randint(max(1, last - 3), last))

    def write(self, sender, **headers):
        self.desk.mail(f"{words_of(sender)} {self.random.random()}", sender=sender, **headers)

    def answer(self, sender, direction, **headers):
        conversation = self.store.messages.conversation(self.ticket().id, with_side=True)
        for last in [each for each in conversation if each.message_id and each.direction in direction][-1:]:
            self.write(sender, subject=f"Re: {last.subject}", In_Reply_To=last.message_id, **headers)

    def do_open(self):
        self.write(self.random.choice(CUSTOMERS), subject=f"Matter {self.random.random()}", Cc=COPIED)

    def do_write_again(self):
        self.answer(self.random.choice([*CUSTOMERS, COPIED, STRANGER]), (Direction.IN, Direction.OUT))

    def do_vendor_answers(self):
        self.answer(VENDOR, (Direction.SIDE,))

    def do_colleague_answers(self):
        self.answer(COLLEAGUE, (Direction.IN,), To=self.random.choice(CUSTOMERS), Cc="support@example.com")

    def do_workers(self):
        while claim := work.claim_next(self.store, "test", "scripted"):
            draft = Draft(text="An answer.", follow_ups=[FollowUp(what="More.")] * self.random.randrange(2))
            reason = self.random.choice([None, None, None, Reason.NO_ANSWER, Reason.SENSITIVE])
            escalation = reason and Escalation(reason=reason, detail="Why.")
            work.hand_in(self.store, claim, actors.ai("supervisor"), None if reason else draft, escalation)

    def do_decide(self):
        decisions = [review.approve] * 8 + [review.undo, review.take_over, review.hand_back, review.retry]
        decisions += [triage.close, triage.wake, spam.mark, spam.bring_back, forwarding.discard]
        self.random.choice(decisions)(self.store, self.ticket().id, "sam")

    def do_edit(self):
        review.edit(self.store, self.ticket().id, "sam", "My own words.")

    def do_snooze(self):
        triage.snooze(self.store, self.ticket().id, "sam", clock.now() + timedelta(days=1))

    def do_attach(self):
        file = File(Attachment(name="a.txt", media_type="text/plain", size=1), b"a")
        envelopes.change(self.store, self.settings, self.ticket().id, "sam", attach=[file])

    def do_compose(self):
        to = [self.random.choice(CUSTOMERS)]
        composing.compose(self.store, self.settings, "sam", to=to, subject="News", text="We write first.")

    def do_forward(self):
        forwarding.forward(self.store, self.settings, self.ticket().id, "sam", to=[VENDOR], note=ASIDE)

    def do_merge(self):
        triage.merge(self.store, self.ticket().id, self.ticket().id, "sam")

    def do_split(self):
        ticket = self.ticket()
        splitting.split(self.store, self.settings, ticket.id, "sam", ticket.last_message_id)

    def do_incident(self):
        ticket = self.ticket()
        for incident in self.store.incidents.in_states(IncidentState.OPEN):
            incidents.add(self.store, incident.id, [ticket.id], "sam")
            return
        incidents.open_new(self.store, [ticket.id], "sam")

    def do_mailing(self):
        for incident in self.store.incidents.in_states(IncidentState.OPEN):
            letters = []
            for ticket in self.store.incidents.tickets(incident.id):
                stays = ticket.status not in (Status.WAITING, Status.RESOLVED) and self.random.random() < 0.4
                letters.append(incident_mail.Letter(ticket, "It is down.", ["More."] * stays))
            resolves = self.random.random() < 0.3
            incident_mail.send(self.store, incident.id, "sam", "It is down.", letters, resolves=resolves)
            if self.random.random() < 0.3:
                incident_mail.undo(self.store, incident.id, "sam")

    def do_send(self):
        """A mail stays in mid-send for a while, so that other things happen meanwhile."""
        for approval in self.store.approvals.due(clock.now()):
            if outgoing := delivery.start(self.store, self.settings, approval.id, "test"):
                assert (VENDOR in outgoing.mail.to) == (outgoing.mail.direction is Direction.SIDE)
                assert VENDOR in outgoing.mail.to or ASIDE not in outgoing.mail.text + outgoing.mail.full_text
                self.leaving.append(outgoing)
        while self.leaving and self.random.random() < 0.8:
            outgoing = self.leaving.pop()
            if self.random.random() < 0.9:
                delivery.finish(self.store, self.settings, outgoing, "smtp")
            else:
                delivery.fail(self.store, outgoing.approval, Reason.DELIVERY_FAILED, "Refused.")

    def erase(self):
        address = self.random.choice([*CUSTOMERS, COPIED, STRANGER, VENDOR])
        erase.erase(self.store, self.desk.home.outbox, address, "sam")
        stored = self.store.path.read_bytes()
        assert [trace for trace in (address, words_of(address)) if trace.encode() in stored] == []

    def step(self):
        names = [name for name in dir(self) if name.startswith("do_")]
        name = self.random.choice(names + ["do_decide"] * 5 + ["do_send", "do_workers", "do_write_again"] * 2)
        name = "erase" if self.random.random() < 0.02 else name
        with suppress(Refused):
            getattr(self, name)()

    def assert_nothing_is_stranded(self):
        for ticket in self.store.tickets.with_status(Status.NEW):
            assert ticket.last_message_id
        for ticket in self.store.tickets.with_status(Status.REVIEW):
            assert self.store.drafts.current(ticket)
        for ticket in self.store.tickets.with_status(Status.SENDING):
            assert self.store.approvals.latest(ticket.id).state in (ApprovalState.PENDING, ApprovalState.STARTED)


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_operations_leaves_a_sound_desk(desk, seed):
    desk.configure(f'aliases = ["{COLLEAGUE}"]\nhtml_replies = true\n')
    walk = Walk(desk, seed)
    walk.do_open()
    for number in range(1, 151):
        walk.step()
        walk.assert_nothing_is_stranded()
        if number % 10 == 0:
            assert list(crosscheck.disagreements(desk.store)) == []

    assert not verify(desk.store).damage
    ticket = walk.ticket()
    assert ticket_json.for_operators(desk.store, walk.settings, ticket, is_whole=True)["id"] == ticket.id
    assert narrate(replay(desk.store, ticket.id))
