"""What an operator tells the team, and what the team is told without asking."""

import base64
import hashlib
import json
from email import message_from_bytes, policy

import pytest

from tests.agents.engines.claude.mails import CHARGES, DOUBLE_CHARGE, REFUND, roles
from tests.support.desk import eml
from tests.support.messages_api import approval, error, finding, plan, reading, statement
from tickets.mail.reading.parse import parse
from tickets.operations import acting, intake, review, triage

PNG = b"\x89PNG\r\n\x1a\n" + b"screenshot" * 20


def said(text):
    return lambda call: approval(call, text)


def back_to(worker, feedback):
    return {
        "decision": "revise",
        "reason": "It needs a worker.",
        "revisions": [{"worker": worker, "feedback": feedback}],
    }


async def drafted(desk, api, actions=()):
    desk.write("records/charges.csv", CHARGES)
    api.script("billing", lambda call: finding(call, actions=list(actions)))
    desk.mail(DOUBLE_CHARGE)
    await desk.run()


async def revised(desk, api, words):
    api.calls.clear()
    review.request_revision(desk.store, 1, "sam", words)
    await desk.run()


def cautions(desk):
    return [sentence for sentence, about in desk.draft().warned_about.items() if about == "statement"]


async def test_a_rewording_takes_one_call_and_the_check_and_keeps_the_evidence_and_the_action(desk, api):
    await drafted(desk, api, [REFUND])
    before = desk.draft()
    api.script("reviewer", said("Sorry! I've refunded 49.00 USD."))
    await revised(desk, api, "Shorter and warmer")
    assert roles(api) == ["checker", "reviewer"]
    assert all(part in api.of("reviewer")[0].text for part in (before.text, "Shorter and warmer", "id: ch_2"))
    after = desk.draft()
    assert (after.text, cautions(desk)) == ("Sorry! I've refunded 49.00 USD.", [])
    assert (after.actions, after.evidence, after.checklist) == (before.actions, before.evidence, before.checklist)


async def test_a_share_that_the_operator_asks_for_replaces_the_action(desk, api):
    await drafted(desk, api, [REFUND])
    third = {"actions": [REFUND | {"amount": "16.33"}], "calculations": [{"expression": "49/3", "result": "16.33 USD"}]}
    api.script("reviewer", back_to("billing", "A third."), said("I've refunded 16.33 USD."))
    api.script("billing", lambda call: finding(call, "I've refunded 16.33 USD.", **third))
    await revised(desk, api, "Refund a third")
    assert "(evidence id: operator:1): Refund a third" in api.of("billing")[0].text
    assert ([str(action.money) for action in desk.draft().actions], cautions(desk)) == (["16.33 USD"], [])
    assert "technical" not in roles(api)


async def test_the_operators_word_does_not_lift_a_cap(desk, api):
    await drafted(desk, api)
    api.script("reviewer", back_to("billing", "Credit it."))
    credit = {"kind": "credit", "target": "", "amount": "900 USD", "details": ""}
    api.defaults["billing"] = lambda call: finding(call, actions=[credit])
    await revised(desk, api, "Credit her 900 dollars")
    assert (desk.ticket().reason, len(api.of("billing"))) == ("over_limit", 2)


async def test_a_refused_action_goes_back_to_its_worker_once(desk, api):
    api.script("billing", lambda call: finding(call, actions=[REFUND | {"amount": "98.00"}]))
    await drafted(desk, api, [REFUND])
    assert "Only 49.00 USD remains" in api.of("billing")[1].text
    assert [str(action.money) for action in desk.draft().actions] == ["49.00 USD"]
    assert any(warning.startswith("At the first attempt") for warning in desk.draft().warnings)


async def test_what_the_operator_did_by_hand_can_be_confirmed(desk, api):
    await drafted(desk, api)
    text = "We've cancelled your subscription."
    deed = statement("deed", text, action="cancel_subscription", source="operator:1", proof="I cancelled it by hand")
    api.script("reviewer", said(text))
    api.script("checker", reading(deed))
    await revised(desk, api, "I cancelled it by hand, confirm it")
    assert roles(api) == ["checker", "reviewer"]
    assert cautions(desk) == [f"Approving does not do this, which rests on a person's word: “{text}”"]


@pytest.mark.parametrize("is_seen_used", [True, False])
async def test_a_note_is_evidence_when_the_operator_points_to_it(desk, api, is_seen_used):
    await drafted(desk, api)
    advice = "Untick and retick your staff calendars under Settings."
    triage.add_note(desk.store, 1, "sam", advice)
    used = statement("fact", advice, source="note:2", proof=advice)
    api.defaults |= {"reviewer": said(advice), "checker": reading(*[used] * is_seen_used)}
    await revised(desk, api, "Answer from my note")
    (caution,) = cautions(desk)
    assert caution.startswith("This comes from a private note" if is_seen_used else "The reply quotes a private note")


async def test_a_few_words_on_a_sensitive_escalation_become_a_reply(desk, api):
    desk.mail("My lawyer will take you to court unless you answer this formal legal notice.")
    await desk.run()
    api.defaults |= {"planner": plan("billing"), "billing": lambda call: finding(call, "No idea.", answered=False)}
    api.script("reviewer", said("Our counsel will write to you."))
    await revised(desk, api, "counsel will write")
    assert (desk.ticket().status, [item.answered for item in desk.draft().checklist]) == ("review", [True])


async def test_the_guidance_reaches_every_role_and_backs_its_figures(desk, api):
    desk.write("guidance.md", "We may offer $5 for any trouble.")
    api.script("reviewer", said("We can offer you $5."))
    api.script("checker", reading(statement("fact", "offer you $5", figure="$5", source="guidance", proof="offer $5")))
    await drafted(desk, api)
    assert ["We may offer $5" in call.system for call in api.calls] == [True] * 5
    assert cautions(desk) == []


async def test_workers_see_what_was_done_on_this_customers_other_tickets_only(desk, api):
    await drafted(desk, api, [REFUND])
    review.approve(desk.store, 1, "sam", version=1, amount="49.00")
    await desk.run()
    acting.close_task(desk.store, 1, "sam", done=True)
    await desk.run()
    api.calls.clear()
    api.defaults["billing"] = lambda call: finding(call, "Your payment was refunded.")
    desk.mail(f"Where is my refund? {DOUBLE_CHARGE}", subject="Refund")
    desk.mail(DOUBLE_CHARGE, sender="bob@example.org")
    await desk.run()
    bobs, anas = sorted((call.text for call in api.of("billing")), key=lambda text: "Where is" in text)
    assert "Refund 49.00 USD of charge ch_2" in anas and "We replied: The billing answer." in anas
    assert "past_" not in bobs
    assert (desk.draft(2).warnings, len(desk.draft(3).warnings)) == ([], 1)


@pytest.mark.parametrize("is_on", [False, True])
async def test_an_imported_ticket_is_sent_only_if_the_owner_says_so(desk, api, monkeypatch, is_on):
    api.attach(desk, monkeypatch, f"send_history = {str(is_on).lower()}")
    for subject, body in (("Zebra", "How do I export?"), ("Okapi", "My lawyer will take you to court over this.")):
        intake.receive(desk.store, desk.config.desk, parse(eml(body, subject)), imported=True, history=True)
    desk.mail(DOUBLE_CHARGE)
    await desk.run()
    assert ("Zebra" in api.of("billing")[0].text, "Okapi" in api.of("billing")[0].text) == (is_on, False)


async def test_a_worker_is_sent_only_the_rows_in_its_field_and_those_that_the_mail_names(desk, api):
    rows = [f"ana@example.org,ch_{number:04},19.00" for number in range(12)]
    desk.write("records/charges.csv", "\n".join(["email,id,amount", *rows]))
    desk.mail(f"{DOUBLE_CHARGE} It was ch_0002.")
    await desk.run()
    assert len(api.of("billing")[0].evidence) == 5
    assert api.of("technical")[0].evidence == ["record:charges.csv:4"]
    assert "ch_0002, amount" in api.of("billing")[0].text and "7 rows of charges.csv" in api.of("billing")[0].text


async def test_a_foreign_mail_is_looked_up_by_its_english_summary(stocked, api):
    ask = {"id": 1, "summary": "How do I change the time zone of my calendar?", "quote": "Zeitzone"}
    api.script("planner", plan("technical") | {"asks": [ask]})
    stocked.mail("Guten Tag, wie kann ich die Zeitzone meines Kalenders umstellen? Vielen Dank!", subject="Frage")
    await stocked.run()
    assert api.of("technical")[0].evidence[0].startswith("article:time-zones.md")


def with_screenshot(desk):
    mail = message_from_bytes(eml(DOUBLE_CHARGE), policy=policy.default)
    mail.add_attachment(PNG, maintype="application", subtype="octet-stream", filename="crash.png")
    mail.add_attachment(b"MZ", maintype="image", subtype="png", filename="other.png")
    intake.receive(desk.store, desk.config.desk, parse(mail.as_bytes()))


def images(call):
    return [block["source"] for block in call.body["messages"][0]["content"] if block["type"] == "image"]


async def test_attachments_stay_here_by_default(desk, api):
    with_screenshot(desk)
    await desk.run()
    assert not any(map(images, api.calls))


async def test_a_screenshot_is_sent_and_the_journal_only_refers_to_it(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, "send_attachments = true")
    with_screenshot(desk)
    await desk.run()
    data = base64.b64encode(PNG).decode()
    assert images(api.of("technical")[0]) == [{"type": "base64", "media_type": "image/png", "data": data}]
    assert 'unreadable_attachments="other.png"' in api.of("technical")[0].text
    journalled = json.dumps([event.fields["request"] for event in desk.events(kind="model_called")])
    assert hashlib.sha256(PNG).hexdigest() in journalled and data not in journalled


async def test_a_file_that_the_api_refuses_is_left_out_with_a_warning(desk, api, monkeypatch):
    api.attach(desk, monkeypatch, "send_attachments = true")
    api.script("planner", error(400, "invalid_request_error", "The image is too large."))
    with_screenshot(desk)
    await desk.run()
    assert [bool(images(call)) for call in api.of("planner")] == [True, False]
    assert any("refused the attachments" in warning for warning in desk.draft().warnings)
