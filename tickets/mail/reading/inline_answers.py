"""Finds what a writer typed into the history that they quote, by comparing it with the message that we hold.

Such answers carry no mark, so no reading of the one mail can tell them from the quote.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from tickets.mail.reading import quote_markers, quotes
from tickets.models import Direction, Mail

MESSAGES_COMPARED = 5
_LEAST_QUOTED = 0.8
"""The share of a message's words that makes a quote a quote of that message."""

_REWRITTEN = re.compile(r"<(?:https?|mailto|tel):[^<>\s]*+>?|https?://\S++|\[(?:cid|image):[^\[\]]*+\]?")
"""Mail programs and gateways add and rewrite links in what they quote."""
_WORD = re.compile(r"[^\W_]++")


def unfolded(mail: Mail, conversation: Sequence[Mail]) -> Mail:
    """The mail with those answers below its new text, each under the line that it follows."""
    if not mail.full_text or mail.full_text.count("\n") > quotes.MOST_LINES:
        return mail
    lines = _folded(mail)
    words = [_words(line) for line in lines]
    mailed = [message for message in conversation if message.direction is not Direction.NOTE]
    for earlier in reversed(mailed[-MESSAGES_COMPARED:]):
        if quote := _quote_of(earlier.text, lines, words):
            typed = _typed_into(_words(earlier.text), [(lines[number], words[number]) for number in quote])
            return mail.model_copy(update={"text": f"{mail.text}\n\n{typed}"}) if typed else mail
    return mail


def _words(text: str) -> list[str]:
    return _WORD.findall(_REWRITTEN.sub(" ", text).casefold())


def _folded(mail: Mail) -> list[str]:
    """The lines that were folded away, without their quote marks."""
    shown = Counter(line.strip() for line in mail.text.split("\n"))
    folded = []
    for line in map(str.strip, mail.full_text.split("\n")):
        shown[line] -= 1
        if shown[line] < 0:
            folded.append(quote_markers.visible(line).lstrip("> "))
    return folded


def _quote_of(text: str, lines: list[str], words: list[list[str]]) -> range | None:
    """The lines from where `text` begins to where a still earlier mail does."""
    opening = _words(text.lstrip().partition("\n")[0])[:3]
    start = next((number for number, found in enumerate(words) if opening and found[: len(opening)] == opening), None)
    if start is None:
        return None
    end = next((number for number in range(start + 1, len(lines)) if _begins_a_mail(lines, number)), len(lines))
    known = set(_words(text))
    quoted = known.intersection(word for found in words[start:end] for word in found)
    return range(start, end) if len(quoted) >= _LEAST_QUOTED * len(known) else None


def _begins_a_mail(lines: list[str], number: int) -> bool:
    line, wrapped = lines[number], " ".join(lines[number : number + 2])
    is_attribution = quote_markers.names_a_mail(wrapped if quote_markers.OPENS_ATTRIBUTION.match(line) else line)
    return bool(is_attribution or quote_markers.ORIGINAL.match(line) or quotes.is_header_block(lines, number))


def _typed_into(original: list[str], quote: list[tuple[str, list[str]]]) -> str:
    # Pairs of words survive the wrapping of lines, and an answer makes new pairs even of old words.
    known, pairs = set(original), set(pairwise(original))
    typed: list[str] = []
    question = ""
    for line, words in quote:
        if not words or quote_markers.BOILERPLATE.match(line):
            continue
        # A word by itself is a wrapped line's end only if it follows on from the line above.
        said = words if len(words) > 1 or not question else _words(question)[-1:] + words
        if known.issuperset(said) and pairs.issuperset(pairwise(said)):
            question = line
            continue
        typed += [f"> {question}", line] if question else [line]
        question = ""
    return "\n".join(typed)
