"""Several inboxes on one desk."""

from datetime import UTC, datetime
from email import message_from_bytes

import pytest

from agents.case.letter import letter
from desk.doctor.checkup import checkup
from desk.service.fetching import Fetcher
from desk.service.sending import Sender
from desk.stats.overview import overview
from tests.support import mail as servers
from tests.support.desk import eml
from tickets.mail.reading.parse import parse
from tickets.models import Priority
from tickets.operations import filing, intake, review, triage
from tickets.store import crosscheck, search
from tickets.util import clock
from tickets.util.errors import DeskError, Refused

SHOP = """
[inboxes.shop]
address = "hello@shop.example"
aliases = ["orders@shop.example"]
name = "The Shop"
signature = "The Shop\\n1 High Street"
"""


@pytest.fixture
def desk(desk, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", servers.SECRET)
    desk.configure(SHOP)
    return desk


async def send(desk):
    for inbox in desk.config.desk.inboxes:
        await Sender(desk.home, desk.store, "test", inbox).deliver_due()


@pytest.mark.parametrize(
    ("headers", "inbox"),
    [
        ({}, "default"),
        ({"To": "Hello@Shop.example"}, "shop"),
        ({"To": "orders+42@shop.example"}, "shop"),
        ({"To": "friend@example.org", "Cc": "hello@shop.example"}, "shop"),
        ({"Cc": "hello@shop.example"}, "default"),
    ],
)
def test_a_ticket_belongs_to_the_inbox_that_was_written_to(desk, headers, inbox):
    assert desk.ticket(desk.mail("Hello", **headers)).inbox == inbox
    assert list(crosscheck.disagreements(desk.store)) == []


async def test_a_reply_leaves_from_that_inbox_and_copies_no_other(desk):
    ticket_id = desk.drafted(To="hello@shop.example", Cc="support@example.com, bo@example.org")
    assert letter(desk.config, desk.ticket(), ["Done."]).endswith("Best regards,\nThe Shop\n1 High Street")
    review.approve(desk.store, ticket_id, "kim")
    await send(desk)
    (sent,) = [message_from_bytes(path.read_bytes()) for path in desk.outbox()]
    assert (sent["From"], sent["Cc"]) == ("The Shop <hello@shop.example>", "bo@example.org")
    assert sent["Message-ID"].endswith("@shop.example>")


def test_a_ticket_follows_its_customer_to_another_inbox_but_not_a_stranger(desk):
    ticket_id = desk.mail("Hello")
    desk.follow_up(ticket_id, "Me too", To="hello@shop.example", sender="eve@example.net")
    assert desk.ticket().inbox == "default"
    desk.follow_up(ticket_id, "Wrong address, sorry", To="hello@shop.example")
    assert desk.ticket().inbox == "shop"
    desk.follow_up(ticket_id, "Anyone?", To="support@example.com, hello@shop.example")
    assert desk.ticket().inbox == "shop"


async def test_a_removed_inbox_sends_nothing_until_a_person_moves_the_ticket(desk):
    review.approve(desk.store, desk.drafted(To="hello@shop.example"), "kim")
    with pytest.raises(Refused, match="being sent"):
        filing.move(desk.store, desk.config.desk, 1, "kim", "default")
    desk.configure("")
    await send(desk)
    assert (desk.outbox(), desk.ticket().status) == ([], "escalated")
    assert "shop is no longer in desk.toml" in desk.escalation().detail
    filing.move(desk.store, desk.config.desk, 1, "kim", "default")
    review.approve(desk.store, 1, "kim")
    await send(desk)
    assert len(desk.outbox()) == 1
    assert list(crosscheck.disagreements(desk.store)) == []


async def test_one_failing_smtp_server_holds_only_its_own_replies(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("OLD_SECRET", "expired")
    with servers.smtp_server(tmp_path) as server:
        shops = server.settings().replace("[smtp]", "[inboxes.shop.smtp]")
        desk.configure(SHOP + shops + server.settings(secret_env="OLD_SECRET"))
        for to in ("support@example.com", "hello@shop.example"):
            review.approve(desk.store, desk.drafted(To=to), "kim")
        await send(desk)
    assert [envelope.mail_from for envelope in server.received] == ["hello@shop.example"]
    assert [desk.ticket(1).status, desk.ticket(2).status] == ["sending", "waiting"]
    assert [notice.key for notice in desk.store.notices.all()] == ["smtp"]


async def test_each_inbox_is_fetched_though_another_fails(desk):
    with servers.dovecot() as server:
        shops = server.settings("shop").replace("[imap]", "[inboxes.shop.imap]")
        broken = server.settings("other", port=servers.free_port()).replace("[imap]", "[inboxes.old.imap]")
        old = '[inboxes.old]\naddress = "old@example.com"\n'
        desk.configure(old + broken + SHOP + shops + server.settings("support"))
        fetchers = [Fetcher(desk.home, inbox) for inbox in desk.config.desk.inboxes]
        for fetcher in fetchers:
            await fetcher.fetch_due()
        for login in ("support", "shop"):
            with server.client(login) as client:
                client.append("INBOX", eml("A blind copy", subject=login, To="someone@example.org"))
        for fetcher in fetchers:
            await fetcher.fetch_due()
            await fetcher.aclose()
    assert [(desk.ticket(n).subject, desk.ticket(n).inbox) for n in (1, 2)] == [
        ("support", "default"),
        ("shop", "shop"),
    ]
    (notice,) = desk.store.notices.all()
    assert notice.text.startswith("Inbox old: No mail is coming in.")


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ('[inboxes.default]\naddress = "a@example.com"', "set in \\[desk\\]"),
        ('[inboxes."My Shop"]\naddress = "a@example.com"', "lower-case"),
        ('[inboxes.shop]\naddress = "Support@example.com"', "same address"),
        ('[inboxes.shop]\nname = "Shop"', "address is missing"),
        ('time_zone = "Berlin"', "line 3.*Europe/Berlin"),
        ('hours = ["9-5"]', "line 3.*mon-fri 9:00-17:00"),
    ],
)
def test_a_slip_in_the_settings_is_named(desk, toml, complaint):
    desk.configure(toml)
    with pytest.raises(DeskError, match=complaint):
        desk.home.config  # noqa: B018


def test_business_hours_set_the_due_time(desk):
    desk.configure('hours = ["mon-fri 9:00-17:00"]\nholidays = [2026-03-09]\ntime_zone = "America/New_York"')
    desk.mail("Hello", Date="Fri, 06 Mar 2026 16:00:00 -0500")
    assert desk.ticket().due_at.isoformat() == "2026-03-10T20:00:00+00:00"


def test_business_hours_govern_the_figures(desk, monkeypatch):
    desk.configure('hours = ["mon-fri 9:00-17:00"]\ntime_zone = "UTC"')
    desk.mail("Hello", Date="Fri, 06 Mar 2026 16:00:00 +0000", Message_ID="<1@example.org>")
    headers = {"To": "ana@example.org", "Date": "Mon, 09 Mar 2026 10:00:00 +0000", "In_Reply_To": "<1@example.org>"}
    intake.receive(
        desk.store, desk.config.desk, parse(eml("Hi", sender="support@example.com", **headers)), imported=True
    )
    monkeypatch.setattr(clock, "now", lambda: datetime(2026, 3, 10, tzinfo=UTC))
    first_reply = overview(desk.store, desk.config).first_reply
    assert (first_reply.median_seconds, first_reply.within_target) == (2 * 3600, 1)


def test_a_merged_ticket_answers_from_the_inbox_last_written_to(desk):
    first, second = desk.mail("Hello"), desk.mail("Hello?", subject="Again", To="hello@shop.example")
    assert triage.merge(desk.store, second, first, "kim").inbox == "shop"


async def test_an_inbox_is_answered_from_its_part_of_the_help_centre(desk):
    desk.configure('knowledge = ["app"]\n' + SHOP + 'knowledge = ["shop"]')
    assert "knowledge/app, but there is no such folder" in next(checkup(desk.home)).detail
    for part, to in (("app", "support@example.com"), ("shop", "hello@shop.example")):
        desk.write(
            f"knowledge/{part}/invoices.md", f"# Download an invoice\n\nDownload invoices from your {part} page."
        )
        desk.mail("Where can I download my invoice?", subject=f"Invoice {len(to)}", To=to)
    await desk.run()
    suggested = [[found["source"] for found in ticket["suggestions"]] for ticket in desk.json("list")]
    assert suggested == [["shop/invoices.md"], ["app/invoices.md"]]
    assert desk.draft(2).sources == ["shop/invoices.md"]
    assert desk.draft(2).text.endswith("1 High Street")


def test_search_by_inbox_and_priority(desk):
    desk.mail("Hello"), desk.mail("Hello", To="hello@shop.example")
    triage.prioritise(desk.store, 1, "kim", Priority.URGENT)
    queries = ["inbox:default", "inbox:shop", "priority:urg", "priority:normal", "inbox:shop inbox:default"]
    found = [[ticket.id for ticket in search.find(desk.store, query, 10)] for query in queries]
    assert found == [[1], [2], [1], [2], [2, 1]]
