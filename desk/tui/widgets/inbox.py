"""The list of tickets. It draws only the lines in view, so its length costs nothing."""

from dataclasses import dataclass

from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from desk.tui.text import style
from tickets.lifecycle import Status
from tickets.models import Priority, Ticket
from tickets.util import clock, when

_ROW_HEIGHT = 2
_OWED_A_REPLY = (Status.NEW, Status.WORKING, Status.REVIEW, Status.ESCALATED)


@dataclass(frozen=True)
class Row:
    ticket: Ticket
    label: Content
    """What the ticket needs: its reason, its workers or its status."""
    has_left: bool = False
    """It is no longer in this queue, and stays only so that the rows under it do not move."""


class Inbox(ScrollView, can_focus=True, inherit_bindings=False):
    @dataclass
    class Picked(Message):
        index: int
        is_double_click: bool

    class NearedEnd(Message):
        pass

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.rows: list[Row] = []
        self.cursor = 0
        self.marked: set[int] = set()
        self.colleagues: dict[int, list[str]] = {}
        self.when_empty = ""
        # Scrolling by one row draws every line again, and all but the new ones as they were.
        self._drawn: LRUCache[object, Strip] = LRUCache(500)

    @property
    def current(self) -> Ticket | None:
        return self.rows[self.cursor].ticket if self.rows else None

    @property
    def page(self) -> int:
        return max(1, self.size.height // _ROW_HEIGHT)

    @property
    def last_in_view(self) -> int:
        return max(self.cursor, self.scroll_offset.y // _ROW_HEIGHT + self.page)

    def show(self, rows: list[Row]) -> None:
        self.rows = rows
        self.cursor = max(0, min(self.cursor, len(rows) - 1))
        self.virtual_size = Size(0, len(rows) * _ROW_HEIGHT)
        self.refresh()

    def move_to(self, index: int) -> None:
        before, self.cursor = self.cursor, max(0, min(index, len(self.rows) - 1))
        self.scroll_to_region(Region(0, self.cursor * _ROW_HEIGHT, 1, _ROW_HEIGHT), animate=False, immediate=True)
        for changed in (before, self.cursor):
            self.refresh_lines(changed * _ROW_HEIGHT, _ROW_HEIGHT)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value > old_value and self.last_in_view + self.page >= len(self.rows):
            self.post_message(self.NearedEnd())

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            index = (offset.y + self.scroll_offset.y) // _ROW_HEIGHT
            if index < len(self.rows):
                self.post_message(self.Picked(index, event.chain > 1))

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        index, part = divmod(y + self.scroll_offset.y, _ROW_HEIGHT)
        if index < len(self.rows):
            content = self._row_line(index, part, width)
        else:
            advice = [] if self.rows else style.text(self.when_empty, style.DIM).wrap(max(width - 2, 1))
            content = advice[y - 1].pad_left(1) if 0 < y <= len(advice) else style.BLANK
        content = content.truncate(width, pad=True)
        key = (content.plain, tuple(content.spans), self.app.theme, self.visual_style)
        if key not in self._drawn:
            self._drawn[key] = Visual.to_strips(self, content, width, 1, self.visual_style, apply_selection=False)[0]
        return self._drawn[key]

    def _row_line(self, index: int, part: int, width: int) -> Content:
        row, is_current = self.rows[index], index == self.cursor
        ticket = row.ticket
        if part == 0:
            mark = style.text("◆ ", style.ACCENT) if ticket.id in self.marked else style.BLANK
            subject = style.line(ticket.subject or "(no subject)", "bold" if is_current else "")
            left, right = Content.assemble(mark, _priority(ticket), subject), _timing(ticket)
        else:
            left = style.line(f"#{ticket.id} {ticket.customer_name or ticket.customer or 'no sender'}", style.DIM)
            right = Content(" ").join(filter(None, [self._people(ticket), row.label]))
        right = right.truncate(max(width - 12, 1), ellipsis=True)
        left = left.truncate(max(width - right.cell_length - 3, 1), ellipsis=True, pad=True)
        content = Content.assemble(style.text("▌" if is_current else " ", style.ACCENT), left, " ", right, " ")
        if row.has_left:
            content = content.stylize("dim")
        return content.stylize("on $panel") if is_current else content

    def _people(self, ticket: Ticket) -> Content:
        if here := self.colleagues.get(ticket.id):
            return style.line(f"●{','.join(here)}", f"bold {style.CAREFUL}")
        responsible = ticket.owner or ticket.assignee
        return style.line(f"@{responsible}", style.DIM) if responsible else style.BLANK


def _priority(ticket: Ticket) -> Content:
    marks = {Priority.URGENT: ("!! ", style.BAD), Priority.HIGH: ("! ", style.CAREFUL), Priority.LOW: ("↓ ", style.DIM)}
    return style.text(*marks[ticket.priority]) if ticket.priority in marks else style.BLANK


def _timing(ticket: Ticket) -> Content:
    now = clock.now()
    if ticket.status in _OWED_A_REPLY:
        left = when.brief(ticket.due_at - now)
        return style.text(f"late {left}", style.BAD) if ticket.due_at < now else style.text(f"due {left}", style.DIM)
    if ticket.status is Status.SNOOZED and ticket.timer_at:
        return style.text(f"wakes in {when.brief(ticket.timer_at - now)}", style.DIM)
    return style.text(f"{when.brief(now - ticket.updated_at)} ago", style.DIM)
