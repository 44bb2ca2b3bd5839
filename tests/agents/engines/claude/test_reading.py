"""The checker is scripted here, so these test what code makes of a reading, and not how well a model reads."""

import pytest

from agents.checks.edits import save_edit
from tests.agents.engines.claude.mails import CHARGES, DOUBLE_CHARGE, REFUND, roles
from tests.support.messages_api import approval, finding, plan, reading, statement
from tickets.audit.narrate import narrate
from tickets.operations import review, triage

ISSUED = "I've looked into it and issued a refund of 49.00 USD."
DEED = statement("deed", ISSUED, action="refund", figure="49.00 USD")
LATER = "I'll come back to you about the crash."


@pytest.fixture(autouse=True)
def charged(desk, api):
    desk.write("records/charges.csv", CHARGES)
    desk.mail(DOUBLE_CHARGE)


async def test_a_deed_without_an_action_goes_back_once_and_is_then_a_warning_that_outlives_rewording(desk, api):
    api.defaults |= {"reviewer": lambda call: approval(call, ISSUED), "checker": reading(DEED)}
    await desk.run()
    warning = f"No action does this: “{ISSUED}”"
    assert warning in api.of("reviewer")[1].text
    assert (desk.ticket().status, len(api.of("reviewer")), warning in desk.draft().warnings) == ("review", 2, True)
    save_edit(desk.store, 1, "sam", "The money is with your bank.")
    assert warning in desk.draft().warnings
    api.defaults |= {"reviewer": lambda call: approval(call, "It is all sorted."), "checker": reading()}
    review.request_revision(desk.store, 1, "sam", "Shorter")
    await desk.run()
    assert (desk.draft().text, warning in desk.draft().warnings) == ("It is all sorted.", True)


async def test_a_deed_that_was_only_reworded_past_the_checker_still_warns(desk, api):
    api.script("reviewer", lambda call: approval(call, ISSUED), lambda call: approval(call, "It is all sorted."))
    api.script("checker", reading(DEED))
    await desk.run()
    assert desk.draft().text == "It is all sorted."
    assert any(ISSUED in warning for warning in desk.draft().warnings)


async def test_a_partial_draft_keeps_the_warning_about_its_deed_too(desk, api):
    api.script("reviewer", lambda call: approval(call, ISSUED), {"decision": "escalate", "reason": "No refund."})
    api.script("checker", reading(DEED))
    await desk.run()
    save_edit(desk.store, 1, "sam", "The money is with your bank.")
    assert (desk.ticket().reason, desk.draft().warnings) == ("no_answer", [f"No action does this: “{ISSUED}”"])


async def test_a_deed_with_its_action_passes_at_once(desk, api):
    api.script("billing", lambda call: finding(call, ISSUED, actions=[REFUND]))
    api.script("checker", reading(DEED))
    await desk.run()
    assert (len(api.calls), [str(action.money) for action in desk.draft().actions]) == (5, ["49.00 USD"])
    (step,) = narrate(desk.events(kind="cross_checked"))
    assert step.sections == {"The reply states": f"• deed: “{ISSUED}” (no source)"}
    assert not any(about == "statement" for about in desk.draft().warned_about.values())


async def test_wrong_arithmetic_is_repaired_and_right_arithmetic_is_evidence(desk, api):
    def answer(result):
        total = {"expression": "49.00 * 2", "result": result}
        return lambda call: finding(call, f"You paid {result} in all.", calculations=[total])

    api.script("billing", answer("99.00 USD"), answer("98.00 USD"))
    paid = statement("fact", "You paid 98.00 USD", figure="98 USD", source="calculation:49.00*2", proof="98.00 USD")
    api.script("checker", reading(paid))
    await desk.run()
    assert "the result is 98.00" in api.of("billing")[1].text
    assert "49.00 * 2 = 98.00 USD" in [evidence.text for evidence in desk.draft().evidence]
    assert roles(api).count("reviewer") == 1


async def test_an_ask_that_the_reply_ignores_goes_back(desk, api):
    api.script("checker", reading(ignored_asks=[2]))
    await desk.run()
    assert "still open: The technical ask" in api.of("reviewer")[1].text


async def deferring(desk, api):
    api.script("technical", lambda call: finding(call, "Nothing on it.", answered=False))
    api.script("reviewer", lambda call: approval(call, f"The billing answer. {LATER}", answered=[1], deferred=[2]))
    api.script("checker", reading(statement("follow_up", LATER)))
    await desk.run()


async def test_a_deferred_ask_keeps_the_ticket_due_until_a_person_clears_it(desk, api):
    await deferring(desk, api)
    review.approve(desk.store, 1, "sam")
    await desk.run()
    assert (len(desk.outbox()), desk.ticket().reason, desk.ticket().timer_at) == (1, "follow_up", None)
    assert desk.escalation().detail.endswith("The technical ask")
    desk.follow_up(1, "Thanks, I will wait.")
    assert desk.ticket().reason == "follow_up"
    assert triage.close(desk.store, 1, "sam").status == "resolved"


async def test_a_follow_up_can_be_dropped_before_sending(desk, api):
    await deferring(desk, api)
    review.drop_follow_ups(desk.store, 1, "sam")
    review.approve(desk.store, 1, "sam")
    await desk.run()
    assert desk.ticket().status == "waiting"


async def test_a_mail_with_no_ask_gets_a_reply_from_no_worker(desk, api):
    api.script("planner", plan())
    api.script("reviewer", lambda call: approval(call, "You're welcome!"))
    await desk.run()
    assert (desk.draft().text, roles(api)) == ("You're welcome!", ["checker", "planner", "reviewer"])


async def test_the_operator_gets_translations_and_an_edit_drops_the_stale_one(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, 'operator_language = "Dutch"')
    api.script("planner", plan("billing", "technical", translation="Dubbel betaald."))
    api.script("checker", reading(translation="Het antwoord."))
    await desk.run()
    assert all("language is Dutch" in api.of(role)[0].system for role in ("planner", "checker"))
    assert (desk.draft().request_translation, desk.draft().translation) == ("Dubbel betaald.", "Het antwoord.")
    save_edit(desk.store, 1, "sam", "Another answer.")
    assert (desk.draft().request_translation, desk.draft().translation) == ("Dubbel betaald.", "")
