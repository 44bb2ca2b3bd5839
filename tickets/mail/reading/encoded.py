"""Decodes all the text in a raw mail, shown or not, so that erasure can look through it."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress

from tickets.mail.reading import headers, mime, wrappers
from tickets.mail.reading.mime import Part
from tickets.util.errors import DeskError

_MAY_HIDE_TEXT = re.compile(rb"(?im)^content-transfer-encoding:\s*+\"?[bqxu]|=\?[\w-]++\?[bq]\?|&#")
_ENDLESS_NUMBER = re.compile(r"&#\d{20,}")


def hidden_text(data: bytes) -> bytes:
    """Returns, in UTF-8, the text that a search of the mail's bytes could miss. Other data than mail has none."""
    texts = []
    if _MAY_HIDE_TEXT.search(data):
        with suppress(DeskError):  # Past a limit, or damaged: what was decoded up to there still counts.
            parser = mime.Parser()
            for text in _texts(parser, parser.parse(data), 0):
                texts.append(text)
    return "\n".join(texts).encode(errors="replace")


def _texts(parser: mime.Parser, part: Part, depth: int) -> Iterator[str]:
    for name in part.fields:
        yield from map(headers.text, part.all(name))
    if part.children:
        for child in part.children:
            yield from _texts(parser, child, depth + 1)
    elif part.media_type.startswith("text/"):
        yield html.unescape(_ENDLESS_NUMBER.sub("", mime.text_of(part.content(), part.charset)))
    elif part.media_type.startswith("message/"):
        yield from _texts(parser, parser.parse(part.content(), depth + 1), depth + 1)
    elif wrappers.is_smime(part):
        yield from _texts(parser, parser.parse(wrappers.signed_mail(part.content()), depth + 1), depth + 1)
    elif wrappers.is_winmail(part):
        winmail = wrappers.winmail(part.content())
        yield from (winmail.text, winmail.html)
