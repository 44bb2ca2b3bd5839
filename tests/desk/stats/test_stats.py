import time
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from desk.stats import autonomy, wording
from desk.stats.figures import FirstReply, Resolution, Revisions
from desk.stats.overview import overview
from desk.stats.report import report
from tests.support.desk import eml
from tickets import actors, events
from tickets.events import Content
from tickets.mail.reading.parse import parse
from tickets.models import Draft, Escalation, Item, Reason
from tickets.operations import delivery, intake, review, triage, work
from tickets.store.stats import Usage
from tickets.util import clock

AI = actors.ai("supervisor")


class Days:
    """A desk whose clock the test moves, and whose AI does what the test says."""

    def __init__(self, desk):
        self.desk, self.store = desk, desk.store
        self.now = datetime(2026, 3, 10, 12, tzinfo=UTC)

    def wait(self, **time):
        self.now += timedelta(**time)
        triage.fire_timers(self.store, self.now)

    def open(self, *steps, sender="ana@example.org", **outcome):
        number = self.store.journal.head()[0]
        ticket_id = self.desk.mail(f"Question {number}", subject=f"Matter {number}", sender=sender)
        self.work(*steps, **outcome)
        return ticket_id

    def work(self, *steps, workers=("billing",), escalation=None, checklist=()):
        claim = work.claim_next(self.store, "test", "scripted")
        for event in (events.Planned(list(workers), 0.95, Content.of({})), *steps):
            work.append(self.store, claim, AI, event)
        draft = None if escalation else Draft(text="An answer.", checklist=list(checklist))
        work.hand_in(self.store, claim, AI, draft, escalation)

    def send(self, ticket_id, approver="sam"):
        settings = self.desk.config.desk
        approval = review.approve(self.store, ticket_id, approver)
        delivery.finish(self.store, settings, delivery.start(self.store, settings, approval.id, "test"), "outbox")
        return ticket_id

    def figures(self, days=30):
        return overview(self.store, self.desk.config, days)

    def record(self, worker="billing"):
        return next(record for record in self.figures().workers if record.worker == worker)


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def days(desk, monkeypatch, zone):
    zone("UTC0")
    days = Days(desk)
    monkeypatch.setattr(clock, "now", lambda: days.now)
    return days


def call(model="small", cost=1500):
    return events.ModelCalled(model, "v1", [], Content.of("reply"), 100, 20, 7, 3, cost)


def unanswered(*summaries):
    checklist = [Item(summary=summary, quote=summary, worker="billing", answered=False) for summary in summaries]
    checklist.append(Item(summary="This one was answered", quote="", worker="account", answered=True))
    return Escalation(reason=Reason.NO_ANSWER, detail="Nothing fits.", checklist=checklist)


def test_an_empty_desk_claims_no_share_and_no_time(desk):
    figures = desk.json("stats", "--days", 7)
    assert len(figures["days"]) == 7
    assert figures["first_reply"]["median_seconds"] is None
    assert figures["resolution"]["share_alone"] is None
    assert figures["workers"] == []
    assert "no ticket closed yet" in desk.cli("stats").stdout


def test_volume_and_backlog_day_by_day(days):
    first, second, _ = days.open(), days.open(), days.open()
    days.desk.mail("I am away.", sender="bo@example.org", Auto_Submitted="auto-replied")
    days.wait(days=1)
    days.send(first)
    triage.close(days.store, second, "sam")
    days.wait(days=1)
    days.desk.follow_up(first, "One more thing.")
    figures = days.figures(4)
    assert [(day.date.day, day.opened, day.replies, day.backlog) for day in figures.days] == [
        (9, 0, 0, 0),
        (10, 3, 0, 3),
        (11, 0, 1, 1),
        (12, 0, 0, 2),
    ]
    assert (figures.opened, figures.replies, figures.backlog.tickets, figures.backlog.overdue) == (3, 1, 2, 1)
    assert (days.figures(2).opened, days.figures(2).days[0].backlog) == (0, 1)


def test_a_day_ends_at_local_midnight(days, zone):
    zone("NPT-5:45")
    days.now = datetime(2026, 3, 10, 18, 14, tzinfo=UTC)
    days.send(days.open())
    days.open()
    days.wait(minutes=2)
    days.open()
    assert [(day.date, day.opened, day.replies, day.backlog) for day in days.figures(2).days] == [
        (date(2026, 3, 10), 2, 1, 1),
        (date(2026, 3, 11), 1, 0, 2),
    ]


def test_time_to_first_reply_ignores_notes_later_replies_and_our_own_outreach(days):
    quick, middling, slow, _waiting, spam = (days.open() for _ in range(5))
    days.desk.mail("We miss you.", sender="support@example.com", To="bo@example.org")
    triage.add_note(days.store, slow, "sam", "Looking.")
    triage.close(days.store, spam, "sam")
    for ticket_id, minutes in ((quick, 10), (middling, 50), (slow, 540)):
        days.wait(minutes=minutes)
        days.send(ticket_id)
    days.desk.follow_up(quick, "And another thing.")
    days.work()
    days.send(quick)
    assert days.figures().first_reply == FirstReply(3, 2, 1, 8 * 3600, median_seconds=3600, p90_seconds=36000)


def test_imported_history_counts_on_its_own_dates_and_is_nobodys_work(days):
    for sent in ("Mon, 09 Mar 2026 09:00:00 +0000", "Mon, 04 Mar 2019 09:00:00 +0000"):
        intake.receive(days.store, days.desk.config.desk, parse(eml(sent, subject=sent, Date=sent)), history=True)
    figures = days.figures()
    assert [(day.date.day, day.opened) for day in figures.days if day.opened or day.backlog] == [(9, 1)]
    assert figures.resolution.closed == figures.first_reply.still_waiting == 0


def test_a_ticket_counts_once_for_each_reason_that_it_escalated(days):
    outage = Escalation(reason=Reason.MODEL_ERROR, detail="Down.")
    review.retry(days.store, days.open(escalation=outage))
    days.work(escalation=outage)
    days.open(escalation=unanswered("A"))
    days.open(escalation=unanswered("B"))
    assert list(days.figures().escalations.items()) == [("no_answer", 2), ("model_error", 1)]


def _edit_and_send(days, ticket_id):
    review.edit(days.store, ticket_id, "sam", "A better answer.")
    days.send(ticket_id)


def _approve_undo_and_edit(days, ticket_id):
    review.approve(days.store, ticket_id, "sam", delay=timedelta(seconds=10))
    review.undo(days.store, ticket_id, "sam")
    _edit_and_send(days, ticket_id)


def _revise_and_send(days, ticket_id):
    review.request_revision(days.store, ticket_id, "sam", "Shorter.")
    days.work()
    days.send(ticket_id)


def _note_snooze_and_send(days, ticket_id):
    triage.add_note(days.store, ticket_id, "sam", "Later.")
    triage.snooze(days.store, ticket_id, "sam", days.now + timedelta(hours=1))
    days.wait(hours=2)
    days.send(ticket_id)


def _outdate_and_close(days, ticket_id):
    days.desk.follow_up(ticket_id, "Never mind.")
    triage.close(days.store, ticket_id, "sam")


@pytest.mark.parametrize(
    ("act", "unedited_edited_rejected_alone"),
    [
        (lambda days, ticket_id: None, (0, 0, 0, 0)),
        (lambda days, ticket_id: days.send(ticket_id), (1, 0, 0, 0)),
        (_note_snooze_and_send, (1, 0, 0, 0)),
        (lambda days, ticket_id: days.send(ticket_id, AI), (0, 0, 0, 1)),
        (_edit_and_send, (0, 1, 0, 0)),
        (_approve_undo_and_edit, (0, 1, 0, 0)),
        (_revise_and_send, (1, 0, 1, 0)),
        (lambda days, ticket_id: review.take_over(days.store, ticket_id, "sam"), (0, 0, 1, 0)),
        (lambda days, ticket_id: triage.close(days.store, ticket_id, "sam"), (0, 0, 1, 0)),
        (_outdate_and_close, (0, 0, 0, 0)),
    ],
)
def test_what_becomes_of_a_draft_counts_for_each_of_its_workers(days, act, unedited_edited_rejected_alone):
    ticket_id = days.open(workers=("billing", "technical"))
    act(days, ticket_id)
    record = days.record()
    assert (record.unedited, record.edited, record.rejected, record.sent_alone) == unedited_edited_rejected_alone
    assert record.judged == sum(unedited_edited_rejected_alone[:3])
    assert days.record("technical").edited == record.edited


def test_a_rerouted_draft_counts_against_the_worker_that_wrote_it(days):
    ticket_id = days.open()
    review.reroute(days.store, ticket_id, "sam", ["account"])
    days.work(workers=["account"])
    days.send(ticket_id)
    assert [(r.worker, r.unedited, r.judged) for r in days.figures().workers] == [("account", 1, 1), ("billing", 0, 1)]


def test_a_perfect_record_supports_act_alone_only_once_it_is_long_enough(days):
    for number in range(72):
        days.send(days.open(sender=f"customer{number}@example.org"))
    assert (days.record().share, days.record().supports_act_alone, days.record().still_needed) == (1, False, 1)
    assert "needs 1 more unedited" in report(days.figures())
    days.send(days.open())
    assert (days.record().supports_act_alone, days.record().autonomy) == (True, "act_with_approval")
    assert "supports act_alone" in report(days.figures())


@pytest.mark.parametrize(
    ("successes", "trials", "bound"), [(0, 0, 0), (0, 20, 0), (81, 263, 0.2553), (1, 29, 0.0061), (10, 10, 0.7225)]
)
def test_the_lower_bound_is_wilsons(successes, trials, bound):
    assert autonomy.lower_bound(successes, trials) == pytest.approx(bound, abs=5e-5)
    more = autonomy.still_needed(successes, trials)
    assert autonomy.lower_bound(successes + more - 1, trials + more - 1) < autonomy.BAR
    assert autonomy.lower_bound(successes + more, trials + more) >= autonomy.BAR


def test_resolved_alone_means_no_person_and_no_second_message(days):
    _alone, noted, answered_twice, came_back = (days.send(days.open(), AI) for _ in range(4))
    days.send(days.open(), "sam")
    triage.add_note(days.store, noted, "sam", "I rang them too.")
    days.desk.follow_up(answered_twice, "That did not help.")
    days.work()
    days.send(answered_twice, AI)
    assert days.figures().resolution == Resolution(closed=0, alone=0, reopened=0, share_alone=None)
    days.wait(days=8)
    assert days.figures().resolution == Resolution(closed=5, alone=2, reopened=1, share_alone=0.4)
    days.desk.follow_up(came_back, "It is broken again.")
    assert days.figures().resolution == Resolution(closed=5, alone=1, reopened=2, share_alone=0.2)


def test_revisions_by_who_asked(days):
    why = Content.of({})
    sent_back = [events.Reviewed(1, "revise", why), events.Reviewed(2, "revise", why), events.Checked(3, False, why)]
    ticket_id = days.open(*sent_back, events.Reviewed(4, "approve", why), events.Checked(4, True, why))
    review.request_revision(days.store, ticket_id, "sam", "Warmer.")
    assert days.figures().revisions == Revisions(by_reviewer=2, by_checks=1, by_people=1, reroutes=0)


def test_one_unknown_price_makes_every_total_over_it_unknown(days):
    days.open(call(), call())
    days.wait(days=1)
    days.open(call())
    spend = days.figures().spend
    assert (spend.total, spend.cost_micros_per_ticket) == (Usage(3, 300, 60, 21, 9, 4500), 2250)
    days.open(call(), call("own/model", None))
    figures = days.figures(3)
    assert [day.cost_micros for day in figures.days] == [0, 3000, None]
    assert {model: usage.cost_micros for model, usage in figures.spend.by_model.items()} == {
        "own/model": None,
        "small": 6000,
    }
    assert (figures.spend.total.input_tokens, figures.spend.total.cost_micros) == (500, None)
    assert "Cost per ticket: unknown" in report(figures)


def test_unanswered_questions_come_most_asked_first(days):
    for case in (
        {"escalation": unanswered("Do you ship to Peru?")},
        {"escalation": unanswered("do you ship to PERU", "Is there a \x1b[2J student rate?")},
        {"escalation": Escalation(reason=Reason.NOVEL, detail="New.", quote="Can I bring my dog?")},
        {"escalation": unanswered("Not asked, as the model was down").model_copy(update={"reason": Reason.BUDGET})},
        {"checklist": unanswered("Deferred in a draft").checklist},
    ):
        days.wait(minutes=1)
        days.open(**case)
    assert [(question.text, question.tickets) for question in days.figures().unanswered] == [
        ("do you ship to PERU", [2, 1]),
        ("Deferred in a draft", [5]),
        ("Can I bring my dog?", [3]),
        ("Is there a \ufffd[2J student rate?", [2]),
    ]


def test_history_before_the_window_changes_no_figure_and_costs_no_work(days):
    def fill(tickets):
        for sender in (f"customer{number}@example.org" for number in range(tickets)):
            days.send(days.open(call(), events.Reviewed(1, "revise", Content.of({})), sender=sender))
            triage.close(days.store, days.open(escalation=unanswered("Why?"), sender=sender), "sam")
        days.wait(days=8)

    def measure():
        steps = []
        days.store.db.conn.set_progress_handler(lambda: steps.append(1), 1)
        figures = days.figures(10)
        days.store.db.conn.set_progress_handler(None, 1)
        return len(steps), replace(figures, days=[], unanswered=[], weeks=[])

    fill(2)
    few_steps, few = measure()
    fill(40)
    days.wait(days=10)
    fill(2)
    many_steps, many = measure()
    assert many == few
    assert many_steps < few_steps + 40


@pytest.mark.parametrize(
    ("words", "figure", "expected"),
    [
        (wording.duration, 0, "0s"),
        (wording.duration, 59.7, "1m"),
        (wording.duration, 3599, "1h"),
        (wording.duration, 5400, "1h 30m"),
        (wording.duration, 180_000, "2d 2h"),
        (wording.dollars, 0, "$0.00"),
        (wording.dollars, 4200, "$0.0042"),
        (wording.dollars, 1_234_500_000, "$1,234.50"),
        (wording.percent, 0.9499, "94%"),
        (wording.percent, 0.29, "29%"),
    ],
)
def test_wording(words, figure, expected):
    assert words(figure) == expected
