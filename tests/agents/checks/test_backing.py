import pytest

from agents.case.judgements import Calculation, Statement
from agents.checks import arithmetic, backing, figures
from tickets.models import Action, Evidence, Proposal
from tickets.money import Money

POLICY = "Refunds take five to ten working days. Charities get 30% off. Invitations last seven days."
CHARGE = "id: ch_4472, date: 2026-12-14, amount: 49.00, currency: USD"
REFUND = Action(kind="refund", worker="billing", effect="Refund 49.00 USD.", money=Money(minor=4900, currency="USD"))
PROCEDURE = Proposal(kind="refund", target="", amount="", details="")
KNOWN = {
    name: Evidence(id=name, kind=name, source="", title="", text=text, **more)
    for name, text, more in [
        ("article", POLICY, {}),
        ("record", CHARGE, {}),
        ("procedure", "Your money is on its way.", {"action": PROCEDURE}),
        ("past_action", "Done: Refund 19.00 USD.", {"fields": {"kind": "refund", "state": "done"}}),
    ]
}


@pytest.mark.parametrize(
    ("figure", "source", "expected"),
    [
        ("5-10 days", POLICY, True),
        ("1 week", POLICY, True),
        ("30%", POLICY, True),
        ("24 hours", POLICY, False),
        ("5 hours", POLICY, False),
        ("30 days", POLICY, False),
        ("50%", POLICY, False),
        ("10%", POLICY, False),
        ("5-10 days", "Das dauert fünf bis zehn Werktage.", True),
        ("12 months", "It lasts a year.", True),
        ("$49", CHARGE, True),
        ("49 EUR", CHARGE, False),
        ("14 December", CHARGE, True),
        ("12 December", CHARGE, False),
    ],
)
def test_a_figure_is_compared_by_its_value_and_unit(figure, source, expected):
    assert figures.is_in(figure, source) == expected


@pytest.mark.parametrize(
    ("said", "actions", "problem"),
    [
        ({"kind": "deed", "action": "refund", "figure": "$49"}, [REFUND], None),
        ({"kind": "deed", "action": "refund", "figure": "98 USD"}, [REFUND], "The action is for 49.00 USD"),
        ({"kind": "deed", "action": "unlock"}, [REFUND], "No action does this"),
        ({"kind": "deed", "source": "proposed:1"}, [REFUND], "No action does this"),
        ({"kind": "deed", "source": "proposed:1"}, [Action(kind="reship", worker="parcels", effect="")], None),
        ({"kind": "deed", "action": "refund", "source": "article", "proof": "Refunds"}, [], "No action does this"),
        ({"kind": "promise", "action": "refund", "source": "article", "proof": "Refunds"}, [], "No action does this"),
        ({"kind": "deed", "action": "refund", "source": "past_action", "proof": "Refund", "figure": "$19"}, [], None),
        ({"kind": "deed", "action": "refund", "source": "past_action", "proof": "Refund", "figure": "$49"}, [], "No a"),
        ({"kind": "fact", "source": "article", "proof": "charities get … off"}, [], None),
        ({"kind": "fact", "source": "article", "proof": "No questions asked"}, [], "No evidence backs this fact"),
        ({"kind": "fact", "source": "article"}, [], "No evidence backs this fact"),
        ({"kind": "fact", "source": "customer", "proof": "$120", "figure": "$120"}, [], "No evidence backs this fact"),
        ({"kind": "fact", "source": "article", "proof": "30% off", "figure": "50%"}, [], "The evidence does not give"),
        ({"kind": "fact", "source": "record", "proof": "amount: 49.00", "figure": "€49"}, [], "The evidence does not"),
        ({"kind": "fact", "source": "procedure", "proof": "on its way"}, [], "No evidence backs this fact"),
        ({"kind": "fact", "source": "procedure", "proof": "on its way"}, [REFUND], None),
        ({"kind": "follow_up"}, [], "No evidence backs this follow-up"),
    ],
)
def test_a_statement_needs_its_action_or_its_source(said, actions, problem):
    found = backing.match([Statement(quote="Words.", **said)], KNOWN, actions, defers=False).problems
    assert [each.startswith(problem or "?") for each in found] == [True] * bool(problem)


@pytest.mark.parametrize(
    ("expression", "result", "fault"),
    [
        ("49.00 / 3", "16.33 USD", None),
        ("49 * (1 - 30 / 100)", "$34.30", None),
        ("49 * 0.7", "34,30 USD", None),
        ("2026-12-14 + 7", "2026-12-21", None),
        ("49 * 2", "99 USD", "the result is 98.00"),
        ("49 * 2", "98 EUR", "of that currency"),
        ("120 - 49", "71 USD", "120 is in no evidence"),
        ("49 + 11", "60 USD", "11 is in no evidence"),
        ("4472 / 2", "2236", "4472 is in no evidence"),
        ("12 * 11", "132", "no number comes from the evidence"),
        ("2026-12-15 + 7", "2026-12-22", "2026-12-15 is in no evidence"),
        ("49 / (49 - 49)", "0", "can be worked out"),
        ("49 ** 49 ** 49", "1", "can be worked out"),
        ("open('desk.toml')", "1", "can be worked out"),
    ],
)
def test_arithmetic_is_recomputed_from_the_evidence(expression, result, fault):
    found = arithmetic.fault(Calculation(expression=expression, result=result), [POLICY, CHARGE])
    assert found is None if fault is None else fault in found
