"""Figures in words, the same on the screen and on the command line."""

from math import floor
from statistics import fmean

from desk.stats.figures import Topics, WorkerRecord

_BARS = "▁▂▃▄▅▆▇█"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if round(seconds) < 60:
        return f"{round(seconds)}s"
    hours, minutes = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    parts = ((days, "d"), (hours, "h")) if days else ((hours, "h"), (minutes, "m"))
    return " ".join(f"{amount}{unit}" for amount, unit in parts if amount)


def dollars(micros: int | None) -> str:
    if micros is None:
        return "unknown"
    return f"${micros / 1e6:,.{4 if 0 < micros < 100_000 else 2}f}"


def percent(share: float | None) -> str:
    """Rounded down, so that a figure just under a bar never reads as reaching it."""
    return "–" if share is None else f"{floor(share * 100 + 1e-9)}%"


def verdict(record: WorkerRecord) -> str:
    if record.supports_act_alone:
        return "supports act_alone"
    return f"needs {record.still_needed:,} more unedited"


def rest_of_topics(topics: Topics) -> str:
    """Returns what the listed topics leave out, and says so if the groups are the rougher kind."""
    rest = f"{topics.other:,} on other things"
    if topics.ungrouped:
        rest += f"; {topics.ungrouped:,} sensitive, erased or not yet read"
    return f"{rest}. Grouped by words alone, without the search model." if topics.by_words_alone else f"{rest}."


def spark(values: list[int], width: int = 31) -> str:
    """Returns a bar for each day or, if they do not fit the width, for the mean of several."""
    step = -(-len(values) // width)
    means = [fmean(values[at : at + step]) for at in range(0, len(values), step)]
    top = max(means)
    return "".join(_BARS[max(1, round(mean / top * (len(_BARS) - 1))) if mean > 0 else 0] for mean in means)
