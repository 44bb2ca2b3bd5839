"""The gate in the real loop: what it stops, warns of and parks."""

import pytest

from agents.routing.calibration import Calibration
from tickets.models import Escalation, Reason
from tickets.operations import review, spam, steps
from tickets.util.errors import Refused

INVOICE = "Where can I download my invoice?"
PITCH = (
    "Hi there,\n\nWe are a leading SEO agency and can bring your website to the top of the search results. "
    "Our packages start at just $99 a month. Would you be free for a quick call this week?"
)
TAKEOVER = "Someone has broken into my account and changed the recovery address."
ALONE = """worker = "billing"
examples = ["Where can I download my invoice?"]
reply = "Under Settings."
"""


@pytest.fixture
def scored(monkeypatch):
    """Fixes the chance that any mail is sensitive: near a threshold, the network's own differs between processors."""
    real = Calibration.chance

    def set_to(fixed):
        def chance(self, reading, label):
            return fixed if label == "sensitive" else real(self, reading, label)

        monkeypatch.setattr(Calibration, "chance", chance)

    return set_to


async def handled(desk, body, **headers):
    ticket_id = desk.mail(body, **headers)
    await desk.run()
    return desk.ticket(ticket_id)


async def test_a_doubtful_mail_goes_on_with_its_sentence_quoted_and_never_alone(desk, scored):
    desk.configure('[workers.billing]\nautonomy = "act_alone"\n')
    desk.write("procedures/invoice.toml", ALONE)
    assert (await handled(desk, INVOICE, subject="")).status in ("sending", "waiting")
    scored(0.11)
    assert (await handled(desk, INVOICE, subject="", sender="bo@example.org")).status == "review"
    assert any("may be sensitive" in warning and INVOICE in warning for warning in desk.draft(2).warnings)


async def test_a_set_threshold_stops_from_that_score_up(desk, scored):
    desk.configure("[gate]\nthreshold = 0.05\n")
    scored(0.06)
    assert (await handled(desk, INVOICE)).reason is Reason.SENSITIVE
    assert desk.escalation().certainty == 0.06


def test_the_pane_puts_the_graver_first_and_then_the_surer():
    cases = [("self_harm", 0.6), ("safety", 0.99), ("security", 0.99), ("security", 0.6), ("legal", 1), ("legal", 0.6)]
    severities = [
        Escalation(reason=Reason.SENSITIVE, detail="", category=category, certainty=certainty).severity
        for category, certainty in cases
    ]
    severities.append(Escalation(reason=Reason.DELIVERY_FAILED, detail="").severity)
    assert severities == sorted(set(severities), reverse=True)


async def test_not_sensitive_hands_back_and_is_counted(desk):
    await handled(desk, TAKEOVER)
    review.not_sensitive(desk.store, 1, "lee")
    await desk.run()
    assert desk.ticket().reason is not Reason.SENSITIVE
    with pytest.raises(Refused, match="not stopped as sensitive"):
        review.not_sensitive(desk.store, 1, "lee")
    assert desk.json("stats")["not_sensitive"] == 1


async def test_a_pasted_log_is_passed_over_and_the_ticket_says_so(desk):
    desk.write("procedures/invoice.toml", ALONE)
    log = "\n".join(f"2026-03-01 10:00:{n % 60:02} WARN worker-{n} killed job {n}." for n in range(2000))
    await handled(desk, f"{INVOICE}\n\n{log}", subject="")
    assert any("passed over part" in warning for warning in desk.draft().warnings)
    assert (await handled(desk, f"{log}\n{TAKEOVER}\n{log}", subject="Log")).reason is Reason.SENSITIVE


async def test_a_pitch_is_parked_with_the_reason_and_left_out_of_the_figures(desk):
    await handled(desk, PITCH, subject="Rank higher")
    assert desk.json("show", 1)["parked"] == "It reads as a sales pitch."
    figures = desk.json("stats")
    assert (figures["spam"], figures["opened"], figures["escalations"], figures["unanswered"]) == (1, 0, {}, [])


@pytest.mark.parametrize(
    ("headers", "is_parked"),
    [
        ({"X_Spam_Flag": "YES"}, True),
        ({"X_Spam_Status": "Yes, score=14.2 required=5.0"}, True),
        ({"X_MS_Exchange_Organization_SCL": "6"}, True),
        ({"X_Spam_Status": "No, score=0.1", "X_MS_Exchange_Organization_SCL": "-1"}, False),
    ],
)
async def test_the_servers_mark_parks_a_strangers_mail(desk, headers, is_parked):
    assert ((await handled(desk, INVOICE, **headers)).status == "parked") == is_parked


async def test_nothing_that_may_be_sensitive_is_parked(desk, scored):
    assert (await handled(desk, TAKEOVER, X_Spam_Flag="YES")).reason is Reason.SENSITIVE
    assert (
        await handled(desk, "請求書が届いていません。", subject="請求書", X_Spam_Flag="YES")
    ).reason is Reason.LANGUAGE
    spam.mark(desk.store, 2, "lee", block=True)
    assert (await handled(desk, TAKEOVER, subject="Again")).reason is Reason.SENSITIVE
    scored(0.11)
    assert (await handled(desk, INVOICE, subject="Doubtful")).status != "parked"


async def test_a_customer_is_never_parked(desk):
    desk.drafted(sender="bo@example.org")
    review.approve(desk.store, 1, "lee")
    await desk.run()
    assert (await handled(desk, PITCH, subject="Offer", sender="bo@example.org", X_Spam_Flag="YES")).status != "parked"
    desk.write("records/accounts.csv", "email,plan\nana@example.org,pro\n")
    assert (await handled(desk, PITCH, subject="Rank higher")).status != "parked"


async def test_a_block_parks_later_mail_until_one_is_brought_back(desk):
    desk.drafted()
    assert desk.cli("set", 1, "--spam", "--block").returncode == 0
    ticket = await handled(desk, INVOICE, subject="Second")
    assert spam.why_parked(desk.store, ticket) == "Its sender is blocked."
    assert desk.cli("set", 2, "--not-spam").returncode == 0
    assert (await handled(desk, PITCH, subject="Third")).status != "parked"
    assert desk.ticket(2).status in ("review", "escalated")
    assert desk.cli("audit", "verify").returncode == 0


async def test_a_sensitive_ticket_that_was_parked_by_hand_comes_back_sensitive(desk):
    await handled(desk, TAKEOVER)
    spam.mark(desk.store, 1, "lee")
    spam.bring_back(desk.store, 1, "lee")
    await desk.run()
    assert desk.ticket().reason is Reason.SENSITIVE


@pytest.mark.parametrize("reason", [Reason.TAKEN_OVER, Reason.FOLLOW_UP])
async def test_sensitive_mail_on_a_ticket_that_stays_with_a_person_rises_in_the_pane(desk, reason):
    desk.drafted()
    if reason is Reason.TAKEN_OVER:
        review.take_over(desk.store, 1, "lee")
    else:
        with desk.store.transaction():
            steps.escalate(
                desk.store, desk.ticket(), "desk:service", Escalation(reason=reason, detail="We owe a date.")
            )
    desk.follow_up(1, "It is the one for March.")
    await desk.run()
    assert (desk.ticket().reason, desk.ticket().severity) == (reason, 0)
    why = desk.escalation().detail

    for later in (TAKEOVER, "Are you there?"):
        desk.follow_up(1, later)
        await desk.run()
        assert (desk.ticket().reason, desk.escalation().quote) == (reason, TAKEOVER)
        assert desk.escalation().detail == f"It may report a security incident or a vulnerability. {why}"
        assert desk.ticket().is_sensitive
        assert desk.json("show", 1)["suggestions"] == []
    recorded = len(desk.events())
    await desk.run()
    assert len(desk.events()) == recorded
    assert desk.cli("audit", "verify").returncode == 0
    review.not_sensitive(desk.store, 1, "lee")
    assert desk.json("stats")["not_sensitive"] == 1


async def test_a_rule_parks_nothing_sensitive(desk):
    desk.write("rules.toml", '[rules.everything]\nwhen = "from:ana@example.org"\npark = true\n')
    assert (await handled(desk, INVOICE, subject="First")).status == "parked"
    assert (await handled(desk, TAKEOVER, subject="Second")).reason is Reason.SENSITIVE
    await desk.run()
    assert [desk.ticket(1).status, desk.ticket(2).status] == ["parked", "escalated"]
