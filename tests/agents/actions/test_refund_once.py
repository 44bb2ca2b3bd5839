"""Refunds and cancellations through Stripe's library, against the fake."""

import asyncio
import multiprocessing
import signal
from datetime import timedelta
from itertools import count

import pytest

from agents.tools.connectors.registry import Connectors
from agents.tools.records.tables import STRIPE_COLUMNS
from tests.support.acting import approve, carry_out, carry_out_and_die, drafted, later, proposal, proposing, states
from tests.support.stripe_api import KEY, KEY_ENV
from tickets.audit.verify import verify
from tickets.operations import acting, review
from tickets.util.errors import Refused


def refunded(stripe):
    return [refund["amount"] for refund in stripe.all("refund")]


@pytest.fixture
async def approved(desk, stripe):
    """A part of the charge, so that only the desk stands in the way of a second refund."""
    await drafted(desk, proposal(amount="10.00"))
    return approve(desk)


async def test_nothing_happens_before_approval_and_then_the_refund_comes_before_the_mail(desk, stripe):
    await drafted(desk, proposal(), text="I have refunded $49.00.")
    await carry_out(desk.home)
    assert [action.effect for action in desk.draft().actions] == ["Refund 49.00 USD of charge ch_1 to ana@example.org."]
    assert (desk.draft().warnings, stripe.posts, desk.outbox()) == ([], [], [])

    approve(desk)
    await desk.run()

    kinds = [event.kind for event in desk.events()]
    assert kinds.index("action_started") < kinds.index("action_settled") < kinds.index("send_started")
    assert (refunded(stripe), len(desk.outbox()), desk.ticket().status) == ([4900], 1, "waiting")
    assert verify(desk.store).damage == []


async def test_an_action_waits_out_the_undo_window(desk, stripe):
    await drafted(desk, proposal())
    approve(desk, delay=timedelta(hours=1))
    await carry_out(desk.home)
    review.undo(desk.store, 1, "sam")

    assert (stripe.posts, states(desk), desk.ticket().status) == ([], [], "review")


@pytest.mark.parametrize("keys_expire", [False, True])
async def test_killed_at_every_step_there_is_one_refund_and_no_mail_before_it(desk, stripe, keys_expire):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["tests.support.acting", "agents.tools.connectors.stripe", "requests"])
    desk.configure(stripe.settings() + "[actions]\nmax_per_day = 100000")
    crashes = set()
    for step in count(1):
        sender = f"customer{step}@example.org"
        charge = stripe.charge(stripe.customer(sender), 4900)
        ticket_id = await drafted(desk, proposal(target=charge["id"], amount="10.00"), headers={"sender": sender})
        approve(desk, ticket_id)
        child = processes.Process(target=carry_out_and_die, args=(desk.home.path, step, {KEY_ENV: KEY}))
        child.start()
        child.join()
        assert child.exitcode in (0, -signal.SIGKILL)
        is_mailed = len(desk.outbox()) == step
        assert not is_mailed or charge["amount_refunded"]
        crashes.add((*states(desk, ticket_id), charge["amount_refunded"], is_mailed))
        if keys_expire:
            stripe.keys.clear()

        await carry_out(desk.home)

        assert (charge["amount_refunded"], len(desk.outbox())) == (1000, step), f"killed at step {step}"
        assert (states(desk, ticket_id), desk.ticket(ticket_id).status) == (["done"], "waiting")
        if child.exitcode == 0:
            break
    assert crashes == {
        (0, False),
        ("started", 0, False),
        ("started", 1000, False),
        ("done", 1000, False),
        ("done", 1000, True),
    }
    assert verify(desk.store).damage == []


@pytest.mark.parametrize(("fault", "requests"), [("lose_response", 1), ("500_after", 1), ("lose_request", 2)])
async def test_an_unclear_answer_is_reconciled(desk, stripe, approved, fault, requests):
    stripe.faults.append(fault)
    await carry_out(desk.home)

    assert (refunded(stripe), len(desk.outbox())) == ([1000], 1)
    assert (len(stripe.posts), len({key for key, _ in stripe.posts})) == (requests, 1)


async def test_the_refund_is_found_on_a_later_page(desk, stripe, approved, monkeypatch):
    stripe.refund_status = "pending"
    await carry_out(desk.home)
    stripe.things["re_1"]["status"] = "succeeded"
    for _ in range(120):
        stripe.refund(stripe.things["ch_1"], 1)
    later(monkeypatch, minutes=2)
    await carry_out(desk.home)

    assert (states(desk), len(stripe.posts), len(desk.outbox())) == (["done"], 1, 1)


async def test_what_cannot_be_learnt_goes_to_a_person_who_must_settle_it(desk, stripe, approved, monkeypatch):
    stripe.faults.append("500_before")
    for _ in range(4):
        await carry_out(desk.home)
        later(monkeypatch, minutes=2)
    assert (desk.escalation().reason, states(desk), desk.outbox()) == ("outcome_unknown", ["unknown"], [])
    with pytest.raises(Refused, match="whether task 1 happened"):
        approve(desk)

    acting.close_task(desk.store, 1, "sam", done=False)
    approve(desk)
    await carry_out(desk.home)

    assert (refunded(stripe), states(desk), len(desk.outbox())) == ([1000], ["failed", "done"], 1)


@pytest.mark.parametrize(
    ("status", "days", "state", "reason"),
    [
        ("succeeded", 1, "done", None),
        ("failed", 1, "failed", "action_failed"),
        ("pending", 4, "unknown", "outcome_unknown"),
    ],
)
async def test_a_pending_refund_holds_the_reply(desk, stripe, approved, monkeypatch, status, days, state, reason):
    stripe.refund_status = "pending"
    await carry_out(desk.home)
    assert (states(desk), desk.ticket().status, desk.outbox()) == (["pending"], "sending", [])
    with pytest.raises(Refused, match="Too late"):
        review.undo(desk.store, 1, "sam")

    stripe.things["re_1"]["status"] = status
    later(monkeypatch, days=days)
    await carry_out(desk.home)

    assert (states(desk), desk.ticket().reason, len(desk.outbox())) == ([state], reason, int(reason is None))
    assert len(stripe.posts) == 1


async def test_a_declined_refund_keeps_the_draft_and_sends_nothing(desk, stripe, approved):
    stripe.faults.append("decline")
    await carry_out(desk.home)

    assert (desk.escalation().reason, desk.outbox()) == ("action_failed", [])
    assert "This charge cannot be refunded." in desk.escalation().detail
    assert desk.draft().actions


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"disputed": True}, "is disputed"),
        ({"amount_refunded": 4500}, "Only 4.00 USD remains"),
        ({"customer": "cus_2"}, "not among this customer's"),
        ({"captured": False}, "uncaptured"),
    ],
)
async def test_the_facts_are_read_again_just_before_acting(desk, stripe, approved, change, why):
    stripe.things["ch_1"].update(change)
    await carry_out(desk.home)

    assert (desk.escalation().reason, stripe.posts, desk.outbox()) == ("over_limit", [], [])
    assert why in desk.escalation().detail


async def test_a_message_after_the_refund_returns_the_reply_and_repeats_nothing(desk, stripe, approved, monkeypatch):
    stripe.refund_status = "pending"
    await carry_out(desk.home)
    desk.follow_up(1, "Any news on my refund for the second charge?")
    stripe.things["re_1"]["status"] = "succeeded"
    later(monkeypatch, minutes=2)
    await carry_out(desk.home)
    assert (states(desk), desk.outbox()) == (["done"], [])

    await desk.handle(proposing(proposal(amount="10.00")))
    assert "this was done: Refund 10.00 USD" in desk.draft().warnings[0]
    assert acting.to_confirm(desk.store, desk.ticket(), desk.draft()) is None
    approve(desk)
    await carry_out(desk.home)

    assert (refunded(stripe), len(desk.outbox())) == ([1000], 1)


async def test_two_services_and_two_tickets_refund_a_charge_once(desk, stripe):
    for ticket_id in [await drafted(desk, proposal()), await drafted(desk, proposal())]:
        approve(desk, ticket_id)
    await asyncio.gather(carry_out(desk.home), carry_out(desk.home))

    assert (len(stripe.posts), len(desk.outbox())) == (1, 1)
    assert {desk.ticket(1).reason, desk.ticket(2).reason} == {None, "over_limit"}


@pytest.mark.parametrize("fault", [None, "lose_response", "lose_request"])
async def test_a_cancellation(desk, stripe, fault):
    subscription = stripe.subscription(stripe.things["cus_1"])
    stripe.faults.append(fault)
    await drafted(desk, proposal("cancel_subscription", "stripe:sub_1"))
    approve(desk)
    await carry_out(desk.home)

    assert (subscription["cancel_at_period_end"], len(desk.outbox())) == (True, 1)


async def test_look_ups_find_every_customer_with_the_address_and_nobody_else(desk, stripe):
    for customer in (stripe.customer("Cy@Example.org"), stripe.customer("CY@example.org")):
        stripe.charge(customer, 1200, currency="jpy")
    stripe.invoice(customer, 4900, "INV-7")
    stripe.subscription(customer)
    desk.mail("Where is my invoice?", sender="cy@example.org")
    await desk.handle(engine := proposing())

    found = {evidence.fields["id"]: evidence for evidence in engine.assignments[0].evidence[1]}
    assert found.keys() == {"cus_3", "cus_4", "ch_3", "ch_4", "in_1", "sub_1"}
    assert "amount: 1200, currency: JPY" in found["ch_3"].text
    assert {evidence.source: set(evidence.fields) for evidence in found.values()} == STRIPE_COLUMNS


async def test_a_wrong_key_is_named_and_never_stored(desk, stripe, approved, monkeypatch):
    assert Connectors(desk.home.path, desk.config).stripe.health().startswith("Stripe accepts the key")
    monkeypatch.setenv(KEY_ENV, "a-wrong-dummy-key")
    await carry_out(desk.home)

    assert (desk.escalation().reason, states(desk)) == ("action_failed", [])
    assert KEY_ENV in desk.escalation().detail
    assert not any(b"a-wrong-dummy-key" in path.read_bytes() for path in desk.home.path.glob("desk.db*"))


async def test_with_stripe_down_the_ticket_says_so(desk, stripe):
    stripe.is_down = True
    await drafted(desk, proposal())

    assert "Stripe did not answer. It goes back to the workers when" in desk.escalation().detail


async def test_approving_on_the_command_line(desk, stripe):
    await drafted(desk, proposal())
    assert "--version 1 --confirm-amount 49.00" in desk.cli("approve", 1).stderr
    done = desk.cli("approve", 1, "--version", 1, "--confirm-amount", "49")

    assert (done.returncode, refunded(stripe), len(desk.outbox())) == (0, [4900], 1), done.stderr
    assert "Refund 49.00 USD" in done.stdout
    assert desk.json("show", 1)["actions"][0].items() >= {"state": "done", "amount": 4900, "currency": "USD"}.items()
