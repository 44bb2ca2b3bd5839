"""The row of keys at the foot of the workbench."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer


class SteadyFooter(Footer):
    """Is built again only when its keys change. Textual's is at every move of the focus, which is slow."""

    _shown: Sequence[Binding] = ()

    def bindings_changed(self, screen: Screen[object]) -> None:
        shown = [active.binding for active in screen.active_bindings.values() if active.binding.show]
        if shown != self._shown and screen.app.app_focus:
            self._shown = shown
            super().bindings_changed(screen)
