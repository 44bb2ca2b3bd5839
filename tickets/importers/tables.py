"""Reads a CSV file as people save it. The import and records/*.csv both come through here."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from tickets.importers.base import LONGEST_RECORD, Rejection, Source
from tickets.util.errors import DeskError

Row = tuple[int, dict[str, str]]
Scorer = Callable[[list[str]], int]
"""How much a row's names look like the header that the caller expects; 0 for not at all."""

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_LONGEST_HEADER = 2**16
_LONGEST_CELL = 2**24
_ADDRESS = re.compile(r"[\w.+-]++@[\w-]++\.[\w.-]++")
_EMAIL_NAMES = ("email", "e_mail", "email_address", "e_mail_address", "customer_email", "e_mail_adresse", "mail")

csv.field_size_limit(_LONGEST_CELL)


def plain_name(name: str) -> str:
    """`Created At`, `created-at` and `createdAt` are all `created_at`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower())) or name.strip()


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def read_table(path: Path, report: Callable[[str], None] | None = None) -> Iterator[Row]:
    """Yields each row's line number and its cells, by column names in lower case with underscores.

    A bad row raises DeskError, unless there is a `report` to tell of it.
    """
    source = Source(path)
    header = find_header(source, lambda names: any(name in _EMAIL_NAMES for name in names))
    if header is None:
        return
    email = next((name for name in _EMAIL_NAMES if name in header.names), "")
    names = ["email" if name and name == email else name for name in header.names]
    for row in read_rows(source, Header(header.line, header.delimiter, names)):
        if not isinstance(row, Rejection):
            yield row
        elif report:
            report(f"{row.where}: {row.why}")
        else:
            raise DeskError(f"{row.where}: {row.why}")


def find_header(source: Source, score: Scorer) -> Header | None:
    """The header, below any title, and the delimiter that makes it one. None if the file is empty."""
    with source.open_text() as file:
        top = list(islice(iter(lambda: file.readline(_LONGEST_HEADER), ""), _HEADER_WITHIN))
    candidates = []
    for number, line in enumerate(top, 1):
        if line.lower().lstrip('"').startswith("sep=") or not line.strip(f'{_DELIMITERS} "\n'):
            continue
        for delimiter in _DELIMITERS:
            cells, height = _first_row(top[number - 1 :], delimiter)
            names = [plain_name(cell) for cell in cells]
            width = sum(map(bool, names))
            # Where no name is known, a title is still narrower than the header, and data holds addresses.
            rank = (score(names), "@" not in line, min(width, 2), -number, width)
            candidates.append((rank, Header(number + height - 1, delimiter, _distinct(names)), cells))
    if not candidates:
        return None
    _, header, cells = max(candidates, key=lambda candidate: candidate[0])
    if any(_ADDRESS.fullmatch(cell.strip()) for cell in cells):
        raise DeskError(f"{source.where()} has no header; add a first row that names its columns.")
    return header


def _first_row(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """Its cells, and how many lines it takes: a spreadsheet's heading may have a line break in it."""
    lines = [line.replace("\0", "") for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return next(csv.reader(lines[:1], delimiter=delimiter, skipinitialspace=True)), 1


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name}_{seen[name]}" if name and seen[name] > 1 else name)
    return distinct


def read_rows(source: Source, header: Header) -> Iterator[Row | Rejection]:
    names = header.names
    with source.open_text() as file:
        lines = _Lines(file)
        for _ in islice(lines, header.line):
            pass
        while True:
            line = lines.mark()
            try:
                cells = _next_cells(lines, header.delimiter)
            except csv.Error:
                # An open quotation mark has swallowed the rows below it, which are read again.
                lines.again_from_second()
                yield Rejection(source.where(line), "A quotation mark is not closed, or a cell is over 16 MB.")
                continue
            if cells is None:
                return
            cells = [cell.strip() for cell in cells]
            if any(cells[len(names) :]):
                why = f"It has {len(cells)} cells for {len(names)} columns; put quotation marks around any text"
                yield Rejection(source.where(line), f"{why} that holds {header.delimiter!r}.")
            elif any(cells) and not _repeats(cells, names):
                cells += [""] * (len(names) - len(cells))
                yield line, {name: cell for name, cell in zip(names, cells, strict=False) if name}


def _repeats(cells: list[str], names: list[str]) -> bool:
    """The header comes again where two exports were joined."""
    return len(cells) > 1 and all(
        len(cell) < 99 and plain_name(cell) == n for cell, n in zip(cells, names, strict=False)
    )


def _next_cells(lines: "_Lines", delimiter: str) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), None)
    except csv.Error:
        # Typed by hand: `"Export" does nothing`. Within one line it is safe to read that leniently.
        if len(lines.held) > 1 or lines.held[0].count('"') % 2:
            raise
        return next(csv.reader(lines.held, delimiter=delimiter, skipinitialspace=True))


class _Lines:
    """A file's lines, counted. Those of the current row can be read once more."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._again: list[str] = []
        self._number = 0
        self.held: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.pop() if self._again else self._file.readline(LONGEST_RECORD).replace("\0", "")
        if not line:
            raise StopIteration
        self._number += 1
        self.held.append(line)
        return line

    def mark(self) -> int:
        """Starts a row, and returns its line."""
        self.held = []
        return self._number + 1

    def again_from_second(self) -> None:
        self._again += reversed(self.held[1:])
        self._number -= len(self.held) - 1
