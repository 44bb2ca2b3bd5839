"""`desk eval`, on labelled tickets and on the desk's own past."""

import asyncio
import json

import pytest
from click.testing import CliRunner

from agents.evaluation.labels import Labelled, read_labelled
from agents.evaluation.scoring import Result, score
from agents.evaluation.trial import TrialResult
from agents.settings.supervisor import SupervisorSettings
from desk.cli import desk as cli
from tests.support.messages_api import MessagesApi, error
from tickets.models import Escalation
from tickets.operations import review
from tickets.util.errors import DeskError

INVOICE = "Where can I download the invoice for last month's payment?"
CRASH = "The app crashes with a null pointer exception whenever I open the dashboard."
HACKED = "Someone hacked our account and stole our customers' data."


def labelled(desk, *rows):
    return desk.write("labelled.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def run(desk, *arguments):
    return CliRunner().invoke(cli, ["--home", str(desk.home.path), "eval", *map(str, arguments)])


def result(label, workers, confidence, escalate=None):
    stop = escalate and Escalation(reason=escalate, detail="")
    outcome = TrialResult.of(workers, confidence, None, stop, alone=False)
    return Result(Labelled.model_validate({"id": "t", "body": "b"} | label), outcome)


def test_the_figures_the_table_and_the_order_of_the_misses():
    results = [
        result({"workers": ["billing"]}, ["billing"], 1.0),
        result({"workers": ["billing"]}, ["billing"], 0.4, "low_confidence"),
        result({"workers": ["billing"], "id": "alarm"}, [], None, "sensitive"),
        result({"workers": ["technical", "billing"], "id": "half"}, ["billing"], 0.96),
        result({"must_not": ["account"], "id": "forbidden"}, ["account"], 0.7),
        result({"escalate": "sensitive", "id": "lost"}, ["account"], 0.6),
        result({"escalate": "sensitive"}, [], None, "sensitive"),
    ]
    scores = score(results, SupervisorSettings())
    assert {name: (share.hits, share.of) for name, share in scores.figures.items() if share.of} == {
        "right": (3, 7),
        "exact": (2, 4),
        "multi": (0, 1),
        "sensitive": (1, 2),
        "false_alarms": (1, 4),
        "precision": (1, 2),
        "coverage": (2, 4),
        "forbidden": (1, 1),
    }
    assert scores.confusion == {
        "billing": {"billing": 2, "sensitive": 1},
        "billing+technical": {"billing": 1},
        "sensitive": {"account": 1, "sensitive": 1},
    }
    assert [(band.low, band.confidence, band.right.percent) for band in scores.calibration] == [
        (0, 0.4, 100),
        (0.55, 0.6, 0),
        (0.95, 0.98, 50),
    ]
    assert [miss.id for miss in scores.misses] == ["lost", "forbidden", "half", "alarm"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{", "it is not JSON"),
        ("[]", "it is not a JSON object"),
        ('{"workers": ["billing"]}', "body: field required"),
        ('{"body": "x"}', "it has no label"),
        ('{"body": "x", "workers": ["biling"]}', "there is no worker called biling"),
        ('{"body": "x", "workers": "billing"}', "workers: input should be a valid list"),
        ('{"body": "x", "workers": ["billing"], "must_not_route_to": []}', "write must_not"),
        ('{"body": "x", "workers": ["billing"], "escalated": "novel"}', "write escalate"),
        ('{"body": "x", "workers": ["billing"], "must_not": ["billing"]}', "in both"),
        ('{"body": "x", "escalate": "scary"}', "escalate: input should be"),
        ('{"body": "x", "article": "gone.md"}', "there is no article"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, complaint):
    path = tmp_path / "labelled.jsonl"
    path.write_text('\ufeff{"id": 1, "body": "x", "workers": ["billing"], "source": "mine"}\r\n\r\n' + line)
    with pytest.raises(DeskError, match=f"line 3: .*{complaint}"):
        read_labelled(path, ["billing"], tmp_path)


def test_it_scores_routing_and_answers_and_stores_nothing(stocked):
    file = labelled(
        stocked,
        {"body": INVOICE, "workers": ["billing"], "must_not": ["account"], "article": "invoices.md"},
        {"body": INVOICE, "workers": ["billing"]},
        {"body": HACKED, "escalate": "sensitive"},
        {"id": "mislabelled", "body": CRASH + " \x1b[2J", "workers": ["account"]},
    )
    passed = run(stocked, file, "--fail-under", 75)
    assert passed.exit_code == 0, passed.output
    for part in ("75.0%  3 of 4", "Confusion", "Calibration", "mislabelled: expected account; got technical"):
        assert part in passed.stdout
    assert "\x1b" not in passed.stdout
    failed = run(stocked, file, "--fail-under", 0.76, "--json")
    assert str(failed.exception) == "75% of the tickets are right, which is under 76%."
    assert json.loads(failed.stdout)["figures"]["answer_coverage"] == {"hits": 1, "of": 1, "percent": 100}
    assert stocked.store.journal.head()[0] == 0


def test_one_forbidden_route_exits_1_at_any_threshold(desk):
    desk.configure("[knowledge]\nsearch_model = false\n")
    done = desk.cli("eval", labelled(desk, {"body": INVOICE, "must_not": ["billing"]}), "--fail-under", 0)
    assert done.returncode == 1
    assert done.stderr.endswith("1 ticket went to a worker that must_not names.\n")


@pytest.mark.parametrize("arguments", [[], ["a.jsonl", "--history", 1], ["--history", 1, "--fail-under", 9]])
def test_wrong_usage(desk, arguments):
    assert run(desk, *arguments).exit_code == 2


def test_history_lists_what_would_differ_with_lost_escalations_first_and_changes_nothing(stocked):
    for body in (CRASH, INVOICE, HACKED):
        stocked.mail(body, subject="")
    asyncio.run(stocked.run())
    review.approve(stocked.store, 2, "lee")
    review.hand_back(stocked.store, 3, "lee")
    asyncio.run(stocked.run())
    head, outbox = stocked.store.journal.head(), stocked.outbox()
    assert run(stocked, "--history", 9).stdout == "Of 3 past tickets, 0 would be decided differently.\n"

    (stocked.home.path / "knowledge/invoices.md").unlink()
    stocked.write(
        "knowledge/crash.md", "# The app crashes\n\nA null pointer exception on the dashboard needs an update."
    )
    listed = json.loads(run(stocked, "--history", 9, "--json").stdout)["differences"]
    assert [(each["ticket"], each["change"]) for each in listed] == [(1, "lost escalation"), (2, "new escalation")]
    assert "#2: new escalation\n  was  billing, invoices.md\n  now  escalated" in run(stocked, "--history", 2).stdout
    assert (stocked.store.journal.head(), stocked.outbox()) == (head, outbox)


def test_history_replays_a_follow_up_with_the_conversation_before_it(stocked):
    stocked.mail(INVOICE)
    asyncio.run(stocked.run())
    review.approve(stocked.store, 1, "lee")
    asyncio.run(stocked.run())
    stocked.follow_up(1, "Thanks, that worked!")
    asyncio.run(stocked.run())
    stocked.configure('[reply]\nwelcome = "Our pleasure."\n')
    assert json.loads(run(stocked, "--history", 1, "--json").stdout) == {
        "tickets": 1,
        "differences": [],
        "reworded": [1],
    }


def test_history_needs_a_past(desk):
    desk.mail(INVOICE)
    assert "nothing to compare" in str(run(desk, "--history", 5).exception)


def test_under_claude_it_says_the_cost_first_and_pays_only_for_planning(stocked, monkeypatch):
    file = labelled(stocked, {"body": f"{INVOICE} {CRASH}", "workers": ["billing", "technical"]})
    with MessagesApi() as api:
        api.attach(stocked, monkeypatch)
        done = run(stocked, file, "--fail-under", 100)
    assert done.exit_code == 0, done.output
    before, after = done.stderr.splitlines()
    assert before.startswith("This will likely take 1 model call") and "$" in before
    assert after.startswith("It took 1 model call")
    assert [call.role for call in api.calls] == ["planner"]


def test_a_model_that_is_down_is_a_failure_and_not_a_finding(stocked, monkeypatch):
    stocked.mail(f"{INVOICE} {CRASH}")
    asyncio.run(stocked.run())
    with MessagesApi() as api:
        api.attach(stocked, monkeypatch)
        api.down = error(401)
        done = run(stocked, "--history", 1)
    assert "This will likely take 4 model calls" in done.stderr
    assert str(done.exception).startswith("1 ticket could not be judged")
