"""A bad file or a connector that is down holds up only the tickets that need it, and only until it is mended."""

import pytest

from agents.tools import Query
from agents.tools.connectors.registry import Connectors
from agents.workers import load_workers
from tests.support.acting import ASK, CHARGES
from tests.support.stripe_api import KEY, KEY_ENV, StripeApi
from tickets.operations import review

ROWS = CHARGES + "ana@example.org,ch_1,49.00,USD,,no,paid\n"
REFUND = f'worker = "billing"\nexamples = ["{ASK}"]\nrecord = "charges"\nreply = "Refunded."\naction = "refund"\n'
PASSWORD = "I forgot my password and cannot log in. How do I reset it?"
RENEWAL = "When does my subscription renew? What date is my next payment due?"


@pytest.fixture
def stocked(desk):
    """Ticket 1 asks for a refund, and ticket 2 about a password."""
    desk.write("records/charges.csv", ROWS)
    desk.write("procedures/refund.toml", REFUND)
    desk.write("procedures/password.toml", f'worker = "account"\nexamples = ["{PASSWORD}"]\nreply = "Use the link."')
    desk.write("workers/billing.toml", 'clarify = "Which charge?"')
    desk.mail(ASK)
    desk.mail(PASSWORD, sender="bo@example.net")
    return desk


def banners(desk):
    return [notice.text for notice in desk.store.notices.all() if notice.is_fault]


@pytest.mark.parametrize(
    ("name", "broken", "where"),
    [
        ("records/charges.csv", ROWS + "cy@example.org,ch_2,1,200.00,USD,,no,paid\n", "charges.csv, line 3"),
        ("records/charges.csv", None, "charges.csv cannot be read"),
        ("procedures/refund.toml", REFUND.replace('"Refunded."', '"Refunded.'), "refund.toml, line 4"),
        ("procedures/refund.toml", REFUND + 'when = ["colour = red"]', "refund.toml, line 6"),
        ("procedures/refund.toml", None, "refund.toml cannot be read"),
        ("workers/billing.toml", "\ntools = records", "billing.toml, line 2"),
    ],
    ids=["stray comma", "broken link to records", "open quote", "unknown column", "broken link", "worker"],
)
async def test_a_bad_file(stocked, name, broken, where):
    desk, path = stocked, stocked.home.path / name
    good = path.read_text()
    path.unlink()
    path.write_text(broken) if broken else path.symlink_to(path.with_name("gone"))
    await desk.run()
    await desk.run()

    assert [where in banner for banner in banners(desk)] == [True]
    assert (desk.ticket(1).status, desk.draft(2).warnings) == ("escalated", [])
    assert f"when {name} is mended" in desk.escalation(1).detail

    path.unlink()
    path.write_text(good)
    await desk.run()

    assert (banners(desk), [action.kind for action in desk.draft(1).actions]) == ([], ["refund"])
    assert [len(desk.events(ticket_id, "retried")) for ticket_id in (1, 2)] == [1, 0]


async def test_a_ticket_that_a_person_began_to_answer_stays_with_them(stocked):
    stocked.write("records/charges.csv", "name\nAna\n")
    await stocked.run()
    review.edit(stocked.store, 1, "sam", "I am looking into it.")
    stocked.write("records/charges.csv", ROWS)
    await stocked.run()

    assert (stocked.ticket(1).status, stocked.draft(1).text) == ("escalated", "I am looking into it.")


@pytest.fixture
def stripe(stocked, monkeypatch):
    monkeypatch.setenv(KEY_ENV, KEY)
    with StripeApi() as api:
        api.charge(api.customer("ana@example.org"), 4900)
        stocked.configure(api.settings())
        api.is_down = True
        yield api


async def test_a_connector_that_is_down(desk, stripe):
    desk.write("procedures/refund.toml", REFUND.replace('"charges"', '"stripe/charges"'))
    desk.write("procedures/renewal.toml", f'worker = "billing"\nexamples = ["{RENEWAL}"]\nreply = "See Settings."')
    desk.mail(RENEWAL, sender="cy@example.net")
    await desk.run()
    await desk.run()

    assert banners(desk) == ["Stripe did not answer. Only the tickets that need it wait."]
    assert [desk.ticket(number).status for number in (1, 2, 3)] == ["escalated", "review", "review"]

    stripe.is_down = False
    await desk.run()

    assert (banners(desk), desk.draft(1).actions[0].connector, len(desk.events(1, "retried"))) == ([], "stripe", 1)


def test_a_connector_that_is_down_is_not_asked_again_for_each_ticket(desk, stripe):
    connectors = Connectors(desk.home.path, desk.config)
    billing = load_workers(desk.home.path / "workers")["billing"]
    [tool] = connectors.offer(billing).obvious
    assert connectors.look_up(tool, Query("ana@example.org", "billing", ""))[0].kind == "unavailable"
    requests = len(stripe.headers)

    assert [fault.source for fault in connectors.offer(billing).down] == ["connectors/stripe"]
    assert len(stripe.headers) == requests
