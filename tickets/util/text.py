"""Outside text: from bytes to text, and from text to something that a terminal only shows."""

import io
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from tickets.util import files

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

# With only a name or two to go on, the detector takes Western text for these. Windows-1252 is its last resort.
_NEVER_GUESSED = [
    *(f"cp{number}" for number in (*range(880), *range(1000, 1200))),
    *(f"iso{dash}8859-{number}" for dash in ("", "-") for number in range(1, 17)),
    *(f"windows-{number}" for number in (1250, 1254, 1257, 1258)),
    *("maccyrillic", "macgreek", "maciceland", "maclatin2", "macroman", "macturkish", "hp-roman8", "koi8-t"),
    *("kz1048", "ptcp154", "johab"),
]
_SAMPLE_BYTES = 2**20
_SURROGATE = re.compile("[\ud800-\udfff]")

# C0 and C1 controls but tab and newline, lone surrogates, and the overrides that reorder what a reader sees.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


# It warns on every empty file.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes, charset: str = "utf-8") -> str:
    """Returns the text of a user's file or of a part of a mail. `charset` is the one that it declares."""
    return _decoded(data, charset).unicode_markup or ""


def open_text(path: Path) -> TextIO:
    """Opens a file of any size, to read it as `decode` would. Every kind of line end reads as a newline."""
    encoding = _decoded(_sample(path), "utf-8").original_encoding
    file = io.TextIOWrapper(files.open_bytes(path), encoding, "replace")
    if file.read(1) != "\ufeff":
        file.seek(0)
    return file


def _decoded(data: bytes, charset: str) -> "UnicodeDammit":
    from bs4 import UnicodeDammit

    # Valid UTF-8 is no accident, so it outranks the declared charset, unless that one hides in ASCII.
    charsets = [charset] if charset.startswith(("iso2022", "utf-16")) else ["utf-8", charset]
    never = [name for name in _NEVER_GUESSED if name not in charsets]
    return UnicodeDammit(data, user_encodings=charsets, exclude_encodings=never)


def _sample(path: Path) -> bytes:
    """Returns the first stretch of the file that is not plain ASCII, without half a character at its end."""
    with path.open("rb") as file:
        while (sample := file.read(_SAMPLE_BYTES)) and sample.isascii():
            pass
        sample += file.readline(_SAMPLE_BYTES)
    return sample + b" " * (len(sample) % 2)  # A newline is two bytes in UTF-16.


def storable(text: str) -> str:
    """Returns the text without halves of surrogate pairs, which SQLite cannot store."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """The text with every character that a terminal would obey made visible instead."""
    return _ACTIVE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
