from datetime import timedelta

import pytest

from agents.groups.noticing import Noticer
from agents.language.embeddings import load_embedder
from agents.settings.knowledge import KnowledgeSettings
from desk.stats.figures import Operator
from desk.stats.overview import overview
from desk.stats.report import report
from tests.support import outage
from tests.support.desk import eml
from tickets import actors
from tickets.audit.erase import erase
from tickets.mail.reading.parse import parse
from tickets.models import Draft, Escalation, Item, Reason
from tickets.operations import delivery, intake, review, steps, triage, work

SHIPPING = ["Do you ship parcels to Peru?", "Can parcels be shipped to Peru or Chile?", "Is shipping to Peru possible?"]
STUDENTS = ["Is there a student discount?", "Do students get a discount on the price?"]


def hand_in(desk, *open_asks, answered=(), draft=None):
    checklist = [Item(summary=ask, quote=ask, worker="billing", answered=ask in answered) for ask in open_asks]
    escalation = None if draft else Escalation(reason=Reason.NO_ANSWER, detail="Nothing fits.", checklist=checklist)
    work.hand_in(desk.store, work.claim_next(desk.store, "test", "scripted"), actors.ai("x"), draft, escalation)


def ask(desk, *asks, **outcome):
    ticket_id = desk.mail(" ".join(asks), subject="", sender=f"c{desk.store.journal.head()[0]}@example.org")
    hand_in(desk, *asks, **outcome)
    return ticket_id


def send(desk, ticket_id, approver):
    settings, approval = desk.config.desk, review.approve(desk.store, ticket_id, approver)
    delivery.finish(desk.store, settings, delivery.start(desk.store, settings, approval.id, "test"), "outbox")


@pytest.fixture(params=["model", "words"])
def figures(request, desk):
    def after_the_service_has_read():
        noticer = Noticer(load_embedder(KnowledgeSettings(), print) if request.param == "model" else None)
        while noticer.read_due(desk.store):
            pass
        return overview(desk.store, desk.config)

    return after_the_service_has_read


def test_topics_have_counts_a_trend_and_how_many_got_a_draft(desk, figures):
    old = [outage.report(desk, number, ago=timedelta(days=20 + number)) for number in range(4)]
    outage.escalate_all(desk)
    shipping = [ask(desk, SHIPPING[0], draft=Draft(text="Yes.")), ask(desk, SHIPPING[1]), ask(desk, SHIPPING[2])]
    ask(desk, "How do I rename a workspace?")

    counted = figures()
    errors, parcels = counted.topics.groups
    assert (errors.tickets, errors.trend, errors.drafted) == (old[::-1], -4, 0)
    assert (parcels.tickets, parcels.trend, parcels.drafted, parcels.days[-1]) == (shipping[::-1], 3, 1, 3)
    assert parcels.title in SHIPPING
    assert (counted.topics.other, counted.topics.ungrouped) == (1, 0)
    assert ("by words alone" in report(counted)) is counted.topics.by_words_alone


def test_unanswered_questions_are_grouped_by_meaning_without_thanks_or_incidents(desk, figures):
    students = [ask(desk, question) for question in STUDENTS]
    shipping = [ask(desk, question) for question in SHIPPING[:2]]
    invoice = "Where do I find the invoice for my last payment, and could it name our company?"
    shipping.append(ask(desk, invoice, SHIPPING[2], answered=[invoice]))
    ask(desk, "Thanks a lot, that worked!")
    for number in range(6):
        outage.report(desk, number)
        hand_in(desk, outage.REPORTS[number][1])

    assert [question.tickets for question in figures().unanswered] == [shipping[::-1], students[::-1]]

    erase(desk.store, desk.home.outbox, desk.ticket(shipping[2]).customer, "sam")
    assert desk.store.db["question_vectors"].count == 0


def test_a_question_that_a_person_answered_from_an_article_wants_no_other(desk):
    found, written = ask(desk, STUDENTS[0]), ask(desk, SHIPPING[0])
    for ticket_id, draft in ((found, Draft(text="Yes.", sources=["students.md"])), (written, Draft(text="We do."))):
        with desk.store.transaction():
            steps.add_draft(desk.store, desk.ticket(ticket_id), "sam", draft)
        send(desk, ticket_id, "sam")
    assert [question.tickets for question in overview(desk.store, desk.config).unanswered] == [[written]]


def test_the_work_by_operator_tag_inbox_and_week(desk):
    unedited, edited, closed, _ = (ask(desk, f"Question {n}?", draft=Draft(text="An answer.")) for n in range(4))
    send(desk, unedited, "sam")
    review.edit(desk.store, edited, "kim", "A better answer.")
    send(desk, edited, "kim")
    triage.close(desk.store, closed, "kim")
    for ticket_id in (unedited, closed):
        triage.tag(desk.store, ticket_id, "sam", ["vip"])
    intake.receive(desk.store, desk.config.desk, parse(eml("From before.")), imported=True, history=True)

    counted = overview(desk.store, desk.config)
    assert [Operator(**vars(each) | {"median_first_reply_seconds": None}) for each in counted.operators] == [
        Operator("kim", replies=1, unedited=0, closed=1, median_first_reply_seconds=None),
        Operator("sam", replies=1, unedited=1, closed=0, median_first_reply_seconds=None),
    ]
    shares = [(s.name, s.opened, s.answered, s.backlog, s.unedited) for s in [*counted.tags, *counted.inboxes]]
    assert shares == [("vip", 2, 1, 0, 1), ("default", 5, 2, 1, 1)]
    assert desk.json("stats")["weeks"][-1] | {"start": ""} == {"start": "", "tickets": 4, "unedited": 1, "share": 0.25}
