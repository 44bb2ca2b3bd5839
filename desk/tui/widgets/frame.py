"""What stands around the tickets: the header, the banners, and the line that says what just happened."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from desk.tui import look
from desk.tui.child import ChildService
from desk.tui.session import Session
from tickets.lifecycle import Status
from tickets.models import ApprovalState
from tickets.store import search

_NEWS_SECONDS = 10


class Line(Static):
    """Text that is redrawn only when it changes."""

    _shown = look.BLANK

    def show(self, content: Content, *, layout: bool = False) -> None:
        if not content.is_same(self._shown):
            self._shown = content
            self.update(content, layout=layout)


class Frame(Vertical):
    def __init__(self, session: Session, service: ChildService | None) -> None:
        super().__init__()
        self._session = session
        self.service = service
        self._banners = Line(id="banners")
        self.status = Line(id="status")
        self._fading: Timer | None = None
        self._rung_through = session.store.journal.head()[0]

    def compose(self) -> ComposeResult:
        yield Line(id="header")
        yield self._banners

    def on_mount(self) -> None:
        self.poll([])

    def on_resize(self) -> None:
        config, session = self._session.config, self._session
        left = Content(" ").join(
            filter(
                None,
                [
                    look.text("desk", f"bold {look.ACCENT}"),
                    look.pill("DEMO", look.CAREFUL) if config.desk.demo else None,
                    look.dotted(look.line(config.desk.name), look.text(f"{config.engine.kind} engine", look.DIM)),
                ],
            )
        )
        post = None if session.mails else look.text("replies are not mailed", look.DIM)
        right = look.dotted(post, look.line(session.operator, look.GOOD))
        room = self.size.width - 2 - right.cell_length
        self.query_one("#header", Line).show(left.truncate(max(room, 1), ellipsis=True, pad=True) + right)

    def poll(self, approved: list[int]) -> None:
        """`approved` is the tickets that this operator approved, whose fate they should hear of."""
        store = self._session.store
        notices = [(notice.text, notice.is_fault) for notice in store.notices.all()]
        if self.service:
            self.service.tend()
            notices = [(self.service.fault, True), *notices] if self.service.fault else notices
        banners = look.stack(
            look.line(f"! {text}", look.BAD if fault else look.CAREFUL, 500) for text, fault in notices
        )
        self._banners.display = bool(banners)
        self._banners.show(banners, layout=True)
        self._ring()
        self._report_on(approved)

    def _ring(self) -> None:
        store = self._session.store
        before, self._rung_through = self._rung_through, store.journal.head()[0]
        if before != self._rung_through and self._session.config.screen.bell and search.escalated_since(store, before):
            self.app.bell()

    def _report_on(self, approved: list[int]) -> None:
        store = self._session.store
        for ticket_id in list(approved):
            approval = store.approvals.latest(ticket_id)
            if approval is None or store.tickets.get(ticket_id).status is Status.SENDING:
                continue
            approved.remove(ticket_id)
            if approval.state is ApprovalState.SENT:
                fate = "was mailed" if self._session.mails else f"was not mailed: it is in {self._session.home.outbox}"
                self.tell(f"The reply to #{ticket_id} {fate}.")
            elif approval.message_id != store.tickets.get(ticket_id).last_message_id:
                self.tell(f"#{ticket_id} was not sent, because the customer wrote again.", is_refusal=True)
            elif approval.state is not ApprovalState.VOID or store.tickets.get(ticket_id).reason:
                self.tell(f"#{ticket_id} was not sent; it is under Escalated.", is_refusal=True)

    def tell(self, news: str, *, is_refusal: bool = False) -> None:
        self.status.show(look.line(news, f"bold {look.BAD}" if is_refusal else look.GOOD, 500), layout=True)
        if self._fading:
            self._fading.stop()
        self._fading = self.set_timer(_NEWS_SECONDS, lambda: self.status.show(look.BLANK, layout=True))
