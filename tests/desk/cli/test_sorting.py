"""`desk set`, `note`, `merge` and `revise` do what the keys do."""

import subprocess
from datetime import timedelta

import pytest

from tickets import actors
from tickets.models import Priority
from tickets.operations import review, triage
from tickets.util import clock


def test_set_sorts_several_tickets_and_keeps_their_other_tags(desk):
    first, second = desk.drafted(), desk.drafted(subject="Other")
    triage.tag(desk.store, first, "kim", ["old", "stale"])
    flags = ["--tag", "#VIP, eu", "--untag", "stale", "--assignee", "@kim", "--priority", "LOW", "--snooze", "2h"]
    assert desk.cli("set", first, second, first, *flags).returncode == 0
    assert [desk.ticket(first).tags, desk.ticket(second).tags] == [["eu", "old", "vip"], ["eu", "vip"]]
    ticket = desk.ticket(second)
    assert (ticket.assignee, ticket.priority, ticket.status) == ("kim", Priority.LOW, "snoozed")
    assert timedelta(hours=1) < ticket.timer_at - clock.now() <= timedelta(hours=2)
    assert desk.events(second, "snoozed")[0].actor == actors.login()
    assert desk.cli("set", second, "--wake", "--assignee", "").returncode == 0
    assert (desk.ticket(second).status, desk.ticket(second).assignee) == ("review", None)


def test_set_changes_all_or_none(desk):
    first, second = desk.drafted(), desk.drafted(subject="Other")
    review.approve(desk.store, second, "kim")
    done = desk.cli("set", first, second, "--tag", "done", "--close")
    assert done.returncode == 1
    assert f"because of ticket {second}" in done.stderr
    assert (desk.ticket(first).status, desk.ticket(first).tags) == ("review", [])


@pytest.mark.parametrize("flags", [[], ["--close", "--snooze", "2h"]])
def test_set_needs_one_clear_wish(desk, flags):
    assert desk.cli("set", desk.drafted(), *flags).returncode == 2


def test_note_merge_and_revise(desk):
    first, second = desk.drafted(), desk.drafted(subject="Other")
    subprocess.run(desk.command("note", first, "-"), input="Rang Zoë.\n".encode(), check=True, capture_output=True)
    assert desk.cli("revise", first, "Shorter, please.").returncode == 0
    assert desk.store.tickets.guidance(desk.ticket(first)).feedback == ["Shorter, please."]
    assert desk.cli("merge", first, second).returncode == 0
    shown = desk.json("show", second)
    assert [message["text"] for message in shown["messages"] if message["direction"] == "note"] == ["Rang Zoë."]
    assert shown["inbox"] == "default"
