"""Lines of text that stay on the screen and change now and then."""

from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from desk.tui.text import style

_NEWS_SECONDS = 10


class Line(Static):
    """Text that is redrawn only when it changes."""

    _shown = style.BLANK

    def show(self, content: Content, *, layout: bool = False) -> None:
        if not content.is_same(self._shown):
            self._shown = content
            self.update(content, layout=layout)


class StatusLine(Line):
    """Says what the last key did. A toast for each would cover the next draft."""

    _fading: Timer | None = None

    def tell(self, news: str, colour: str) -> None:
        self.show(style.line(news, colour, 500), layout=True)
        if self._fading:
            self._fading.stop()
        self._fading = self.set_timer(_NEWS_SECONDS, lambda: self.show(style.BLANK, layout=True))
