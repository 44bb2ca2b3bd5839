"""The row of queues with their counts. Unlike Textual's Tabs, it shortens itself to show them all in one line."""

from textual.content import Content

from desk.tui.text import style
from desk.views.queues import ESCALATED, REVIEW, Counts, Queue
from desk.views.saved_queues import MOST_COUNTED


def queue_bar(current: Queue | None, counts: Counts, width: int) -> Content:
    """When it does not fit, the empty queues are left out, then the names are shortened, and then it scrolls."""
    needed = [queue for queue in counts if counts[queue] or queue in (current, ESCALATED, REVIEW)]
    for shown in (counts, needed):
        tabs = Content(" ").join(_tab(queue, counts, queue == current) for queue in shown)
        if tabs.cell_length <= width:
            return tabs
    short = [_tab(queue, counts, queue == current, letters=3) for queue in needed]
    through = needed.index(current) + 1 if current in needed else 0
    # The escalations stay in view whatever else gives way.
    while through > 2 and sum(tab.cell_length for tab in short[:through]) > width:
        del short[1]
        through -= 1
    return Content("").join(short).truncate(width, ellipsis=True)


def _tab(queue: Queue, counts: Counts, is_current: bool, letters: int | None = None) -> Content:
    count = counts[queue]
    colour = style.STATUS_COLOURS[queue.statuses[0]] if queue.statuses else style.CAREFUL
    is_cut_short = queue.search is not None and count >= MOST_COUNTED
    figure = style.text(f"{_short(count)}{'+' if is_cut_short else ''} ", f"bold {colour}" if count else style.DIM)
    if is_current:
        label = (style.text(f"▸{queue.name} ", "bold") + figure).stylize("on $panel")
    else:
        label = style.text(f" {queue.name[:letters]} ", style.DIM) + figure
    return style.clickable(label, f"screen.queue({list(counts).index(queue)})")


def _short(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1e6:.1f}M"
    return f"{number // 1000}k" if number >= 10_000 else str(number)
