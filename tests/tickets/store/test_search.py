import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.screen import worked
from tickets.lifecycle import Status
from tickets.models import Priority
from tickets.operations import review, triage
from tickets.store import query, search


@pytest.fixture
def store(desk):
    desk.drafted("The invoice INV-1042 is wrong.", subject="Bill", Date="Mon, 2 Mar 2020 09:00:00 +0000")
    worked(
        desk, "Wrong invoice, café.", escalation={"reason": "novel", "detail": "Odd."}, sender="Bo <bo@firm.example>"
    )
    desk.drafted("The printer jams.", subject="Printer", sender="bo@firm.example")
    review.reroute(desk.store, 3, "sam", ["technical", "account"])
    triage.tag(desk.store, 1, "sam", ["VIP", "bug"])
    triage.assign(desk.store, 2, "sam", "kim")
    return desk.store


@pytest.mark.parametrize("few", [1000, 0], ids=["from the filter", "from the words"])
@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("", [3, 2, 1]),
        ("invoice WRONG", [2, 1]),
        ('"wrong invoice"', [2]),
        ("INV-1042", [1]),
        ("prin", [3]),
        ('"prin"', []),
        ("cafe", [2]),
        ("from:bo@firm.example", [3, 2]),
        ("from:@firm.example invoice", [2]),
        ("from:silva", [1]),
        ("from:printer", []),
        ("status:esc status:new", [3, 2]),
        ("status:review invoice", [1]),
        ("status:nonsense", []),
        ("reason:novel", [2]),
        ("worker:account", [3]),
        ("worker:billing", []),
        ("tag:vip", [1]),
        ("assignee:kim", [2]),
        ("since:7d", [3, 2]),
        ("since:2020-03-01 invoice", [2, 1]),
        ("is:alone", []),
        ("#2", [2]),
        ("tag:", [3, 2, 1]),
    ],
)
def test_queries(store, monkeypatch, few, text, found):
    monkeypatch.setattr(search, "_FEW", few)
    assert [ticket.id for ticket in search.find(store, text, 50)] == found


def test_the_limit_keeps_the_newest(store):
    assert [ticket.id for ticket in search.find(store, "invoice", 1)] == [2]


PIECES = [
    *(f"{name}:" for name in query.FILTERS),
    *"\"'*()^-:#@ \0\ud800",
    " NEAR ",
    " OR ",
    "invoice",
    "9" * 30,
    "0001-01-01",
]


@settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join))
def test_no_input_makes_it_raise(store, text):
    assert {ticket.id for ticket in search.find(store, text, 50)} <= {1, 2, 3}


def test_escalations_sort_by_severity_then_priority_then_due_time(desk):
    for reason, category in [("novel", "")] * 3 + [("sensitive", "legal"), ("sensitive", "self_harm")]:
        worked(desk, "Hm.", escalation={"reason": reason, "category": category, "detail": "Hm."})
    triage.prioritise(desk.store, 3, "sam", Priority.HIGH)
    assert [ticket.id for ticket in search.queue(desk.store, (Status.ESCALATED,), 50)] == [5, 4, 3, 1, 2]
