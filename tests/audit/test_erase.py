import base64
import random
from datetime import timedelta

import pytest

from tests.support import audit
from tests.support.audit import files_holding
from tests.support.messages_api import MessagesApi
from tickets.audit.erase import erase
from tickets.audit.narrate import narrate
from tickets.audit.verify import verify
from tickets.errors import ClaimLost, Refused
from tickets.mail.parse import parse
from tickets.models import Draft
from tickets.operations import delivery, intake, review, triage, work
from tickets.store import edits, search
from tickets.store.faults import StoreFault

ZED = "Zedekiah Quillfeather <Zed.Q@wombat.example>"
ADDRESS = "zed.q@wombat.example"
PASSPORT = b"passport-no-" * 12
TRACES = ("zedekiah", "quillfeather", "wombat", "xylophone", "passport", base64.b64encode(PASSPORT)[:40].decode())


def erase_zed(desk):
    traces = erase(desk.store, desk.home.outbox, ADDRESS.upper(), "kim")
    assert files_holding(desk.home.path, *TRACES) == set()
    assert verify(desk.store).damage == []
    return traces


def zeds_refund(desk):
    files = {"passport.png": PASSPORT}
    return audit.refunded(desk, "My xylophone was charged twice.", sender=ZED, subject="Xylophone", files=files)


def test_a_byte_search_finds_nothing_while_the_desk_is_open(desk):
    rng = random.Random(8)
    zeds_refund(desk)
    triage.add_note(desk.store, 1, "sam", "Zedekiah rang about the xylophone.")
    triage.tag(desk.store, 1, "sam", ["quillfeather"])
    edits.keep(desk.store, 1, "sam", edits.Edit("Dear Zedekiah", 1))
    (desk.home.outbox / ".interrupted.part").write_text(f"To: {ADDRESS}\n")
    # Enough rows of mixed sizes, so that pages split and rows move.
    with desk.store.transaction():
        for number in range(120):
            word, sender = ("xylophone", ZED) if number % 3 else ("invoice", f"c{number}@example.net")
            desk.mail(f"{word} {number} " * rng.randrange(1, 600), sender=sender, subject=f"{word} {number}")
    assert {needle for _, needle in files_holding(desk.home.path, *TRACES)} == set(TRACES)
    assert len(erase_zed(desk).own) == 81
    assert len(search.find(desk.store, "invoice", 100)) == 40
    assert desk.outbox() == []


async def test_model_requests_and_look_ups_are_erased(desk, monkeypatch):
    with MessagesApi() as api:
        api.attach(desk, monkeypatch)
        desk.mail("I was charged twice for my xylophone lessons, please refund one payment.", sender=ZED)
        await desk.run()
    assert "xylophone" in str(desk.events(kind="model_called"))
    erase_zed(desk)
    assert all(step.title.endswith("(erased)") for step in narrate(desk.events(kind="model_called")))


def test_amounts_times_and_approvers_stay(desk):
    zeds_refund(desk)
    before = [(entry.seq, entry.at, entry.actor) for entry in desk.events()]
    erase_zed(desk)
    assert [(entry.seq, entry.at, entry.actor) for entry in desk.events()][:-1] == before
    told = {(step.entry.actor, step.title) for step in narrate(desk.events())}
    assert told >= {
        ("desk:intake", "The customer wrote (erased)"),
        ("sam", "Approved draft 2"),
        ("desk:service", "Action 1 as a task for a person: refund of 49.00 USD (erased)"),
        ("kim", "The customer was erased"),
    }
    shown = desk.json("show", 1)
    assert (shown["status"], shown["customer"], shown["messages"][0]["text"]) == ("resolved", None, "[erased]")


@pytest.mark.parametrize("other", ["jo.zed.q@wombat.example", "xzed.q@wombat.example", "zed.q@wombat.example.org"])
def test_a_longer_address_is_somebody_else(desk, other):
    desk.drafted(sender=other)
    before = desk.events()
    erase(desk.store, desk.home.outbox, ADDRESS, "kim")
    assert desk.events() == before


def test_a_refetch_restores_nothing_but_a_new_mail_is_a_new_ticket(desk):
    raw = audit.arrive(desk, "My xylophone.", sender=ZED)
    erase_zed(desk)
    assert intake.receive(desk.store, desk.config.desk, parse(raw)) is intake.Outcome.DUPLICATE
    assert files_holding(desk.home.path, *TRACES) == set()
    again = desk.mail("Me again.", sender=ZED, subject="Re: Help", In_Reply_To=parse(raw).mail.message_id)
    assert (again, desk.ticket(2).customer) == (2, ADDRESS)


def test_someone_copied_in_leaves_the_customers_ticket_whole(desk):
    audit.refunded(desk, f"Charged twice. My colleague is\n{ADDRESS}", Cc=ZED, files={"receipt.pdf": b"receipt"})
    traces = erase_zed(desk)
    assert (traces.own, list(traces.others)) == ([], [1])
    first, reply = desk.store.messages.conversation(1)
    assert (first.text, first.cc) == ("Charged twice. My colleague is\n[erased]", [])
    assert (reply.text, reply.to) == ("Hello,\nSorry! We have refunded 49.00 USD.", ["ana@example.org"])
    assert desk.events()[0].fields["files"] == [b"receipt"]
    assert [ticket.id for ticket in search.find(desk.store, "colleague", 5)] == [1]
    assert desk.follow_up(1, "Thanks, and one more thing.") == 1


def test_their_words_on_anothers_ticket_go_with_all_that_quotes_them(desk):
    audit.refunded(desk, Cc=ZED)
    desk.follow_up(1, "It was for the xylophone.", sender=ZED)
    audit.hand_in(desk, "Noted: the xylophone.")
    desk.follow_up(1, "As Zedekiah Quillfeather says.\n\nOn Monday, Zed wrote:\n> It was for the xylophone.")
    audit.hand_in(desk, "Thanks, both. The xylophone is covered.")
    erase_zed(desk)
    texts = [message.text for message in desk.store.messages.conversation(1)]
    assert (texts[0], *texts[2:]) == ("I was charged twice.", "[erased]", "As [erased] says.")
    assert (desk.ticket().status, desk.draft()) == ("escalated", None)
    assert [begun.action for begun in desk.store.actions.of_ticket(1)] == [audit.REFUND]
    assert "Hello" in desk.events(kind="drafted")[0].fields["draft"]["text"]


def test_merged_tickets_are_erased_together(desk):
    for subject in ("Xylophone", "Wombat"):
        desk.mail("My xylophone.", sender=ZED, subject=subject)
    triage.merge(desk.store, 2, 1, "sam")
    assert erase_zed(desk).own == [1, 2]


def test_a_worker_in_mid_ticket_cannot_write_the_text_back(desk):
    desk.mail("My xylophone.", sender=ZED)
    claim = work.claim_next(desk.store, "test", "scripted")
    erase_zed(desk)
    with pytest.raises(ClaimLost):
        work.hand_in(desk.store, claim, "ai:supervisor", Draft(text="Your xylophone"), None)


def test_a_reply_that_has_not_left_never_does(desk):
    approval = review.approve(desk.store, desk.drafted(sender=ZED), "sam", delay=timedelta(hours=1))
    erase_zed(desk)
    assert desk.store.approvals.get(approval.id).state == "void"


@pytest.mark.parametrize("actions", [[], [audit.REFUND]], ids=["reply", "refund"])
def test_it_waits_for_what_is_under_way(desk, actions):
    desk.mail("My xylophone.", sender=ZED)
    audit.hand_in(desk, "We have refunded 49.00 USD.", actions)
    approval = audit.approve(desk, 1)
    if not audit.begin_actions(desk, approval):
        delivery.start(desk.store, desk.config.desk, approval.id, "test")
    before = desk.events()
    with pytest.raises(Refused, match="ticket 1 is not settled"):
        erase(desk.store, desk.home.outbox, ADDRESS, "kim")
    assert desk.events() == before


def test_a_reader_that_pins_the_old_text_is_reported_and_erasing_again_finishes(desk):
    zeds_refund(desk)
    desk.store.db.execute("PRAGMA busy_timeout = 10")
    with desk.home.open() as reader:
        with reader.snapshot(), pytest.raises(StoreFault, match="erase again"):
            reader.journal.head()
            erase(desk.store, desk.home.outbox, ADDRESS, "kim")
        erase_zed(desk)


def test_the_command(desk):
    zeds_refund(desk)
    unsure = desk.cli("erase", ADDRESS)
    assert (unsure.returncode, "1 ticket; add --yes" in unsure.stderr, desk.ticket().customer) == (1, True, ADDRESS)
    assert "own address" in desk.cli("erase", "support@example.com", "--yes").stderr
    assert "not a mail address" in desk.cli("erase", "Zed", "--yes").stderr
    done = desk.cli("erase", ADDRESS, "--yes")
    assert done.returncode == 0
    assert all(place in done.stdout for place in ("backups", "records/", "mail server"))
    assert files_holding(desk.home.path, *TRACES) == set()
