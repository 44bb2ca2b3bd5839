from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.case.judgements import Answer, Decision, Finding, Verdict
from agents.case.work_state import WorkState
from agents.checks import reply
from agents.checks.edits import save_edit
from tests.support.scripted import plan
from tickets.models import Action, Direction, Evidence, Message
from tickets.money import Money


def message(text, direction=Direction.IN):
    date = datetime(2026, 3, 9, tzinfo=UTC)
    return Message(id=1, ticket_id=1, date=date, direction=direction, sender="ana@example.org", text=text)


def record(**fields):
    text = ", ".join(f"{name}: {value}" for name, value in fields.items())
    return Evidence(id="record:1", kind="record", source="charges.csv", title="charges", text=text, fields=fields)


def article(text):
    return Evidence(id="article:1", kind="article", source="refunds.md", title="Refunds", text=text)


def action(kind, money=None):
    return Action(kind=kind, worker="billing", effect="Do it.", money=money)


CHARGE = record(id="ch_9x1", invoice="INV-1042", amount="1249.50", currency="usd", date="2026-03-02", refunded="0")
POLICY = article("Refunds take 5 days; Pro is €20 (https://help.example.com/refunds#late). We keep 15% of it.")
CUSTOMER = message("Order 77812 cost me 30 dollars on February 27. I got error 500, and you charged me 12 again.")


def problems(text, conversation=(CUSTOMER,), evidence=(CHARGE, POLICY), actions=()):
    return reply.grounding(text, list(conversation), evidence, actions)


@pytest.mark.parametrize(
    "text",
    [
        "We charged $1,249.50.",
        "We charged 1249.5 USD, or US$1249.50.",
        "Wir haben am 2. März 2026 1.249,50 $ abgebucht.",
        "Le 2 mars, 1 249,50 USD ; Pro coûte 20 €.",
        "El 2 de marzo de 2026, 20,00 euros.",
        "2026年3月2日のご請求はhttps://help.example.com/refunds。をご覧ください",
        "On March 2nd, 2026, or 02/03/2026, or 3/2/26, or 02.03.2026.",
        "You paid $30 and $12 on 27 Feb, and wrote on 9 March.",
        "Invoice inv-1042 (#1042) is for charge ch_9x1 and order #77812.",
        "See https://help.example.com/refunds, or help.example.com.",
        "It goes to ana@example.org.",
        "Turn on 2FA and OAuth2 in the 30-day trial, 24/7, for 10-15 users at 1080p; step 2 may take 3 hours.",
        "Open config.json or Node.js, e.g. in version 8.5.10.",
        "Once your refund has been issued, it shows in your bank.",
        "If we cancelled it, you would lose your data. Nothing has been refunded, and we have not cancelled it.",
        "I've checked your account, and I've added the steps below.",
        "I can see that we made a charge to your credit card.",
    ],
)
def test_what_the_sources_support_passes(text):
    assert problems(f"Hi Ana,\n\n{text}\n\nBest regards,\nSupport") == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("We charged $1,249.", "amount $1,249"),
        ("We charged €1249.50.", "amount €1249.50"),
        ("Pro is $20.", "amount $20"),
        ("The fee is €5.", "amount €5"),
        ("The fee is 15 euros.", "amount 15 euros"),
        ("That was $500.", "amount $500"),
        ("That was $2026.", "amount $2026"),
        ("It comes on 3 March.", "date 3 March"),
        ("Llega el 2 de marzo de 2027.", "date 2 de marzo de 2027"),
        ("It came on 2026-02-03.", "date 2026-02-03"),
        ("Expect it by May 5.", "date May 5"),
        ("See INV-104.", "id INV-104"),
        ("See ch_9x2.", "id ch_9x2"),
        ("Your case is #4411.", "id #4411"),
        ("See https://help.example.com/refund.", "link https://help.example.com/refund"),
        ("See https://help.example.com.example.net/refunds", "link https://help.example.com.example.net/refunds"),
        ("See www.example.net/pay.", "link www.example.net/pay"),
        ("Write to billing@example.com.", "address billing@example.com"),
    ],
)
def test_an_invented_detail_is_named(text, found):
    assert problems(text) == [f"The {found} is in no evidence."]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I've refunded the second charge.", "refund"),
        ("We have now issued a full refund.", "refund"),
        ("Your refund is on its way.", "refund"),
        ("After checking, the charge has been refunded.", "refund"),
        ("Le hemos reembolsado el cargo.", "refund"),
        ("Wir haben den Betrag erstattet.", "refund"),
        ("I’ve added a credit to your account.", "credit"),
        ("Your subscription is now canceled.", "cancel_subscription"),
        ("I have unlocked your account.", "unlock"),
        ("I've sent you a password reset link.", "password_reset"),
        ("I've reported this to our engineers.", "bug_report"),
        ("Your refund was processed this morning.", "refund"),
        ("Your payment was refunded today.", "refund"),
        ("Your second charge is refunded.", "refund"),
        ("Refund issued.", "refund"),
        ("No problem I've refunded your payment.", "refund"),
        ("Your subscription is cancelled.", "cancel_subscription"),
        ("The plan was cancelled today.", "cancel_subscription"),
        ("Your account is unlocked.", "unlock"),
        ("We upgraded your plan.", "crm__change_plan"),
    ],
)
def test_a_claim_needs_the_matching_action(text, kind):
    done = Evidence(id="action:1", kind="action", source="", title="", text="", fields={"kind": kind, "state": "done"})
    failed = done.model_copy(update={"fields": {"kind": kind, "state": "failed"}})
    unbacked = [f"No action or record backs this: “{text}”"]
    assert problems(text) == unbacked
    assert problems(text, actions=[action("unlock" if kind != "unlock" else "refund")]) == unbacked
    assert problems(text, evidence=[failed]) == unbacked
    assert problems(text, conversation=[message(text)]) == unbacked
    assert problems(text, actions=[action(kind)]) == []
    assert problems(text, evidence=[done]) == []


@pytest.mark.parametrize(
    "text",
    [
        "Duplicate charges are refunded to the same card.",
        "When your subscription is cancelled, you keep your data.",
        "No refund was issued.",
        "That charge was not refunded.",
        "I see that your class was cancelled.",
    ],
)
def test_a_policy_or_a_denial_claims_nothing(text):
    assert problems(text) == []


def test_a_record_backs_what_has_happened_but_not_that_we_just_did_it():
    for shown in (record(status="refunded"), record(refunded="49.00")):
        assert problems("That charge has been refunded.", evidence=[shown]) == []
        assert problems("I've refunded that charge.", evidence=[shown])
    for unshown in (record(refundable="yes"), record(refunded="0.00 USD"), record(status="not refunded")):
        assert problems("That charge has been refunded.", evidence=[unshown])


def test_an_earlier_reply_or_an_article_may_be_repeated():
    assert problems("It has been refunded.", [CUSTOMER, message("I've refunded you.", Direction.OUT)]) == []
    advice = "The page then says that your password has been reset."
    assert problems(advice, evidence=[article(advice)]) == []


def test_an_actions_amount_is_grounded():
    assert problems("I've refunded $12.50.", actions=[action("refund", Money(minor=1250, currency="USD"))]) == []


def test_a_private_note_is_neither_quoted_nor_evidence():
    note = message("Careful, this customer disputes every single invoice. Offer $7 at most.", Direction.NOTE)
    assert problems("This customer disputes EVERY single invoice!", [CUSTOMER, note]) == [
        "The reply quotes a private note: “this customer disputes every single invoice”"
    ]
    assert problems("We can offer $7.", [CUSTOMER, note]) == ["The amount $7 is in no evidence."]
    pasted = message(f"She says: {CUSTOMER.text} Let me know if you need anything.", Direction.NOTE)
    assert problems(f"{CUSTOMER.text} Let me know if you need anything.", [CUSTOMER, pasted]) == []


_PIECES = [*"$€.,-/#@ \n0159٣²", "2026", "March", "May ", "INV", "USD", "https://", "www.", "a.com", "ſep", "月", "日"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=20).map("".join))
def test_a_passage_quoted_whole_always_passes(text):
    assert problems(f"Hi Ana,\n\n{text}\n\nBest regards", evidence=[article(text)]) == []


BILLING = "The second payment returns to your Visa card within ten working days."
TECHNICAL = "Checkout submitted the form twice after a timeout, a fault that engineering has since repaired."


@pytest.mark.parametrize(
    ("text", "is_found", "answered", "deferred", "expected"),
    [
        (f"{BILLING} {TECHNICAL}", True, [1, 2], [], None),
        (f"{BILLING} A timeout made checkout send it again.", True, [1, 2], [], None),
        ("Le devolveremos el segundo pago. El error ya está corregido.", True, [1, 2], [], None),
        (f"{BILLING} I'll come back to you about the rest.", False, [1], [2], None),
        (BILLING, True, [1], [], "neither answers nor defers: technical"),
        (BILLING, True, [1, 2], [], "leaves out the answer to: technical"),
        (BILLING, False, [1], [2], "technical ask"),
        (f"{BILLING} Is there anything else?", False, [1], [2], "technical ask"),
        (f"{BILLING} {TECHNICAL}", False, [1, 2], [], "can only defer it: technical"),
    ],
)
def test_every_ask_is_answered_or_openly_deferred(text, is_found, answered, deferred, expected):
    state = WorkState()
    state.plan = plan("billing", "technical")
    state.findings = {
        "billing": Finding(answers=[Answer(ask=1, answered=True, text=BILLING)]),
        "technical": Finding(answers=[Answer(ask=2, answered=is_found, text=TECHNICAL)]),
    }
    verdict = Verdict(decision=Decision.APPROVE, reason="", reply=text, answered=answered, deferred=deferred)
    found = reply.completeness(state, verdict) + [ask.summary for ask in reply.unmentioned(state, verdict)]
    assert [expected in problem for problem in found] == [True] * bool(expected)


def test_an_operators_edit_is_saved_with_warnings(desk):
    desk.configure('name = "Acme.io"\n[reply]\nclosing = "Call us on 555-0100-200"')
    desk.drafted()
    text = "I've refunded $80.\n\nCall us on 555-0100-200\nAcme.io"
    save_edit(desk.store, 1, "sam", text, config=desk.config)
    assert desk.draft().text == text
    assert desk.draft().warnings == [
        "The amount $80 is in no evidence.",
        "No action or record backs this: “I've refunded $80.”",
    ]
