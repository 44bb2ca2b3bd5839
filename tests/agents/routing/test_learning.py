import json

from agents.routing.router import Router
from agents.workers import load_workers
from tests.support import audit
from tickets.audit.erase import erase
from tickets.operations import review

# This company's billing team looks after seats, which the shipped router takes for the account worker's.
SEATS = [
    "Please add two more users to our team.",
    "How do I invite a new colleague to our workspace?",
    "We need another team member added.",
    "Can you add my assistant as a user?",
    "I'd like to invite three more people to the team.",
    "A new employee needs to be added to our workspace.",
    "How can I add a coworker to our team?",
    "Could you set up two extra users for us?",
    "Our new hire needs an invite to the team.",
    "Please invite our accountant as a team member.",
]
UNSEEN = "We have hired someone and want to add her to the team."


def correct(desk, texts, workers):
    for text in texts:
        number = desk.store.journal.head()[0]
        ticket_id = desk.mail(text, subject="", sender=f"c{number}@example.org")
        review.reroute(desk.store, ticket_id, "sam", workers)


def router_of(desk):
    router = Router(desk.config.gate, desk.home.path)
    router.refresh(load_workers(desk.home.path / "workers"))
    return router


def test_corrections_teach_a_running_router_and_leave_other_mail_alone(desk):
    router = router_of(desk)
    assert router.route(UNSEEN).workers == ["account"]
    correct(desk, SEATS, ["billing"])
    result = desk.json("train")
    assert (result["tickets"], result["adopted"]) == (10, True)
    assert result["new_right"] > result["old_right"]
    router.refresh(load_workers(desk.home.path / "workers"))
    assert router.route(UNSEEN).workers == ["billing"]
    assert router.route("I forgot my password and can't sign in.").workers == ["account"]
    assert router.route("The app crashes when I open the calendar.").workers == ["technical"]
    assert desk.json("train") == {"tickets": 0, "old_right": 0, "new_right": 0, "adopted": False}
    assert desk.cli("train", "--reset").returncode == 0
    assert router_of(desk).route(UNSEEN).workers == ["account"]


def test_an_extra_worker_with_no_examples_is_learnt_from_corrections(desk):
    desk.write("workers/seats.toml", 'description = "Adding users."')
    correct(desk, SEATS, ["seats"])
    assert desk.json("train")["adopted"]
    assert router_of(desk).route(UNSEEN).workers == ["seats"]


def test_a_worse_router_is_not_adopted(desk):
    """Each ticket's twin has the opposite label, so whatever is learnt from one misleads on the other."""
    for text in SEATS[:3]:
        correct(desk, [text], ["account"])
        correct(desk, [text], ["billing"])
    result = desk.json("train")
    assert result["new_right"] < result["old_right"]
    assert not (desk.home.path / "router.json").exists()


def test_an_approval_is_a_label_and_an_erased_ticket_is_none(desk):
    correct(desk, SEATS[:2], ["billing"])
    erase(desk.store, desk.home.outbox, desk.ticket(2).customer, "sam")
    desk.write("knowledge/invoices.md", "# Where is my invoice?\n\nYour invoice is under Settings > Billing.")
    ticket_id = desk.mail("Where is my invoice?", subject="Invoice")
    assert desk.cli("run", "--once").returncode == 0
    audit.approve(desk, ticket_id)
    assert "there are 2" in desk.cli("train").stdout


def test_lessons_for_another_network_are_ignored_and_damaged_ones_named(desk, caplog):
    desk.write("router.json", json.dumps({"network": "older", "shifts": {"billing": [9.0] * 385}}))
    assert router_of(desk).route("I forgot my password.").workers == ["account"]
    assert "train again" in caplog.text
    desk.write("router.json", "{")
    assert "router.json is damaged" in desk.cli("train").stderr
