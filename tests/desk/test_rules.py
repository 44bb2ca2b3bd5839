"""rules.toml, as the service applies it."""

import pytest

from desk.service import rules
from desk.service.rules import RuleKeeper
from tests.support.desk import eml
from tickets.audit.narrate import narrate
from tickets.mail.reading.parse import parse
from tickets.models import Priority
from tickets.operations import intake, review, ruling, triage
from tickets.store import crosscheck
from tickets.util.errors import DeskError

VIP = """
[rules."Big customers"]
when = "from:bigco.example"
tag = "VIP"
assign = "kim"
priority = "high"

[rules.outage]
when = 'tag:vip "is down"'
assign = "lee"
priority = "urgent"
"""
NEWSLETTERS = '[rules.newsletters]\nwhen = "webinar"\npark = true\n'


@pytest.fixture
def apply(desk):
    keeper = RuleKeeper(desk.home, desk.store)

    def apply():
        while keeper.apply_due():
            pass

    return apply


def test_rules_label_in_order_and_replay_names_them(desk, apply):
    desk.write("rules.toml", VIP)
    desk.mail("The site is down.", sender="bo@bigco.example")
    desk.mail("The site is down.")
    apply()
    ticket = desk.ticket()
    assert (ticket.tags, ticket.assignee, ticket.priority) == (["vip"], "kim", Priority.URGENT)
    assert desk.events(2, "rule_applied") == []
    titles = [step.title for step in narrate(desk.events())]
    assert titles[1:3] == ["The rule “Big customers” matched", "Tags: vip"]
    assert list(crosscheck.disagreements(desk.store)) == []


def test_no_rule_undoes_what_a_person_did(desk, apply):
    desk.write("rules.toml", VIP)
    desk.mail("Hello", sender="bo@bigco.example")
    apply()
    triage.assign(desk.store, 1, "sam", None)
    triage.prioritise(desk.store, 1, "sam", Priority.LOW)
    desk.follow_up(1, "Now it is down.", sender="bo@bigco.example")
    apply()
    assert (desk.ticket().assignee, desk.ticket().priority) == (None, Priority.LOW)
    triage.tag(desk.store, 1, "sam", [])
    desk.follow_up(1, "Hello?", sender="bo@bigco.example")
    apply()
    assert desk.ticket().tags == []


def test_a_rule_parks_each_message_until_a_person_hands_the_ticket_back(desk, apply):
    desk.write("rules.toml", NEWSLETTERS)
    desk.mail("Join our webinar!")
    desk.mail("Do you sell webinars?")
    apply()
    desk.follow_up(1, "Last chance!")
    apply()
    assert [desk.ticket(1).status, desk.ticket(2).status] == ["parked", "new"]
    review.hand_back(desk.store, 1, "kim")
    desk.follow_up(1, "Hello?")
    apply()
    assert desk.ticket().status == "new"


def test_new_rules_leave_the_past_alone(desk, apply):
    desk.drafted(sender="bo@bigco.example")
    apply()
    desk.write("rules.toml", VIP)
    desk.mail("Hello", subject="Waiting", sender="bo@bigco.example")
    old = parse(eml("Long ago", subject="Old", sender="bo@bigco.example"))
    intake.receive(desk.store, desk.config.desk, old, imported=True, history=True)
    apply()
    assert [desk.ticket(number).tags for number in (1, 2, 3)] == [[], ["vip"], []]


def test_a_faulty_file_raises_a_banner_and_its_tickets_are_caught_up_with(desk, apply):
    desk.write("rules.toml", VIP.replace("assign", "asign"))
    apply()
    desk.drafted(sender="bo@bigco.example")
    (banner,) = desk.store.notices.all()
    assert "line 5" in banner.text and "did you mean assign" in banner.text
    desk.write("rules.toml", VIP)
    apply()
    assert (desk.ticket().tags, desk.store.notices.all()) == (["vip"], [])


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ('when = ""\npark = true', "every ticket"),
        ('when = "form:bo"\npark = true', "form: is not a filter"),
        ('when = "refund OR cancel"\npark = true', "has no OR"),
        ('when = "refund -annual"\npark = true', "leave a word out"),
        ('when = "status:opne"\npark = true', "status:opne"),
        ('when = "refund"', "does nothing"),
        ('when = "refund"\nroute = "biling"', "line 3.*no worker called biling"),
        ('when = "inbox:shop"\npark = true', "no inbox called shop"),
        ('when = "worker:billing"\npark = true', "too late"),
    ],
)
def test_a_rule_that_cannot_mean_what_it_says_is_refused(desk, body, complaint):
    desk.write("rules.toml", f"[rules.mine]\n{body}\n")
    with pytest.raises(DeskError, match=complaint):
        rules.load(desk.home)


async def test_the_service_routes_before_the_workers_and_labels_after_them(desk):
    routing = '[rules.api]\nwhen = "invoice"\nroute = "technical"\n'
    desk.write("rules.toml", NEWSLETTERS + routing + '[rules.tech]\nwhen = "worker:technical"\nassign = "lee"\n')
    desk.mail("Where can I download my invoice?")
    desk.mail("Join our webinar!", subject="Invitation")
    desk.mail("Pay this invoice back or my lawyer will sue you and take you to court.", subject="Legal action")
    await desk.run()
    assert (desk.ticket(1).workers, desk.ticket(1).assignee) == (["technical"], "lee")
    assert desk.events(1, "planned")[0].fields["plan"]["reason"] == "The rule “api” chose the workers."
    assert (desk.ticket(2).status, desk.events(2, "claimed")) == ("parked", [])
    assert desk.ticket(3).reason == "sensitive"


def test_a_ticket_that_was_merged_just_before_its_turn_is_passed_over(desk):
    desk.write("rules.toml", VIP)
    for subject in ("One", "Two"):
        desk.mail("Hello.", subject=subject, sender="bo@bigco.example")
    triage.merge(desk.store, 1, 2, "sam")
    ruling.apply(desk.store, 1, rules.load(desk.home))
    assert desk.ticket(1).tags == []
