"""Steps through a ticket's journal, back and forth."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, OptionList

from desk.tui.text import style
from desk.tui.widgets.ticket_view import Pane
from tickets import actors
from tickets.audit.narrate import Step
from tickets.models import Ticket

_MOST_CHARACTERS = 50_000
_DIFF_STYLES = {"+": style.GOOD, "-": style.BAD}


class ReplayScreen(Screen[None]):
    BINDINGS = [
        Binding("tab", "app.focus_next", "scroll the step"),
        Binding("j,l,right", "step(1)", "forward"),
        Binding("k,left", "step(-1)", "back"),
        Binding("escape,q,h", "dismiss", "close"),
    ]

    def __init__(self, ticket: Ticket, steps: list[Step]) -> None:
        super().__init__()
        self._steps = steps
        self._list = OptionList(*map(_summary, steps), compact=True, classes="pane")
        self._list.border_title = style.line(f"Replay #{ticket.id} {ticket.subject}")
        self.detail = Pane("step")

    def compose(self) -> ComposeResult:
        yield Container(self._list, self.detail, id="replay")
        yield Footer()

    def action_step(self, by: int) -> None:
        self._list.highlighted = max(0, min((self._list.highlighted or 0) + by, len(self._steps) - 1))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        step = self._steps[event.option_index]
        place = style.text(f"step {event.option_index + 1} of {len(self._steps)} · event {step.entry.seq}", style.DIM)
        self.detail.show(_detail(step), step.title, place)
        self.detail.scroll_to(y=0, animate=False)


def _actor(step: Step, width: int = 0) -> Content:
    actor = step.entry.actor
    colour = style.GOOD if actors.is_person(actor) else "$secondary" if actor.startswith("ai:") else style.DIM
    name = style.line(style.who(actor), colour)
    return name.truncate(width, ellipsis=True, pad=True) if width else name


def _summary(step: Step) -> Content:
    at = style.text(f"{step.entry.at.astimezone():%H:%M:%S} ", style.DIM)
    return Content.assemble(at, _actor(step, 13), " ", style.line(step.title))


def _detail(step: Step) -> Content:
    entry = step.entry
    status = style.pill(f"now {entry.status}", style.STATUS_COLOURS[entry.status]) if entry.status else None
    parts = [style.dotted(_actor(step), style.text(f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S %Z}", style.DIM), status)]
    if step.diff:
        changes = (style.text(f"{row[0]} {row[1:]}", _DIFF_STYLES.get(row[0], style.DIM)) for row in step.diff)
        parts.append(style.stack([style.text("Changes from the draft before", f"bold {style.ACCENT}"), *changes]))
    for heading, text in step.sections.items():
        rest = "\n… `desk replay` has the rest" if len(text) > _MOST_CHARACTERS else ""
        parts.append(
            style.stack([style.line(heading, f"bold {style.ACCENT}"), style.text(text[:_MOST_CHARACTERS] + rest)])
        )
    return style.stack(parts, gap=1)
