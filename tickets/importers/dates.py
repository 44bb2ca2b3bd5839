"""Dates as exports and spreadsheets spell them. One without a zone is taken as UTC."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal

from tickets.util.errors import DeskError

Order = Literal["dmy", "mdy"]

_MONTHS = (
    "jan ene gen",
    "feb fev",
    "mar mrz maa mrt",
    "apr avr abr",
    "may mai mei mag maj",
    "jun juin giu",
    "jul juil lug",
    "aug aou ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez dic des",
)
_MONTH_BY_START = {start: number for number, starts in enumerate(_MONTHS, 1) for start in starts.split()}
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"sgt": 8, "hkt": 8, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "brt": -3}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_TIME = re.compile(
    r"(?:(?<=\d)t)?(?<![\d:])(?P<hour>\d\d?)(?:[:h]|\.(?=\d\d(?:\.\d\d)?$)(?<= \d\d\.))(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?(?: ?(?P<half>[ap])(?:\. ?)?m\b\.?)?"
    r"(?: ?(?P<zone>z|[a-z]{1,3}t|utc)(?![a-z]))?(?: ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)
_NUMERIC = re.compile(r"(\d{1,4})([./ -]) ?(\d\d?)\2 ?(\d{1,4})\.?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class Ambiguous(DeskError):
    """Either of the first two numbers could be the month."""


def parse(text: str, order: Order | None = None) -> datetime:
    try:
        moment = _parse(text.strip(), order)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if 1970 <= moment.year < 9000:
            return moment
    except (ValueError, OverflowError, KeyError):
        pass
    raise DeskError(f"The date {text[:60]!r} cannot be read; write it like 2026-03-02 09:14.")


def order_of(texts: Iterable[str]) -> Order | None:
    """The order that the dates of one column show, by a day above 12. None if they show neither, or both."""
    shown: set[Order] = set()
    for text in texts:
        found = _NUMERIC.search(text[:100])
        if found and len(found[1]) <= 2 and max(int(found[1]), int(found[3])) > 12 >= min(int(found[1]), int(found[3])):
            shown.add("dmy" if int(found[1]) > 12 else "mdy")
    return shown.pop() if len(shown) == 1 else None


def _parse(text: str, order: Order | None) -> datetime:
    if len(text) > 100:
        raise ValueError
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if re.fullmatch(r"\d{9,10}(?:\.\d+)?|\d{13}", text):
        return datetime.fromtimestamp(float(text) / (1000 if text.isdigit() and len(text) == 13 else 1), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    plain = " ".join(re.sub(r"\([^()]*\)|[年月日]", " ", plain.lower()).split())
    time = _TIME.search(plain)
    rest = plain[: time.start()] + " " + plain[time.end() :] if time else plain
    day = datetime(*_day(rest.strip(" ,"), order, text), tzinfo=UTC)
    return _at(day, time) if time else day


def _day(text: str, order: Order | None, whole: str) -> tuple[int, int, int]:
    if found := _NUMERIC.fullmatch(re.sub(r"^[a-z]+[.,]* |,? (?:at|um|a|kl\.?)$|,? +uhr$", "", text)):
        first, second, third = int(found[1]), int(found[3]), int(found[4])
        if len(found[1]) == 4:
            return first, second, third
        if order is None and first != second and max(first, second) <= 12 and found[2] != ".":
            raise Ambiguous(f"The date {whole!r} could be day first or month first; add --dates dmy or --dates mdy.")
        month_first = order == "mdy" if order else second > 12
        return (_year(third), first, second) if month_first else (_year(third), second, first)
    words = re.findall(r"[a-z]{3,}", text)
    months = [month for word in words if (month := _MONTH_BY_START.get(word[:4]) or _MONTH_BY_START.get(word[:3]))]
    first, second = map(int, re.findall(r"\d+", text))
    if not months:
        raise ValueError
    # The last name, because Tuesday is "mardi" and "martes".
    return (first, months[-1], second) if first > 31 else (_year(second), months[-1], first)


def _year(number: int) -> int:
    return number if number > 99 else number + (1900 if number >= 70 else 2000)


def _at(day: datetime, time: re.Match[str]) -> datetime:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = timedelta(hours=_ZONES[time["zone"] or "z"])
    if time["sign"]:
        offset = int(f"{time['sign']}1") * timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
    return day.replace(hour=hour, minute=int(time["minute"]), second=int(time["second"] or 0), tzinfo=timezone(offset))
