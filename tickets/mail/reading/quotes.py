"""Separates what is new in a mail from the history that it quotes. In doubt, text stays.

History is folded only at the end of a mail, so a quote with an answer below it stays, as that answer's question.
"""

import re

from tickets.mail.reading import quote_markers, subjects
from tickets.models import Mail

MOST_LINES = 20_000
"""A longer text is a log, not a conversation."""

_LONGEST_SIGNATURE = 12
_LONGEST_HEADER_BLOCK = 12
_BETWEEN_RULES = re.compile(r"\s*+(?:-{3,}+|>>>) .* (?:-{3,}+|>>>)\s*+$")
_HANDS_OVER = re.compile(
    r"\b(?:(?:sent|got|received|wrote|forwarded|pasted) (?:\w+ )?(?:this|the following)"
    r"|(?:this|here)(?: is|['’]s) what)\b",
    re.I,
)
_INDENT = "    "


def new_text(text: str, *, is_reply: bool = True, is_forward: bool = False, envelope: Mail | None = None) -> str:
    """The text without its history, or all of it if nothing else would be left.

    The `envelope` tells this conversation's history from another mail that was pasted in.
    """
    if is_forward or text.count("\n") > MOST_LINES:
        return text
    lines = text.split("\n")
    seen = [quote_markers.visible(line) for line in lines]
    unmarked = _start_of_unmarked_history(seen, envelope) if is_reply else len(lines)
    own = seen[:unmarked]
    start, end = _last_quote(own)
    # Answers typed into a quote look like the quote. Without the earlier mail, only the writer's saying so tells.
    is_in_one_piece = unmarked < len(lines) or (start < end and not any(map(is_quote, own[:start])))
    if is_in_one_piece and quote_markers.POINTS_BELOW.search("\n".join(line for line in own if not is_quote(line))):
        return text
    kept = lines[:unmarked]
    attributed = _start_of_attribution(own, start)
    is_history = start < end and (attributed < start or _is_history(own, start, is_reply))
    if is_history and not _is_forwarded(own, start) and not _is_shown(own[:start], attributed, is_reply, envelope):
        kept = kept[:attributed] + kept[end:]
    return "\n".join(kept).strip() or text


def is_quote(line: str) -> bool:
    return line.lstrip(" ").startswith(">") and not line.startswith(">From ") and not _BETWEEN_RULES.match(line)


def _start_of_unmarked_history(lines: list[str], envelope: Mail | None) -> int:
    """Outlook and its kind put a block of headers above the earlier mail, and leave its lines as they were."""
    for number, line in enumerate(lines):
        if len(line) > quote_markers.LONGEST or is_quote(line):
            continue
        if quote_markers.FORWARDED.search(line):
            break
        if (
            quote_markers.ORIGINAL.match(line)
            or is_header_block(lines, number)
            or _is_bare_reply(lines, number, envelope)
        ):
            # With nothing of the writer's above it, the answer is below; with `>` below it, that marks the history.
            if not any(map(_is_written, lines[:number])) or _has_answer_below_quotes(lines[number:]):
                break
            if envelope and _is_another_mail(lines[number : number + _LONGEST_HEADER_BLOCK], envelope):
                break
            while number and (not lines[number - 1].strip() or quote_markers.RULE.match(lines[number - 1])):
                number -= 1
            return number
    return len(lines)


def _is_written(line: str) -> bool:
    return bool(line.strip()) and not quote_markers.RULE.match(line) and not quote_markers.BOILERPLATE.match(line)


def is_header_block(lines: list[str], number: int) -> bool:
    block = lines[number : number + _LONGEST_HEADER_BLOCK]
    # Some put the date first. A "Date:" line of the writer's own is not followed at once by "From:".
    is_date_first = quote_markers.WHEN_FIELD.match(block[0]) and any(map(quote_markers.FROM_FIELD.match, block[1:2]))
    if not (is_date_first or quote_markers.FROM_FIELD.match(block[0])):
        return False
    return all(any(map(field.match, block)) for field in (quote_markers.WHEN_FIELD, quote_markers.ABOUT_FIELD))


def _is_bare_reply(lines: list[str], number: int, envelope: Mail | None) -> bool:
    """Yahoo and its kind write one line that names the person being answered, and mark no quote below it."""
    line = lines[number]
    if envelope is None or "@" not in line or not _names_any(line, envelope.to) or not quote_markers.CLOCK.search(line):
        return False
    if not (_BETWEEN_RULES.match(line) or (line.rstrip().endswith(":") and quote_markers.names_a_mail(line))):
        return False
    below = (later for later in lines[number + 1 : number + _LONGEST_HEADER_BLOCK] if later.strip())
    return not is_quote(next(below, ">"))


def _names_any(line: str, addresses: list[str]) -> bool:
    return any(address and address.lower() in line.lower() for address in addresses)


def _people(envelope: Mail) -> list[str]:
    return [envelope.sender, *envelope.to, *envelope.cc]


def _is_shown(above: list[str], attribution: int, is_reply: bool, envelope: Mail | None) -> bool:
    """The quote below these lines is a third party's mail that the writer wants read."""
    whose = " ".join(above[attribution:])
    if envelope is None or _names_any(whose, _people(envelope)):
        return False
    last_words = next((line for line in reversed(above[:attribution]) if line.strip()), "")
    return bool(_HANDS_OVER.search(last_words[-quote_markers.LONGEST :])) or ("@" in whose and not is_reply)


def _is_another_mail(block: list[str], envelope: Mail) -> bool:
    """A mail on another matter is a forward, whatever stands above it."""
    about = next((line[found.end() :] for line in block if (found := quote_markers.ABOUT_FIELD.match(line))), None)
    sender = next((line for line in block if quote_markers.FROM_FIELD.match(line)), "")
    # One of our own mails may be history under a subject that the customer rewrote, but then "Re:" went with it.
    if about is None or (_names_any(sender, _people(envelope)) and not subjects.is_reply(envelope.subject)):
        return False
    theirs, ours = (subjects.without_prefixes(subject).casefold() for subject in (about.strip(" |"), envelope.subject))
    was_forwarded = subjects.is_forward(ours) and not subjects.is_forward(theirs)
    return was_forwarded or not (theirs in ours or ours in theirs)


def _has_answer_below_quotes(lines: list[str]) -> bool:
    body = next((number for number, line in enumerate(lines) if not line.strip() or is_quote(line)), len(lines))
    written = [line for line in lines[body:] if line.strip()]
    if written and written[0].startswith(_INDENT) and not lines[0].startswith(_INDENT):
        return not all(line.startswith(_INDENT) for line in written)
    return bool(written) and is_quote(written[0]) and not all(map(is_quote, written))


def _last_quote(lines: list[str]) -> tuple[int, int]:
    """Where the quote that ends the mail starts and ends. Only a signature may follow it."""
    end = len(lines)
    while end and not is_quote(lines[end - 1]):
        end -= 1
    after = [line for line in lines[end:] if line.strip() and not quote_markers.BOILERPLATE.match(line)]
    if not end or (after and not (quote_markers.SIGNATURE.match(after[0]) and len(after) <= _LONGEST_SIGNATURE)):
        return len(lines), len(lines)
    start = end
    for number in range(end - 1, -1, -1):
        if is_quote(lines[number]):
            start = number
        elif lines[number].strip():
            break
    return start, end


def _start_of_attribution(lines: list[str], quote: int) -> int:
    """Where "On Monday, Ana wrote:" starts, which may be wrapped over three lines. `quote` if there is none."""
    end = quote
    while end and not lines[end - 1].strip():
        end -= 1
    last = lines[end - 1].strip() if end else ""
    if len(last) > quote_markers.LONGEST or not (last.endswith((":", "：")) or _BETWEEN_RULES.match(last)):
        return quote
    for start in range(end - 1, max(end - 4, -1), -1):
        if not lines[start].strip() or is_quote(lines[start]):
            break
        whole = " ".join(lines[start:end])
        if not quote_markers.names_a_mail(whole):
            continue
        # In any language: a paragraph with a time and an address, whose first line is no sentence of the writer's.
        is_paragraph = not (start and lines[start - 1].strip()) and not lines[start].rstrip().endswith((".", "!", "?"))
        is_wrapped = (
            is_paragraph and "@" in whole and quote_markers.CLOCK.search(whole) and not quote_markers.names_a_mail(last)
        )
        if is_wrapped or quote_markers.OPENS_ATTRIBUTION.match(whole):
            return start
    # "Your colleague wrote:" may be the customer's own sentence, so without a date it takes an address.
    is_attribution = quote_markers.names_a_mail(last) or ("@" in last and quote_markers.WROTE.search(last))
    return end - 1 if is_attribution else quote


def _is_history(lines: list[str], quote: int, is_reply: bool) -> bool:
    """A quote with no attribution may be something that the customer pasted, such as an error message."""
    first = lines[quote][: quote_markers.LONGEST]
    if quote_markers.names_a_mail(first):
        return True
    is_set_apart = not (quote and _is_written(lines[quote - 1])) or quote_markers.FROM_FIELD.match(first.lstrip("> "))
    before = next((line.strip() for line in reversed(lines[:quote]) if line.strip()), "")
    return bool(is_reply and is_set_apart) and not before.endswith((":", "：")) and not first.startswith(">>> ")


def _is_forwarded(lines: list[str], quote: int) -> bool:
    return any(quote_markers.FORWARDED.search(line[: quote_markers.LONGEST]) for line in lines[: quote + 2])
