"""What the wording of a mail shows, and whether it is a procedure's."""

import pytest

from agents.case.letter import first_name
from agents.language.english import gist, is_thanks, is_vague
from agents.tools.procedures.matching import MATCH, similarity


@pytest.mark.parametrize(
    ("mail", "kept"),
    [
        ("Hi there,\n\nWhere is it?\n\nKind regards,\nAna Silva\nSilva Yoga | +44 20 7946 0000", "Where is it?"),
        ("Hello, where is it?\n\nAna", "where is it?"),
        ("Where is it?\nThanks, Ana", "Where is it?"),
        ("Where is it?\n\nThanks\nAna\n\nP.S. The app crashed.", "Where is it?\n\nP.S. The app crashed."),
        ("Export\n\nThanks!\n\nNow it fails with error 12.", "Export\n\nNow it fails with error 12."),
        ("It fails with:\n\nError 500", "It fails with:\n\nError 500"),
        ("Help\n\nCancel", "Help\n\nCancel"),
        ("Thanks!", "Thanks!"),
    ],
)
def test_the_gist_loses_the_greeting_and_signature_and_nothing_else(mail, kept):
    assert gist(mail) == kept


@pytest.mark.parametrize(
    "mail",
    [
        "it's not working",
        "Help\n\nHi team,\n\nNothing works. Please fix this ASAP!!\n\nBest regards,\nSam Whitlock\nSam's Golf",
        "Problem\n\nSomething is wrong with my account.",
        "My invoice is wrong.",
        "Export doesn’t work",
        "I have a question",
    ],
)
def test_vague(mail):
    assert is_vague(mail)


@pytest.mark.parametrize(
    "mail",
    [
        "Error E17",
        "error 500",
        "The app crashes",
        "Please help me cancel",
        "How do I export?",
        "How many sites can I have?",
        "Calendar sync is not working",
        "Refund",
    ],
)
def test_not_vague(mail):
    assert not is_vague(mail)


EARLIER = "My reminders are not sent. Check the country code."


@pytest.mark.parametrize(
    "mail",
    [
        "Thanks, that worked!",
        "thank you",
        "Perfect, many thanks for the quick reply.\n\nBest,\nAna",
        "That did the trick, the reminders are sent now. Cheers",
        "All sorted. Have a lovely weekend!",
    ],
)
def test_thanks(mail):
    assert is_thanks(mail, EARLIER)


@pytest.mark.parametrize(
    "mail",
    [
        "Thanks, but it still fails.",
        "Thanks. That didn't work.",
        "That worked. How do I export my clients?",
        "It worked for a day and then stopped.",
        "Thanks, that worked. Cancel my plan.",
        "That worked. Refund me.",
        "Thanks, I get the same error.",
        "Thanks for nothing.",
        "Thanks. The reminders vanish.",
        "Thanks, I'll try that and let you know if it works.",
        "Yes",
        "Yes, thanks.",
        "Close it, thanks",
    ],
)
def test_more_than_thanks(mail):
    assert not is_thanks(mail, EARLIER)


TWICE = ["I was charged twice for my plan.", "You billed me double this month."]
CANCEL = ["Please cancel my subscription.", "I want to close my plan."]
RENEWAL = ["When does my subscription renew?", "What date is my next payment due?"]


@pytest.mark.parametrize(
    ("examples", "mail", "matches"),
    [
        (TWICE, "The page froze so I pressed Pay again and now I've been charged twice, which is annoying.", True),
        (TWICE, "double billed!!", True),
        (TWICE, "You took $45 from my card two times this month.", True),
        (TWICE, "I was charged the wrong amount for my plan.", False),
        (TWICE, "Will I be charged twice if I upgrade?", False),
        (TWICE, "Charged twice\n\nI was not charged twice after all, sorry.", False),
        (CANCEL, "Hi,\n\nWe are closing the studio. Cancel my plan at the end of the month.\n\nAna", True),
        (CANCEL, "Please don't cancel my subscription.", False),
        (CANCEL, "Please do not cancel my subscription.", False),
        (CANCEL, "I'd hate to cancel my subscription.", False),
        (CANCEL, "Why did you cancel my subscription?", False),
        (CANCEL, "Fix this or I will cancel my subscription.", False),
        (CANCEL, "I already cancelled my subscription.", False),
        (CANCEL, "Please pause my subscription.", False),
        (CANCEL, "Please cancel my appointment.", False),
        (RENEWAL, "Quick one: when does our plan renew?", True),
        (RENEWAL, "How much will my subscription cost when it renews?", False),
    ],
)
@pytest.mark.parametrize("by_meaning", [True, False])
def test_a_procedure_matches_its_own_requests_and_not_their_neighbours(embed, by_meaning, examples, mail, matches):
    assert (similarity(embed if by_meaning else None, mail, examples) >= MATCH) == matches


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Ana Silva", "Ana"),
        ("SILVA, ANA", "Ana"),
        ("Dr. Ana Silva", "Ana"),
        ("van der Meer, Sanne", "Sanne"),
        ("De Luca, Marco", "Marco"),
        ("Ana Silva, PhD", "Ana"),
        ("SILVA Ana", "Ana"),
        ("García López, María", "there"),
        ("Dr. Silva", "there"),
        ("JP Silva", "there"),
        ("山田 太郎", "there"),
        ("Ana Silva (Accounts)", "Ana"),
        ("Accounts Payable", "there"),
        ("Silva Yoga Ltd", "there"),
        ("ana@example.org", "there"),
        ("", "there"),
    ],
)
def test_only_a_person_is_greeted_by_name(header, name):
    assert first_name(header) == name
