"""Writing first, recipients, files, signatures, HTML and splitting."""

from email import message_from_bytes, policy

import pytest

from desk import approving
from desk.service.sending import Sender
from tickets import actors
from tickets.audit import erase
from tickets.audit.narrate import narrate
from tickets.lifecycle import Status
from tickets.mail import attachments, recipients
from tickets.models import Draft
from tickets.operations import composing, delivery, envelopes, review, splitting, work
from tickets.store import crosscheck
from tickets.util.errors import Refused

PDF = b"%PDF-1.7\n\x00\xff invoice 4417"


@pytest.fixture
def invoice(desk, tmp_path):
    (tmp_path / "März.pdf").write_bytes(PDF)
    return attachments.read(desk.config.desk, tmp_path / "März.pdf")


async def send(desk, ticket_id=1, **changes):
    before = set(desk.outbox())
    approval = approving.approve(desk.store, desk.config, approving.Request(ticket_id, "sam", **changes))
    await Sender(desk.home, desk.store, "test").deliver(approval.id)
    (path,) = set(desk.outbox()) - before
    assert list(crosscheck.disagreements(desk.store)) == []
    return message_from_bytes(path.read_bytes(), policy=policy.default)


def compose(desk, **changed):
    mail = {"to": ["Bo Lind <Bo@example.net>"], "subject": "Your invoice", "text": "Here it is."} | changed
    return composing.compose(desk.store, desk.config.desk, "sam", **mail)


def test_a_first_mail_goes_from_the_command_line_with_its_file(desk, tmp_path, invoice):
    body = desk.write("body.txt", "Here it is.\r\n\r\nSam\r\n")
    flags = ("--subject", "Your invoice", "--body-file", body, "--attach", tmp_path / "März.pdf")
    assert desk.cli("compose", "--to", "bo@example.net", "--cc", "cy@example.net", *flags).returncode == 0
    (tmp_path / "März.pdf").unlink()
    (listed,) = desk.json("list")
    draft = listed["draft"]
    assert (listed["status"], draft["to"], draft["cc"]) == ("review", ["bo@example.net"], ["cy@example.net"])
    assert draft["text"] == "Here it is.\n\nSam"
    assert [file["name"] for file in draft["attachments"]] == ["März.pdf"]

    assert desk.cli("approve", 1, "--cc", "").returncode == 0
    mail = message_from_bytes(desk.outbox()[0].read_bytes(), policy=policy.default)
    assert (mail["Subject"], mail["To"], mail["Cc"], mail["In-Reply-To"]) == (
        "Your invoice",
        "bo@example.net",
        None,
        None,
    )
    assert [(part.get_filename(), part.get_content()) for part in mail.iter_attachments()] == [("März.pdf", PDF)]


async def test_a_first_mail_belongs_to_whoever_it_went_to_and_their_answer_joins_it(desk):
    compose(desk, to=["bo@exampel.net"])
    await desk.run()
    await send(desk, to=["bo@example.net"])
    assert desk.follow_up(1, "Thanks, but it is wrong.", sender="bo@example.net") == 1
    assert (desk.ticket().customer, desk.ticket().status) == ("bo@example.net", Status.NEW)


def test_erasure_takes_an_unsent_first_mail_and_its_file(desk, invoice):
    compose(desk, attach=[invoice])
    assert "Attached März.pdf" in [step.title for step in narrate(desk.events())]
    erase.erase(desk.store, desk.home.outbox, "bo@example.net", "sam")
    stored = desk.home.database.read_bytes()
    assert [trace for trace in (b"invoice 4417", b"bo@example.net", b"Your invoice") if trace in stored] == []
    assert list(crosscheck.disagreements(desk.store)) == []


@pytest.mark.parametrize(
    "typed", ["bo", "bo@example", "bo lind@example.net", "a@example.net b@example.net", "Bo <bo@example.net> x"]
)
def test_a_mistyped_address_is_refused(typed):
    with pytest.raises(Refused, match="is not a mail address"):
        recipients.typed([f"cy@example.net, {typed}"])


def test_addresses_are_read_as_mail_programs_copy_them():
    typed = '"Lind, Bo" <Bo@example.net>; cy@example.net,'
    assert recipients.typed([typed]) == {"bo@example.net": "Lind, Bo", "cy@example.net": ""}


def test_files_over_the_limit_are_refused_and_change_nothing(desk, tmp_path):
    desk.configure("attachment_limit_mb = 0.1\n")
    desk.drafted()
    for name, size in (("a", 60_000), ("b", 60_001), ("c", 100_001)):
        (tmp_path / name).write_bytes(bytes(size))
    with pytest.raises(Refused, match="With c the files come to"):
        attachments.read(desk.config.desk, tmp_path / "c")
    files = [attachments.read(desk.config.desk, tmp_path / name) for name in "ab"]
    with pytest.raises(Refused, match="With b the files come to"):
        envelopes.change(desk.store, desk.config.desk, 1, "sam", attach=files)
    assert (desk.draft().version, desk.events(kind="attached")) == (1, [])


def test_an_approval_of_the_draft_before_a_change_of_recipients_is_refused(desk):
    desk.drafted()
    envelopes.change(desk.store, desk.config.desk, 1, "kim", cc=["cy@example.net"])
    with pytest.raises(Refused, match="now version 2"):
        review.approve(desk.store, 1, "sam", version=1)


async def test_recipients_and_files_outlive_every_new_draft_until_the_reply_has_gone(desk, invoice):
    desk.drafted()
    envelopes.change(desk.store, desk.config.desk, 1, "sam", cc=["cy@example.net"], attach=[invoice])
    chosen = desk.draft().envelope
    review.edit(desk.store, 1, "sam", "My own words.", afresh=True)
    review.replace_draft(desk.store, 1, "sam", Draft(text="An article."), desk.ticket().last_message_id)
    review.request_revision(desk.store, 1, "sam", "Shorter.")
    work.send_alone(desk.store, work.claim_next(desk.store, "test", "scripted"), actors.ai("x"), Draft(text="Short."))
    assert (desk.ticket().status, desk.draft().envelope) == (Status.REVIEW, chosen)

    assert (await send(desk))["Cc"] == "cy@example.net"
    review.edit(desk.store, 1, "sam", "One more thing.")
    assert desk.draft().envelope.files == []


def test_a_send_that_was_cut_off_is_finished_with_the_same_bytes(desk, invoice):
    desk.configure("html_replies = true\n")
    compose(desk, attach=[invoice])
    outgoing = delivery.start(desk.store, desk.config.desk, review.approve(desk.store, 1, "sam").id, "gone")
    assert [each.raw for each in delivery.abandoned(desk.store)] == [outgoing.raw]


async def test_html_replies_quote_the_last_message_and_keep_text_as_text(desk, invoice):
    desk.configure("html_replies = true\n")
    desk.drafted("Is <b>this</b> right?\n--=_desk--", "Yes & see https://example.com/a?b=1&c=2.")
    mail = await send(desk, attach=[invoice])
    plain, html = (mail.get_body([form]).get_content() for form in ("plain", "html"))
    assert "Ana Silva <ana@example.org> wrote:\n> Is <b>this</b> right?" in plain.replace("\r", "")
    assert '<a href="https://example.com/a?b=1&amp;c=2">' in html
    assert "Is &lt;b&gt;this&lt;/b&gt; right?" in html.partition("<blockquote")[2]
    assert [part.get_content() for part in mail.iter_attachments()] == [PDF]


@pytest.mark.parametrize(
    ("text", "signed"),
    [
        ("Done.\n\nBest,\nSupport", "Done.\n\nBest,\nSam\nAcme"),
        ("Done.", "Done.\n\nSam\nAcme"),
        ("Done.\nSam\nAcme", "Done.\nSam\nAcme"),
    ],
)
async def test_a_plain_reply_bears_its_approvers_signature_once(desk, text, signed):
    desk.configure('signatures = {sam = "Sam\\nAcme", kim = "Kim"}\n')
    desk.drafted(text=text)
    assert (await send(desk)).get_content().replace("\r", "").strip() == signed


async def test_a_split_message_gets_its_own_ticket_and_leaves_the_first_answered(desk):
    desk.drafted()
    await send(desk)
    desk.follow_up(1, "Also, I cannot log in.", Message_ID="<second@example.org>")
    opened = splitting.split(desk.store, desk.config.desk, 1, "sam", desk.ticket().last_message_id, "Login")

    assert (opened.subject, opened.customer, opened.status) == ("Login", "ana@example.org", Status.NEW)
    assert [message.text for message in desk.store.messages.conversation(2)] == ["Also, I cannot log in."]
    assert (len(desk.store.messages.conversation(1)), desk.ticket().status) == (2, Status.WAITING)
    assert desk.mail("Still not.", In_Reply_To="<second@example.org>") == 2
    assert list(crosscheck.disagreements(desk.store)) == []
    with pytest.raises(Refused, match="the only mail"):
        splitting.split(
            desk.store, desk.config.desk, desk.mail("Hi.", subject="New"), "sam", desk.ticket(3).last_message_id
        )
