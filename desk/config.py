"""desk.toml: every package's sections, composed."""

import shlex
from contextlib import suppress
from typing import Literal, Self

from pydantic import model_validator

from agents.settings import AgentsConfig
from tickets.mail.settings import ImapSettings, SmtpSettings
from tickets.models import DEFAULT_INBOX
from tickets.settings import Section


class ScreenSettings(Section):
    theme: Literal["dark", "light"] = "dark"
    """dark or light."""
    bell: bool = True
    """Ring the terminal's bell for a new escalation."""
    first_queue: Literal["escalated", "review", "tasks"] = "escalated"
    """The queue that the screen opens on, if it has tickets: escalated, review or tasks."""
    keys: dict[str, str] = {}
    """Other keys for commands, by the ids in the screen's help, as in {close = "x a", pause = ""}."""


class Config(AgentsConfig):
    imap: ImapSettings = ImapSettings()
    smtp: SmtpSettings = SmtpSettings()
    screen: ScreenSettings = ScreenSettings()

    def imap_of(self, inbox: str) -> ImapSettings:
        return self.inboxes[inbox].imap if inbox in self.inboxes else self.imap

    def sent_folder_of(self, inbox: str) -> ImapSettings:
        """Returns the mailbox in which this inbox's replies are filed: its own, or else the one in `[imap]`."""
        own = self.imap_of(inbox)
        settings = own if own.host else self.imap
        return settings if settings.host else ImapSettings()

    def smtp_of(self, inbox: str) -> SmtpSettings:
        """Returns the server that sends this inbox's mail: its own, or else the one in `[smtp]`."""
        own = self.inboxes.get(inbox)
        return own.smtp if own and own.smtp.host else self.smtp

    def commands(self) -> list[list[str]]:
        """Returns the commands for alerts and secrets. An MCP server's is checked when it is started."""
        commands = [self.desk.on_escalation]
        for inbox in (DEFAULT_INBOX, *self.inboxes):
            for server in (self.imap_of(inbox), self.smtp_of(inbox)):
                with suppress(ValueError):  # Such a command never runs, and the login says why.
                    commands.append(shlex.split(server.secret_command))
        return commands

    def without_outside(self) -> Self:
        """Returns these settings without any that names a command, a host or a secret."""
        blank = Config()
        servers = {"imap": blank.imap, "smtp": blank.smtp}
        harmless = {
            "desk": self.desk.model_copy(update={"on_escalation": []}),
            "inboxes": {name: inbox.model_copy(update=servers) for name, inbox in self.inboxes.items()},
            "engine": self.engine if self.engine.kind == "local" else blank.engine,
            "stripe": blank.stripe,
            "mcp": blank.mcp,
        }
        return self.model_copy(update=harmless | servers)

    @model_validator(mode="after")
    def _reads_each_folder_once(self) -> Self:
        readers: dict[tuple[str, str, str], str] = {}
        for name in (DEFAULT_INBOX, *self.inboxes):
            imap = self.imap_of(name)
            other = readers.setdefault((imap.host.lower(), imap.username.lower(), imap.folder), name)
            if imap.host and other != name:
                raise ValueError(
                    f"The inboxes {other} and {name} read the same folder; remove [inboxes.{name}.imap],"
                    " and its mail is told apart by its address"
                )
        return self
