"""The words that search goes by. A message and a query pass through the same `spelt`.

The index is contentless, and needs a message's words again to forget them. So a change to this file needs a migration
that builds the index again.
"""

import re
import unicodedata

from sqlite_utils import Database

from tickets.models import Direction, Mail

# Chinese, Japanese and Thai put no space between words, and Korean none before a particle.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
_ACCENT = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
_LETTER_WITHOUT_PARTS = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")


def spelt(text: str) -> str:
    """Returns the text in lower case without accents, and with each character of an unspaced script as a word."""
    if text.isascii():
        return text.lower()
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    text = _LETTER_WITHOUT_PARTS.sub(lambda letter: _PLAIN_LETTERS[letter[0]], text)
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", text))


def of_mail(mail: Mail) -> str:
    """Returns what search finds a message by."""
    recipients = [*mail.to, *mail.cc]
    if mail.direction is Direction.IN and len(recipients) == 1:
        recipients = []  # It is the desk's own address, which would match every ticket.
    people = (mail.sender_name, mail.reply_to_name, mail.answer_to, *recipients)
    files = (attachment.name for attachment in mail.attachments)
    return spelt("\n".join((mail.subject, *people, mail.text, *files)))


def register(db: Database) -> None:
    """Lets SQL call these functions."""
    db.conn.create_function("spelt", 1, spelt, deterministic=True)
    db.conn.create_function("words_of_mail", 1, lambda data: of_mail(Mail.model_validate_json(data)))
