import json
from pathlib import Path

import pytest

from agents.workers import load_teams, load_workers
from tests.agents.engines.claude.mails import CHARGES, DOUBLE_CHARGE, REFUND, roles
from tests.support.acting import TRUST, VERIFIED, approve, carry_out, dial, drafted, proposal
from tests.support.messages_api import MessagesApi, finding, plan
from tests.support.scripted import ScriptedEngine
from tests.support.scripted import plan as scripted_plan
from tickets.audit.narrate import narrate
from tickets.util.errors import DeskError


def team(*members):
    return f'description = "A team."\nmembers = {list(members)}'


@pytest.fixture
def teams(desk):
    """money has billing and the team payouts, which has refunds. technical and account are in no team."""
    desk.write("workers/money.toml", team("billing", "payouts"))
    desk.write("workers/payouts.toml", team("refunds"))
    desk.write("workers/refunds.toml", 'description = "Refunds."\nowns = ["refund"]')
    desk.write("records/charges.csv", CHARGES)
    return desk


@pytest.fixture
def api(teams, monkeypatch):
    with MessagesApi() as api:
        api.attach(teams, monkeypatch)
        api.defaults |= {
            "planner": plan("money", "technical"),
            "money/planner": plan("payouts") | {"asks": []},
            "payouts/planner": plan("refunds"),
        }
        teams.mail(DOUBLE_CHARGE)
        yield api
    assert api.rejected == []


async def test_each_lead_plans_and_reviews_within_its_team_and_replay_shows_the_tree(desk, api):
    api.script("refunds", lambda call: finding(call, actions=[REFUND]))
    await desk.run()
    assert (desk.ticket().workers, desk.draft().text) == (
        ["refunds", "technical"],
        "The refunds answer. The technical answer.",
    )
    assert [(action.kind, action.worker) for action in desk.draft().actions] == [("refund", "refunds")]
    assert "- money:" in api.of("planner")[0].system and "- refunds:" not in api.of("planner")[0].system
    assert "The technical answer" not in api.of("money/reviewer")[0].text
    assert [(step.entry.actor, step.title) for step in narrate(desk.events(kind="reviewed"))] == [
        ("ai:money/payouts/reviewer", "│ │ Review, round 1: approve"),
        ("ai:money/reviewer", "│ Review, round 1: approve"),
        ("ai:reviewer", "Review, round 1: approve"),
    ]


async def test_a_lead_revises_and_adds_workers_without_the_supervisor(desk, api):
    revision, missed = (
        {"worker": "refunds", "feedback": "Which card?"},
        {"worker": "billing", "summary": "VAT", "quote": "I paid"},
    )
    api.script("money/reviewer", {"decision": "revise", "reason": "Thin.", "revisions": [revision], "missed": [missed]})
    api.script("refunds", finding, lambda call: finding(call, "The Visa."))
    await desk.run()
    assert desk.draft().text == "The Visa. The technical answer. The billing answer."
    assert [roles(api).count(role) for role in ("reviewer", "money/reviewer", "technical")] == [1, 2, 1]


async def test_an_ask_that_the_reviewer_gives_to_a_team_is_planned_by_its_lead(desk, api):
    api.script("planner", plan("technical"))
    missed = {"worker": "money", "summary": "The charge", "quote": "charged twice"}
    api.script("reviewer", {"decision": "revise", "reason": "Missed.", "missed": [missed]})
    await desk.run()
    assert [item.worker for item in desk.draft().checklist] == ["technical", "refunds"]


@pytest.mark.parametrize(
    ("answer", "reason"), [(plan(concern="sensitive"), "sensitive"), (plan(confidence=0.2), "low_confidence")]
)
async def test_a_leads_doubt_is_believed(desk, api, answer, reason):
    api.script("payouts/planner", answer)
    await desk.run()
    assert desk.ticket().reason == reason


async def test_caps_and_ownership_hold_inside_a_team(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, "[actions]\nmax_amount = 10")
    api.defaults["refunds"] = lambda call: finding(call, actions=[REFUND])
    await desk.run()
    assert desk.ticket().reason == "over_limit"
    api.script("money/planner", plan("billing"))
    api.defaults["billing"] = api.defaults["refunds"]
    desk.mail(DOUBLE_CHARGE, subject="Again")
    await desk.run()
    assert "you have no action called refund" in desk.escalation(2).detail


@pytest.mark.parametrize(
    ("dials", "status"),
    [
        ({"refunds": "act_alone"}, "sending"),
        ({"refunds": "act_alone", "money": "propose"}, "review"),
        ({"money": "act_alone"}, "review"),
        ({"money": "observe"}, "escalated"),
    ],
)
async def test_a_teams_dial_can_only_be_stricter(teams, dials, status):
    teams.configure(TRUST + dial(**dials))
    teams.mail(DOUBLE_CHARGE, **VERIFIED)
    await teams.handle(ScriptedEngine(scripted_plan("refunds")))
    assert teams.ticket().status == status


async def test_a_workers_own_action_is_a_task_for_a_person(desk):
    own = '[actions.reship]\ndescription = "Sends again."\neffect = "Send {details} to {customer}."'
    desk.write("workers/parcels.toml", f'description = "Parcels."\n{own}')
    await drafted(desk, proposal("reship", "", details="one {lantern}"), worker="parcels")
    approve(desk)
    await carry_out(desk.home)
    assert [task.action.effect for task in desk.store.actions.tasks()] == ["Send one {lantern} to ana@example.org."]


def test_eval_scores_the_workers_that_the_leads_chose(desk, api):
    labelled = desk.write("labelled.jsonl", json.dumps({"body": DOUBLE_CHARGE, "workers": ["refunds", "technical"]}))
    assert desk.json("eval", labelled)["misses"] == []
    assert roles(api) == ["money/planner", "payouts/planner", "planner"]


async def test_the_local_engine_drafts_the_same_in_a_team(stocked):
    for number in (1, 2):
        stocked.mail("Where can I download my invoices?", subject="Invoices", sender=f"Ana <ana{number}@example.org>")
        await stocked.run()
        stocked.write("workers/office.toml", team("billing", "technical", "account"))
    assert stocked.draft(2).text == stocked.draft(1).text
    assert [event.actor for event in stocked.events(2, "reviewed")] == ["ai:office/reviewer", "ai:reviewer"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (team("nobody"), "no worker or team called nobody"),
        (team("refunds"), "refunds is in the team"),
        (team("other"), "other is inside itself"),
        (team("account") + '\nowns = ["credit"]', "a team has no owns"),
        ('description = "A."\nowns = ["refund"]', "owns refund already"),
        ('description = "A."\nowns = ["refnud"]', "no action called refnud"),
        ('description = "A."\n[actions.ship]\ndescription = "A."\neffect = "{customer.upper}"', "effect"),
    ],
)
def test_a_mistake_in_a_file_is_named(teams, text, why):
    with pytest.raises(DeskError, match=why):
        load_workers(teams.write("workers/other.toml", text).parent)


def test_the_example_has_eighteen_workers_in_three_teams():
    folder = Path(__file__).parents[3] / "examples/teams/workers"
    assert [len(each.members) for each in load_teams(folder).values()] == [6, 6, 6]
    assert len(load_workers(folder)) == 18
