"""Streams the objects of a JSON file: one a line, in an array, or in an array under a key such as "tickets"."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from tickets.importers.base import LONGEST_RECORD, Rejection, Source
from tickets.util.errors import DeskError

DEEPEST = 100

Objects = Iterator[tuple[int, dict[str, Any]] | Rejection]

_CHUNK = 2**18
_TOO_LONG = f"It is longer than {LONGEST_RECORD >> 20} MB, the limit for one ticket."
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]", re.S)
_BETWEEN = re.compile(r"[\s,\ufeff]*+")
_SCALAR = re.compile(rf"{_STRING}|[^\s,\]]++", re.S)
_LISTS = ("tickets", "results", "conversations", "items", "records", "rows", "data")
_WRAPPER = re.compile(rf'\{{[^\[\]{{}}]*?"(?:{"|".join(_LISTS)})"\s*+:\s*+\[(?=\s*+[{{\]])')
_decode = json.JSONDecoder(strict=False).decode


def read(source: Source) -> Objects:
    with source.open_text() as file:
        start = file.read(4096).lstrip()
    is_array = start.startswith("[") and (source.path.suffix.lower() == ".json" or re.match(r"\[\s*+[{\]]", start))
    is_spread = re.match(r'\{\s*?\n|\{[^\n]*+(?<=[,\[{])\n\s*+"', start)
    with source.open_text() as file:
        yield from _Stream(source, file).objects() if is_array or is_spread or _wraps(start) else _lines(source, file)


def _wraps(text: str) -> re.Match[str] | None:
    found = _WRAPPER.match(text)
    # A ticket may have a list called "items" too.
    return found if found and not re.search(r'"(?:id|subject|body|description|from)"', found[0]) else None


def _lines(source: Source, file: TextIO) -> Objects:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD + 1), ""), 1):
        if len(line) > LONGEST_RECORD:
            while line and not line.endswith("\n"):
                line = file.readline(_CHUNK)
            yield Rejection(source.where(number), _TOO_LONG)
        elif text := line.strip(" \t\n,\ufeff\x1a"):
            yield _load(source, number, text)


def _load(source: Source, line: int, text: str) -> tuple[int, dict[str, Any]] | Rejection:
    if text.count("[") + text.count("{") > DEEPEST and _is_too_deep(text):
        return Rejection(source.where(line), f"It is nested more than {DEEPEST} deep, the limit.")
    try:
        value = _decode(text)
    except json.JSONDecodeError as error:
        return Rejection(source.where(line + error.lineno - 1), f"It is not JSON: {error.msg.removesuffix(' at')}.")
    except ValueError:
        return Rejection(source.where(line), "It holds a number that is thousands of digits long.")
    return (line, value) if isinstance(value, dict) else Rejection(source.where(line), "It is not a JSON object.")


def _step(token: re.Match[str]) -> int:
    first = token.string[token.start()]
    return 0 if first == '"' else 1 if first in "[{" else -1


def _is_too_deep(text: str) -> bool:
    depth = 0
    return any((depth := depth + _step(token)) > DEEPEST for token in _TOKEN.finditer(text))


class _Stream:
    """Finds where each value ends without parsing it, so that a bad one costs only itself."""

    def __init__(self, source: Source, file: TextIO) -> None:
        self._source = source
        self._file = file
        self._text = ""
        self._at = 0
        self._line = 1

    def objects(self) -> Objects:
        while first := self._peek():
            if first == "[":
                self._take(self._at + 1)
                yield from self._items()
            elif wrapper := _wraps(self._text[self._at : self._at + 4096]):
                self._take(self._at + wrapper.end())
                yield from self._items()
                self._take(self._end_of_value(depth=1))
            else:
                yield self._value()

    def _items(self) -> Objects:
        while (first := self._peek()) != "]":
            if not first:
                raise DeskError(f"It ends at line {self._line} with its array still open, so it may have been cut off.")
            yield self._value()
        self._take(self._at + 1)

    def _value(self) -> tuple[int, dict[str, Any]] | Rejection:
        line = self._line
        if self._text[self._at] in "[{":
            return _load(self._source, line, self._take(self._end_of_value()))
        scalar = _SCALAR.match(self._text, self._at)
        return _load(self._source, line, self._take(scalar.end() if scalar else self._at + 1))

    def _end_of_value(self, depth: int = 0) -> int:
        while True:
            open_now = depth
            for token in _TOKEN.finditer(self._text, self._at):
                open_now += _step(token)
                if open_now == 0:
                    return token.end()
                if open_now > 10 * DEEPEST:
                    raise DeskError(f"From line {self._line} it is nested more than {DEEPEST} deep, the limit.")
            if len(self._text) - self._at > LONGEST_RECORD:
                raise DeskError(f"At line {self._line}: {_TOO_LONG}")
            if not self._read_more():
                return len(self._text)

    def _peek(self) -> str:
        while True:
            if between := _BETWEEN.match(self._text, self._at):
                self._take(between.end())
            if len(self._text) - self._at > 4096 or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, end: int) -> str:
        taken, self._at = self._text[self._at : end], end
        self._line += taken.count("\n")
        return taken

    def _read_more(self) -> bool:
        """Doubles what is held, so that scanning a long value again and again still costs linear time."""
        more = self._file.read(max(_CHUNK, len(self._text) - self._at))
        self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
