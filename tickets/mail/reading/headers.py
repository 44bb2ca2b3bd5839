"""The values of headers: encoded words, addresses, Message-IDs and dates."""

import binascii
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import groupby

from tickets.mail.reading import mime
from tickets.util import charsets

_WORD = re.compile(r"=\?([^?\s]{1,60}+)\?([bq])\?([^?]*+)\?=", re.I)
_ID = re.compile(r"<([!-;=?-~]{1,900}+)>")
_ATOM = r"[^\s\x00-\x1f\x7f-\x9f\"(),:;<>@\[\]\\]"
_ADDRESS = re.compile(rf'(?:{_ATOM}{{1,200}}+|"[ !#-\[\]-~]{{1,64}}+")@[\w.-]{{1,255}}+')
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"(?!@)|\([^()]*+\)|<[^<>]*+>|[,;:]|(?:"[^"]{1,64}+"(?=@))?[^"(<,;:\s]++|\S')
_OFFSET = re.compile(r"\b(?:GMT|UTC)\s?(?=[+-]\d)|(?<=[+-]\d\d):(?=\d\d\s*(?:\(|$))")
_EUROPEAN_ZONES = {"CET": "+0100", "CEST": "+0200", "BST": "+0100", "EET": "+0200", "EEST": "+0300"}


def text(value: str) -> str:
    """The header as a person would read it, on one line."""
    if "=?" not in value:
        return " ".join(value.split())
    pieces: list[tuple[str | None, bytes]] = []
    at = 0
    for word in _WORD.finditer(value):
        between = value[at : word.start()]
        if between.strip():
            pieces.append((None, between.encode()))
        data = word[3].encode()
        decoded = mime.from_base64(data) if word[2] in "bB" else binascii.a2b_qp(data, header=True)
        pieces.append((word[1].partition("*")[0].lower(), decoded))
        at = word.end()
    pieces.append((None, value[at:].encode()))
    # Neighbours are decoded together, because a letter may be split between two words.
    runs = groupby(pieces, key=lambda piece: piece[0])
    return " ".join("".join(charsets.decode(b"".join(data for _, data in run), label) for label, run in runs).split())


def people(value: str) -> list[tuple[str, str]]:
    """Each name and address. `email.utils.getaddresses` gives up on faults that real mail has, and by version."""
    if only := _address(value):
        return [("", only)]
    found: list[tuple[str, str]] = []
    words: list[str] = []
    bare = ""
    for token in (*_TOKEN.findall(value), ","):
        if token[0] == "<" and (address := _address(token[1:-1])):
            found.append((text(" ".join(words)).replace(" ,", ",").strip("', "), address))
            words, bare = [], ""
        elif token in ",;" and bare:
            found.append((text(" ".join(words)).strip("', "), bare))
            words, bare = [], ""
        elif token in ":;":
            words = []  # The name of a group.
        elif token[0] in '"(' and len(token) > 1 and token[-1] in '")':
            words.append(re.sub(r"\\(.)", r"\1", token[1:-1]))
        elif address := _address(token):
            bare = address
        else:
            words.append(token)
    return found


def _address(candidate: str) -> str:
    candidate = candidate.strip(" '[]").removeprefix("mailto:").rstrip(".")
    return candidate if _ADDRESS.fullmatch(candidate) else ""


def message_ids(value: str) -> list[str]:
    """In angle brackets, whether or not they came in them."""
    squeezed = "".join(text(value).split())
    return [f"<{found}>" for found in _ID.findall(squeezed) or _ID.findall(f"<{squeezed}>")]


def date(value: str) -> datetime | None:
    """None when it cannot be read."""
    tidy = " ".join(_EUROPEAN_ZONES.get(word, word) for word in _OFFSET.sub("", value[:200]).split())
    for read in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            moment = read(tidy)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError, IndexError):
            continue
        return moment if 1970 < moment.year < 9000 else None
    return None


def domain(address: str) -> str:
    return address.rpartition("@")[2].lower()
