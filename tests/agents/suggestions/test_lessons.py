"""What an approval teaches, whichever way the reply came about."""

import pytest

from agents.suggestions import learning
from tickets import actors
from tickets.models import Draft, Evidence, EvidenceKind, Item
from tickets.operations import review, steps
from tickets.store import lessons

DOWNLOAD = "Open Billing and choose Download beside the invoice that you need."
VAT = "Type your VAT number under Company details, and later bills will carry it."
EXPORT = "To get a spreadsheet of all clients, press Export on the Clients page."


def drafting(desk, *cited, text=None):
    """Adds a draft that answers one ask from each of these passages, given as (source, text)."""
    evidence = [
        Evidence(id=f"article:{source}#{len(words)}", kind=EvidenceKind.ARTICLE, source=source, title="", text=words)
        for source, words in cited
    ]
    checklist = [
        Item(summary="", quote=f"About {each.source}", worker="billing", answered=True, evidence=[each.id])
        for each in evidence
    ]
    text = letter(text or "\n\n".join(each.text for each in evidence))
    draft = Draft(text=text, sources=[each.source for each in evidence], evidence=evidence, checklist=checklist)
    with desk.store.transaction():
        steps.add_draft(desk.store, desk.ticket(), actors.ai("supervisor"), draft)


def letter(body):
    return f"Hi Ana,\n\n{body}\n\nBest regards,\nSupport"


def taught(desk):
    review.approve(desk.store, 1, "lee")
    learning.note_approvals(desk.store)
    return {lesson.source: lesson.is_right for lesson in lessons.standing(desk.store)}


@pytest.fixture(autouse=True)
def in_review(desk):
    desk.drafted("My invoice will not download.")


def test_another_section_of_the_same_article_counts_for_it(desk):
    drafting(desk, ("invoices.md", DOWNLOAD))
    drafting(desk, ("export.md", EXPORT))
    drafting(desk, ("invoices.md", VAT))
    assert taught(desk) == {"invoices.md": True, "export.md": False}


def test_a_models_rewording_counts_for_the_article_that_it_still_cites(desk):
    drafting(desk, ("invoices.md", DOWNLOAD), text="You will find every past bill under your account's Billing tab.")
    drafting(desk, ("invoices.md", DOWNLOAD), text="Go to Billing, then click Download.")
    assert taught(desk) == {"invoices.md": True}


def test_of_two_answers_only_the_one_that_was_deleted_is_wrong(desk):
    drafting(desk, ("invoices.md", DOWNLOAD), ("export.md", EXPORT))
    review.edit(desk.store, 1, "lee", letter(DOWNLOAD))
    assert taught(desk) == {"invoices.md": True, "export.md": False}


def test_an_answer_that_was_put_back_after_a_pick_is_right(desk):
    drafting(desk, ("invoices.md", DOWNLOAD))
    drafting(desk, ("export.md", EXPORT))
    review.edit(desk.store, 1, "lee", letter(f"{DOWNLOAD}\n\n{EXPORT}"))
    assert taught(desk) == {"invoices.md": True, "export.md": True}


async def test_a_follow_up_is_learnt_with_its_topic(desk):
    desk.configure("[knowledge]\nsearch_model = false\n")
    review.approve(desk.store, 1, "lee")
    await desk.run()
    desk.drafted("It still happens.", In_Reply_To=desk.store.messages.conversation(1)[-1].message_id)
    drafting(desk, ("invoices.md", DOWNLOAD))
    taught(desk)
    (lesson,) = lessons.standing(desk.store)
    assert "It still happens." in lesson.question
    assert "My invoice will not download." in lesson.question
