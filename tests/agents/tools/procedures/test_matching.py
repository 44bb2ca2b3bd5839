"""Whether a mail asks for a procedure, as the shipped network reads it."""

import pytest

from agents.tools.procedures.matching import match

TWICE = ["I was charged twice for my plan.", "You billed me double this month."]
CANCEL = ["Please cancel my subscription.", "I want to close my plan."]
RENEWAL = ["When does my subscription renew?", "What date is my next payment due?"]


@pytest.mark.parametrize(
    ("examples", "mail", "matches"),
    [
        (TWICE, "The page froze so I pressed Pay again and now I've been charged twice, which is annoying.", True),
        (TWICE, "double billed!!", True),
        (TWICE, "You took $45 from my card two times this month.", True),
        (TWICE, "Will I be charged twice if I upgrade?", False),
        (CANCEL, "Hi,\n\nWe are closing the studio. Cancel my plan at the end of the month.\n\nAna", True),
        (CANCEL, "Please don't cancel my subscription.", False),
        (CANCEL, "Please do not cancel my subscription.", False),
        (CANCEL, "I'd hate to cancel my subscription.", False),
        (CANCEL, "Why did you cancel my subscription?", False),
        (CANCEL, "Fix this or I will cancel my subscription.", False),
        (CANCEL, "I already cancelled my subscription.", False),
        (CANCEL, "Could you pause our plan until spring?", False),
        (CANCEL, "Is there a fee to cancel?", False),
        (CANCEL, "Cancel subscription\n\nWhat would happen to our data if we cancelled?", False),
        (CANCEL, "We have switched to another product, so please stop billing us.", True),
        (RENEWAL, "Quick one: when does our plan renew?", True),
    ],
)
def test_a_procedure_matches_its_own_requests_and_not_their_neighbours(examples, mail, matches):
    assert (match(examples, [], mail) is not None) == matches


@pytest.mark.parametrize(
    ("examples", "mail"),
    [
        (TWICE, "I was charged the wrong amount for my plan."),
        (CANCEL, "Please pause my subscription."),
        (CANCEL, "Please cancel my appointment."),
        (RENEWAL, "How much will my subscription cost when it renews?"),
    ],
)
def test_a_close_neighbour_is_never_passed_unwarned_and_a_counter_example_turns_it_away(examples, mail):
    found = match(examples, [], mail)
    assert found is None or found.doubt
    assert match(examples, [mail.replace("my", "our")], mail) is None


def test_a_plain_request_raises_no_doubt():
    assert match(CANCEL, [], "Please cancel our subscription.").doubt == ""


def test_a_request_that_the_mail_takes_back_is_never_passed_unwarned():
    ask = "Please cancel my subscription."
    found = match(CANCEL, [], ask, f"{ask} Actually no, do not cancel the subscription.")
    assert found is None or found.doubt


def test_a_subject_that_the_body_denies_is_never_passed_unwarned():
    found = match(TWICE, [], "Charged twice\n\nI was not charged twice after all, sorry.")
    assert found is None or found.doubt


def test_a_request_in_the_subject_alone_is_in_doubt():
    assert "Cancel my subscription" in match(CANCEL, [], "Cancel my subscription\n\nThe shop is closing in May.").doubt


def test_a_counter_example_turns_its_like_away_and_nothing_else():
    newsletter = ["Please cancel my newsletter subscription."]
    assert match(CANCEL, newsletter, "Cancel my subscription to your newsletter.") is None
    assert match(CANCEL, newsletter, "Please cancel our subscription.")
