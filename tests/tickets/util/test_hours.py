from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tickets.util import clock
from tickets.util.hours import BusinessHours, read_shifts

BERLIN = ZoneInfo("Europe/Berlin")
OFFICE = ["mon-fri 9:00-17:00"]


def berlin(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).astimezone(UTC)


@pytest.mark.parametrize(
    ("lines", "start", "hours", "due"),
    [
        (OFFICE, "2026-03-02 10:00", 2, "2026-03-02 12:00"),
        (OFFICE, "2026-03-02 03:00", 8, "2026-03-02 17:00"),
        (OFFICE, "2026-03-06 16:00", 8, "2026-03-09 16:00"),
        (OFFICE, "2026-03-28 12:00", 1, "2026-03-30 10:00"),  # The clocks go forward on that Sunday.
        (OFFICE, "2026-04-02 16:30", 1, "2026-04-06 09:30"),  # Friday is the holiday.
        (["Mon – Friday 9-12", "mon-fri 13:00 - 17:00"], "2026-03-02 11:00", 2, "2026-03-02 14:00"),
        (["mon 9-12", "mon 11-14"], "2026-03-02 09:00", 6, "2026-03-09 10:00"),
        (["sat-mon 22:00-6:00"], "2026-03-03 05:00", 2, "2026-03-07 23:00"),
        (["sun 0-24"], "2026-03-29 00:00", 24, "2026-04-05 01:00"),  # That Sunday has 23 hours.
        ([], "2026-04-02 23:00", 2, "2026-04-04 01:00"),
    ],
)
def test_only_working_time_counts(lines, start, hours, due):
    calendar = BusinessHours(lines, [date(2026, 4, 3)], BERLIN)
    assert calendar.after(berlin(start), timedelta(hours=hours)) == berlin(due)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(-(10**9), 4 * 10**9).map(clock.from_epoch), st.integers(1, 5000))
def test_the_time_until_a_due_time_is_the_target(start, minutes):
    calendar, span = BusinessHours([*OFFICE, "sat 22-6"], [], BERLIN), timedelta(minutes=minutes)
    assert calendar.between(start, calendar.after(start, span)) == span


@pytest.mark.parametrize("line", ["9-17", "mon-fri 9-5", "mon-fri 9am-5pm", "mon 9-25", "funday 9-17", "mon 9-9", ""])
def test_what_is_unclear_is_refused_with_an_example(line):
    with pytest.raises(ValueError, match="mon-fri 9:00-17:00"):
        read_shifts(line)
