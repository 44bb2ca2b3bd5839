"""The values of headers: encoded words, addresses, Message-IDs and dates."""

import re
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parsedate_to_datetime

from tickets.mail.reading import mime

_WORD = r"=\?[!->@-~]{1,60}+\?[bBqQ]\?[ ->@-~]*+\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:[ \t]*+{_WORD})*+")
_COMMENT = re.compile(r"\s*+\([^()]*+\)\s*+")
_COMMENT_IN_ADDRESS = re.compile(r"\([^()]*+\)(?=@)|(?<=@)\([^()]*+\)")
_ID = re.compile(r"<([!-;=?-~]{1,900}+)>")
_ATOM = r"[^\s\x00-\x1f\x7f-\x9f\"(),:;<>@\[\]\\]"
_ADDRESS = re.compile(rf'(?:{_ATOM}{{1,200}}+|"[ !#-\[\]-~]{{1,64}}+")@[\w.-]{{1,255}}+')
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"(?!@)|\([^()]*+\)|<[^<>]*+>|[,;:]|(?:"[^"]{1,64}+"(?=@))?[^"(<,;:\s]++|\S')
_OFFSET = re.compile(r"\b(?:GMT|UTC)\s?(?=[+-]\d)|(?<=[+-]\d\d):(?=\d\d\s*(?:\(|$))")
_EUROPEAN_ZONES = {"CET": "+0100", "CEST": "+0200", "BST": "+0100", "EET": "+0200", "EEST": "+0300"}


def text(value: str) -> str:
    """The header as a person would read it, on one line."""
    return " ".join(_ENCODED_WORDS.sub(_decoded, value).split())


def _decoded(words: re.Match[str]) -> str:
    """Neighbouring words are decoded together, because a letter may be split between two."""
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(mime.text_of(data, (charset or "").partition("*")[0]) for data, charset in pieces)


def people(value: str) -> list[tuple[str, str]]:
    """Each name and address. `email.utils.getaddresses` gives up on faults that real mail has, and by version."""
    if "(" in value:
        value = _COMMENT_IN_ADDRESS.sub("", value)
    if only := _address(value):
        return [("", only)]
    found: list[tuple[str, str]] = []
    words: list[str] = []
    bare = ""
    for token in (*_TOKEN.findall(value), ","):
        if token[0] == "<" and (address := _address(token[1:-1]) or _address(_COMMENT.sub("", token[1:-1]))):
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
