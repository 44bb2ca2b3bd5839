"""The limits, the confirmation of money, and actions that a person does elsewhere."""

import pytest

from agents.tools.records import tables
from tests.support.acting import CHARGES, TRUST, approve, carry_out, drafted, later, proposal, proposing, states
from tickets.importers.tables import read_table
from tickets.operations import acting, review, triage
from tickets.util.errors import Refused

pytestmark = pytest.mark.usefixtures("charges")


async def see_through(desk, ticket_id=1):
    approve(desk, ticket_id)
    await carry_out(desk.home)
    for task in desk.store.actions.tasks():
        acting.close_task(desk.store, task.id, "sam", done=True)
    await carry_out(desk.home)


@pytest.mark.parametrize(
    ("worker", "proposed", "effect"),
    [
        ("billing", proposal(target="record:charges.csv:2", amount="9,50"), "Refund 9.50 USD of charge ch_1 to ana@"),
        ("billing", proposal("credit", "", "€10"), "Credit 10.00 EUR to the account of ana@"),
        ("billing", proposal("cancel_subscription"), "Cancel subscription ch_1 of ana@"),
        ("account", proposal("unlock", "bo@example.net"), "Unlock the account of ana@"),
        ("account", proposal("Password_Reset", ""), "Send a password-reset mail to ana@"),
        ("technical", proposal("bug_report", "", details="Export {hangs}."), "Report to engineering: Export {hangs}."),
    ],
)
async def test_without_a_connector_the_reply_waits_for_a_task(desk, worker, proposed, effect):
    await drafted(desk, proposed, worker=worker)
    approve(desk)
    await carry_out(desk.home)
    [task] = desk.store.actions.tasks()
    assert task.action.effect.startswith(effect)
    assert desk.outbox() == []

    acting.close_task(desk.store, task.id, "kim", done=True)
    await carry_out(desk.home)

    assert (len(desk.outbox()), desk.events(kind="action_settled")[0].actor) == (1, "kim")


@pytest.mark.parametrize(
    ("row", "proposals", "why"),
    [
        ("49.00,USD,,no,paid", [proposal(target="ch_2")], "not among this customer's records"),
        ("49.00,USD,,no,paid", [proposal(target="record:charges.csv:3")], "not among this customer's records"),
        ("49.00,USD,,no,paid", [proposal(amount="49.01")], "Only 49.00 USD remains"),
        ('49.00,USD,"40,00",no,paid', [proposal(amount="10")], "Only 9.00 USD remains"),
        ("49.00,USD,TRUE,no,paid", [proposal()], "Nothing remains"),
        ("49.00,USD,2026-03-01,no,paid", [proposal()], "The refunded of charges, line 2 cannot be read"),
        ("49.00,USD,,yes,paid", [proposal()], "is disputed"),
        ("49.00,USD,,,Failed", [proposal()], "is failed"),
        *[(f"49.00,USD,,,{status}", [proposal()], f"is {status}") for status in ("charged back", "voided", "reversed")],
        ("49.00,USD,,,", [proposal()], "The status of ch_1 is empty"),
        ("49.00,USD,1,0,paid", [proposal()], "The refunded of charges, line 2 is 1, which could mean yes or 1.00 USD"),
        ("49.00,USD,,no,Partially Refunded", [proposal()], "no refunded column says how much"),
        ("1.200,EUR,,,paid", [proposal()], "could be 1.200 or 1200"),
        ("200.01,USD,,no,paid", [proposal()], "over the cap of 200 USD"),
        ("49.00,USD,,no,paid", [proposal(amount="-5")], "not an amount that can be paid"),
        ("49.00,USD,,no,paid", [proposal(amount="€5")], "not in USD"),
        ("49.00,USD,,no,paid", [proposal(amount="30"), proposal(amount="29")], "Two different amounts"),
        ("49.00,USD,,no,paid", [proposal(), proposal("credit", "", "5 EUR")], "two currencies"),
        ("49.00,USD,,no,paid", [proposal("unlock")], "The billing worker has no action called unlock"),
    ],
)
async def test_a_refused_action_leaves_no_draft_that_could_promise_it(desk, row, proposals, why):
    desk.write("records/charges.csv", f"{CHARGES}ana@example.org,ch_1,{row}\nbo@example.net,ch_2,99.00,USD,,no,paid\n")
    await drafted(desk, *proposals)

    assert (desk.escalation().reason, desk.draft()) == ("over_limit", None)
    assert why in desk.escalation().detail


@pytest.mark.parametrize(
    ("cells", "left"),
    [("0,0,Delivered", "49.00 USD"), ("1.00,no,PAID", "48.00 USD"), ("9,no,partially refunded", "40.00 USD")],
)
async def test_a_refund_goes_by_the_known_statuses_and_those_of_the_settings(desk, cells, left):
    desk.configure('[actions]\nrefundable_statuses = ["delivered"]')
    desk.write("records/charges.csv", f"{CHARGES}ana@example.org,ch_1,49.00,USD,{cells}\n")
    await drafted(desk, proposal())

    assert str(desk.draft().actions[0].money) == left


async def test_the_records_are_read_once_however_many_refunds_there_are(desk, charges, monkeypatch):
    reads = []
    monkeypatch.setattr(tables, "read_table", lambda path: reads.append(path) or read_table(path))
    for amount in ("10", "11"):
        await see_through(desk, await drafted(desk, proposal(amount=amount)))

    assert (len(desk.outbox()), reads) == (2, [charges])


async def test_an_edit_keeps_each_warning_about_the_action_and_a_reply_written_afresh_has_neither(desk, charges):
    desk.configure(TRUST)
    await see_through(desk, await drafted(desk, proposal(amount="10")))
    second = await drafted(desk, proposal(amount="11"))
    warnings = desk.draft(second).warnings
    assert [warning.split()[0] for warning in warnings] == ["On", "Make"]

    review.edit(desk.store, second, "sam", "I have refunded $11. Your plan stays at $20 a month.")
    assert (desk.draft(second).warnings, len(desk.draft(second).actions)) == (warnings, 1)
    review.edit(desk.store, second, "sam", "We cannot refund this.", afresh=True)
    review.edit(desk.store, second, "sam", "Sorry, we cannot refund this.")
    assert (desk.draft(second).warnings, desk.draft(second).actions) == ([], [])


async def test_a_currency_can_have_caps_of_its_own(desk):
    desk.configure("[actions.currencies.JPY]\nmax_amount = 20000\nmax_per_day = 90000")
    await drafted(desk, proposal("credit", "", "¥15,000"))
    await drafted(desk, proposal("credit", "", "250"))

    assert (desk.draft(1).actions[0].money.minor, desk.ticket(2).reason) == (15000, "over_limit")


async def test_the_daily_cap_is_checked_again_when_acting(desk, monkeypatch):
    desk.configure("[actions]\nmax_per_day = 60")
    first, second = await drafted(desk, proposal()), await drafted(desk, proposal("credit", "", "20"))
    await see_through(desk, first)
    await see_through(desk, second)
    assert "over the daily cap of 60 USD" in desk.escalation(second).detail

    later(monkeypatch, hours=25)
    await see_through(desk, second)
    assert len(desk.outbox()) == 2


@pytest.mark.parametrize("in_the_file", ["", "30.00"])
async def test_the_desks_own_refund_counts_once_whether_or_not_the_file_shows_it(desk, in_the_file):
    await see_through(desk, await drafted(desk, proposal(amount="30")))
    desk.write("records/charges.csv", f"{CHARGES}ana@example.org,ch_1,49.00,USD,{in_the_file},no,paid\n")
    await drafted(desk, proposal())

    assert str(desk.draft(2).actions[0].money) == "19.00 USD"
    assert desk.draft(2).warnings[0].startswith("On ticket 1, this was done: Refund 30.00 USD")


async def test_a_follow_up_repeats_a_reset_but_never_money(desk):
    await see_through(desk, refund := await drafted(desk, proposal()))
    await see_through(desk, reset := await drafted(desk, proposal("password_reset"), worker="account"))
    for ticket_id, engine in (
        (refund, proposing(proposal())),
        (reset, proposing(proposal("password_reset"), worker="account")),
    ):
        desk.follow_up(ticket_id, "Nothing has come yet. Could you do it again?")
        await desk.handle(engine)
        await see_through(desk, ticket_id)

    assert (states(desk, refund), states(desk, reset), len(desk.outbox())) == (["done"], ["done", "done"], 4)


async def test_a_merge_does_not_repeat_money(desk):
    await see_through(desk, await drafted(desk, proposal(amount="10")))
    triage.merge(desk.store, 1, second := await drafted(desk, proposal(amount="10")), "sam")
    await see_through(desk, second)

    assert states(desk, second) == ["done"]


@pytest.mark.parametrize(
    ("version", "amount", "why"),
    [
        (None, "49", "name the version"),
        (1, None, "has to be confirmed"),
        (1, "4900", "not 4900"),
        (1, "€49", "not €49"),
    ],
)
async def test_money_needs_the_version_and_the_amount(desk, version, amount, why):
    await drafted(desk, proposal())
    with pytest.raises(Refused, match=why):
        review.approve(desk.store, 1, "sam", version=version, amount=amount)


async def test_an_edit_that_disagrees_with_the_amount_is_stopped_until_the_action_is_dropped(desk):
    await drafted(desk, proposal(), text="I have refunded $49.00.")
    with pytest.raises(Refused, match=r"says \$59.00, but the action is for 49.00 USD"):
        review.edit(desk.store, 1, "sam", "I have refunded $59.00.")
    review.edit(desk.store, 1, "sam", "Sorry! I have refunded $49.")
    assert desk.draft().actions

    review.drop_action(desk.store, 1, "sam", 0, version=2)
    assert (desk.draft().actions, desk.draft().version) == ([], 3)
    assert "must not promise it" in desk.draft().warnings[0]


async def test_a_workers_reply_that_disagrees_fails_the_checks_and_cannot_be_approved(desk):
    await drafted(desk, proposal(amount="10"), text="I have refunded $49.00.")

    assert desk.escalation().reason == "checks_failed"
    with pytest.raises(Refused, match=r"the action is for 10\.00 USD"):
        approve(desk)


async def test_a_failed_task_stops_the_later_actions_and_the_reply(desk):
    await drafted(desk, proposal(), proposal("credit", "", "5"))
    approve(desk)
    await carry_out(desk.home)
    acting.close_task(desk.store, 1, "sam", done=False, note="The card has expired.")
    await carry_out(desk.home)

    assert (states(desk), desk.escalation().reason, desk.outbox()) == (["failed"], "action_failed", [])
    with pytest.raises(Refused, match="no open task 1"):
        acting.close_task(desk.store, 1, "sam", done=True)


async def test_failing_a_task_voids_an_approval_that_counted_on_it(desk):
    await drafted(desk, proposal())
    approve(desk)
    await carry_out(desk.home)
    review.take_over(desk.store, 1, "sam")
    approve(desk)
    acting.close_task(desk.store, 1, "kim", done=False)
    await carry_out(desk.home)

    assert (states(desk), desk.ticket().status) == (["failed"], "escalated")


async def test_a_task_on_the_command_line(desk):
    await drafted(desk, proposal())
    assert "desk task 1 --done" in desk.cli("approve", 1, "--version", 1, "--confirm-amount", "49,00").stdout
    assert [(task["id"], task["ticket"], task["state"]) for task in desk.json("task")] == [(1, 1, "task")]
    assert desk.cli("task", 1).returncode == 2
    done = desk.cli("task", 1, "--done")

    assert (done.returncode, len(desk.outbox())) == (0, 1), done.stderr


async def test_dropping_an_action_on_the_command_line_needs_a_new_text(desk):
    await drafted(desk, proposal(), text="I have refunded $49.00.")
    dropping = ("approve", 1, "--version", 1, "--drop-action", 1)
    assert "--body-file" in desk.cli(*dropping).stderr
    assert desk.draft().version == 1
    done = desk.cli(*dropping, "--body-file", desk.write("reply.txt", "The second charge is correct."))

    assert (done.returncode, len(desk.outbox()), states(desk)) == (0, 1, [])


async def test_a_refund_can_be_lowered_and_never_raised(desk):
    await drafted(desk, proposal(), text="I have refunded $49.00.")
    approving = ("approve", 1, "--version", 1, "--body-file", desk.write("reply.txt", "I have refunded $11."))
    for amount in ("0", "49", "60", "some"):
        assert "The amount" in desk.cli(*approving, "--lower-to", amount, "--confirm-amount", amount).stderr
    assert desk.cli(*approving, "--lower-to", "11", "--confirm-amount", "11").returncode == 0

    [task] = desk.store.actions.tasks()
    assert (task.action.money.minor, task.leaves) == (1100, 3800)
    assert task.action.effect.startswith("Refund 11.00 USD of charge ch_1")


@pytest.mark.parametrize("targets", [("ch_1", "INV-1"), ("INV-1", "ch_1")])
async def test_a_payment_refunded_under_its_other_id_draws_a_warning(desk, targets):
    desk.write("records/invoices.csv", "email,id,charge_id,amount\nana@example.org,INV-1,ch_1,49.00\n")
    await drafted(desk, proposal(target=targets[0]))
    await see_through(desk)
    await drafted(desk, proposal(target=targets[1]))

    assert any("On ticket 1, this was done" in warning for warning in desk.draft(2).warnings)
