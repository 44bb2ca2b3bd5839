"""The local engine in the real loop, with the real search. Most tests fix the router's reading beforehand."""

import pytest

from agents.language.english import gist
from agents.routing.models import Routing, Topic
from agents.routing.router import Router
from tickets.models import Reason
from tickets.operations import review

RENEWAL = """
worker = "billing"
examples = ["When does my subscription renew?", "What date is my next payment due?"]
reply = "Plans renew on the first of the month."
"""
TWICE = """
worker = "billing"
examples = ["I was charged twice.", "You billed me double."]
reply = "Sorry: our bank returns a duplicate payment by itself."
"""
REFUND = """
title = "Small refund"
worker = "billing"
examples = ["Please refund my last payment", "I would like my money back"]
record = "charges"
when = ["amount <= 100"]
reply = "I have refunded ${amount}."
action = "refund"
"""
TRACK = 'worker = "account"\nexamples = ["Where is my order?"]\nreply = "Orders take two days."'
CHARGES = """email,id,date,amount
ana@example.org,ch_1,2026-01-09,150.00
ana@example.org,ch_2,2026-03-05,18.50
ana@example.org,ch_3,2026-03-12,64.00
"""
REMINDERS = "Our clients never get their SMS reminders."
CANCELLING = "How do I cancel my subscription?"


@pytest.fixture
def routed(monkeypatch):
    """Sets what the router says: for each worker its score, and its words unless they are the whole mail."""

    def set_to(confidence=0.97, **workers):
        def route(text):
            found = {
                name: value if isinstance(value, tuple) else (value, gist(text)) for name, value in workers.items()
            }
            return Routing(
                workers=list(found),
                confidence=confidence,
                scores={name: score for name, (score, _) in found.items()},
                topics=[Topic(worker=name, quote=quote, lead=quote) for name, (_, quote) in found.items()],
            )

        monkeypatch.setattr(Router, "__init__", lambda self, *_: setattr(self, "route", route))
        monkeypatch.setattr(Router, "refresh", lambda *_: None)

    return set_to


async def handled(desk, body, subject=""):
    desk.mail(body, subject=subject)
    await desk.run()
    return desk.ticket()


async def answered_and_followed_up(desk, body, follow_up):
    await handled(desk, body, subject="Question")
    review.approve(desk.store, 1, "lee")
    await desk.run()
    desk.follow_up(1, follow_up)
    await desk.run()
    return desk.ticket()


async def test_a_mail_gets_a_letter_that_quotes_the_help_centre(stocked):
    stocked.configure('[reply]\narticle_url = "https://help.example.com/{slug}"\n')
    ticket = await handled(stocked, "Hello,\n\nWhere can I download last month's invoice?\n\nThanks,\nAna")
    assert (ticket.status, stocked.draft().sources) == ("review", ["invoices.md"])
    assert stocked.draft().text == (
        "Hi Ana,\n\nEvery invoice is under Settings > Billing > History, as a PDF.\n\n"
        "More on this: https://help.example.com/invoices\n\nBest regards,\nSupport"
    )


async def test_no_answer_still_offers_the_nearest_passages(stocked, routed):
    routed(technical=0.99)
    ticket = await handled(stocked, "Is there a waiting list for classes that are full?")
    assert (ticket.reason, stocked.draft()) == (Reason.NO_ANSWER, None)
    assert [(found.kind, found.confident) for found in stocked.escalation().evidence] == [("article", False)] * 3


@pytest.mark.parametrize(
    "body",
    [
        "Where can I download my invoice? Also, how do I cancel my subscription?",
        "Where can I download my invoice? How do I cancel my subscription?",
        "Where can I download my invoice, and how do I cancel my subscription?",
        "Two things:\n\n1. Where can I download my invoice?\n2. How do I cancel my subscription?",
    ],
)
async def test_two_asks_for_one_worker_are_both_answered(stocked, body):
    await handled(stocked, body)
    draft = stocked.draft()
    assert draft.sources == ["invoices.md", "cancelling.md"]
    assert [(item.worker, item.answered) for item in draft.checklist] == [("billing", True)] * 2


@pytest.mark.parametrize("second", ["Also, do you have a discount for charities?", "Do you offer charity discounts?"])
async def test_half_an_answer_is_never_passed_as_a_whole_one(stocked, second):
    ticket = await handled(stocked, f"Where can I download my invoice? {second}")
    assert ticket.reason is Reason.NO_ANSWER
    assert [item.answered for item in stocked.draft().checklist] == [True, False]
    assert f"come back to you: “{second}”" in stocked.draft().text


@pytest.mark.parametrize("more", ["Any ideas?", "I also tried logging out.", "Can you fix it, and what does it mean?"])
async def test_more_about_the_same_thing_is_no_second_ask(stocked, more):
    ticket = await handled(stocked, f"My Google Calendar shows error SYNC-401. {more}")
    assert (ticket.status, len(stocked.draft().checklist)) == ("review", 1)


async def test_the_reviewer_adds_the_worker_whose_procedure_the_plan_missed(stocked, routed):
    routed(technical=(0.99, REMINDERS), account=(0.99, "I forgot my password."))
    stocked.write("procedures/twice.toml", TWICE)
    ticket = await handled(stocked, f"{REMINDERS} I forgot my password. And I've been charged twice.")
    assert (ticket.status, ticket.workers) == ("review", ["technical", "account", "billing"])
    assert [entry.fields["decision"] for entry in stocked.events(kind="reviewed")] == ["revise", "approve"]
    text = stocked.draft().text
    assert text.index("duplicate payment") < text.index("country code")


async def test_a_procedure_settles_whose_ask_it_is(stocked, routed):
    routed(account=0.99)
    stocked.write("procedures/renewal.toml", RENEWAL)
    ticket = await handled(stocked, "When does my subscription renew?")
    assert (ticket.status, ticket.workers) == ("review", ["billing"])


async def test_a_refund_procedure_does_not_cover_the_bug_that_caused_the_charge(stocked, routed):
    routed(billing=0.99, technical=0.98)
    stocked.write("procedures/twice.toml", TWICE)
    ticket = await handled(stocked, "A checkout bug charged me twice.")
    assert ticket.reason is Reason.NO_ANSWER
    assert [(item.worker, item.answered) for item in stocked.draft().checklist] == [
        ("billing", True),
        ("technical", False),
    ]


async def test_a_passing_mention_that_the_router_doubted_does_not_hold_up_the_answer(stocked, routed):
    question = "How do I put the booking form on my WordPress website?"
    routed(0.7, billing=(0.7, "We became customers in spring."), technical=(0.99, question))
    ticket = await handled(stocked, f"We became customers in spring. {question}")
    assert (ticket.status, stocked.draft().sources) == ("review", ["widget.md"])
    assert stocked.draft().warnings == []


async def test_a_desk_that_set_its_routing_confidence_keeps_the_warning(stocked, routed):
    stocked.configure("[supervisor]\nconfident = 0.9\n")
    routed(0.7, technical=0.99)
    await handled(stocked, "How do I put the booking form on my WordPress website?")
    assert "Routing is only 70% sure" in stocked.draft().warnings[0]


@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        (
            "confident = 0.999\nguess = 0.3",
            ["A guess: check that “Invoices and receipts › Downloading an invoice” answers this."],
        ),
        ("confident = 0.999", None),
    ],
)
async def test_an_unsure_match_is_a_guess_unless_the_desk_set_only_confident(stocked, routed, settings, warnings):
    stocked.configure(f"[knowledge]\n{settings}\n")
    routed(billing=0.99)
    await handled(stocked, "Where can I download my invoice?")
    assert (stocked.draft() and stocked.draft().warnings) == warnings


async def test_the_help_centre_keeps_a_ticket_in_scope_that_the_router_cannot_place(stocked, routed):
    routed(0.2, technical=0.4)
    assert (await handled(stocked, REMINDERS)).status == "review"
    stocked.mail("My invoice is wrong.", subject="")
    await stocked.run()
    assert stocked.ticket(2).reason is Reason.LOW_CONFIDENCE


async def test_a_vague_request_gets_a_question_and_not_the_nearest_article(stocked, routed):
    routed(0.8, billing=0.9)
    await handled(stocked, "My invoice is wrong.")
    assert "which charge or invoice" in stocked.draft().text
    assert stocked.draft().sources == []


async def test_thanks_gets_a_welcome(stocked):
    ticket = await answered_and_followed_up(stocked, "Where can I download my invoice?", "Thanks, that worked!")
    assert (ticket.status, ticket.workers) == ("review", ["billing"])
    assert "You're welcome" in stocked.draft().text


async def test_advice_that_did_not_help_is_not_sent_again(stocked, routed):
    routed(technical=0.99)
    ticket = await answered_and_followed_up(stocked, "How do I export my clients to Excel?", "It still doesn't work.")
    assert (ticket.reason, stocked.draft()) == (Reason.NO_ANSWER, None)


async def test_a_follow_up_does_not_get_more_of_the_article_that_did_not_help(stocked, routed):
    routed(account=0.99)
    await answered_and_followed_up(stocked, "I forgot my password. How do I reset it?", "I tried, but nothing happens.")
    assert stocked.draft() is None
    assert stocked.ticket().reason is Reason.NO_ANSWER


async def test_advice_that_the_customer_has_tried_is_flagged(stocked, routed):
    routed(account=0.99)
    await handled(stocked, "The password reset email never arrives. I've already checked spam.")
    assert stocked.draft().warnings == ["The customer may have tried this already: “I've already checked spam.”"]


@pytest.fixture
def shop(stocked):
    stocked.write("procedures/refund.toml", REFUND)
    stocked.write("procedures/track.toml", TRACK)
    stocked.write("records/charges.csv", CHARGES)
    return stocked


@pytest.mark.parametrize(
    ("body", "target", "warnings"),
    [
        ("Please refund my payment of $18.50 from 5 March.", "ch_2", []),
        ("I ordered by mistake last week. Please refund my last payment.", "ch_3", []),
        (
            "Please refund my last payment. Only $11 of it.",
            "ch_3",
            ["The mail names $11, but this pays 64.00: check the amount."],
        ),
        (
            "I would like my money back.",
            "ch_3",
            ["Several records fit, and the request does not say plainly which: check ch_3."],
        ),
    ],
)
async def test_a_refund_is_of_the_charge_meant_or_says_that_it_may_not_be(shop, body, target, warnings):
    assert (await handled(shop, body)).status == "review"
    assert ([action.target for action in shop.draft().actions], shop.draft().warnings) == ([target], warnings)


@pytest.mark.parametrize(
    "body",
    [
        "Please refund my payment from January.",
        "I would like my money back. Separately, where can I download the invoice from January?",
    ],
)
async def test_an_escalation_names_the_procedure_and_the_condition_that_failed(shop, body):
    assert (await handled(shop, body)).reason is Reason.NO_ANSWER
    assert "“Small refund” matches, but ch_1 fails “amount <= 100” (its amount is 150.00)." in shop.escalation().detail


async def test_a_follow_up_on_something_else_is_not_answered_from_the_earlier_topic(stocked, routed):
    routed(account=0.99)
    ticket = await answered_and_followed_up(stocked, "I forgot my password.", "Thanks. Do you sell gift vouchers?")
    assert ticket.reason is Reason.NO_ANSWER


async def revised(desk, body, feedback):
    await handled(desk, body)
    review.request_revision(desk.store, 1, "lee", feedback)
    await desk.run()


async def test_a_revision_searches_again_with_the_operators_words(stocked, routed):
    routed(billing=0.99)
    await revised(stocked, CANCELLING, "Suggest downgrading to another plan")
    assert stocked.draft().sources == ["plans.md"]


async def test_a_revision_that_needs_rewriting_says_that_it_cannot(stocked, routed):
    routed(billing=0.99)
    await revised(stocked, CANCELLING, "Make it friendlier")
    assert "cannot rewrite" in stocked.escalation().detail


async def test_a_revision_of_one_ask_keeps_the_answer_to_the_other(stocked, routed):
    routed(billing=(0.99, CANCELLING), technical=(0.99, REMINDERS))
    await revised(stocked, f"{CANCELLING} {REMINDERS}", "Offer to pause the subscription instead")
    assert "Nothing is billed during a pause" in stocked.draft().text
    assert "country code" in stocked.draft().text


async def test_without_the_model_it_answers_from_words_and_says_so(desk):
    desk.configure("[knowledge]\nsearch_model = false\n")
    desk.write("knowledge/invoices.md", "# Download an invoice\n\nInvoices are under Billing.")
    await handled(desk, "Where can I download my invoice?")
    assert desk.draft().sources == ["invoices.md"]
    assert any("words alone" in notice.text for notice in desk.store.notices.all())


async def test_a_partial_draft_keeps_its_warning_about_the_amount(shop):
    body = "Please refund my last payment. Only $11 of it.\n\nSeparately, do you sponsor marathons?"
    ticket = await handled(shop, body, subject="Question")

    assert (ticket.status, len(shop.draft().actions)) == ("escalated", 1)
    assert "The mail names $11, but this pays 64.00: check the amount." in shop.draft().warnings


async def test_a_detail_that_was_cut_off_as_an_ask_does_not_cost_the_draft(stocked):
    ticket = await handled(stocked, "How do I export my clients to Excel? We have maybe 8,000 of them by now.")
    assert (ticket.status, stocked.draft().sources) == ("review", ["export.md"])
