"""Whether a mail really comes from the ticket's customer. Anyone can write a From header."""

import re
from itertools import takewhile

from tickets.mail.reading.headers import domain
from tickets.models import Message

NO_VERIFIER = "desk.toml names no authserv_id to verify the sender by"

_QUOTED_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*"|\\.|[()]|[^"()\\]+', re.DOTALL)
_SERVER_OF = {"google": "mx.google.com", "gmail": "mx.google.com", "microsoft": "mx.microsoft.com"}
_SENDER_CHECK = re.compile(r"\s*(?:dkim|dmarc|spf)\s*=")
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
    """Whether the receiving server proved the From domain. `authserv_id` is that server's name, or its provider's."""
    proven, refuted = False, False
    for result in _own_results(message, authserv_id.lower()):
        (method, verdict), *properties = re.findall(r"([\w.-]+)(?:/\d+)?\s*=\s*(\S+)", result) or [("", "")]
        proofs = [value for wanted in _PROOFS.get(method, ()) for name, value in properties if name == wanted]
        proven |= verdict == "pass" and bool(proofs) and domain(proofs[0]) == domain(message.sender)
        refuted |= (method, verdict) == ("dmarc", "fail")
    return proven and not refuted


def _own_results(message: Message, authserv_id: str) -> list[str]:
    """Returns the results in the receiving server's own Authentication-Results header (RFC 8601).

    That is the topmost one, since any below it may have come with the mail.
    """
    headers = [_bare(header).lower().split(";") for header in message.authentication]
    if not (headers and authserv_id):
        return []
    server = _server(headers[0])
    if authserv_id == "microsoft" and server.startswith("spf="):
        return headers[0]  # It writes no name.
    if authserv_id == "fastmail" and server.endswith(".messagingengine.com"):
        # Whichever of its machines took the mail writes several headers, of which one has these verdicts.
        own = takewhile(lambda header: _server(header) == server, headers)
        return next((header[1:] for header in own if any(map(_SENDER_CHECK.match, header))), [])
    return headers[0][1:] if server == _SERVER_OF.get(authserv_id, authserv_id) else []


def _server(header: list[str]) -> str:
    return next(iter(header[0].split()), "")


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
