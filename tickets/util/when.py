"""Times as operators type and read them, in the machine's own time zone."""

import re
from datetime import date, datetime, time, timedelta

from tickets.util.errors import DeskError

_UNITS = {"minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPAN = re.compile(r"([0-9]{1,4}) ?([a-z]+)")
_DAY_AND_TIME = re.compile(r"([a-z]+|[0-9]{4}-[0-9-]+)? ?(?:([0-9]{1,2})(?::([0-9]{2}))? ?(am|pm)?)?")
_MORNING = time(9)


def _span(text: str) -> timedelta | None:
    if match := _SPAN.fullmatch(text):
        for unit, seconds in _UNITS.items():
            if unit.startswith(match[2]):
                return timedelta(seconds=int(match[1]) * seconds)
    return None


def _local(day: date, at: time) -> datetime:
    return datetime.combine(day, at).astimezone()


def later(text: str, now: datetime) -> datetime:
    """Reads "2h", "3d", "tomorrow", "tue 9", "14:30" or "2027-01-04 9am". A day alone means nine in the morning."""
    typed = " ".join(text.lower().split())
    if span := _span(typed):
        return now + span
    match = _DAY_AND_TIME.fullmatch(typed)
    try:
        if typed and match:
            at = _time_of_day(*match.groups()[1:])
            return next(moment for day in _days(match[1], now.astimezone().date()) if (moment := _local(day, at)) > now)
    except StopIteration:
        raise DeskError("That time has already passed.") from None
    except (ValueError, OverflowError):
        pass  # A 25th hour or an unknown day gets the same advice as any other slip.
    raise DeskError(f"{text!r} is not a time; try 2h, 3d, tomorrow, tue 9 or 2027-01-04.")


def _time_of_day(hour: str | None, minute: str | None, half: str | None) -> time:
    if hour is None:
        return _MORNING
    return time(int(hour) % 12 + 12 * (half == "pm") if half else int(hour), int(minute or 0))


def _days(name: str | None, today: date) -> list[date]:
    """The days that the name can mean, soonest first."""
    week = [today + timedelta(days=ahead) for ahead in range(8)]
    if name in (None, "today", "tomorrow"):
        return {None: week, "today": week[:1], "tomorrow": week[1:2]}[name]
    return _called(name, week) or [date.fromisoformat(name)]


def _called(name: str, days: list[date]) -> list[date]:
    return [day for day in days if len(name) >= 2 and _WEEKDAYS[day.weekday()].startswith(name)]


def earlier(text: str, now: datetime) -> datetime | None:
    """Reads "7d", "today", "yesterday", "mon" or "2026-03-01"; None for anything else."""
    if span := _span(text):
        return now - span
    week = [now.astimezone().date() - timedelta(days=back) for back in range(7)]
    days = {"today": week[:1], "yesterday": week[1:2]}.get(text) or _called(text, week)
    try:
        return _local(days[0] if days else date.fromisoformat(text), time())
    except (ValueError, OverflowError):
        return None


def brief(span: timedelta) -> str:
    """Such as "40s", "5m", "3h" or "12d"."""
    seconds = abs(span.total_seconds())
    for letter, size in (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{letter}"
    return f"{int(seconds)}s"


def local(moment: datetime, now: datetime) -> str:
    here, today = moment.astimezone(), now.astimezone()
    if here.date() == today.date():
        return f"today {here:%H:%M}"
    return f"{here:%a} {here.day} {here:%b}{'' if here.year == today.year else f' {here.year}'} {here:%H:%M}"
