"""Splits a mail into its parts, in time linear in its size and within stated limits.

The `email` package's parser holds every line as an object, tests each against every open boundary, recurses without
limit, and cannot give back the bytes of an attached mail.
"""

import binascii
import re
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from urllib.parse import unquote_to_bytes

from tickets.util import charsets
from tickets.util.errors import DeskError

LARGEST_MAIL = 50 * 2**20
LARGEST_HEADER = 2**20
DEEPEST = 40
MOST_PARTS = 2000

_LONGEST_FIELD = 2**16
_FIELD = re.compile(rb"([!-9;-~]++)[ \t]*+:([^\n]*+(?:\n[ \t][^\n]*+)*+)\n?")
_LINE = re.compile(rb"[^\n]*+\n?")
_BLANK = re.compile(rb"\r*+\n")
_LEAD_IN = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*+(?:>?From [^:\n][^\n]*+\n)?")
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))
_AFTER_PADDING = re.compile(rb"=[^=\r\n]|=\r?\n\s*+\S")
_PADDED_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_PARAMETER = re.compile(r';\s*+([^\s=;]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))', re.S)
_MEDIA_TYPE = re.compile(r"\s*+([a-z0-9.+-]{1,60}/[a-z0-9.+_-]{1,120})")


class TooLarge(DeskError):
    def __init__(self) -> None:
        super().__init__(f"It is larger than {LARGEST_MAIL >> 20} MB, the limit for one mail.")


@dataclass
class Part:
    fields: dict[str, list[bytes]]
    """By name in lower case, unfolded but not decoded."""
    body: memoryview
    default_type: str = "text/plain"
    children: list["Part"] = field(default_factory=list)

    def all(self, name: str) -> list[str]:
        # Raw 8-bit text in a header is likeliest to be in the charset of the body.
        values = self.fields.get(name, [])
        return [value.decode() if value.isascii() else charsets.decode(value, self.charset) for value in values]

    def get(self, name: str) -> str:
        return self.all(name)[0] if name in self.fields else ""

    def token(self, name: str) -> str:
        """The header's value up to its parameters or comment, in lower case."""
        return re.split(r"[;(\s]", self._latin(name), maxsplit=1)[0].strip('"').lower()

    def _latin(self, name: str) -> str:
        return self.fields[name][0].decode("latin-1") if name in self.fields else ""

    @cached_property
    def media_type(self) -> str:
        found = _MEDIA_TYPE.match(self._latin("content-type").lower())
        return found[1] if found else self.default_type

    @cached_property
    def charset(self) -> str | None:
        found = re.search(r"charset\s*+=\s*+[\"']?([\w:.-]+)", self._latin("content-type"), re.I)
        return found[1] if found else None

    def parameter(self, header: str, name: str) -> bytes:
        return next((value for key, value in self._parameters(header) if key == name), b"")

    def _parameters(self, header: str) -> list[tuple[str, bytes]]:
        return [
            (key.lower(), (re.sub(r'\\(["\\])', r"\1", quoted) or bare.strip()).encode("latin-1"))
            for key, quoted, bare in _PARAMETER.findall(self._latin(header))
        ]

    @cached_property
    def filename(self) -> str:
        """As the sender gave it, with RFC 2231's pieces joined. It may still hold encoded words."""
        for header, name in (("content-disposition", "filename"), ("content-type", "name")):
            pieces = sorted(
                (int(found[1] or 0), key.endswith("*"), value)
                for key, value in self._parameters(header)
                if (found := re.fullmatch(rf"{name}\*(\d{{0,4}})\*?", key))
            )
            label = self.charset
            if pieces and pieces[0][1] and pieces[0][2].count(b"'") >= 2:
                declared, _, first = pieces[0][2].split(b"'", 2)
                label, pieces[0] = declared.decode("latin-1"), (0, True, first)
            joined = b"".join(unquote_to_bytes(value) if escaped else value for _, escaped, value in pieces)
            if given := joined or self.parameter(header, name):
                return charsets.decode(given, label)
        return ""

    def content(self) -> bytes:
        encoding = self.token("content-transfer-encoding")
        if encoding == "base64":
            return from_base64(self.body)
        data = bytes(self.body)
        if encoding == "quoted-printable":
            return binascii.a2b_qp(_PADDED_BREAK.sub(b"=", data))
        if "uue" in encoding:
            carrier = Message()
            carrier["Content-Transfer-Encoding"] = "x-uuencode"
            carrier.set_payload(data.decode("ascii", "surrogateescape"))
            decoded = carrier.get_payload(decode=True)
            return decoded if isinstance(decoded, bytes) else data
        return data


def from_base64(data: bytes | memoryview) -> bytes:
    """Reads on past padding, since some programs encode line by line, and takes what there is of a cut-off end."""
    view = memoryview(data)
    if not _AFTER_PADDING.search(view):
        with suppress(binascii.Error):  # The usual case, which needs no copy.
            return binascii.a2b_base64(view)
    return b"".join(_unpadded(view[run.start() : run.end()]) for run in re.finditer(rb"[^=]++", view))


def _unpadded(run: memoryview) -> bytes:
    letters = bytes(run).translate(None, _NOT_BASE64)
    return binascii.a2b_base64((letters[:-1] if len(letters) % 4 == 1 else letters) + b"==")


def head(raw: bytes) -> Part:
    """A mail's own header and its undivided body."""
    if b"\n" not in raw[:_LONGEST_FIELD]:
        raw = raw.replace(b"\r", b"\n")
    lead_in = _LEAD_IN.match(raw)
    return _part(memoryview(raw)[lead_in.end() if lead_in else 0 :])


def _part(data: memoryview, default_type: str = "text/plain") -> Part:
    fields: dict[str, list[bytes]] = {}
    header, at = data[: LARGEST_HEADER + _LONGEST_FIELD], 0
    while found := _FIELD.match(header, at) or (fields and _after_broken_fold(header, at)):
        value = found[2][:_LONGEST_FIELD].replace(b"\r", b"").replace(b"\n", b"").strip()
        fields.setdefault(found[1].decode().lower(), []).append(value)
        at = found.end()
    if at > LARGEST_HEADER:
        raise DeskError(f"Its header is larger than {LARGEST_HEADER >> 20} MB, the limit.")
    blank = _BLANK.match(data, at)
    return Part(fields, data[blank.end() if blank else at :], default_type)


def _after_broken_fold(header: memoryview, at: int) -> re.Match[bytes] | None:
    """A line that lost its indent does not end the header, if a field that mail programs write comes next."""
    stray = None if _BLANK.match(header, at) else _LINE.match(header, at)
    found = _FIELD.match(header, stray.end()) if stray else None
    usual = (b"content-", b"mime-", b"x-", b"message-id", b"from", b"to", b"cc", b"subject", b"date", b"reply-to")
    return found if found and found[1].lower().startswith(usual) else None


class Splitter:
    """Counts the parts of one mail, with those of the mails attached to it."""

    def __init__(self) -> None:
        self._parts = 0

    def split(self, part: Part, depth: int) -> Part:
        self._parts += 1
        if depth > DEEPEST:
            raise DeskError(f"Its parts are nested more than {DEEPEST} deep, the limit.")
        if self._parts > MOST_PARTS:
            raise DeskError(f"It has more than {MOST_PARTS:,} parts, the limit.")
        boundary = part.parameter("content-type", "boundary") if part.media_type.startswith("multipart/") else b""
        if not boundary:
            return part
        inner = "message/rfc822" if part.media_type == "multipart/digest" else "text/plain"
        body, start = part.body, None
        for line in re.finditer(rb"--%s(--)?[ \t]*+(?:\r*+\n|\Z)" % re.escape(boundary[:1000]), body):
            end = line.start()
            if end and body[end - 1] != 10:
                continue
            if start is not None:
                end -= 2 if bytes(body[max(0, end - 2) : end]) == b"\r\n" else 1
                part.children.append(self.split(_part(body[start:end], inner), depth + 1))
            if line[1]:
                return part
            start = line.end()
        if start is not None:
            part.children.append(self.split(_part(body[start:], inner), depth + 1))
        return part
