"""The `[imap]`, `[smtp]` and `[inboxes.NAME]` sections of desk.toml."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tickets.settings import ADDRESS, Identity, Section

THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class ServerSettings(Section):
    host: str = Field("", pattern=r"^[\w.:-]*$")
    """The server's name."""
    port: int | None = Field(None, ge=1, le=65535)
    """The usual port for `security` if not set."""
    security: Literal["tls", "starttls", "none"] | None = None
    """`tls`, `starttls`, or `none` for a server on this machine. If not set, the usual one for `port`."""
    ca_file: str = ""
    """The full path of a private authority's certificate, to trust in place of the system's."""
    username: str = ""
    """The login."""
    auth: Literal["password", "google", "microsoft", "xoauth2"] = "password"
    """`password`; `google` or `microsoft`, after `desk login`; or `xoauth2` if the secret is an access token."""
    secret_env: str = Field("", pattern=r"^\w*$")
    """The environment variable that holds the secret."""
    secret_command: str = ""
    """A command that prints the secret. It runs at every login, without a shell."""

    @property
    def signs_in(self) -> bool:
        """Whether the secret comes from `desk login`."""
        return bool(self.host) and self.auth in ("google", "microsoft")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.host:
            if self.username:
                raise ValueError("host is missing")
            return self
        if self.security == "none" and self.host not in THIS_MACHINE:
            raise ValueError('security = "none" is only for a server on this machine')
        if self.secret_env and self.secret_command:
            raise ValueError("set secret_env or secret_command, not both")
        if self.signs_in:
            if not self.username or self.secret_env or self.secret_command:
                raise ValueError(f'auth = "{self.auth}" needs username, and no secret_env or secret_command')
        elif bool(self.username) != bool(self.secret_env or self.secret_command):
            raise ValueError("a login needs username, and either secret_env or secret_command")
        return self


class ImapSettings(ServerSettings):
    host: str = Field("", pattern=r"^[\w.:-]*$")
    """The server that holds the support mailbox. With none, no mail is fetched."""
    folder: str = "INBOX"
    """The folder to read. Nothing in it is changed, moved or marked as read."""
    sent_folder: str = ""
    """The folder of sent mail, such as "Sent". It gets a copy of each reply, and an answer that a colleague sent from
    another mail program is found there. If not set, nothing is written to the mailbox."""
    poll_seconds: float = Field(15, gt=0)
    """How often to look for new mail."""

    @model_validator(mode="after")
    def _has_login(self) -> Self:
        if self.host and not self.username:
            raise ValueError("username is missing")
        if self.sent_folder.lower() == self.folder.lower():
            raise ValueError("sent_folder must be another folder than the one that is read")
        return self

    @property
    def endpoint(self) -> tuple[str, int]:
        """The security and the port."""
        security = self.security or ("starttls" if self.port == 143 else "tls")
        return security, self.port or (993 if security == "tls" else 143)


class SmtpSettings(ServerSettings):
    host: str = Field("", pattern=r"^[\w.:-]*$")
    """The server that sends replies. With none, they are saved in outbox/ and never mailed."""

    @property
    def endpoint(self) -> tuple[str, int]:
        """The security and the port."""
        security = self.security or ("tls" if self.port == 465 else "starttls")
        return security, self.port or {"tls": 465, "starttls": 587, "none": 25}[security]


class InboxSettings(Identity):
    address: str = Field(pattern=ADDRESS)
    """The inbox's address. Its own servers go in `[inboxes.NAME.imap]` and `[inboxes.NAME.smtp]`."""
    imap: ImapSettings = ImapSettings()
    smtp: SmtpSettings = SmtpSettings()
