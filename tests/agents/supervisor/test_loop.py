import asyncio
from itertools import count

import pytest

from agents.case.case import Escalate
from agents.case.judgements import Concern, Decision, MissedAsk, Revision, Task, Verdict
from tests.support.scripted import ScriptedEngine, approve, finding, plan
from tickets.models import Reason
from tickets.operations import review

ROUTINE = "Could you send me the invoice for last month?"


def send_back(worker, feedback="Say where to click."):
    return Verdict(decision=Decision.REVISE, reason="No.", revisions=[Revision(worker=worker, feedback=feedback)])


async def test_two_workers_run_side_by_side_and_give_one_reply(desk):
    both_started = asyncio.Barrier(2)

    async def work(assignment):
        await asyncio.wait_for(both_started.wait(), 20)
        return finding(assignment)

    desk.mail(ROUTINE)
    await desk.handle(ScriptedEngine(plan("billing", "technical"), work))

    assert desk.ticket().status == "review"
    assert desk.ticket().workers == ["billing", "technical"]
    assert desk.draft().text == "The billing answer. The technical answer."
    assert [(item.worker, item.answered) for item in desk.draft().checklist] == [("billing", True), ("technical", True)]
    assert desk.draft().warnings == []


async def test_a_task_waits_for_the_finding_it_depends_on(desk):
    engine = ScriptedEngine(plan("billing", "technical", depends={"billing": ["technical"]}))
    desk.mail(ROUTINE)
    await desk.handle(engine)

    technical, billing = engine.assignments
    assert technical.earlier == {}
    assert billing.earlier["technical"].answers[0].text == "The technical answer."


async def test_a_revision_reruns_only_that_worker_with_the_feedback(desk):
    engine = ScriptedEngine(
        plan("billing", "technical"),
        work=lambda assignment: finding(assignment, "Better." if assignment.feedback else None),
        review=lambda state: send_back("technical") if state.round == 1 else approve(state),
    )
    desk.mail(ROUTINE)
    await desk.handle(engine)

    assert [(a.worker.name, a.feedback) for a in engine.assignments[2:]] == [("technical", ["Say where to click."])]
    assert desk.draft().text == "The billing answer. Better."


async def test_the_reviewer_adds_a_worker_that_the_plan_missed(desk):
    missed = MissedAsk(worker="technical", summary="The checkout error", quote="it hung")
    added = Verdict(decision=Decision.REVISE, reason="The cause is ignored.", missed=[missed])
    desk.mail(ROUTINE)
    await desk.handle(ScriptedEngine(plan("billing"), review=lambda b: added if b.round == 1 else approve(b)))

    assert desk.ticket().workers == ["billing", "technical"]
    assert [item.summary for item in desk.draft().checklist] == ["billing ask", "The checkout error"]


@pytest.mark.parametrize(("settings", "rounds"), [("", 5), ("[supervisor]\nmax_rounds = 2", 2)])
async def test_rounds_are_capped(desk, settings, rounds):
    desk.configure(settings)
    words = iter(["one", "two", "three", "four", "five", "six"])
    engine = ScriptedEngine(plan("billing"), lambda a: finding(a, next(words)), lambda state: send_back("billing"))
    desk.mail(ROUTINE)
    await desk.handle(engine)

    assert desk.escalation().reason == "revisions_exhausted"
    assert len(engine.assignments) == rounds


async def test_the_same_answer_twice_ends_the_loop_sooner(desk):
    engine = ScriptedEngine(plan("billing"), review=lambda state: send_back("billing"))
    desk.mail(ROUTINE)
    await desk.handle(engine)

    assert desk.escalation().detail == "The billing worker gave the same answer twice."
    assert len(engine.assignments) == 2


@pytest.mark.parametrize(
    ("error", "reason", "attempts"),
    [(OSError("disk on fire"), "worker_failed", 2), (Escalate(Reason.MODEL_ERROR, "disk on fire"), "model_error", 1)],
)
async def test_one_workers_failure_keeps_the_others_findings(desk, error, reason, attempts):
    def work(assignment):
        if assignment.worker.name == "technical":
            raise error
        return finding(assignment)

    engine = ScriptedEngine(plan("billing", "technical"), work)
    desk.mail(ROUTINE)
    await desk.handle(engine)

    assert (desk.escalation().reason, len(engine.assignments)) == (reason, 1 + attempts)
    assert "disk on fire" in desk.escalation().detail
    assert [item.answered for item in desk.escalation().checklist] == [True, False]
    assert "The billing answer." in desk.draft().text


async def test_a_single_failure_is_tried_again(desk):
    calls = count()
    desk.mail(ROUTINE)
    await desk.handle(ScriptedEngine(plan("billing"), lambda a: finding(a) if next(calls) else 1 / 0))

    assert desk.ticket().status == "review"


@pytest.mark.parametrize(
    ("confidence", "status", "is_flagged"),
    [(0.9, "review", False), (0.89, "review", True), (0.56, "review", True), (0.55, "escalated", None)],
)
async def test_confidence_bands(desk, confidence, status, is_flagged):
    desk.mail(ROUTINE)
    await desk.handle(ScriptedEngine(plan("billing", confidence=confidence)))

    assert desk.ticket().status == status
    assert (desk.draft() and bool(desk.draft().warnings)) is is_flagged


@pytest.mark.parametrize("concern", [Concern.SENSITIVE, Concern.NOVEL, Concern.ASKED_FOR_HUMAN, Concern.LANGUAGE])
async def test_a_concern_escalates_at_any_confidence(desk, concern):
    engine = ScriptedEngine(plan("billing", confidence=1, concern=concern, concern_quote="these words"))
    desk.mail(ROUTINE)
    await desk.handle(engine)

    assert (desk.escalation().reason, desk.escalation().quote) == (concern, "these words")
    assert engine.assignments == []


async def test_the_gate_stops_a_message_before_the_engine_until_a_person_hands_it_back(desk):
    engine = ScriptedEngine(plan("account"))
    desk.mail("Thanks for the invoice. Someone has broken into my account and changed the password.")
    await desk.handle(engine)

    assert (desk.escalation().reason, desk.escalation().category) == ("sensitive", "security")
    assert "broken into my account" in desk.escalation().quote
    assert engine.cases == []

    desk.follow_up(1, ROUTINE)
    await desk.handle(engine)
    assert desk.escalation().reason == "sensitive"

    review.hand_back(desk.store, 1, "sam")
    await desk.handle(engine)
    assert desk.ticket().status == "review"
    assert desk.draft().warnings


async def test_the_help_centre_puts_a_novel_ticket_in_scope(desk):
    desk.write("knowledge/hives.md", "# Wintering a hive\n\nWrap the hive and feed the bees fondant over winter.")
    desk.write("knowledge/vat.md", "# VAT\n\nAdd your VAT number under Settings.")
    desk.mail("How should I feed the bees in my hive over winter?", subject="Wintering a hive")
    await desk.handle(ScriptedEngine(plan(confidence=0.1, concern=Concern.NOVEL)))

    assert desk.ticket().status == "review"
    assert "help centre" in desk.draft().warnings[0]


@pytest.mark.parametrize(
    ("broken", "fault"),
    [
        (plan("shipping"), "no worker called shipping"),
        (plan("billing", "account", depends={"billing": ["account"], "account": ["billing"]}), "cycle"),
        (plan("billing", "account").model_copy(update={"tasks": [Task(worker="billing", asks=[1])]}), "covers ask 2"),
    ],
)
async def test_a_broken_plan_runs_nothing(desk, broken, fault):
    engine = ScriptedEngine(broken)
    desk.mail(ROUTINE)
    await desk.handle(engine)

    assert fault in desk.escalation().detail
    assert engine.assignments == []


async def test_a_reply_that_drops_an_ask_is_rewritten_and_then_escalated(desk):
    half = Verdict(decision=Decision.APPROVE, reason="Good.", reply="Only billing.", answered=[1])
    desk.mail(ROUTINE)
    await desk.handle(ScriptedEngine(plan("billing", "technical"), review=lambda state: half))

    assert desk.escalation().reason == "checks_failed"
    assert "technical ask" in desk.escalation().detail
    assert len(desk.events(kind="reviewed")) == 2


async def test_taking_over_in_mid_work_discards_the_result(desk):
    def work(assignment):
        review.take_over(desk.store, 1, "sam")
        return finding(assignment)

    desk.mail(ROUTINE)
    await desk.handle(ScriptedEngine(plan("billing"), work))

    assert (desk.escalation().reason, desk.draft()) == ("taken_over", None)
    assert desk.events()[-1].actor == "sam"


async def test_a_follow_up_reopens_the_ticket_with_the_whole_conversation(desk):
    review.approve(desk.store, desk.drafted(ROUTINE), "sam")
    await desk.run()
    desk.follow_up(1, "And the one before it, please.")
    engine = ScriptedEngine(plan("billing"))
    await desk.handle(engine)

    assert [message.direction for message in engine.cases[0].conversation] == ["in", "out", "in"]
    assert engine.cases[0].request == "And the one before it, please."
    assert desk.draft().version == 2


async def test_a_reroute_gives_the_asks_to_the_chosen_workers(desk):
    desk.drafted(ROUTINE)
    review.reroute(desk.store, 1, "sam", ["account", "technical"])
    await desk.handle(ScriptedEngine(plan("billing", confidence=0.2)))

    assert (desk.ticket().status, desk.ticket().workers) == ("review", ["account", "technical"])
