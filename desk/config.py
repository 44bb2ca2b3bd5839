"""desk.toml: every package's sections, composed."""

from typing import Literal

from agents.settings import AgentsConfig
from tickets.mail.settings import ImapSettings, SmtpSettings
from tickets.settings import Section


class ScreenSettings(Section):
    theme: Literal["dark", "light"] = "dark"
    """dark or light."""
    bell: bool = True
    """Ring the terminal's bell for a new escalation."""


class Config(AgentsConfig):
    imap: ImapSettings = ImapSettings()
    smtp: SmtpSettings = SmtpSettings()
    screen: ScreenSettings = ScreenSettings()
