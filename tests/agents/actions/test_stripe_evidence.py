"""What the billing worker is shown of a Stripe account."""

import pytest

from agents.tools import Query
from agents.tools.connectors.registry import Connectors
from tests.support.acting import approve, carry_out, drafted, proposal, states
from tests.support.stripe_api import PERIOD_END
from tickets.util.errors import DeskError

DAY = 86400


def account(desk):
    return Connectors(desk.home.path, desk.config).stripe


def shown(desk, thing, *columns):
    found = account(desk).look_up(Query("ana@example.org", "billing", ""))
    rows = [[row.fields[column] for column in columns] for row in found if row.fields["id"] == thing["id"]]
    return rows[0] if rows else None


@pytest.fixture
def ana(stripe):
    return stripe.things["cus_1"]


@pytest.mark.parametrize(
    ("state", "ending", "period_end", "ends"),
    [
        ({}, "no", "2030-03-17", ""),
        ({"cancel_at_period_end": True}, "yes", "2030-03-17", "2030-03-17"),
        ({"cancel_at": PERIOD_END}, "yes", "2030-03-17", "2030-03-17"),
        ({"cancel_at": PERIOD_END - 2 * DAY}, "yes", "2030-03-15", "2030-03-15"),
        ({"cancel_at": PERIOD_END + 31 * DAY}, "no", "2030-03-17", "2030-04-17"),
        ({"status": "canceled", "ended_at": PERIOD_END - 2 * DAY}, "yes", "2030-03-15", "2030-03-15"),
    ],
)
def test_whether_a_subscription_renews(desk, stripe, ana, state, ending, period_end, ends):
    assert shown(desk, stripe.subscription(ana, **state), "ending", "period_end", "ends") == [ending, period_end, ends]


def test_a_price_is_in_the_subscriptions_currency_or_is_left_out(desk, stripe, ana):
    in_yen = stripe.subscription(ana, (stripe.price("Pro", 4900, jpy=7000), 1), currency="jpy")
    assert shown(desk, in_yen, "amount", "currency") == ["7000", "JPY"]

    stripe.forbidden.add("prices")
    assert shown(desk, in_yen, "amount", "currency") == ["", "JPY"]


def test_several_items_are_all_shown_and_totalled_only_if_billed_together(desk, stripe, ana):
    pro = stripe.price("Pro", 4900), 1
    together = stripe.subscription(ana, pro, (stripe.price("Seat", 500), 3))
    apart = stripe.subscription(ana, pro, (stripe.price("Domain", 1200, "year"), 1))

    items = "1 x Pro at 49.00 USD each; 3 x Seat at 5.00 USD each"
    assert shown(desk, together, "plan", "amount", "items") == ["Pro + Seat", "64.00", items]
    assert shown(desk, apart, "amount") == [""]


def test_shillings_come_in_hundredths(desk, stripe, ana):
    assert shown(desk, stripe.charge(ana, 500_000, currency="ugx"), "amount", "refunded") == ["5000", "0"]


def test_an_address_is_found_in_every_case(desk, stripe):
    assert shown(desk, stripe.charge(stripe.customer("Ana@example.org"), 700), "amount") == ["7.00"]


async def test_a_guests_payment_is_found_and_refunded_but_only_for_that_guest(desk, stripe):
    own, other = stripe.guest_charge("ana@example.org", 1500), stripe.guest_charge("bo@example.net", 1500)
    await drafted(desk, proposal(target=own["id"]))
    action = desk.draft().actions[0]
    approve(desk)
    await carry_out(desk.home)

    assert (own["amount_refunded"], shown(desk, other, "id")) == (1500, None)
    assert account(desk).read("ana@example.org", action.model_copy(update={"target": other["id"]})) is None


async def test_cancelling_a_scheduled_subscription_is_a_task(desk, stripe, ana):
    await drafted(desk, proposal("cancel_subscription", stripe.subscription(ana, schedule="sub_sched_1")["id"]))
    approve(desk)
    await carry_out(desk.home)

    assert (states(desk), stripe.posts) == (["task"], [])


async def test_what_was_cancelled_in_the_portal_is_not_cancelled_again(desk, stripe, ana):
    await drafted(desk, proposal("cancel_subscription", stripe.subscription(ana, cancel_at=PERIOD_END)["id"]))

    assert "already cancelled" in desk.escalation().detail


@pytest.mark.parametrize("forbidden", ["charges", "invoices", "subscriptions", "refunds"])
def test_the_health_check_names_what_the_key_may_not_read(desk, stripe, forbidden):
    stripe.forbidden.add(forbidden)
    with pytest.raises(DeskError, match=f"may not read {forbidden}"):
        account(desk).health()


def test_a_key_without_checkout_still_works_and_no_telemetry_leaves(desk, stripe):
    stripe.forbidden.add("checkout.sessions")

    assert shown(desk, stripe.things["ch_1"], "amount") == ["49.00"]
    assert "payments by guests are not found" in account(desk).health()
    assert not any("platform" in headers["X-Stripe-Client-User-Agent"] for headers in stripe.headers)
