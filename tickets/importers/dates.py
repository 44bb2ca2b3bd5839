"""Dates as exports and spreadsheets spell them. One without a zone is taken as UTC.

dateparser reads the words and zones. This module settles what no one date can: whether the day or the month is first.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Any, Literal

from tickets.util.errors import DeskError

Order = Literal["dmy", "mdy"]

_LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "ja", "zh"]
_LONGEST = 100
_NUMERIC_DAY = re.compile(r"(?<![\d:])(\d{4}|\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])\.?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_ANY_DAY = datetime(2000, 1, 15, tzinfo=UTC)


class Ambiguous(DeskError):
    """Either of the first two numbers could be the month."""


def parse(text: str, order: Order | None = None) -> datetime:
    with suppress(ValueError, OverflowError):
        moment = _in_utc(_parse(text.strip(), order))
        if 1970 <= moment.year < 9000:
            return moment
    raise DeskError(f"The date {text[:60]!r} cannot be read; write it like 2026-03-02 09:14.")


def order_of(texts: Iterable[str]) -> Order | None:
    """Returns the order that the dates of one column show, by a day above 12. None if they show neither, or both."""
    shown: set[Order] = set()
    for text in texts:
        found = _NUMERIC_DAY.search(text[:_LONGEST])
        if found and len(found[1]) <= 2 and (int(found[1]) > 12) != (int(found[3]) > 12):
            shown.add("dmy" if int(found[1]) > 12 else "mdy")
    return shown.pop() if len(shown) == 1 else None


def _parse(text: str, order: Order | None) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if re.fullmatch(r"\d{9,10}(?:\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.fullmatch(r"\d{13}", text):
        return datetime.fromtimestamp(int(text) / 1000, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if found := _NUMERIC_DAY.search(text):
        before = re.sub(r"^[^\W\d]+[.,]*", "", text[: found.start()])  # The day of the week.
        return _day(found, order) + _time_of_day(f"{before} {text[found.end() :]}".strip(" ,T"))
    return _in_words(text)


def _day(found: re.Match[str], order: Order | None) -> datetime:
    first, second, third = int(found[1]), int(found[3]), int(found[4])
    if len(found[1]) == 4:
        return datetime(first, second, third, tzinfo=UTC)
    if order is None and first != second and max(first, second) <= 12 and found[2] != ".":
        fix = "add --dates dmy or --dates mdy"
        raise Ambiguous(f"The date {found.string!r} could be day first or month first; {fix}.")
    month_first = order == "mdy" if order else second > 12
    month, day = (first, second) if month_first else (second, first)
    year = third if third > 99 else third + (1900 if third >= 70 else 2000)
    return datetime(year, month, day, tzinfo=UTC)


@lru_cache(maxsize=2**13)
def _time_of_day(text: str) -> timedelta:
    """Returns how long after midnight in UTC it is. Times repeat in a file, and dateparser takes milliseconds."""
    spelt = f"{_ANY_DAY.date()} {text}".removesuffix(" UTC").strip()
    if ":" in text:
        with suppress(ValueError):
            return _in_utc(datetime.fromisoformat(spelt)) - _ANY_DAY
    return _in_words(spelt) - _ANY_DAY if text else timedelta()


def _in_words(text: str) -> datetime:
    moment: datetime | None = _dateparser().get_date_data(re.sub(r"(?i)\b([ap])\.\sm\.", r"\1m", text)).date_obj
    if moment is None:
        raise ValueError(text)
    return moment


@cache
def _dateparser() -> Any:
    from dateparser.date import DateDataParser

    # Only whole dates: "yesterday" or "March" would be filled in from the day of the import.
    whole = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return DateDataParser(_LANGUAGES, settings=whole | {"TIMEZONE": "UTC", "RETURN_AS_TIMEZONE_AWARE": True})


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
