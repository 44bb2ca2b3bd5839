"""The banners for suspected and open incidents. They are not notices, which may hold no customer's words."""

from textual.content import Content

from desk.tui.text import style
from desk.tui.text.keymap import Keymap
from desk.views import incident as view
from tickets.store import Store, vectors
from tickets.store.incidents import IncidentState
from tickets.util.text import count

_MOST_SHOWN = 2


class IncidentBanners:
    def __init__(self, store: Store, keys: Keymap) -> None:
        self._store, self._keys = store, keys
        self._made_from: object = None
        self._banners: list[Content] = []

    def current(self) -> list[Content]:
        """Returns the newest incidents' banners. Finding a title reads mail, so that is done only after a change."""
        store = self._store
        incidents = store.incidents.in_states(*view.CURRENT)
        made_from = (incidents, vectors.version(store))
        if made_from != self._made_from:
            self._made_from = made_from
            self._banners = [self._banner(view.summary(store, each)) for each in incidents[::-1][:_MOST_SHOWN]]
            if len(incidents) > _MOST_SHOWN:
                self._banners[-1] += style.text(f"  and {len(incidents) - _MOST_SHOWN} more", style.DIM)
        return self._banners

    def _banner(self, summary: view.Summary) -> Content:
        what = "Possible incident" if summary.state is IncidentState.SUSPECTED else "Incident"
        words = style.line(f"! {what}, {count(len(summary.tickets), 'report')}:", f"bold {style.CAREFUL}")
        title = style.line(summary.title, style.CAREFUL, 36)
        return Content.assemble(words, " ", title, "  ", self._keys.hint("incident", "to see it"))
