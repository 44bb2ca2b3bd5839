"""The `[engine]` section of desk.toml."""

from typing import Literal

from tickets.settings import Section


class EngineSettings(Section):
    kind: Literal["local"] = "local"
    """local needs no key, and no data leaves the machine."""
