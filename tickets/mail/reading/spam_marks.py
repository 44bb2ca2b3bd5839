"""Reads the verdict that a mail server's spam filter leaves in the header."""

import re

from tickets.mail.reading.mime import Part

# SpamAssassin and the many filters that copy it, and Rspamd. A value is "Yes", or begins "Yes, score=...".
_YES_OR_NO = ("x-spam-flag", "x-spam-status", "x-spam")
# Microsoft's spam confidence level: from 5 up, it files the mail as junk.
_JUNK_LEVEL = re.compile(r"[5-9]")


def is_marked(message: Part) -> bool:
    """A sender can write these headers too, but can only park their own mail that way."""
    if any(message.token(name).partition(",")[0] in ("yes", "true") for name in _YES_OR_NO):
        return True
    return _JUNK_LEVEL.fullmatch(message.token("x-ms-exchange-organization-scl")) is not None
