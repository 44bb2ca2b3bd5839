"""Reads what it can of a TOML file that has a mistake in it."""

import re
from pathlib import Path

from tickets.util import files
from tickets.util.text import decode

_QUOTED = re.compile(r"""["“”]([^"“”\n]*)["“”]?|'([^'\n]*)'""")


def texts(path: Path, key: str) -> list[str]:
    """Returns the quoted texts in this key's value. It is a guess, fit only to tell which tickets need the file."""
    try:
        content = decode(files.read_bytes(path))
    except OSError:
        return []
    value = re.search(rf"^[ \t]*{key}[ \t]*=(.*?)(?=^[ \t]*\w+[ \t]*=|\Z)", content, re.M | re.S)
    quoted = (double or single for double, single in _QUOTED.findall(value[1] if value else ""))
    return [text for text in quoted if re.search(r"\w", text)]
