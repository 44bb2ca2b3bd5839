"""Sorts a mail's parts into the text that a person reads and the files that they open."""

import mimetypes
import re
from dataclasses import dataclass, field

from tickets.mail.reading import automated, headers, html, mime, wrappers
from tickets.mail.reading.file_names import safe_name
from tickets.mail.reading.mime import Part
from tickets.models import Attachment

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
    unreadable: str = ""
    """Why its text could not be read, if it could not."""

    def attach(self, name: str, media_type: str, data: bytes) -> None:
        self.files.append((Attachment(name=safe_name(name), media_type=media_type, size=len(data)), data))


def read(raw: bytes) -> tuple[Part, Body]:
    """Returns the parsed mail and what it says."""
    return _BodyReader().read(raw, 0)


class _BodyReader:
    def __init__(self) -> None:
        self._parser = mime.Parser()
        self._room = LONGEST_TEXT
        self._html_room = _LONGEST_HTML

    def read(self, raw: bytes, depth: int) -> tuple[Part, Body]:
        message, body = self._parser.parse(raw, depth), Body()
        self._add(body, message, depth)
        if body.files and not (body.texts or body.unreadable or message.children or message.filename):
            body.unreadable = f"This mail's body is of the type {message.media_type}, which the desk cannot read."
        return message, body

    def _add(self, body: Body, part: Part, depth: int) -> None:
        if part.media_type == "multipart/alternative" and part.children:
            self._add_best(body, part.children, depth + 1)
        elif part.children:
            for child in part.children:
                self._add(body, child, depth + 1)
        elif _is_text(part, is_whole_mail=depth == 0):
            self._add_text(body, part)
        elif part.media_type == automated.REACTION:
            return  # The emoji is in the text as well.
        elif data := part.content():
            try:
                self._add_file(body, part, data, depth)
            except wrappers.Unreadable as error:
                # Beside the customer's text, a damaged winmail.dat is just a file that does not open.
                if not (wrappers.is_winmail(part) and body.texts):
                    body.unreadable = str(error)
                body.attach(_name(part), part.media_type, data)

    def _add_file(self, body: Body, part: Part, data: bytes, depth: int) -> None:
        name = _name(part)
        if wrappers.is_encrypted(part):
            raise wrappers.Unreadable(wrappers.ENCRYPTED)
        if wrappers.is_smime(part):
            self._add(body, self._parser.parse(wrappers.signed_mail(data), depth + 1), depth + 1)
        elif wrappers.is_winmail(part):
            self._add_winmail(body, wrappers.winmail(data))
        elif part.media_type in _MAILS or name.lower().endswith(".eml"):
            inner, inner_body = self.read(data, depth + 1)
            body.forwarded.append(_as_forward(inner, inner_body))
            name = name if part.filename else f"{headers.text(inner.get('subject')) or 'message'}.eml"
            body.attach(name, part.media_type, data)
        else:
            if part.media_type == "text/plain" and part.token("content-disposition") == "inline":
                self._add_text(body, part)  # It has a name, but its sender saw it as part of the mail.
            body.attach(name, part.media_type, data)

    def _add_winmail(self, body: Body, winmail: wrappers.Winmail) -> None:
        for name, data in winmail.files:
            body.attach(name, mimetypes.guess_type(name)[0] or "application/octet-stream", data)
        if body.texts:
            return  # Outlook sends the same words as plain text too.
        if text := winmail.text.strip() or html.to_text(winmail.html[: self._html_room]):
            self._html_room = max(0, self._html_room - len(winmail.html))
            self._show(body, text.replace("\r\n", "\n"), "text/plain", text.encode())
        else:
            raise wrappers.Unreadable("This mail came packed in a winmail.dat, with no text that the desk can read.")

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
            body.unreadable = body.unreadable or other.unreadable
        body.texts += best.texts
        body.forwarded += best.forwarded
        body.files += best.files

    def _add_files(self, body: Body, part: Part, depth: int) -> None:
        for child in part.children:
            self._add_files(body, child, depth + 1)
        if not part.children and not _is_text(part):
            self._add(body, part, depth)

    def _add_text(self, body: Body, part: Part) -> None:
        data, charset = part.content(), part.charset
        is_html = part.media_type == "text/html"
        if is_html and not charset and (meta := _META_CHARSET.search(data, 0, 4096)):
            charset = meta[1].decode()
        text = mime.text_of(data, charset).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
        is_html = is_html or text.lstrip()[:14].lower().startswith(("<html", "<!doctype html"))
        most = self._html_room if is_html else 2 * self._room
        text, is_cut = text[:most], len(text) > most
        if is_html:
            self._html_room -= len(text)
            text = html.to_text(text)
        elif part.media_type in ("text/enriched", "text/richtext"):
            text = re.sub(r"<(<)|</?[\w-]{1,60}>", r"\1", text)
        elif part.parameter("content-type", "format").lower() == "flowed":
            text = unflow(text, delete_space=part.parameter("content-type", "delsp").lower() == "yes")
        if text.lstrip().startswith("-----BEGIN PGP MESSAGE-----"):
            body.unreadable = wrappers.ENCRYPTED
        self._show(body, text, part.media_type, data, is_cut=is_cut)

    def _show(self, body: Body, text: str, media_type: str, whole: bytes, *, is_cut: bool = False) -> None:
        """Adds as much of the text as there is room for, and attaches the whole if that is not all."""
        if is_cut or len(text) > self._room:
            body.attach(f"whole text{_ending(media_type)}", media_type, whole)
            text = f"{text[: self._room]}\n[Too long to show; all of it is attached.]"
        self._room = max(0, self._room - len(text))
        if text.strip():
            body.texts.append(text.strip("\n").rstrip())


def _as_forward(message: Part, body: Body) -> str:
    top = ["---------- Forwarded message ----------"]
    for name in ("From", "Date", "Subject", "To"):
        if value := headers.text(message.get(name.lower())):
            top.append(f"{name}: {value}")
    return "\n\n".join(["\n".join(top), *body.texts, *body.forwarded])


def _name(part: Part) -> str:
    return headers.text(part.filename) or f"attachment{_ending(part.media_type)}"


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
