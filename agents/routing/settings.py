"""The `[gate]` section of desk.toml."""

from pydantic import Field

from tickets.settings import Section


class GateSettings(Section):
    threshold: float = Field(0.5, gt=0, lt=1)
    """A message is sensitive from this score up. Lower catches more, with more false alarms."""
