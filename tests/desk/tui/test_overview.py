from agents.groups.noticing import Noticer
from tests.support.screen import operator, worked
from tickets.operations import delivery, review

QUESTIONS = ["Do you ship parcels to Peru?", "Can parcels be shipped to Peru?", "Do you ship parcels to Peru or Chile?"]


def asked(desk):
    for number, question in enumerate([*QUESTIONS, "How do I rename a workspace?"]):
        escalation = {"reason": "no_answer", "detail": "Nothing fits.", "quote": question}
        worked(desk, question, escalation=escalation, subject="", sender=f"Ana Silva <ana{number}@example.org>")
    noticer = Noticer(None)
    while noticer.read_due(desk.store):
        pass


async def test_a_topic_lists_its_tickets(desk):
    asked(desk)
    async with operator(desk) as sam:
        await sam.press("S", "tab", "enter")
        assert sam.listed == [3, 2, 1]


async def test_one_key_starts_an_article_from_the_teams_replies_in_a_group(desk):
    asked(desk)
    settings = desk.config.desk
    for ticket_id, reply in enumerate(["We ship to Peru by air.", "We ship to Peru by air.", "Chile takes longer."], 1):
        review.edit(desk.store, ticket_id, "kim", f"Hi Ana,\n\n{reply}\n\nBest regards,\nKim")
        approval = review.approve(desk.store, ticket_id, "kim")
        delivery.finish(desk.store, settings, delivery.start(desk.store, settings, approval.id, "test"), "outbox")

    async with operator(desk) as sam:
        await sam.press("S", "tab", "tab", "A")
        assert not list(desk.home.path.glob("knowledge/**/*.md"))
        await sam.press("ctrl+s")
    (article,) = desk.home.path.glob("knowledge/saved/*peru*.md")
    assert article.read_text().endswith("---\n\nChile takes longer.\n\nWe ship to Peru by air.\n")
    assert [question["tickets"] for question in desk.json("stats")["unanswered"]] == [[4]]
