from datetime import datetime

import pytest

from tickets.util import when
from tickets.util.errors import DeskError

TUESDAY_NOON = datetime(2026, 6, 2, 12).astimezone()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2h", "06-02 14:00"),
        ("45 min", "06-02 12:45"),
        ("1 week", "06-09 12:00"),
        ("tomorrow", "06-03 09:00"),
        ("Tomorrow 2pm", "06-03 14:00"),
        ("tue 9", "06-09 09:00"),
        ("tue 15:30", "06-02 15:30"),
        ("friday", "06-05 09:00"),
        ("9am", "06-03 09:00"),
        ("12am", "06-03 00:00"),
        ("2026-07-04 10", "07-04 10:00"),
    ],
)
def test_snooze_times(typed, meant):
    assert f"{when.later(typed, TUESDAY_NOON):%m-%d %H:%M}" == meant


@pytest.mark.parametrize("typed", ["", "soon", "25:00", "t 9", "2026-13-01", "3 fortnights", "2020-01-01", "today 9"])
def test_what_is_no_future_time_is_refused(typed):
    with pytest.raises(DeskError, match=r"not a time|already passed"):
        when.later(typed, TUESDAY_NOON)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("2d", "05-31 12:00"), ("yesterday", "06-01 00:00"), ("tue", "06-02 00:00"), ("wednesday", "05-27 00:00")],
)
def test_times_to_search_since(typed, meant):
    assert f"{when.earlier(typed, TUESDAY_NOON):%m-%d %H:%M}" == meant
