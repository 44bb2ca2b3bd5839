"""Steps through a ticket's journal, back and forth."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from desk.tui import look
from desk.tui.widgets.ticket_view import Pane
from tickets import actors
from tickets.audit.narrate import Step
from tickets.models import Ticket

_MOST_CHARACTERS = 50_000
_DIFF_STYLES = {"+": look.GOOD, "-": look.BAD}


class ReplayScreen(Screen[None]):
    BINDINGS = [
        Binding("j,l,right", "step(1)", show=False),
        Binding("k,left", "step(-1)", show=False),
        Binding("escape,q,h", "dismiss", show=False),
    ]

    def __init__(self, ticket: Ticket, steps: list[Step]) -> None:
        super().__init__()
        self._steps = steps
        self._list = OptionList(*map(_summary, steps), compact=True, classes="pane")
        self._list.border_title = look.line(f"Replay #{ticket.id} {ticket.subject}")
        self.detail = Pane("step")

    def compose(self) -> ComposeResult:
        yield Container(self._list, self.detail, id="replay")
        hints = [
            look.key_hint("j", "forward", "screen.step(1)"),
            look.key_hint("k", "back", "screen.step(-1)"),
            look.key_hint("tab", "scroll the step", "app.focus_next"),
            look.key_hint("esc", "close", "screen.dismiss"),
        ]
        yield Static(Content("  ").join(hints), classes="keys")

    def action_step(self, by: int) -> None:
        self._list.highlighted = max(0, min((self._list.highlighted or 0) + by, len(self._steps) - 1))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        step = self._steps[event.option_index]
        place = look.text(f"step {event.option_index + 1} of {len(self._steps)} · event {step.entry.seq}", look.DIM)
        self.detail.show(_detail(step), step.title, place)
        self.detail.scroll_to(y=0, animate=False)


def _actor(step: Step, width: int = 0) -> Content:
    actor = step.entry.actor
    colour = look.GOOD if actors.is_person(actor) else "$secondary" if actor.startswith("ai:") else look.DIM
    name = look.line(look.who(actor), colour)
    return name.truncate(width, ellipsis=True, pad=True) if width else name


def _summary(step: Step) -> Content:
    at = look.text(f"{step.entry.at.astimezone():%H:%M:%S} ", look.DIM)
    return Content.assemble(at, _actor(step, 13), " ", look.line(step.title))


def _detail(step: Step) -> Content:
    entry = step.entry
    status = look.pill(f"now {entry.status}", look.STATUS_COLOURS[entry.status]) if entry.status else None
    parts = [look.dotted(_actor(step), look.text(f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S %Z}", look.DIM), status)]
    if step.diff:
        changes = (look.text(f"{row[0]} {row[1:]}", _DIFF_STYLES.get(row[0], look.DIM)) for row in step.diff)
        parts.append(look.stack([look.text("Changes from the draft before", f"bold {look.ACCENT}"), *changes]))
    for heading, text in step.sections.items():
        rest = "\n… `desk replay` has the rest" if len(text) > _MOST_CHARACTERS else ""
        parts.append(look.stack([look.line(heading, f"bold {look.ACCENT}"), look.text(text[:_MOST_CHARACTERS] + rest)]))
    return look.stack(parts, gap=1)
