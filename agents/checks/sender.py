"""Whether a mail really comes from the ticket's customer. Anyone can write a From header."""

import re

from tickets.mail.reading.headers import domain
from tickets.models import Message

NO_VERIFIER = "desk.toml names no authserv_id to verify the sender by"

_QUOTED_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*"|\\.|[()]|[^"()\\]+', re.DOTALL)
_PROOFS = {"dmarc": ("header.from",), "dkim": ("header.d", "header.i")}
"""The properties that can name the proven domain. The first that is present decides."""


def _bare(header: str) -> str:
    """Without comments and quoted strings, in which the sender's own words can stand. Empty if it is malformed."""
    pieces = _QUOTED_OR_BRACKET.findall(header)
    depth, kept = 0, []
    for piece in pieces:
        depth += (piece == "(") - (piece == ")")
        if depth < 0:
            return ""
        kept.append(" " if depth or piece == ")" or piece[0] in '"\\' else piece)
    return "".join(kept) if not depth and "".join(pieces) == header else ""


def is_authentic(message: Message, authserv_id: str) -> bool:
    """Only the topmost Authentication-Results header (RFC 8601) counts: any below it may have come with the mail."""
    server, *results = _bare(next(iter(message.authentication), "")).lower().split(";")
    if not authserv_id or server.split()[:1] != [authserv_id.lower()]:
        return False
    proven, refuted = False, False
    for result in results:
        (method, verdict), *properties = re.findall(r"([\w.-]+)(?:/\d+)?\s*=\s*(\S+)", result) or [("", "")]
        proofs = [value for wanted in _PROOFS.get(method, ()) for name, value in properties if name == wanted]
        proven |= verdict == "pass" and bool(proofs) and domain(proofs[0]) == domain(message.sender)
        refuted |= (method, verdict) == ("dmarc", "fail")
    return proven and not refuted


def doubt(conversation: list[Message], customer: str, authserv_id: str) -> str | None:
    """Why the sender is not verified, as a clause. Every message counts, since the workers read them all."""
    messages = [message for message in conversation if message.from_customer]
    if any({message.sender.lower(), message.answer_to.lower()} != {customer.lower()} for message in messages):
        return "a message's From or Reply-To is not the customer's address"
    if not authserv_id:
        return NO_VERIFIER
    if not all(is_authentic(message, authserv_id) for message in messages):
        return f"{authserv_id} did not verify the sender"
    if any(message.cc for message in messages):
        return "a message has someone in CC"
    return None
