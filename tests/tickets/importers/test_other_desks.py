"""Help Scout's and Intercom's JSON, in the shapes that their API references give."""

import json

import pytest

from tickets.audit.verify import verify
from tickets.importers.run import import_paths

ANA = {"type": "customer", "first": "Ana", "last": "Silva", "email": "ana@example.org"}
KIM = {"type": "user", "first": "Kim", "last": "Lee", "email": "kim@example.com"}
VISITOR = {"type": "lead", "name": None, "email": ""}
USER = {"type": "user", "name": "Ana Silva", "email": "ana@example.org"}
ADMIN = {"type": "admin", "name": "Kim Lee", "email": "kim@example.com"}


@pytest.fixture
def take(desk, tmp_path):
    def take(content, **options):
        path = tmp_path / "export.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return import_paths(desk.store, desk.config.desk, [path], **options)

    return take


def said(desk, ticket_id=1):
    return [(message.direction, message.text) for message in desk.store.messages.conversation(ticket_id)]


def thread(minute, kind, by, body, **more):
    return {"type": kind, "createdBy": by, "body": body, "createdAt": f"2026-03-02T09:{minute:02}:00Z"} | more


def scouted(number, status, *threads):
    conversation = {"id": number, "number": number, "threads": len(threads), "subject": "Invoice", "status": status}
    return conversation | {"primaryCustomer": ANA, "_embedded": {"threads": threads[::-1]}}


ASKED = thread(0, "customer", ANA, "Hi,<br>where is my invoice &amp; receipt?", cc=["bo@example.org"])
ANSWERED = thread(5, "message", KIM, "<p>Under Settings.</p>")


@pytest.mark.parametrize("shape", ["page", "pretty page", "array", "lines", "pages"])
def test_help_scout(desk, take, shape):
    everything = scouted(
        1,
        "closed",
        ASKED | {"_embedded": {"attachments": [{"filename": "a.png"}]}},
        thread(1, "lineitem", KIM, None),
        thread(2, "note", KIM, "If x < y, ask <bo@example.com>"),
        thread(3, "message", KIM, "Never sent", state="draft"),
        ANSWERED,
    )
    statuses = [("active", [ASKED]), ("pending", [ASKED, ANSWERED]), ("active", [ASKED, ANSWERED]), ("spam", [ASKED])]
    found = [everything, *(scouted(number, status, *threads) for number, (status, threads) in enumerate(statuses, 2))]
    page = {"_embedded": {"conversations": found}, "page": {"number": 1, "totalPages": 1}}
    content = {
        "page": page,
        "pretty page": json.dumps(page, indent=2, sort_keys=True),
        "array": found,
        "lines": "\n".join(map(json.dumps, found)),
        "pages": [page],
    }[shape]
    assert take(content).rejected == []
    assert said(desk) == [
        ("in", "Hi,\nwhere is my invoice & receipt?\n[Attached in Help Scout: a.png]"),
        ("note", "If x < y, ask <bo@example.com>"),
        ("note", "Never sent"),
        ("out", "Under Settings."),
    ]
    assert (desk.ticket().customer, desk.ticket().customer_name) == ("ana@example.org", "Ana Silva")
    assert [desk.ticket(n).status for n in range(1, 6)] == ["resolved", "new", "waiting", "escalated", "resolved"]
    assert take(content).messages == 0


def test_a_later_export_adds_its_new_messages_and_a_bad_conversation_costs_only_itself(desk, take):
    take([scouted(1, "active", ASKED)])
    page = {"_embedded": {"conversations": [scouted(7, "active"), scouted(1, "pending", ASKED, ANSWERED)]}}
    report = take(page | {"_links": {"next": {"href": "?page=2"}}})
    assert (report.tickets, report.messages, desk.ticket().status) == (0, 1, "waiting")
    assert "conversation 7 comes without its messages" in report.rejected[0].why
    assert report.partial.endswith("export.json")


def part(second, kind, author, body, **more):
    return {"part_type": kind, "author": author, "body": body, "created_at": 1772442000 + second} | more


def chat(number, state, author, body, *parts):
    source = {"subject": "", "body": body, "author": author, "attachments": []}
    conversation = {"type": "conversation", "id": str(number), "created_at": 1772442000, "state": state, "title": None}
    return conversation | {"source": source, "conversation_parts": {"conversation_parts": parts}}


def test_intercom(desk, take):
    bot = {"type": "bot", "name": "Operator", "email": "operator@example.com"}
    first = chat(
        1,
        "closed",
        VISITOR,
        "<p>Can I pay yearly?</p>",
        part(1, "assignment", ADMIN, None),
        part(2, "comment", USER, "This is my address.", attachments=[{"name": "a.png", "url": "https://x.example/a"}]),
        part(3, "note_and_reopen", ADMIN, "<p>A big one.</p>"),
        part(4, "comment", USER, "This message was deleted", redacted=True),
        part(5, "close", ADMIN, "<p>Yes, under Plans.</p>"),
    )
    unanswered = chat(2, "open", USER, "<p>Help</p>", part(1, "comment", bot, "<p>We reply in a day.</p>"))
    campaign = chat(3, "open", ADMIN, "<p>How is it going?</p>", part(1, "comment", USER, "<p>It crashes.</p>"))
    assert take([first, unanswered, campaign]).rejected == []
    assert said(desk) == [
        ("in", "Can I pay yearly?"),
        ("in", "This is my address.\n[Attached in Intercom: a.png https://x.example/a]"),
        ("note", "A big one."),
        ("out", "Yes, under Plans."),
    ]
    assert [(ticket.subject, ticket.customer, ticket.status) for ticket in map(desk.ticket, (1, 2, 3))] == [
        ("Can I pay yearly?", "ana@example.org", "resolved"),
        ("Help", "ana@example.org", "new"),
        ("It crashes.", "ana@example.org", "new"),
    ]
    assert desk.ticket().created_at.isoformat() == "2026-03-02T09:00:00+00:00"
    assert take([first, unanswered, campaign]).messages == 0
    assert verify(desk.store).damage == []


def test_intercoms_list_is_refused_since_answered_chats_would_look_new(take):
    listed = chat(1, "open", USER, "<p>Help</p>")
    del listed["conversation_parts"]
    report = take({"type": "conversation.list", "conversations": [listed]})
    assert (report.tickets, "export /conversations/1" in report.rejected[0].why) == (0, True)


def test_an_export_goes_into_the_inbox_that_is_named(desk, take):
    desk.configure('[inboxes.shop]\naddress = "hello@shop.example"')
    take([scouted(1, "active", ASKED)], inbox="shop")
    assert desk.ticket().inbox == "shop"


def test_a_mail_that_is_all_subject_still_opens_its_ticket(desk, take):
    take([scouted(1, "pending", ASKED | {"body": ""}, ANSWERED)])
    assert said(desk) == [("in", ""), ("out", "Under Settings.")]
