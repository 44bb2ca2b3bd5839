"""What the readers share."""

import codecs
import io
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TextIO

from tickets.importers.dates import Order
from tickets.models import Arrival
from tickets.settings import DeskSettings
from tickets.util import charsets

LONGEST_RECORD = 100 * 2**20
"""Characters in one row or JSON object: room for the largest mail in base64."""

_CHUNK = 2**20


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
    done: int = 0
    """How many of its bytes are behind us."""

    def where(self, line: int | None = None) -> str:
        return f"{self.name or self.path}" + (f", line {line}" if line else "")

    def open_text(self) -> TextIO:
        """Every kind of line end reads as a newline."""
        errors = charsets.LENIENT if self._codec.startswith("utf-8") else "replace"
        return io.TextIOWrapper(io.BufferedReader(_Counted(self)), self._codec, errors)

    @cached_property
    def _codec(self) -> str:
        with self.path.open("rb") as file:
            chunk = file.read(_CHUNK)
            if codec := charsets.marked(chunk):
                return codec
            decoder, has_utf8 = codecs.getincrementaldecoder("utf-8")(), False
            while chunk:
                try:
                    has_utf8 |= not decoder.decode(chunk).isascii()
                except UnicodeDecodeError:
                    lines = (line for line in chunk.splitlines() if not line.isascii())
                    return "utf-8" if has_utf8 else charsets.guess(b"\n".join(lines))
                chunk = file.read(_CHUNK)
        return "utf-8"


class _Counted(io.FileIO):
    def __init__(self, source: Source) -> None:
        super().__init__(source.path)
        self._source = source

    def readinto(self, buffer: object, /) -> int | None:
        size = super().readinto(buffer)  # type: ignore[arg-type]
        self._source.done = self.tell()
        return size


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
