"""Business hours: counts only the time in which the team works."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LINE = re.compile(r"([a-z]{3,})(?:-([a-z]{3,}))? ([0-9]{1,2}(?::[0-5][0-9])?)-([0-9]{1,2}(?::[0-5][0-9])?)")
_DAY = timedelta(days=1)
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
"""A mail may claim to be from the year 1, which no time zone can convert."""


class Shift(NamedTuple):
    """Opens on this weekday. The times count from its midnight, so a night shift closes after more than a day."""

    weekday: int
    opens: timedelta
    closes: timedelta


def read_shifts(line: str) -> list[Shift]:
    """Reads "mon-fri 9:00-17:00" or "sat 22:00-6:00". Raises ValueError for anything else."""
    advice = f'{line!r} is not days and 24-hour times, as in "mon-fri 9:00-17:00"'
    match = _LINE.fullmatch(re.sub(r" ?[-–] ?", "-", " ".join(line.lower().split())))
    if not match:
        raise ValueError(advice)
    first, last = _weekday(match[1]), _weekday(match[2] or match[1])
    opens, closes = _since_midnight(match[3]), _since_midnight(match[4])
    if first is None or last is None or opens >= _DAY or closes > _DAY or opens == closes:
        raise ValueError(advice)
    if closes < opens:
        if opens <= _DAY / 2 and closes:
            raise ValueError(advice)  # "9-5" means the afternoon far more often than a shift of twenty hours.
        closes += _DAY
    return [Shift((first + ahead) % 7, opens, closes) for ahead in range((last - first) % 7 + 1)]


def _weekday(name: str) -> int | None:
    return next((number for number, day in enumerate(_WEEKDAYS) if day.startswith(name)), None)


def _since_midnight(text: str) -> timedelta:
    hours, _, minutes = text.partition(":")
    return timedelta(hours=int(hours), minutes=int(minutes or 0))


class BusinessHours:
    """With no shifts, every hour counts but those of holidays. With no zone, it is the machine's."""

    def __init__(self, lines: Iterable[str] = (), holidays: Collection[date] = (), zone: tzinfo | None = None) -> None:
        shifts = [shift for line in lines for shift in read_shifts(line)]
        self.is_always_open = not shifts and not holidays
        self.zone = zone
        self._shifts = sorted(shifts or read_shifts("mon-sun 0:00-24:00"))
        self._holidays = frozenset(holidays)

    def after(self, start: datetime, span: timedelta) -> datetime:
        """Returns the moment at which this much working time has passed since `start`."""
        if self.is_always_open:
            return start + span
        periods = self._periods(start)
        while True:
            opens, closes = next(periods)
            if span <= closes - opens:
                return opens + span
            span -= closes - opens

    def between(self, start: datetime, end: datetime) -> timedelta:
        """Returns the working time from `start` to `end`."""
        if self.is_always_open:
            return max(end - start, timedelta())
        worked = timedelta()
        for opens, closes in self._periods(start):
            if opens >= end:
                break
            worked += min(closes, end) - opens
        return worked

    def _periods(self, start: datetime) -> Iterator[tuple[datetime, datetime]]:
        """Yields the working time from `start` on, in UTC, in order and without overlap. It never ends."""
        reached = max(start, _EARLIEST).astimezone(UTC)
        day = reached.astimezone(self.zone).date() - _DAY  # Yesterday's night shift may still be on.
        while True:
            for shift in self._shifts:
                if shift.weekday == day.weekday() and day not in self._holidays:
                    opens, closes = max(self._moment(day, shift.opens), reached), self._moment(day, shift.closes)
                    if opens < closes:
                        yield opens, closes
                        reached = closes
            day += _DAY

    def _moment(self, day: date, since_midnight: timedelta) -> datetime:
        # Added on the wall clock, so that nine o'clock stays nine when the clocks change.
        return (datetime.combine(day, time(), self.zone) + since_midnight).astimezone(UTC)
