"""The `[screen]` section of desk.toml."""

from typing import Literal

from tickets.settings import Section


class ScreenSettings(Section):
    theme: Literal["dark", "light"] = "dark"
    """dark or light."""
    bell: bool = True
    """Ring the terminal's bell for a new escalation."""
