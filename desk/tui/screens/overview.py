"""The desk's figures on one screen."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, OptionList, ProgressBar, Sparkline, Static

from desk.stats import tables
from desk.stats.figures import Overview, Question, Topic, WorkerRecord
from desk.stats.wording import dollars, duration, percent, rest_of_topics, spark, verdict
from desk.tui.text import style
from tickets.util.text import count

_TREND_WIDTH = 10
_MOST_ROWS = 10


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


def _table(rows: tables.Rows) -> Static:
    heading, *lines = tables.aligned(rows[: _MOST_ROWS + 1], "<" + ">" * (len(rows[0]) - 1))
    rest = style.text("`desk stats` has the rest.", style.DIM) if len(rows) > _MOST_ROWS + 1 else None
    return Static(style.stack([style.text(heading, style.DIM), *map(style.text, lines), rest]))


def _topic(topic: Topic) -> Content:
    return Content.assemble(
        style.text(f"{topic.count:>7,} "),
        style.text(f"{spark(topic.days, _TREND_WIDTH):<{_TREND_WIDTH}} ", style.ACCENT),
        style.text(f"{topic.trend:>+5,} {percent(topic.drafted / topic.count):>7}  ", style.DIM),
        style.line(topic.title),
    )


def _question(question: Question) -> Content:
    return style.text(f"{len(question.tickets):>3}× ", style.DIM) + style.line(question.text)


@dataclass(frozen=True)
class Chosen:
    """A group of tickets to list or, with `article_on`, to start an article from."""

    tickets: list[int]
    article_on: str = ""


class OverviewScreen(Screen[Chosen | None]):
    BINDINGS = [
        Binding("tab", "app.focus_next", "topics and questions"),
        Binding("A", "start_article", "start an article"),
        Binding("escape,q,S", "dismiss", "close"),
        Binding("j", "focused.cursor_down", show=False),
        Binding("k", "focused.cursor_up", show=False),
    ]
    AUTO_FOCUS = "#figures"

    def __init__(self, figures: Overview) -> None:
        super().__init__()
        self._figures = figures
        self._topics = OptionList(*map(_topic, figures.topics.groups), compact=True)
        self._questions = OptionList(*map(_question, figures.unanswered), compact=True)

    def compose(self) -> ComposeResult:
        title = style.dotted(
            style.text("Overview", "bold"), style.text(f"the last {len(self._figures.days)} days", style.DIM)
        )
        yield Static(title, id="header")
        yield VerticalScroll(
            Container(*self._trends(), id="trends"),
            Container(*self._bars(), id="bars"),
            Container(*self._groups(), id="groups"),
            Container(*self._breakdowns(), id="breakdowns"),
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

    def _groups(self) -> list[Widget]:
        topics = self._figures.topics
        self._topics.display, self._questions.display = bool(topics.groups), bool(self._figures.unanswered)
        heading = Static(style.text(f"tickets {'':<{_TREND_WIDTH}} trend drafted", style.DIM))
        rest = Static(style.text(rest_of_topics(topics), style.DIM))
        advice = "Those that an article would have answered, most asked first." if self._figures.unanswered else "None."
        return [
            _card("Topics", *([heading] if topics.groups else []), self._topics, rest),
            _card(
                "Questions that the help centre could not answer",
                Static(style.text(advice, style.DIM)),
                self._questions,
            ),
        ]

    def _breakdowns(self) -> list[Widget]:
        figures = self._figures
        weeks = [
            _bar(
                f"week of {week.start:%d %b}", week.unedited, week.tickets, f"{percent(week.share)} of {week.tickets:,}"
            )
            for week in figures.weeks[-_MOST_ROWS:]
            if week.tickets
        ]
        cards = [_card("Tickets answered with an unedited draft", *weeks or [Static(style.text("None.", style.DIM))])]
        if figures.operators:
            cards.append(_card("By operator", _table(tables.operators(figures.operators))))
        if figures.tags:
            cards.append(_card("By tag", _table(tables.shares("tag", figures.tags))))
        if len(figures.inboxes) > 1:
            cards.append(_card("By inbox", _table(tables.shares("inbox", figures.inboxes))))
        return cards

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self._topics:
            self.dismiss(Chosen(self._figures.topics.groups[event.option_index].tickets))
        else:
            self.dismiss(Chosen(self._figures.unanswered[event.option_index].tickets))

    def on_descendant_focus(self) -> None:
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "start_article" or self.focused is self._questions

    def action_start_article(self) -> None:
        question = self._figures.unanswered[self._questions.highlighted or 0]
        self.dismiss(Chosen(question.tickets, article_on=question.text))
