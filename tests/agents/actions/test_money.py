import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tickets.models import Action
from tickets.money import Money
from tickets.operations.amounts import disagreement


@pytest.mark.parametrize(
    ("text", "currency", "minor"),
    [
        ("49", "USD", 4900),
        ("$49.5", "CAD", 4950),
        ("49,50", "EUR", 4950),
        ("1.234,50 €", "EUR", 123450),
        ("1\u202f234,50 EUR", "EUR", 123450),
        ("CHF 1'234.50", "CHF", 123450),
        ("US$1,234", "USD", 123400),
        ("1,23,456.00", "INR", 12345600),
        ("¥1,200", "JPY", 1200),
        ("1.250", "KWD", 1250),
        ("\uff14\uff19.50", "USD", 4950),
        ("-$5.00", "USD", -500),
    ],
)
def test_an_amount_as_people_write_it(text, currency, minor):
    assert Money.parse(text, currency).minor == minor


@pytest.mark.parametrize(
    ("text", "currency"),
    [(text, "USD") for text in ("", "all", "1e3", "NaN", "1.234", "49.9999", "€49", "49 CAD", "4,9,0", "1.2.3")]
    + [("12.50", "JPY"), ("1,250", "KWD")],
)
def test_what_is_not_exactly_an_amount(text, currency):
    with pytest.raises(ValueError, match=r"is not|could be"):
        Money.parse(text, currency)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 10**12), st.sampled_from(["USD", "JPY", "KWD"]))
def test_money_reads_back_as_it_is_written(minor, currency):
    money = Money(minor=minor, currency=currency)

    assert Money.parse(str(money), currency) == money
    assert money.is_written(money.number)


@pytest.mark.parametrize(
    ("text", "agrees"),
    [
        ("I have refunded the second charge. It takes 5 to 10 days.", True),
        ("You paid $98.00 in all, and I have refunded $49.", True),
        ("I've refunded 49,00 USD for the charge of 14.12.2026 (version 2.10.1).", True),
        ("49 dollars are on their way back, and your next invoice is $20.00.", True),
        ("I have refunded 2 seats.", True),
        ("Of the $98.00 in all, I have refunded $49.00.", True),
        ("We took $49.00 twice. I have refunded one, so you paid $19.00 less than Bo.", True),
        ("We took $49.00 twice. I've refunded both payments, 98.00 USD in all.", False),
        ("We took $49.00 twice. $98.00, the whole sum, has been refunded.", False),
        ("I have refunded $59.00.", False),
        ("I have refunded €49.00.", False),
        ("I have refunded 49.00 EUR.", False),
        ("I have refunded 59.", False),
        ("I have refunded 59 dollars.", False),
        ("I have refunded $4,900.", False),
        ("You were charged $49.00 twice, so I have refunded $98.00.", False),
        ("I've refunded $490.00 of your $49.00 charge.", False),
        ("$490.00 of your $49.00 charge has been refunded.", False),
        ("I've refunded the $490 charge rather than the $49 one.", False),
        ("Your $49 payment was a mistake. $490 is on its way.", False),
        ("I have refunded $49. You will see $490 on your card.", False),
        ("I have refunded the invoice of $490, which was $49 too high.", False),
        ("I've paid $490 back.", False),
        ("I have already refunded $490 of the $49.", False),
        ("I have refunded the duplicate. The total is $490.", False),
        ("I've refunded the duplicate. Your plan stays at $20 a month.", True),
        ("I've refunded the duplicate, and your next invoice will be $20.00.", True),
        ("I've refunded the duplicate. Extra seats are $5.", True),
        ("After the refund your plan goes back to $20.", True),
        ("I've refunded $49.00 of your $98.00 charge.", True),
        ("I've refunded half of your $98 charge.", True),
        ("I've refunded $49 for the $588 annual subscription.", True),
        ("I've refunded $49 instead of $98.", True),
        ("I can't refund the $15 setup fee, but I have refunded the duplicate.", True),
        ("We refunded $20 last month. Today I have refunded $49.", True),
        ("I have refunded 1 of the 2 charges.", True),
        ("Wir haben Ihnen 59,00 erstattet.", False),
    ],
)
def test_a_reply_against_a_refund_of_49_dollars(text, agrees):
    refund = Action(kind="refund", worker="billing", effect="", money=Money(minor=4900, currency="USD"))

    assert (disagreement(text, [refund]) is None) is agrees
