"""Reads a CSV file as people save it. The import and records/*.csv both come through here."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from tickets.errors import DeskError
from tickets.mail import charsets


def read_table(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields each row's line number and its cells, by column names in lower case with underscores."""
    text = charsets.decode(path.read_bytes())
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        names = ["_".join(name.lower().split()) for name in next(reader, [])]
        line = reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, dict(zip(names, (cell.strip() for cell in cells), strict=False))
            line = reader.line_num + 1
    except csv.Error as error:
        raise DeskError(f"{path}, line {reader.line_num}: {error}.") from error
