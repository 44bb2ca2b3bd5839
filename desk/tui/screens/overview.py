"""The desk's figures on one screen."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal, Vertical, VerticalScroll
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, OptionList, ProgressBar, Sparkline, Static

from desk.stats.figures import Overview, WorkerRecord
from desk.stats.wording import dollars, duration, percent, verdict
from desk.tui.text import style
from tickets.util.text import count


def _card(title: str, *children: Widget) -> Widget:
    card = Vertical(*children, classes="pane card")
    card.border_title = style.text(title)
    return card


def _figure(headline: str, note: str) -> Static:
    return Static(style.stack([style.line(headline, "bold"), style.line(note, style.DIM)]))


def _trend(values: Sequence[float]) -> Sparkline:
    return Sparkline(list(values), summary_function=max)


def _bar(label: str, value: float, whole: float, figure: str) -> Widget:
    bar = ProgressBar(total=whole or 1, show_eta=False, show_percentage=False)
    bar.progress = value
    name, number = Static(style.line(label), classes="name"), Static(style.line(figure, style.DIM), classes="figure")
    return Horizontal(name, bar, number, classes="bar")


def _record(record: WorkerRecord) -> list[Widget]:
    note = f"at least {percent(record.lower_bound)}; {verdict(record)}"
    return [
        _bar(record.worker, record.unedited, record.judged, f"{record.unedited} of {record.judged}"),
        Static(style.line(note, style.GOOD if record.supports_act_alone else style.DIM).pad_left(2)),
    ]


class OverviewScreen(Screen[int | None]):
    """Ends with the id of a ticket to open, if one was chosen."""

    BINDINGS = [
        Binding("tab", "app.focus_next", "to the questions"),
        Binding("escape,q,S", "dismiss", "close"),
        Binding("j", "focused.cursor_down", show=False),
        Binding("k", "focused.cursor_up", show=False),
    ]
    AUTO_FOCUS = "#figures"

    def __init__(self, figures: Overview) -> None:
        super().__init__()
        self._figures = figures

    def compose(self) -> ComposeResult:
        title = style.dotted(
            style.text("Overview", "bold"), style.text(f"the last {len(self._figures.days)} days", style.DIM)
        )
        yield Static(title, id="header")
        yield VerticalScroll(
            Container(*self._trends(), id="trends"),
            Container(*self._bars(), id="bars"),
            self._questions(),
            id="figures",
        )
        yield Footer()

    def _trends(self) -> list[Widget]:
        figures, days = self._figures, self._figures.days
        first, total = figures.first_reply, figures.spend.total
        return [
            _card(
                "Volume",
                _figure(count(figures.opened, "new ticket"), f"replies sent: {figures.replies:,}"),
                _trend([day.opened for day in days]),
            ),
            _card(
                "Backlog",
                _figure(f"{figures.backlog.tickets:,} open", f"{figures.backlog.overdue:,} overdue"),
                _trend([day.backlog for day in days]),
            ),
            _card(
                "First reply",
                _figure(
                    f"median {duration(first.median_seconds)}", f"nine in ten within {duration(first.p90_seconds)}"
                ),
                Static(style.text(f"{first.within_target:,} of {first.answered:,} on time", style.DIM)),
            ),
            _card(
                "Model cost",
                _figure(dollars(total.cost_micros), count(total.calls, "call")),
                _trend([day.cost_micros or 0 for day in days]),
            ),
        ]

    def _bars(self) -> list[Widget]:
        figures, revisions = self._figures, self._figures.revisions
        most = max(figures.escalations.values(), default=0)
        reasons = [_bar(style.REASONS[reason], n, most, f"{n:,}") for reason, n in figures.escalations.items()]
        counts = (
            f"Revisions: {revisions.by_reviewer:,} by the reviewer, {revisions.by_checks:,} by checks, "
            f"{revisions.by_people:,} by people; {count(revisions.reroutes, 're-route')}.\n"
            f"Resolved with no person: {figures.resolution.alone:,} of {figures.resolution.closed:,}."
        )
        gate = f"\nNot sensitive after all: {figures.not_sensitive:,}. Parked as spam: {figures.spam:,}."
        records = [widget for record in figures.workers for widget in _record(record)]
        return [
            _card(
                "Escalations by reason", *reasons or [Static(style.text("None.", style.DIM))], Static(style.text(gate))
            ),
            _card("Drafts sent unedited", *records, Static(style.text(f"\n{counts}"))),
        ]

    def _questions(self) -> Widget:
        title = "Questions that the help centre could not answer"
        options = [
            style.text(f"{len(question.tickets):>3}× ", style.DIM) + style.line(question.text)
            for question in self._figures.unanswered
        ]
        return _card(title, OptionList(*options, compact=True) if options else Static(style.text("None.", style.DIM)))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._figures.unanswered[event.option_index].tickets[0])
