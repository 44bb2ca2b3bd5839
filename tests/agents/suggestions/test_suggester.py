"""Suggestions stay current, and one bad mail costs only its own."""

from agents.suggestions import offers
from agents.suggestions.suggester import Suggester
from agents.tools.help_centre.search import HelpCentre
from tests.agents.suggestions.test_suggestions import W9_AGAIN, history
from tickets.operations import review
from tickets.store import past_replies


def help_centre_of(desk):
    help_centre = HelpCentre(desk.home.path, None, desk.config.knowledge, "", lambda _: None)
    help_centre.refresh()
    return help_centre


def test_an_article_made_internal_stops_being_offered_during_a_backlog(desk):
    desk.write("knowledge/invoices.md", "# Invoices\n\nEach invoice is under Billing.")
    desk.drafted("Where is my invoice?")
    help_centre = help_centre_of(desk)
    suggester = Suggester(help_centre, None, desk.config.desk)
    suggester.suggest_due(desk.store, is_indexing=False)
    assert suggester.suggest_due(desk.store, is_indexing=True) == 0
    assert offers.of_ticket(desk.store, desk.ticket())
    desk.write("knowledge/invoices.md", "---\ninternal: true\n---\n# Invoices\n\nEach invoice is under Billing.")
    help_centre.refresh()
    suggester.suggest_due(desk.store, is_indexing=True)
    assert offers.of_ticket(desk.store, desk.ticket()) == []


def test_a_mail_that_the_encoder_fails_on_is_passed_over(desk, caplog):
    def embed(text):
        raise ValueError(text)

    history(desk)
    desk.mail(W9_AGAIN)
    review.take_over(desk.store, 2, "lee")
    desk.write("knowledge/tax.md", "# Tax\n\nThe form is under Billing.")
    help_centre = help_centre_of(desk)
    help_centre.search = lambda text, within: embed(text)
    suggester = Suggester(help_centre, embed, desk.config.desk)
    assert (suggester.index_replies(desk.store), past_replies.count_unread(desk.store)) == (1, 0)
    assert [suggester.suggest_due(desk.store, is_indexing=False) for _ in range(2)] == [1, 0]
    assert "Ticket 2 gets no suggestions" in caplog.text
    assert "accountant" not in caplog.text
