"""The `[desk]` section of desk.toml, and the base of every other section."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_validator

from tickets.models import DEFAULT_INBOX
from tickets.util.errors import Refused
from tickets.util.hours import BusinessHours

ADDRESS = r"^[^@\s<>,]+@[^@\s<>,]+$"
_PLUS_TAG = re.compile(r"\+[^@]*")


class Section(BaseModel):
    """A misspelt key is an error, not a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Identity(Section):
    """How one inbox meets its customers."""

    address: str
    aliases: list[str] = []
    """Other addresses that reach this inbox, or that the team writes from."""
    name: str = "Support"
    """The team's name, in the From header and under each reply."""
    signature: str = ""
    """What stands under each reply in place of the name. It may have several lines."""
    knowledge: list[str] = []
    """The folders under knowledge/ that answer this inbox's mail. With none, all of the help centre does."""
    acknowledgement: str = ""
    """Mailed once to a customer who opens a ticket, above the signature. {ticket} is the ticket's number."""

    @property
    def signed_as(self) -> str:
        return self.signature.strip() or self.name


class DeskSettings(Identity):
    address: str = Field("support@example.com", pattern=ADDRESS)
    """The support address. Replies come from it, and mail from it counts as the team's own."""
    undo_seconds: float = Field(10, ge=0)
    """How long an approval in the TUI can be taken back before anything leaves."""
    first_reply_hours: float = Field(8, gt=0)
    """A ticket is due this many business hours after the customer's first unanswered message."""
    hours: list[str] = []
    """Business hours, such as ["mon-fri 9:00-17:00", "sat 10:00-14:00"]. With none, every hour counts."""
    holidays: list[date] = []
    """Days on which no hour counts, such as [2026-12-25, 2027-01-01]."""
    time_zone: str = ""
    """The zone of the hours, the holidays and the figures' days, such as "Europe/Berlin". If not set, the machine's."""
    resolve_after_days: float = Field(7, gt=0)
    """A ticket is resolved when the customer has not answered a reply for this long."""
    on_escalation: list[str] = []
    """A command with its arguments, run once for each new escalation with DESK_TICKET and DESK_REASON set. It also
    runs for a suspected incident: the reason is then `incident`, and DESK_INCIDENT is its number."""
    html_replies: bool = False
    """Send replies as text and simple HTML, with the customer's last message quoted below. `desk init` turns it on."""
    signatures: dict[str, str] = {}
    """Each operator's own signature by their login, such as {sam = "Sam Lee\\nAcme Support"}. It takes the place of
    the team's under the mails that they approve."""
    attachment_limit_mb: float = Field(18, gt=0, le=35)
    """How many megabytes of files one mail can carry. Encoded, 18 come to the 25 that Gmail takes."""
    demo: bool = False
    """Marks the desk as the sample company in the TUI's header."""

    _named_inboxes: dict[str, Identity] = PrivateAttr(default_factory=dict)

    @field_validator("hours")
    @classmethod
    def _are_hours(cls, lines: list[str]) -> list[str]:
        BusinessHours(lines)
        return lines

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f'{name!r} is not a time zone; write one like "Europe/Berlin"') from None

    @cached_property
    def business_hours(self) -> BusinessHours:
        return BusinessHours(self.hours, self.holidays, ZoneInfo(self.time_zone) if self.time_zone else None)

    def due_after(self, written_at: datetime) -> datetime:
        return self.business_hours.after(written_at, timedelta(hours=self.first_reply_hours))

    def add_inboxes(self, inboxes: Mapping[str, Identity]) -> None:
        """Makes the `[inboxes.NAME]` tables known, as desk.toml is read: their addresses are the team's too."""
        self._named_inboxes = dict(inboxes)

    @property
    def inboxes(self) -> dict[str, Identity]:
        """Every inbox by its name, the default one first."""
        return {DEFAULT_INBOX: self, **self._named_inboxes}

    def inbox(self, name: str) -> Identity:
        """Returns that inbox, or the default one if desk.toml no longer has it."""
        return self._named_inboxes.get(name, self)

    def require_inbox(self, name: str) -> None:
        if name not in self.inboxes:
            raise Refused(f"There is no inbox called {name}; desk.toml has {', '.join(self.inboxes)}.")

    @cached_property
    def _inbox_by_address(self) -> dict[str, str]:
        aliases = {alias.lower(): name for name, inbox in self.inboxes.items() for alias in inbox.aliases}
        return aliases | {inbox.address.lower(): name for name, inbox in self.inboxes.items()}

    def inbox_at(self, address: str) -> str | None:
        """Returns the name of the inbox that has this address. support+orders@ is delivered to support@."""
        known, address = self._inbox_by_address, address.lower()
        return known.get(address) or known.get(_PLUS_TAG.sub("", address))

    def is_an_inbox(self, address: str) -> bool:
        """Whether it is an inbox's own address, and not just an alias, such as a colleague's."""
        return any(inbox.address.lower() == address.lower() for inbox in self.inboxes.values())

    def is_ours(self, address: str) -> bool:
        """Whether it is one of the team's addresses, in any inbox."""
        return self.inbox_at(address) is not None
