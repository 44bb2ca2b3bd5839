"""A mail's parts, as the `email` package parses them, within stated limits."""

import binascii
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from email.parser import BytesFeedParser
from email.policy import Compat32
from functools import cached_property

import webencodings

from tickets.util.errors import DeskError
from tickets.util.text import decode, storable

LARGEST_MAIL = 50 * 2**20
LARGEST_HEADER = 2**20
DEEPEST = 40
MOST_PARTS = 2000
MOST_LINES = 2_000_000

_CHUNK = 2**16
_LONGEST_FIELD = 2**16
_LONGEST_MIME_FIELD = 2**12
"""The `email` package takes quadratic time over a field's parameters."""
_LEAD_IN = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*+(?:>?From [^:\n][^\n]*+\n)?")
_END_OF_HEADER = re.compile(rb"\n\r*+\n")
_USUAL_FIELD = re.compile(rb"^(?:content-[a-z-]+|message-id|from|to|cc|subject|date|reply-to)[ \t]*:", re.I | re.M)
_SPACED_NAME = re.compile(rb"^([!-9;-~]++)[ \t]++:", re.M)
_STRAY_LINE = re.compile(rb"\n(?![ \t]|[!-9;-~]++:)")
_AFTER_PADDING = re.compile(r"=\s*+[^=\s]")
_NOT_BASE64 = re.compile(r"[^A-Za-z0-9+/]+")
_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]{1,60}/[a-z0-9.+_-]{1,120}")


class TooLarge(DeskError):
    def __init__(self) -> None:
        super().__init__(f"It is larger than {LARGEST_MAIL >> 20} MB, the limit for one mail.")


def text_of(data: bytes, charset: str) -> str:
    """Returns the text, taking the charset's name as browsers do: Latin-1, for one, means Windows-1252."""
    known = webencodings.lookup(charset) if charset.isascii() else None
    if known is None or "ascii" in charset.lower():  # Programs write ASCII when they do not know.
        return storable(decode(data))
    return storable(decode(data, known.codec_info.name))


class _RawFields(Compat32):
    """Leaves each field as it came, unfolded. The default policy raises on faults that real mail has."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        longest = _LONGEST_MIME_FIELD if name.lower().startswith("content-") else _LONGEST_FIELD
        value = value[:longest].replace("\r", "").replace("\n", "").strip()
        return name, _token(value) if name.lower() == "content-transfer-encoding" else value

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


class _Node(Message):
    """Stops the parser at the limit of depth, and at an attached mail, whose exact bytes it would lose."""

    depth = 0

    def attach(self, payload: Message | str) -> None:
        if isinstance(payload, _Node):
            payload.depth = _checked_depth(self.depth + 1)
        super().attach(payload)

    def get_content_type(self) -> str:
        declared = super().get_content_type()
        return "application/octet-stream" if declared.startswith("message/") else declared


class Part:
    def __init__(self, message: Message) -> None:
        self._message = message
        self.fields: dict[str, list[str]] = {}
        """By name in lower case, unfolded but not decoded."""
        for name, value in message.items():
            self.fields.setdefault(name.lower(), []).append(value)

    @cached_property
    def children(self) -> list["Part"]:
        inside = self._message.get_payload() if self._message.is_multipart() else []
        return [Part(child) for child in inside if isinstance(child, Message)]

    def all(self, name: str) -> list[str]:
        return [self._readable(value) for value in self.fields.get(name, [])]

    def get(self, name: str) -> str:
        return self._readable(self.fields[name][0]) if name in self.fields else ""

    def _readable(self, value: str) -> str:
        # Raw 8-bit text in a header is likeliest to be in the charset of the body.
        return value if value.isascii() else text_of(_bytes(value), self.charset)

    def token(self, name: str) -> str:
        """Returns the header's value up to its parameters or comment, in lower case."""
        return _token(self.get(name))

    @cached_property
    def media_type(self) -> str:
        found = _MEDIA_TYPE.match(Message.get_content_type(self._message))
        return found[0] if found else "text/plain"

    @cached_property
    def charset(self) -> str:
        with _explained():
            return self._message.get_content_charset("").strip("'")

    def parameter(self, header: str, name: str) -> str:
        with _explained():
            value = self._message.get_param(name, "", header)
        if isinstance(value, tuple):  # RFC 2231: a charset, a language and the bytes.
            return text_of(_bytes(value[2]), value[0] or self.charset)
        return self._readable(value)

    @cached_property
    def filename(self) -> str:
        """As the sender gave it. It may still hold encoded words."""
        return self.parameter("content-disposition", "filename") or self.parameter("content-type", "name")

    def content(self) -> bytes:
        if self.token("content-transfer-encoding") == "base64" and not self._message.is_multipart():
            return _from_base64(str(self._message.get_payload()))
        data = self._message.get_payload(decode=True)
        return data if isinstance(data, bytes) else b""


def _from_base64(text: str) -> bytes:
    """Reads on past padding, where the `email` package stops: some programs pad each line."""
    if not _AFTER_PADDING.search(text):
        with suppress(ValueError):  # The usual case, which needs no copy of a large file.
            return binascii.a2b_base64(text)
    decoded = []
    for piece in filter(None, text.split("=")):
        letters = _NOT_BASE64.sub("", piece)
        is_cut_off = len(letters) % 4 == 1
        decoded.append(binascii.a2b_base64(f"{letters[:-1] if is_cut_off else letters}=="))
    return b"".join(decoded)


def _bytes(value: str) -> bytes:
    return value.encode("latin-1", "surrogateescape")


def _token(value: str) -> str:
    return re.split(r"[;(\s]", value, maxsplit=1)[0].strip('"').lower()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:  # What the `email` package raises for malformed RFC 2231 parameters.
        raise DeskError("One of its Content-Type or Content-Disposition headers is malformed.") from error


def _checked_depth(depth: int) -> int:
    if depth > DEEPEST:
        raise DeskError(f"Its parts are nested more than {DEEPEST} deep, the limit.")
    return depth


def _divided(raw: bytes) -> tuple[bytes, memoryview]:
    """Returns the header, mended so that a relay's stray line does not end it, and the rest."""
    if b"\n" not in raw[:_LONGEST_FIELD]:
        raw = raw.replace(b"\r", b"\n")
    lead_in = _LEAD_IN.match(raw)
    start = lead_in.end() if lead_in else 0
    blank = _END_OF_HEADER.search(raw, start, start + LARGEST_HEADER)
    if blank is None and len(raw) - start > LARGEST_HEADER:
        raise DeskError(f"Its header is larger than {LARGEST_HEADER >> 20} MB, the limit.")
    end = blank.end() if blank else len(raw)
    header = raw[start:end]
    # What stands below the last usual field may be a body with no blank line above it.
    surely_header = max((field.end() for field in _USUAL_FIELD.finditer(header)), default=0)
    mended = _STRAY_LINE.sub(b"\n ", _SPACED_NAME.sub(rb"\1:", header[:surely_header]))
    return mended + header[surely_header:], memoryview(raw)[end:]


def head(raw: bytes) -> Part:
    """Returns a mail's own header, without reading its body."""
    return Parser().parse(_divided(raw)[0])


class Parser:
    """Parses one mail and the mails inside it, counting their parts and lines together."""

    def __init__(self) -> None:
        self._parts = 0
        self._lines = 0

    def parse(self, raw: bytes, depth: int = 0) -> Part:
        header, body = _divided(raw)
        self._lines += max(raw.count(b"\n"), raw.count(b"\r"))
        if self._lines > MOST_LINES:
            raise DeskError(f"It has more than {MOST_LINES:,} lines, the limit.")
        policy = _RawFields(message_factory=lambda policy: self._new_node(policy, depth))
        parser = BytesFeedParser(policy=policy)
        with _explained():
            parser.feed(header)
            for start in range(0, len(body), _CHUNK):
                parser.feed(bytes(body[start : start + _CHUNK]))
            return Part(parser.close())

    def _new_node(self, policy: Compat32, depth: int) -> _Node:
        self._parts += 1
        if self._parts > MOST_PARTS:
            raise DeskError(f"It has more than {MOST_PARTS:,} parts, the limit.")
        node = _Node(policy)
        node.depth = _checked_depth(depth)
        return node
