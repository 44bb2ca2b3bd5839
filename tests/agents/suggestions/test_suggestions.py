"""Suggestions, picks and what they teach, through the service and the commands."""

import asyncio
import json
import threading

import pytest

from agents.suggestions import offers, past_reply, picking, saving
from agents.tools.help_centre.search import HelpCentre
from desk.service.loop import serve
from tests.support.desk import eml
from tickets.audit.erase import erase
from tickets.mail.reading.parse import parse
from tickets.models import Escalation, Reason
from tickets.operations import filing, intake, review, steps, triage
from tickets.store import lessons
from tickets.util.errors import DeskError

W9 = "Our accountant needs your W-9 form before we can pay. Could you send it?"
W9_AGAIN = "Could you send your W-9 form? Our accountant needs it before paying."
BO = "Bo Lindgren <bo@example.net>"
W9_REPLY = "Hi Bo,\n\nOur W-9 is at https://example.com/w9. I noted it on order ORD-55102, Bo.\n\nBest regards,\nLee"


def suggested(desk, ticket_id, kind):
    return [each for each in offers.of_ticket(desk.store, desk.ticket(ticket_id)) if each.kind == kind]


def pick(desk, ticket_id, source):
    ticket = desk.ticket(ticket_id)
    chosen = picking.resolve(desk.store, desk.home.path, desk.config, ticket, source)
    picking.pick(desk.store, desk.config, ticket_id, "lee", chosen, ticket.last_message_id)


async def arrives(desk, body, **headers):
    ticket_id = desk.mail(body, subject="", **headers)
    await desk.run()
    return ticket_id


def history(desk, question=W9, reply=W9_REPLY):
    """Imports Bo's ticket with our reply, as ticket 1."""
    asked = eml(question, "W-9", BO, Message_ID="<q@example.net>")
    answered = eml(reply, "Re: W-9", "support@example.com", To=BO, In_Reply_To="<q@example.net>")
    for raw in (asked, answered):
        intake.receive(desk.store, desk.config.desk, parse(raw, desk.config.desk), imported=True)


async def test_every_waiting_ticket_has_three_articles_and_a_sensitive_one_has_none(stocked):
    stocked.configure('[gate.phrases]\nlegal = ["tribunal"]\n')
    for body in ("Where can I download my invoice?", "Do you sponsor marathons?", "See you at the tribunal."):
        stocked.mail(body)
    await stocked.run()
    sensitive, escalated, drafted = (ticket["suggestions"] for ticket in stocked.json("list"))
    assert (sensitive, len({each["source"] for each in escalated})) == ([], 3)
    assert (drafted[0]["kind"], drafted[0]["source"]) == ("article", "invoices.md")


async def test_a_pick_quotes_the_section_that_answers_with_no_service(stocked):
    stocked.drafted("How do I get our VAT number onto the bill?")
    assert stocked.cli("pick", 1, "knowledge/invoices.md").returncode == 0
    assert stocked.draft().sources == ["invoices.md"]
    assert "Adding a VAT number" in stocked.draft().text


@pytest.mark.parametrize(
    "source",
    [
        "../desk.toml",
        "missing.md",
        "internal/vip.md",
        ".old/vip.md",
        "7",
        "ticket:1",
        "ticket:99",
        "",
        "a" * 300 + ".md",
    ],
)
def test_a_pick_that_cannot_be_sent_is_refused(desk, source):
    desk.write("knowledge/internal/vip.md", "# Big customers\n\nGive them anything.")
    desk.write("knowledge/.old/vip.md", "# Big customers\n\nGive them anything.")
    desk.drafted()
    with pytest.raises(DeskError):
        pick(desk, 1, source)
    assert desk.draft().version == 1


async def test_an_internal_article_is_read_but_never_drafted_or_suggested(stocked):
    stocked.write("knowledge/tax.md", "---\ninternal: true\n---\n# Sending our W-9 form\n\nAsk Dana for the W-9 form.")
    await arrives(stocked, W9)
    found = [each for entry in stocked.events(kind="looked_up") for each in entry.fields["found"]]
    assert ("internal", "tax.md") in [(each["kind"], each["source"]) for each in found]
    assert "Dana" not in json.dumps(stocked.json("show", 1))


async def test_an_approved_pick_answers_the_next_such_mail_until_it_is_forgotten(stocked):
    stocked.write("knowledge/papers.md", "# Papers\n\nEverything official is at example.com/papers.")
    await arrives(stocked, W9)
    pick(stocked, 1, "papers.md")
    review.approve(stocked.store, 1, "lee")
    assert stocked.draft(await arrives(stocked, W9_AGAIN, sender=BO)).sources == ["papers.md"]
    assert {"source": "papers.md", "ticket": 1, "right": True, "question": W9} in stocked.json("knowledge", "learnt")
    stocked.cli("knowledge", "forget")
    draft = stocked.draft(await arrives(stocked, W9_AGAIN, sender="cy@example.net"))
    assert draft is None or draft.sources != ["papers.md"]


async def test_a_replaced_draft_is_not_made_again(stocked):
    question = "Can I export my clients' card numbers?"
    await arrives(stocked, question)
    assert stocked.draft().sources == ["export.md"]
    review.edit(stocked.store, 1, "lee", "Hi Ana,\n\nCard numbers never leave our payment provider.\n\nLee")
    review.approve(stocked.store, 1, "lee")
    assert stocked.draft(await arrives(stocked, question, sender=BO)) is None
    assert stocked.draft(await arrives(stocked, "How do I export my clients to Excel?")).sources == ["export.md"]


async def test_an_approval_that_was_taken_back_teaches_nothing(stocked):
    await arrives(stocked, "Where can I download my invoice?")
    review.approve(stocked.store, 1, "lee")
    review.undo(stocked.store, 1, "lee")
    await stocked.run()
    assert lessons.standing(stocked.store) == []


@pytest.mark.parametrize("settings", ["", "[knowledge]\nsearch_model = false\n"])
async def test_a_past_reply_is_suggested_without_its_customers_details(desk, settings):
    desk.configure(settings)
    history(desk)
    await arrives(desk, W9_AGAIN)
    (reply,) = suggested(desk, 2, "reply")
    assert (reply.source, desk.draft(2)) == ("ticket:1", None)
    assert reply.text == "Our W-9 is at https://example.com/w9. I noted it on order [id], [name]."
    pick(desk, 2, "1")
    assert desk.draft(2).text.startswith("Hi Ana,\n\nOur W-9")
    assert "fill in or remove [id], [name]" in " ".join(desk.draft(2).warnings)


async def test_what_was_learnt_goes_with_an_erased_customer(stocked):
    history(stocked)
    saving.save(stocked.store, stocked.home.path, "Tax forms", "See example.com/w9.", [stocked.ticket(1)])
    await arrives(stocked, W9_AGAIN)
    assert stocked.draft(2).sources == ["saved/tax-forms.md"]
    assert suggested(stocked, 2, "reply")
    erase(stocked.store, stocked.home.outbox, "bo@example.net", "lee")
    assert (suggested(stocked, 2, "reply"), lessons.standing(stocked.store)) == ([], [])
    assert stocked.store.db.table("past_replies").count == 0


@pytest.mark.parametrize("text", ["<!-- to do -->", "---\ndraft: true\n---\nPay.", "PK\0\0"])
def test_an_article_that_no_mail_would_get_is_not_saved(desk, text):
    with pytest.raises(DeskError):
        saving.save(desk.store, desk.home.path, "Tax", text, [])
    assert not list(desk.home.path.glob("knowledge/saved/*"))


def test_a_saved_text_that_says_it_is_internal_is_never_quoted(desk):
    source = saving.save(desk.store, desk.home.path, "Tax", "---\r\ninternal: true\r\n---\r\nAsk Dana.", [])
    with pytest.raises(DeskError, match="internal"):
        pick(desk, desk.drafted(), source)


def test_a_reply_is_saved_where_its_inbox_looks_and_its_blanks_are_flagged(desk):
    desk.configure('[inboxes.pro]\naddress = "pro@example.com"\nknowledge = ["pro"]\n')
    desk.drafted(text="Hi Ana,\n\nOrder ORD-55102 has the form.", To="pro@example.com")
    desk.write("knowledge/pro/plans.md", "# Plans\n\nThere is one.")
    with desk.store.transaction():
        filing.file(desk.store, desk.ticket(), "lee", "pro")
    assert "knowledge/pro/saved/tax.md" in desk.cli("knowledge", "save", 1, "--title", "Tax").stdout
    pick(desk, 1, "pro/saved/tax.md")
    assert "Fill in [id]" in desk.draft().warnings[0]


def test_a_reply_on_a_sensitive_ticket_stays_out_after_a_merge(desk):
    history(desk)
    other = desk.mail("Something else.", sender=BO)
    with desk.store.transaction():
        steps.escalate(desk.store, desk.ticket(other), "lee", Escalation(reason=Reason.SENSITIVE, detail=""))
    assert past_reply.last_of(desk.store, desk.ticket(1))
    triage.merge(desk.store, other, 1, "lee")
    assert past_reply.last_of(desk.store, desk.ticket(1)) is None


async def test_the_gate_does_not_wait_for_the_index(desk, monkeypatch):
    desk.configure('[knowledge]\nsearch_model = false\n[gate.phrases]\nlegal = ["tribunal"]\n')
    indexed, refresh = threading.Event(), HelpCentre.refresh
    monkeypatch.setattr(HelpCentre, "refresh", lambda self: indexed.wait() and refresh(self))
    for _ in range(10):
        desk.mail("Where is my invoice?")
    urgent = desk.mail("See you at the tribunal.")
    service = asyncio.create_task(serve(desk.home, once=True))
    try:
        async with asyncio.timeout(60):
            while desk.ticket(urgent).status != "escalated":
                await asyncio.sleep(0.05)
        assert desk.ticket(1).status == "new"
    finally:
        indexed.set()
        await service
    assert desk.ticket(1).status != "new"


async def test_a_search_lists_past_replies_before_its_weaker_sections(stocked):
    history(stocked)
    await arrives(stocked, W9_AGAIN)
    kinds = [each["kind"] for each in stocked.json("knowledge", "search", W9_AGAIN)]
    assert kinds[:5] == ["article", "article", "article", "reply", "article"]
