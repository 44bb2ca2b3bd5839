"""The row of queues with their counts. Unlike Textual's Tabs, it shortens itself to show them all in one line."""

from textual.content import Content

from desk.tui.text import style
from desk.views.queues import ESCALATED, QUEUES, REVIEW, Counts, Queue


def queue_bar(current: Queue | None, counts: Counts, width: int) -> Content:
    """When it does not fit, the empty queues are left out; then the names are shortened too."""
    needed = [queue for queue in QUEUES if counts[queue] or queue in (current, ESCALATED, REVIEW)]
    for shown in (QUEUES, needed):
        tabs = Content(" ").join(_tab(queue, counts[queue], queue is current) for queue in shown)
        if tabs.cell_length <= width:
            return tabs
    return Content("").join(_tab(queue, counts[queue], queue is current, letters=3) for queue in needed)


def _tab(queue: Queue, count: int, is_current: bool, letters: int | None = None) -> Content:
    colour = style.STATUS_COLOURS[queue.statuses[0]] if queue.statuses else style.CAREFUL
    figure = style.text(f"{_short(count)} ", f"bold {colour}" if count else style.DIM)
    if is_current:
        label = (style.text(f"▸{queue.name} ", "bold") + figure).stylize("on $panel")
    else:
        label = style.text(f" {queue.name[:letters]} ", style.DIM) + figure
    return style.clickable(label, f"screen.queue({QUEUES.index(queue)})")


def _short(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1e6:.1f}M"
    return f"{number // 1000}k" if number >= 10_000 else str(number)
