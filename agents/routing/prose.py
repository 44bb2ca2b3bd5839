"""Finds the customer's own prose in a mail that has a log or a table pasted into it."""

import re
from itertools import groupby

_WORD = re.compile(r"""["'(“‘]?[^\W\d_]+(?:['’-][^\W\d_]+)*[^\w\s]*""")
# In prose, at least this share of what stands between spaces is a plain word.
_PLAIN_SHARE = 0.7
_ENOUGH_TO_TELL = 200
# Fewer lines than this are cheap to read, and may be an error message that the question is about.
_SHORTEST_LOG = 20
_KEPT_OF_A_LOG = 3
# Each line takes time to tell, so of more than both together only so many at the start and at the end are looked at.
_OPENING_LINES, _CLOSING_LINES = 15_000, 5_000


def without_logs(text: str) -> str:
    """Returns the text with each long run of lines that are not prose cut to its first few."""
    written = text.split("\n")
    del written[_OPENING_LINES:-_CLOSING_LINES]
    kept: list[str] = []
    for is_prose, run in groupby(written, _is_prose):
        lines = list(run)
        if is_prose or sum(1 for line in lines if line.strip()) < _SHORTEST_LOG:
            kept += lines
        else:
            kept += [*lines[:_KEPT_OF_A_LOG], ""]
    return "\n".join(kept)


def _is_prose(line: str) -> bool:
    pieces = line[:_ENOUGH_TO_TELL].split()
    plain = sum(1 for piece in pieces if _WORD.fullmatch(piece))
    return bool(pieces) and plain >= _PLAIN_SHARE * len(pieces)
