"""What the readers share."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TextIO

from tickets.importers.dates import Order
from tickets.models import Arrival
from tickets.settings import DeskSettings
from tickets.util.text import open_text

LONGEST_RECORD = 100 * 2**20
"""Characters in one row or JSON object: room for the largest mail in base64."""


@dataclass(frozen=True)
class Rejection:
    where: str
    why: str


Readings = Iterator[Arrival | Rejection]


@dataclass(frozen=True)
class Options:
    desk: DeskSettings = field(default_factory=DeskSettings)
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column or key that holds each field, where it has an unusual name."""
    date_order: Order | None = None


@dataclass
class Source:
    """A file that is being read."""

    path: Path
    options: Options = field(default_factory=Options)
    name: str = ""
    """What to call it, if not its path."""
    has_next_page: bool = False
    """It is one page of an API's answer, and says that another follows."""
    bytes_of_mail: int = 0
    """How much of an mbox has been read."""
    _text: TextIO | None = None

    @property
    def done(self) -> int:
        """How many of its bytes are behind us."""
        return self._text.buffer.tell() if self._text and not self._text.closed else self.bytes_of_mail

    def where(self, line: int | None = None) -> str:
        return f"{self.name or self.path}" + (f", line {line}" if line else "")

    def open_text(self) -> TextIO:
        self._text = open_text(self.path)
        return self._text


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """The readers go through a file more than once, which a pipe does not allow."""
    if not path.is_fifo():
        yield path
        return
    with path.open("rb") as pipe, NamedTemporaryFile(prefix="desk-import-", suffix=path.suffix) as copy:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)
