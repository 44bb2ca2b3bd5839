"""desk.toml: every package's sections, composed."""

from agents.config import AgentsConfig
from desk.tui.settings import ScreenSettings
from tickets.mail.settings import ImapSettings, SmtpSettings


class Config(AgentsConfig):
    imap: ImapSettings = ImapSettings()
    smtp: SmtpSettings = SmtpSettings()
    screen: ScreenSettings = ScreenSettings()
