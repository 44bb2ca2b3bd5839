"""The `[desk]` section of desk.toml, and the base of every other section."""

import re

from pydantic import BaseModel, ConfigDict, Field

_PLUS_TAG = re.compile(r"\+[^@]*")


class Section(BaseModel):
    """A misspelt key is an error, not a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class DeskSettings(Section):
    address: str = Field("support@example.com", pattern=r"^[^@\s<>,]+@[^@\s<>,]+$")
    """The support address. Replies come from it, and mail from it counts as the team's own."""
    aliases: list[str] = []
    """Other addresses that the team writes from."""
    name: str = "Support"
    """The team's name, in the From header and under each reply."""
    undo_seconds: float = Field(10, ge=0)
    """How long an approval in the TUI can be taken back before anything leaves."""
    first_reply_hours: float = Field(8, gt=0)
    """A ticket is due this long after the customer's first unanswered message."""
    resolve_after_days: float = Field(7, gt=0)
    """A ticket is resolved when the customer has not answered a reply for this long."""
    on_escalation: list[str] = []
    """A command with its arguments, run once for each new escalation with DESK_TICKET and DESK_REASON set."""
    demo: bool = False
    """Marks the desk as the sample company in the TUI's header."""

    def is_ours(self, address: str) -> bool:
        """Whether it is one of the team's addresses. support+orders@ is delivered to support@, so it is too."""
        ours = {own.lower() for own in (self.address, *self.aliases)}
        return address.lower() in ours or _PLUS_TAG.sub("", address.lower()) in ours
