import pytest

from tickets import quantities


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("You paid $49, €1.234,50, 20 quid and 300 SEK.", ["$49", "€1.234,50", "20 quid", "300 SEK"]),
        ("It was 49.00, or 1 234,50 EUR.", ["49.00", "1 234,50 EUR"]),
        ("Please refund 20 to my card. I was charged 59.", ["20", "59"]),
        ("Refund 2 seats and 1 of the charges within 5 days, after error 500.", []),
        ("Version 2.10.1 of 14.12.2026 is 12.50% faster. Give it 1 try.", []),
    ],
)
def test_amounts(text, written):
    assert [amount.written for amount in quantities.amounts(text)] == written


def test_a_date_has_each_day_that_it_can_mean():
    found = quantities.dates("On 3 May, 03/04/2026 and 2026-12-01; you may 2 days later.")

    assert [date.days for date in found] == [{(None, 5, 3)}, {(26, 3, 4), (26, 4, 3)}, {(26, 12, 1)}]


def test_a_month_counts_only_outside_a_date_and_as_a_noun():
    assert [month.number for month in quantities.months("May I have June's back, not 3 July's? It may be.")] == [6]
