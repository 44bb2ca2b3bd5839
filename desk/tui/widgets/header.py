"""The top of the screen: the desk's name, the banners, and the bell for a new escalation or incident."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from desk.session import Session
from desk.tui.text import style
from desk.tui.text.keymap import Keymap
from desk.tui.widgets.incident_banners import IncidentBanners
from desk.tui.widgets.line import Line
from tickets.store import search


class Header(Vertical):
    def __init__(self, session: Session, keys: Keymap) -> None:
        super().__init__(id="top")
        self._session = session
        self._title, self._banners = Line(id="header"), Line(id="banners")
        self._incidents = IncidentBanners(session.store, keys)
        self._rung_through = session.store.journal.head()[0]

    def compose(self) -> ComposeResult:
        yield self._title
        yield self._banners

    def on_resize(self) -> None:
        config, session = self._session.config, self._session
        parts = [style.text("desk", f"bold {style.ACCENT}")]
        if config.desk.demo:
            parts.append(style.pill("DEMO", style.CAREFUL))
        parts.append(style.dotted(style.line(config.desk.name), style.text(f"{config.engine.kind} engine", style.DIM)))
        not_mailed = None if session.mails else style.text("replies are not mailed", style.DIM)
        right = style.dotted(not_mailed, style.line(session.operator, style.GOOD))
        room = max(self.size.width - 2 - right.cell_length, 1)
        self._title.show(Content(" ").join(parts).truncate(room, ellipsis=True, pad=True) + right)

    def poll(self, service_fault: str) -> None:
        banners = [_banner(service_fault, is_fault=True)] if service_fault else []
        banners += [_banner(notice.text, notice.is_fault) for notice in self._session.store.notices.all()]
        banners += self._incidents.current()
        self._banners.display = bool(banners)
        self._banners.show(style.stack(banners), layout=True)
        self._ring()

    def _ring(self) -> None:
        store = self._session.store
        before, self._rung_through = self._rung_through, store.journal.head()[0]
        if before == self._rung_through or not self._session.config.screen.bell:
            return
        if search.escalated_since(store, before) or store.incidents.suspected_since(before):
            self.app.bell()


def _banner(text: str, is_fault: bool) -> Content:
    return style.line(f"! {text}", style.BAD if is_fault else style.CAREFUL, 500)
