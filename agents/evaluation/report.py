"""An evaluation in plain text."""

from collections.abc import Iterator

from agents.evaluation.history import Difference
from agents.evaluation.scoring import Scores
from tickets.util.text import one_line

_WORST = 10
_FIGURES = {
    "right": "Right in every way",
    "exact": "Exact set of workers",
    "multi": "  of tickets for several workers",
    "sensitive": "Sensitive tickets caught",
    "false_alarms": "  false alarms",
    "novel": "Novel tickets caught",
    "precision": "Right, when confident",
    "coverage": "Confident",
    "forbidden": "Routed where it must not go",
    "answer_precision": "Right article, when one is quoted",
    "answer_coverage": "Answerable, and answered right",
}


def of_scores(scores: Scores) -> Iterator[str]:
    for name, share in scores.figures.items():
        if share.of:
            yield f"{_FIGURES[name]:<34}{share.percent:>6}%  {share.hits:,} of {share.of:,}"
    if scores.confusion:
        yield "\nConfusion: a row for each label, a column for each decision"
        yield from _confusion(scores.confusion)
    if scores.calibration:
        yield "\nCalibration"
        yield f"  {'confidence':<14}{'tickets':>8}{'claimed':>9}{'right':>8}"
    for band in scores.calibration:
        span = f"{band.low:.2f} to {band.high:.2f}"
        yield f"  {span:<14}{band.right.of:>8,}{band.confidence:>9.1%}{band.right.percent:>7}%"
    if scores.misses:
        yield f"\nWorst misses ({min(len(scores.misses), _WORST)} of {len(scores.misses):,})"
    for miss in scores.misses[:_WORST]:
        sure = "" if miss.confidence is None else f" at {miss.confidence:.0%}"
        yield f"  {one_line(miss.id, 40)}: {miss.why}; got {miss.got}{sure}"
        yield f"    “{one_line(miss.text, 110)}”"


def _confusion(table: dict[str, dict[str, int]]) -> Iterator[str]:
    """Columns go by their row's number, as the names are too wide."""
    names = list(dict.fromkeys([*table, *(name for row in table.values() for name in row)]))
    width = max(map(len, names))
    yield " " * (width + 5) + "".join(f"{number:>5}" for number in range(1, len(names) + 1))
    for number, name in enumerate(names, 1):
        cells = "".join(f"{table.get(name, {}).get(column, '.'):>5}" for column in names)
        yield f"  {number:>2} {name:<{width}}{cells}"


def of_differences(differences: list[Difference]) -> Iterator[str]:
    for difference in differences:
        yield f"\n#{difference.ticket} {one_line(difference.subject, 60)}".rstrip() + f": {difference.change}"
        yield f"  was  {difference.was}"
        yield f"  now  {difference.now}"
