import base64
import random
from datetime import timedelta

import pytest

from tests.support import acting, audit
from tests.support.audit import files_holding
from tests.support.messages_api import MessagesApi
from tickets.audit.erase import erase
from tickets.audit.narrate import narrate
from tickets.audit.verify import verify
from tickets.mail.reading.parse import parse
from tickets.models import Draft
from tickets.operations import delivery, intake, review, triage, work
from tickets.store import edits, search
from tickets.store.faults import StoreFault
from tickets.util.errors import ClaimLost, Refused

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


@pytest.mark.parametrize(
    "other",
    [
        *(start + ADDRESS for start in ("jo.", "x", "o'", "jo_", "r&", "to=", "jo--")),
        f"{ADDRESS}.org",
        f"{ADDRESS}-mail.org",
    ],
)
def test_a_longer_address_is_somebody_else(desk, other):
    audit.send(desk, desk.drafted(f"Write to {other}.", sender=other))
    before = desk.events()
    erase(desk.store, desk.home.outbox, ADDRESS, "kim")
    assert (desk.events(), len(desk.outbox()), verify(desk.store).damage) == (before, 1, [])


@pytest.mark.parametrize(
    ("written", "left"),
    [
        (f"See {ADDRESS}--he knows.", "See [erased]--he knows."),
        (f"See\n'{ADDRESS}' or\n-{ADDRESS}", "See\n'[erased]' or\n-[erased]"),
        (f"See _{ADDRESS}_", "See _[erased]_"),
        (f"请联系{ADDRESS}谢谢", "请联系[erased]谢谢"),
        ("https://x.test/?e=zed.q%40wombat.example", "https://x.test/?e=[erased]"),
        (f"My colleague is {ZED}, on leave.", "My colleague is [erased] <[erased]>, on leave."),
        (f'Ask "quillfeather, zedekiah" <{ADDRESS}>', "Ask [erased] <[erased]>"),
        (f"Ask for Zedekiah van Quillfeather <{ADDRESS}>", "Ask for [erased] <[erased]>"),
    ],
)
def test_the_address_goes_however_it_is_written(desk, written, left):
    desk.mail(written)
    erase_zed(desk)
    assert desk.store.messages.conversation(1)[0].text == left


def test_an_address_beyond_ascii_goes_in_any_case(desk):
    raw = "From: bo@example.net\nCc: Émile@wombat.example\nSubject: Hi\n\nAsk ÉMILE@wombat.example.\n".encode()
    intake.receive(desk.store, desk.config.desk, parse(raw))
    erase(desk.store, desk.home.outbox, "Émile@wombat.example", "kim")
    assert (files_holding(desk.home.path, "wombat"), verify(desk.store).damage) == (set(), [])


def test_their_name_is_not_cut_out_of_anothers_address(desk):
    desk.mail("Hello.", sender=f"jo <{ADDRESS}>")
    desk.mail("Hello.", sender="jo.smith@example.net", Cc=ADDRESS)
    erase_zed(desk)
    assert desk.store.messages.conversation(2)[0].sender == "jo.smith@example.net"


def test_the_command_names_the_tickets_that_a_person_has_to_read(desk):
    desk.mail("My xylophone.", sender=ZED)
    desk.mail(f"FYI\n\n---------- Forwarded message ---------\nFrom: {ZED}\n\nMy xylophone.", sender="bo@example.net")
    desk.mail("Nothing of his.", sender="cy@example.net")
    desk.mail("ZEDEKIAH QUILLFEATHER sent me.", sender="di@example.net")
    for confirmation in ([], ["--yes"]):
        assert "may remain: 2, 4.\n" in desk.cli("erase", ADDRESS, *confirmation).stdout


async def test_a_refund_is_not_paid_again_after_an_erasure(desk):
    desk.write("records/charges.csv", acting.CHARGES + "ana@example.org,ch_1,49.00,USD,,no,paid\n")
    acting.approve(desk, await acting.drafted(desk, acting.proposal(amount="30")))
    await acting.carry_out(desk.home)
    assert desk.cli("task", 1, "--done").returncode == 0
    erase(desk.store, desk.home.outbox, "ana@example.org", "kim")
    again = await acting.drafted(desk, acting.proposal(amount="30"))
    assert "Only 19.00 USD remains" in desk.escalation(again).detail
    rest = desk.draft(await acting.drafted(desk, acting.proposal()))
    assert rest.actions[0].money.minor == 1900
    assert any("refund of 30.00 USD (the details were erased)" in warning for warning in rest.warnings)
    assert verify(desk.store).damage == []


def test_a_refetch_restores_nothing_but_a_new_mail_is_a_new_ticket(desk):
    raw = audit.arrive(desk, "My xylophone.", sender=ZED)
    erase_zed(desk)
    assert intake.receive(desk.store, desk.config.desk, parse(raw)) is intake.Receipt.DUPLICATE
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
