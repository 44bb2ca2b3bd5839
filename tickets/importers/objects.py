"""Streams the objects of a JSON file: one a line, in an array, or in an array under a key such as "tickets"."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

import ijson

from tickets.importers.base import LONGEST_RECORD, Rejection, Source
from tickets.util.errors import DeskError

DEEPEST = 100

Found = tuple[int, dict[str, Any]] | Rejection
"""An object with the line that it starts on, or why it cannot be read."""

_CHUNK = 2**16
_TOO_LONG = f"It is longer than {LONGEST_RECORD >> 20} MB, the limit for one ticket."
_TOO_DEEP = f"It is nested more than {DEEPEST} deep, the limit."
_LISTS = ("tickets", "results", "conversations", "items", "records", "rows", "data")
_TICKET_KEYS = ("id", "subject", "body", "description", "from")
"""A ticket may have a list called "items" too; one of these before the list shows that it is a ticket."""
_PAGE = re.compile(rf'\{{[^\[\]]*?"(?:{"|".join(_LISTS)})"\s*+:\s*+\[')


def read(source: Source) -> Iterator[Found]:
    with source.open_text() as file:
        yield from _lines(source, file) if _is_json_lines(source) else _Stream(source, file).objects()


def users(source: Source) -> dict[str, dict[str, Any]]:
    """Returns the users that a page of Zendesk's API lists beside its tickets, by id."""
    if _is_json_lines(source):
        return {}
    again = Source(source.path)
    with again.open_text() as file:
        stream = _Stream(again, file)
        for _ in stream.objects():
            pass
    return stream.users


def _is_json_lines(source: Source) -> bool:
    with Source(source.path).open_text() as file:
        start = file.read(4096).lstrip()
    is_array = start.startswith("[") and (source.path.suffix.lower() == ".json" or re.match(r"\[\s*+[{\]]", start))
    is_spread = re.match(r'\{\s*?\n|\{[^\n]*+(?<=[,\[{])\n\s*+"', start)
    page = _PAGE.match(start)
    is_page = page and not any(f'"{key}"' in page[0] for key in _TICKET_KEYS)
    return not (is_array or is_spread or is_page)


def _lines(source: Source, file: TextIO) -> Iterator[Found]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD + 1), ""), 1):
        if len(line) > LONGEST_RECORD:
            while line and not line.endswith("\n"):
                line = file.readline(_CHUNK)
            yield Rejection(source.where(number), _TOO_LONG)
        elif text := line.strip(" \t\n,\ufeff\x1a"):
            yield _load(source, number, text)


def _load(source: Source, line: int, text: str) -> Found:
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        return Rejection(source.where(line), f"It is not JSON: {error.msg.removesuffix(' at')}.")
    except ValueError:
        return Rejection(source.where(line), "It holds a number that is thousands of digits long.")
    except RecursionError:
        return Rejection(source.where(line), _TOO_DEEP)
    if text.count("[") + text.count("{") > DEEPEST and _is_too_deep(value):
        return Rejection(source.where(line), _TOO_DEEP)
    return _found(source, line, value)


def _found(source: Source, line: int, value: object) -> Found:
    return (line, value) if isinstance(value, dict) else Rejection(source.where(line), "It is not a JSON object.")


def _is_too_deep(value: object, depth: int = 1) -> bool:
    if not isinstance(value, (dict, list)):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return depth > DEEPEST or any(_is_too_deep(item, depth + 1) for item in inside)


class _Stream:
    """Builds one object at a time from ijson's events. Bad syntax ends the file, and what came before is kept."""

    def __init__(self, source: Source, file: TextIO) -> None:
        self.users: dict[str, dict[str, Any]] = {}
        self._source = source
        self._file = file
        self._events = self._parse()
        self._line = 1
        self._length = 0
        """Characters read since the last object ended."""

    def objects(self) -> Iterator[Found]:
        try:
            for event, value in self._events:
                if event == "start_array":
                    yield from self._items()
                elif event == "start_map":
                    yield from self._ticket_or_page()
                else:
                    yield _found(self._source, self._line, value)
        except DeskError as error:
            yield Rejection(self._source.where(self._line), f"{error} The rest of the file was not read.")

    def _items(self) -> Iterator[Found]:
        for event, value in self._events:
            if event == "end_array":
                return
            line = self._line
            item = self._value(event, value)
            yield Rejection(self._source.where(line), _TOO_DEEP) if item is ... else _found(self._source, line, item)
            self._length = 0

    def _ticket_or_page(self) -> Iterator[Found]:
        line, is_page = self._line, False
        record: dict[str, Any] = {}
        for event, key in self._events:
            if event == "end_map":
                break
            event, value = next(self._events)
            if event == "start_array" and key in _LISTS and record.keys().isdisjoint(_TICKET_KEYS):
                is_page = True
                yield from self._items()
            else:
                record[key] = self._value(event, value)
        self._length = 0
        if is_page:
            self._note_the_rest(record)
        else:
            yield Rejection(self._source.where(line), _TOO_DEEP) if ... in record.values() else (line, record)

    def _note_the_rest(self, page: dict[str, Any]) -> None:
        if isinstance(page.get("users"), list):
            self.users |= {str(user.get("id")): user for user in page["users"] if isinstance(user, dict)}
        has_more = isinstance(page.get("meta"), dict) and page["meta"].get("has_more")
        self._source.has_next_page = bool(page.get("next_page") or has_more) and not page.get("end_of_stream")

    def _value(self, event: str, value: object) -> Any:
        """Returns the value that starts with this event, or `...` if it is too deep."""
        builder = ijson.ObjectBuilder()
        depth = deepest = 0
        while True:
            depth += event.startswith("start_") - event.startswith("end_")
            deepest = max(deepest, depth)
            if deepest <= DEEPEST:
                builder.event(event, float(value) if isinstance(value, Decimal) else value)
            if depth == 0:
                return builder.value if deepest <= DEEPEST else ...
            event, value = next(self._events)

    def _parse(self) -> Iterator[tuple[str, Any]]:
        """Yields ijson's events. It is fed line by line, so that each event's line is known."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        size = _CHUNK
        while text := self._file.readline(size):
            self._length += len(text)
            if self._length > LONGEST_RECORD:
                raise DeskError(_TOO_LONG)
            try:
                parser.send(text.encode())
            except (ijson.JSONError, ValueError) as error:
                yield from events
                raise DeskError(f"It is not JSON ({_first_line(error)}).") from None
            # A text that spans pieces is scanned again for each, so the pieces grow until it ends.
            size = _CHUNK if events else min(2 * size, LONGEST_RECORD)
            yield from events
            events.clear()
            self._line += text.endswith("\n")
        try:
            parser.close()
        except ijson.JSONError:
            raise DeskError("It ends with an array or an object still open, so it may have been cut off.") from None
        yield from events


def _first_line(error: Exception) -> str:
    said = error.args[0] if error.args else ""
    words = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
    return words.partition("\n")[0].rstrip(". ")
