"""What is left of a past reply for another customer."""

# ruff: noqa: E501

from types import SimpleNamespace

import pytest

from agents.suggestions.letter_body import body_of
from agents.suggestions.past_reply import reusable
from tickets.models import Message


@pytest.mark.parametrize(
    ("letter", "body"),
    [
        ("Hallo Frau Weber,\n\ndas geht.\n\nViele Grüße,\nLee\nSupport", "Das geht."),
        ("Yes.\n\nIt is under Settings.\n\nThanks\nLee", "Yes.\n\nIt is under Settings."),
        ("Dear Bo\nIt is fixed.\n-- \nLee Park | Support", "It is fixed."),
        ("Hey Bob - it is fixed.\n\nCheers, Lee", "It is fixed."),
        ("Hi Marta, it is fixed. Thanks, Lee", "It is fixed."),
        ("Hello, Marta!\r\n\r\nIt is fixed.\r\n\r\n- Lee", "It is fixed."),
        ("Hi Bo, No, it is fixed.", "No, it is fixed."),
        ("Hi,\n\nIt is fixed.\n\nLee", "It is fixed."),
        ("Good morning Dr. King,\n\nIt is fixed.\n\nSincerely\nLee Park\nSenior Engineer | Example Inc | +1 555 123 4567 | example.com", "It is fixed."),
        ("Hi Rob and Sue Miller,\n\nIt is fixed.\n\nBest,\nLee\n\nThis mail is meant only for the person to whom it is addressed.", "It is fixed."),
        ("It is fixed.\n\nBest,\nLee\n\nP.S. Sign in again.", "It is fixed.\n\nP.S. Sign in again."),
        ("> My wife left, so can I drop her seat?\n\nYes, under Team.", "Yes, under Team."),
    ],
)  # fmt: skip
def test_a_letter_loses_its_greeting_and_signature(letter, body):
    assert body_of(letter) == body


@pytest.mark.parametrize(
    "letter",
    [
        "Try these:\n\n- Restart\n- Update",
        "Open Settings\nChoose Billing\nPress Save",
        "Go to Settings\n\nThen press Save.",
        "Yes\n\nIt is possible.",
        "It is simple.\nTo fix it,\nopen Settings\nand press Save.",
        "Got it.\n\nThanks!\n\nGo to Settings.\nPress Save.",
        "Hi-res export is under Settings.",
    ],
)
def test_nothing_that_a_letter_says_is_lost(letter):
    assert body_of(letter) == letter


@pytest.mark.parametrize(
    ("name", "asked", "letter", "left"),
    [
        ("Will Smith", "", "Hi Will,\n\nWill do. It is yours, Will.", "Will do. It is yours, [name]."),
        ("Support", "", "Open Settings > Support.", "Open Settings > Support."),
        ("Acme Billing Team", "", "Open Billing, then Team, for Acme.", "Open Billing, then Team, for [name]."),
        ("", "", "Hi Bob,\n\nIt is fixed, Bob.", "It is fixed, [name]."),
        ("", "", "The Kowalski account is open.", "The [name] account is open."),
        ("Ana O'Neil", "", "Hola Ana, it says ANA O'NEIL, Ms O'Neil.", "It says [name], Ms [name]."),
        ("田中 太郎", "", "田中様\n\n田中様のアカウントです。", "[name]様のアカウントです。"),
        ("", "Ring 020 7946 0958", "We rang +44 20 7946 0958.", "We rang [phone number]."),
        ("", "I am at 12 baker street", "It went to 12 Baker Street, on the card ending 4242.", "It went to [address], on the card ending [id]."),
        ("", "My wife left and I want her seat gone.", "About “My wife left and I want her seat gone”: yes.", "About “[their words]”: yes."),
        ("", "", "Ask sue@corp.test, or pay at https://pay.test/i/a1b2c3d4e5f6g7.", "Ask [address], or pay at [link]."),
        ("", "", "It is $9: https://help.test/articles/360001234567-Plans", "It is $9: https://help.test/articles/360001234567-Plans"),
        ("", "", "You paid $431.20.", "You paid [amount]."),
    ],
)  # fmt: skip
def test_a_customers_details_are_taken_out(name, asked, letter, left):
    ticket = SimpleNamespace(customer="marta.kowalski@example.net", customer_name=name)
    mail = Message(id=1, ticket_id=1, date="2026-01-01T00:00:00Z", sender=ticket.customer, sender_name=name, text=asked)
    assert reusable(letter, ticket, [mail], records=["charge: $431.20"]).text == left
