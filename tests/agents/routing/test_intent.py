"""What a customer does in a mail, as the shipped network reads it."""

import pytest

from agents.routing.intent import already_tried, is_thanks, is_vague


@pytest.mark.parametrize(
    "mail",
    [
        "it's not working",
        "Help\n\nHi team,\n\nNothing works. Please fix this ASAP!!\n\nBest regards,\nSam Whitlock\nSam's Golf",
        "Problem\n\nSomething is wrong with my account.",
        "My invoice is wrong.",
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
        "The calendar shows every booking an hour late",
        "Refund",
    ],
)
def test_not_vague(mail):
    assert not is_vague(mail)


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
    assert is_thanks(mail)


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
        "Thanks. The reminders vanish.",
        "Thanks, I'll try that and let you know if it works.",
        "Yes",
        "Yes, thanks",
        "Thanks for nothing.",
        "Close it, thanks",
    ],
)
def test_more_than_thanks(mail):
    assert not is_thanks(mail)


ADVICE = "Clear your browser's cache, and then reload the page."


@pytest.mark.parametrize(
    ("sentence", "is_flagged"),
    [
        ("I tried clearing the cache, with no luck.", True),
        ("I have already cleared the cache.", True),
        ("I have already rung my bank.", False),
        ("Should I clear the cache?", False),
    ],
)
def test_advice_that_was_already_tried(sentence, is_flagged):
    assert already_tried(f"The dashboard is blank. {sentence}", ADVICE) == (sentence if is_flagged else "")
