"""Sorts a mail's parts into the text that a person reads and the files that they open."""

import mimetypes
import re
from dataclasses import dataclass, field

from tickets.mail import attachments
from tickets.mail.reading import headers, html, mime
from tickets.mail.reading.mime import Part
from tickets.models import Attachment
from tickets.util import charsets

LONGEST_TEXT = 1_000_000
"""Characters. What a longer text holds beyond them is kept as an attachment."""

_LONGEST_HTML = 3 * LONGEST_TEXT
_MAILS = ("message/rfc822", "message/global")
_TEXTS = ("text/plain", "text/html", "text/enriched", "text/richtext", "text/markdown")
_META_CHARSET = re.compile(rb"<meta[^>]{0,200}charset\s*+=\s*+[\"']?([\w-]+)", re.I)
_STAND_IN = re.compile(r"\bhtml\b|\bmime\b|\bview\b[^.]{0,40}\b(?:browser|online)\b|plain.text", re.I)


@dataclass
class Body:
    texts: list[str] = field(default_factory=list)
    forwarded: list[str] = field(default_factory=list)
    """The text of each attached mail."""
    files: list[tuple[Attachment, bytes]] = field(default_factory=list)

    def attach(self, name: str, media_type: str, data: bytes) -> None:
        self.files.append((Attachment(name=attachments.safe_name(name), media_type=media_type, size=len(data)), data))


def read(message: Part) -> Body:
    return _Reader().read(message, 0)


class _Reader:
    def __init__(self) -> None:
        self._splitter = mime.Splitter()
        self._room = LONGEST_TEXT
        self._html_room = _LONGEST_HTML

    def read(self, message: Part, depth: int) -> Body:
        body = Body()
        self._add(body, self._splitter.split(message, depth), depth)
        return body

    def _add(self, body: Body, part: Part, depth: int) -> None:
        if part.media_type == "multipart/alternative" and part.children:
            self._add_best(body, part.children, depth + 1)
        elif part.children:
            for child in part.children:
                self._add(body, child, depth + 1)
        elif _is_text(part, is_whole_mail=depth == 0):
            self._add_text(body, part)
        elif data := part.content():
            name, is_mail = headers.text(part.filename), part.media_type in _MAILS
            if is_mail or name.lower().endswith(".eml"):
                inner = mime.head(data)
                name = name or f"{headers.text(inner.get('subject')) or 'message'}.eml"
                body.forwarded.append(self._as_forward(inner, depth + 1))
            elif part.media_type == "text/plain" and part.token("content-disposition") == "inline":
                self._add_text(body, part)  # It has a name, but its sender saw it as part of the mail.
            body.attach(name or f"attachment{_ending(part.media_type)}", part.media_type, data)

    def _add_best(self, body: Body, forms: list[Part], depth: int) -> None:
        """The plain form, unless it only says that there is a richer one. Files count whichever form holds them."""
        best = Body()
        for form in sorted(forms, key=lambda form: not _has_plain(form)):
            shown = "".join(best.texts).strip()
            if shown and not (len(shown) < 300 and _STAND_IN.search(shown)):
                self._add_files(best, form, depth)
                continue
            other = Body()
            self._add(other, form, depth)
            # A stand-in's words are not in the richer form. It stays above that, in case it was the customer's own.
            is_same = shown and set(re.findall(r"\w+", shown)) <= set(re.findall(r"\w+", " ".join(other.texts)))
            best.texts += [] if is_same else other.texts
            best.forwarded += other.forwarded
            best.files += other.files
        body.texts += best.texts
        body.forwarded += best.forwarded
        body.files += best.files

    def _add_files(self, body: Body, part: Part, depth: int) -> None:
        for child in part.children:
            self._add_files(body, child, depth + 1)
        if not part.children and not _is_text(part):
            self._add(body, part, depth)

    def _add_text(self, body: Body, part: Part) -> None:
        data, label = part.content(), part.charset
        is_html = part.media_type == "text/html"
        if is_html and not label and (meta := _META_CHARSET.search(data, 0, 4096)):
            label = meta[1].decode()
        most = 4 * self._room if not is_html else self._html_room
        text = charsets.decode(data[:most], label).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
        if is_html or text.lstrip()[:14].lower().startswith(("<html", "<!doctype html")):
            self._html_room = max(0, self._html_room - len(data))
            text = html.to_text(text)
        elif part.media_type in ("text/enriched", "text/richtext"):
            text = re.sub(r"<(<)|</?[\w-]{1,60}>", r"\1", text)
        elif part.parameter("content-type", "format").lower() == b"flowed":
            text = unflow(text, delete_space=part.parameter("content-type", "delsp").lower() == b"yes")
        if len(data) > most or len(text) > self._room:
            body.attach(f"whole text{_ending(part.media_type)}", part.media_type, data)
            text = f"{text[: self._room]}\n[Too long to show; all of it is attached.]"
        self._room = max(0, self._room - len(text))
        if text.strip():
            body.texts.append(text.strip("\n").rstrip())

    def _as_forward(self, message: Part, depth: int) -> str:
        inner = self.read(message, depth)
        named = ((name, headers.text(message.get(name.lower()))) for name in ("From", "Date", "Subject", "To"))
        top = ["---------- Forwarded message ----------", *(f"{name}: {value}" for name, value in named if value)]
        return "\n\n".join(["\n".join(top), *inner.texts, *inner.forwarded])


def _is_text(part: Part, *, is_whole_mail: bool = False) -> bool:
    if part.media_type.startswith("multipart/"):
        return True  # Its boundary never appears, so whatever it holds is best shown as it is.
    if part.media_type not in _TEXTS:
        return False
    disposition = part.token("content-disposition")
    return disposition != "attachment" and (not part.filename or is_whole_mail)


def _has_plain(part: Part) -> bool:
    return any(map(_has_plain, part.children)) or (part.media_type == "text/plain" and _is_text(part))


def _ending(media_type: str) -> str:
    return mimetypes.guess_extension(media_type) or (".txt" if media_type.startswith(("text/", "message/")) else "")


def unflow(text: str, *, delete_space: bool) -> str:
    """Joins the lines that format=flowed broke (RFC 3676)."""
    lines: list[str] = []
    paragraph: list[str] = []
    depth = 0

    def end_paragraph() -> None:
        lines.append((">" * depth + " " if depth else "") + "".join(paragraph))
        paragraph.clear()

    for line in text.split("\n"):
        content = line.lstrip(">")
        line_depth, content = len(line) - len(content), content.removeprefix(" ")
        if paragraph and (line_depth != depth or content == "-- "):
            end_paragraph()
        depth, flows = line_depth, content.endswith(" ") and content != "-- "
        paragraph.append(content[:-1] if flows and delete_space else content)
        if not flows:
            end_paragraph()
    if paragraph:
        end_paragraph()
    return "\n".join(lines)
