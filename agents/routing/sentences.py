"""Cuts a mail into sentences. Training cuts its examples the same way."""

import re

# A single line break ends a sentence only before a list item: elsewhere it is usually a mail client's wrapping.
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n[ \t]*(?:\n|(?=(?:[-*•]|\d{1,2}[.)])\s))")
_UNFINISHED = re.compile(r"(?:^\d{1,2}|\b(?:e\.g|i\.e|mrs?|ms|dr|vs|approx|incl))\.$", re.IGNORECASE)
_WORD = re.compile(r"\w")


def sentences(text: str) -> list[str]:
    found: list[list[str]] = []
    for piece in _BREAK.split(text):
        if not _WORD.search(piece):
            continue
        if not (found and _UNFINISHED.search(found[-1][-1])):
            found.append([])
        found[-1].append(" ".join(piece.split()))
    return [" ".join(pieces) for pieces in found]
