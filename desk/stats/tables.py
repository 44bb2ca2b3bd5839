"""The breakdowns as rows of text under a heading row, the same on the screen and on the command line."""

from collections.abc import Sequence

from desk.stats.figures import Operator, Share
from desk.stats.wording import duration
from tickets.util.text import one_line

Rows = list[tuple[str, ...]]
_LONGEST_NAME = 30


def operators(figures: list[Operator]) -> Rows:
    rows: Rows = [("operator", "replies", "unedited", "closed", "first reply")]
    for each in figures:
        counts = (f"{number:,}" for number in (each.replies, each.unedited, each.closed))
        rows.append((one_line(each.name, _LONGEST_NAME), *counts, duration(each.median_first_reply_seconds)))
    return rows


def shares(kind: str, figures: list[Share]) -> Rows:
    rows: Rows = [(kind, "opened", "answered", "open", "unedited", "first reply")]
    for each in figures:
        counts = (f"{number:,}" for number in (each.opened, each.answered, each.backlog, each.unedited))
        rows.append((one_line(each.name, _LONGEST_NAME), *counts, duration(each.median_first_reply_seconds)))
    return rows


def aligned(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    """Returns a line for each row. `alignment` has a `<` or a `>` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, alignment, widths, strict=True)).rstrip()
        for row in rows
    ]
