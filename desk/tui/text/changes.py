"""What changed from one draft to the next, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from textual.content import Content

from desk.tui.text.style import BAD, GOOD, text

# A script without spaces changes letter by letter.
_PIECE = re.compile(r"(?:[\u2e80-\ud7af]|[^\s\u2e80-\ud7af]+) *|\s+")
# Comparing takes the square of the length, and runs on every redraw.
_MOST_PIECES = 800
_ADDED = f"underline {GOOD}"


def with_additions(before: str, after: str) -> Content:
    """Returns the new text exactly, with its new words marked."""
    return Content.assemble(*(text(new, _ADDED if old != new else "") for old, new in _pairs(before, after)))


def side_by_side(before: str, after: str) -> Content:
    """Returns both texts in one. Brackets tell them apart where there is no colour."""
    parts = []
    for old, new in _pairs(before, after):
        if old == new:
            parts.append(text(new))
            continue
        if old.strip():
            parts.append(text(f"[-{old.strip()}-] ", f"strike {BAD}"))
        parts.append(text(f"{{+{new.rstrip()}+}}{new[len(new.rstrip()) :]}", GOOD) if new.strip() else text(new))
    return Content.assemble(*parts)


def _pairs(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Yields each stretch as it was and as it is."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    if max(len(old), len(new)) > _MOST_PIECES:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield "".join(old[start:end]), "".join(new[new_start:new_end])
