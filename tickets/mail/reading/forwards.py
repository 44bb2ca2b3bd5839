"""Finds the customer's own mail inside one that a colleague forwarded."""

import re
from dataclasses import dataclass

from tickets.mail.reading import headers, quote_markers, quotes, subjects
from tickets.models import Mail
from tickets.settings import DeskSettings

_FIELD = re.compile(r"\s*+\*?[\w -]{1,20}+\*?\s?[:：]")
_REPLY_TO = re.compile(r"\s*+\*?reply-to\*?:\*?", re.I)
_MOST_HEADER_LINES = 12


@dataclass(frozen=True)
class Forward:
    original: Mail
    comment: str
    """What the colleague wrote above it."""


def is_forward(mail: Mail) -> bool:
    return subjects.is_forward(mail.subject) or (
        not mail.references and bool(quote_markers.FORWARDED.search(mail.text))
    )


def unwrap(settings: DeskSettings, mail: Mail) -> Forward | None:
    """Returns the first mail in it that is from someone outside the team, or None if there is none to be read."""
    lines = quote_markers.visible(mail.text).split("\n")[: quotes.MOST_LINES]
    # Apple Mail quotes what it forwards.
    bare = [line.removeprefix(">").removeprefix(" ") if quotes.is_quote(line) else line for line in lines]
    for start, line in enumerate(bare):
        if len(line) > quote_markers.LONGEST or not quotes.is_header_block(bare, start):
            continue
        end = _end_of_header(bare, start)
        name, sender = _person(_value(bare[start:end], quote_markers.FROM_FIELD))
        reply_to_name, reply_to = _person(_value(bare[start:end], _REPLY_TO))
        if not sender or settings.is_ours(reply_to or sender):
            continue
        whole = "\n".join(bare[end:] if quotes.is_quote(lines[start]) else lines[end:]).strip()
        subject = _value(bare[start:end], quote_markers.ABOUT_FIELD) or mail.subject
        text = quotes.new_text(whole, is_reply=subjects.is_reply(subject), is_forward=subjects.is_forward(subject))
        original = {
            "sender": sender,
            "sender_name": name,
            "reply_to": reply_to,
            "reply_to_name": reply_to_name,
            "subject": subject,
            "text": text,
            "full_text": "" if text == whole else whole,
            "cc": [],
            "authentication": [],
            "forwarded_by": mail.sender,
        }
        return Forward(mail.model_copy(update=original), _comment(lines[:start]))
    return None


def _end_of_header(lines: list[str], start: int) -> int:
    """A header ends at a blank line. Only a list of addresses goes on in a line that names no field."""
    for end in range(start + 1, min(start + _MOST_HEADER_LINES, len(lines))):
        if not (_FIELD.match(lines[end]) or "@" in lines[end]):
            return end
    return min(start + _MOST_HEADER_LINES, len(lines))


def _value(header: list[str], field: re.Pattern[str]) -> str:
    return next((line[found.end() :].strip(" *|") for line in header if (found := field.match(line))), "")


def _person(written: str) -> tuple[str, str]:
    # Outlook writes "Rosa [mailto:rosa@example.org]" or "Rosa <rosa@example.org<mailto:rosa@example.org>>".
    written = re.sub(r"\[mailto:([^\[\]]*)\]", r"<\1>", re.sub(r"\s?<mailto:[^<>]*>(?=\s?>)", "", written))
    return next(iter(headers.people(written)), ("", ""))


def _comment(above: list[str]) -> str:
    """Leaves out the line or the rule that introduces the forwarded mail."""
    kept = list(above)
    while kept and (not kept[-1].strip("> ") or _introduces(kept[-1])):
        kept.pop()
    return "\n".join(kept).strip()


def _introduces(line: str) -> bool:
    return bool(
        quote_markers.FORWARDED.search(line) or quote_markers.RULE.match(line) or quote_markers.ORIGINAL.match(line)
    )
