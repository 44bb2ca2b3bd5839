"""Makes the small desk that every later version must open whole: `python -m tests.tickets.audit.make_fixture NAME`.

Run it when the stored format grows, under a new name. A released fixture is never made again.
"""

import asyncio
import gzip
import json
import os
import sys
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from desk.home import Home
from desk.views import ticket_json
from tests.support import audit
from tests.support.desk import SETTINGS, Desk
from tests.support.messages_api import KEY, KEY_ENV, MessagesApi, finding
from tickets import events
from tickets.audit.backup import back_up
from tickets.audit.erase import erase
from tickets.audit.narrate import TITLES
from tickets.audit.replay import as_json
from tickets.events import Content
from tickets.models import ActionState, Arrival, Direction, Mail, Priority, Reason
from tickets.operations import acting, delivery, intake, pausing, review, triage, work
from tickets.store import edits, mailboxes
from tickets.util import clock

FIXTURES = Path(__file__).parent / "fixtures"
ARTICLE = "# Charged twice\n\nWhen the checkout page crashes, a payment can be taken twice. We refund the second.\n"
CHARGES = "email,id,amount,currency\nana@example.org,ch_1,49.00,USD\n"
BUG = {"kind": "bug_report", "target": "", "amount": "", "details": "The checkout page crashes."}


def through_the_loop(desk):
    """The real supervisor and engine, so that their events have their real shapes."""
    desk.write("knowledge/charged-twice.md", ARTICLE)
    desk.write("records/charges.csv", CHARGES)
    os.environ[KEY_ENV] = KEY
    with MessagesApi() as api:
        api.defaults["technical"] = lambda call: finding(call, actions=[BUG])
        desk.configure("[knowledge]\nsearch_model = false\n" + api.settings())
        desk.mail("The checkout page crashed with an error, and now I have been charged twice.", subject="Checkout")
        asyncio.run(desk.run())
    audit.send(desk, 1)


def with_people(desk):
    store = desk.store
    ticket_id = desk.drafted(sender="Bo Lind <bo@example.net>", subject="Faktura – mars")
    review.request_revision(store, ticket_id, "sam", "Give the link.")
    claim = work.claim_next(store, "gone", "local")
    work.append(store, claim, "ai:billing", events.WorkerFailed(1, Content.of("It timed out.")))
    work.release_abandoned(store)
    review.take_over(store, ticket_id, "sam")
    review.hand_back(store, ticket_id, "sam")
    review.reroute(store, ticket_id, "sam", ["account"])
    audit.hand_in(desk, "It is under Settings > Invoices.")
    triage.snooze(store, ticket_id, "sam", clock.now() + timedelta(days=1))
    triage.wake(store, ticket_id, "kim")
    triage.assign(store, ticket_id, "sam", "kim")
    triage.tag(store, ticket_id, "sam", ["vat"])
    triage.prioritise(store, ticket_id, "sam", Priority.HIGH)
    triage.add_note(store, ticket_id, "kim", "Bo rang as well.")
    audit.approve(desk, ticket_id)
    review.undo(store, ticket_id, "sam")
    twin = desk.mail("Never mind.", sender="bo@example.net", subject="Another")
    triage.close(store, twin, "sam")
    triage.merge(store, twin, ticket_id, "sam")
    audit.hand_in(desk, "All right. It is under Settings > Invoices.")
    edits.keep(store, ticket_id, "kim", edits.Edit("Hej Bo,", desk.ticket(ticket_id).last_message_id))


def with_setbacks(desk):
    store = desk.store
    ticket_id = desk.mail("Please refund me.", sender="cy@example.net")
    audit.hand_in(desk, "We have refunded 49.00 USD.", [audit.REFUND])
    approval = audit.approve(desk, ticket_id)
    (task,) = audit.begin_actions(desk, approval)
    acting.try_again(store, task)
    acting.settle(store, task, "sam", ActionState.DONE, "Done.")
    delivery.start(store, desk.config.desk, approval.id, "test")
    delivery.postpone(store, approval, clock.now(), "451 Try again later.")
    delivery.start(store, desk.config.desk, approval.id, "test")
    delivery.fail(store, approval, Reason.DELIVERY_FAILED, "550 No such user.")
    review.retry(store, ticket_id)
    audit.hand_in(desk, "Is this address right?")


def with_erasures(desk):
    audit.refunded(desk, sender="Di Erased <di@example.net>", files={"card.png": b"PNG"})
    audit.refunded(desk, "My xylophone lessons.", sender="ed@example.net", Cc="di@example.net", files={"a.txt": b"A"})
    erase(desk.store, desk.home.outbox, "di@example.net", "kim")


def with_the_rest(desk):
    store = desk.store
    desk.mail("I am away.", sender="fay@example.net", Auto_Submitted="auto-replied")
    intake.receive(store, desk.config.desk, Arrival(Mail(subject="A row", text="It has no sender.")), imported=True)
    ours = Mail(direction=Direction.OUT, to=["support@example.com", "gus@example.net"], subject="News", text="Hello.")
    intake.receive(store, desk.config.desk, Arrival(ours), imported=True)
    pausing.pause(store, "sam")
    pausing.resume(store, "sam")
    pausing.pause(store, "kim")
    with store.transaction():
        mailboxes.save(store, mailboxes.Cursor(store.messages.fingerprint("INBOX"), "imap.example.com 1", 7, 3))
        mailboxes.remember_past(store, [store.messages.fingerprint("an old mail")])


def as_read(desk):
    """What this version reads from the desk. A later one may read more, but nothing else."""
    tickets = desk.store.tickets.where("true ORDER BY id")
    read = {
        "head": desk.store.journal.head()[1].hex(),
        "tickets": [ticket_json.whole(desk.store, ticket) for ticket in tickets],
        "replays": [[as_json(entry) for entry in desk.events(ticket.id)] for ticket in tickets],
    }
    return json.loads(json.dumps(read))


def make(name):
    with TemporaryDirectory() as folder:
        home, copy = Home(Path(folder) / "desk"), Path(folder) / "copy.db"
        home.create(SETTINGS)
        with home.open() as store:
            desk = Desk(home, store)
            for part in (through_the_loop, with_people, with_setbacks, with_erasures, with_the_rest):
                part(desk)
            assert not [table.name for table in store.db.tables if not table.count], "every table needs a row"
            assert {kind for (kind,) in store.db.execute("SELECT kind FROM events")} == set(TITLES)
            back_up(store, copy)
            made = {"db": copy.read_bytes(), "json": json.dumps(as_read(desk), indent=1).encode()}
    for ending, data in made.items():
        assert not any(str(path).encode() + b"/" in data for path in (folder, Path.cwd(), Path.home()))
        (FIXTURES / f"{name}.{ending}.gz").write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    make(sys.argv[1])
