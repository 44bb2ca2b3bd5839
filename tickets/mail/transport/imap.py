"""An IMAP mailbox. Mail is added to its Sent folder, and nothing in it is ever changed. Everything here blocks."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from imapclient import SEEN, IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError
from imapclient.imapclient import SENT

from tickets.mail.reading import mime
from tickets.mail.settings import ImapSettings
from tickets.mail.transport import access
from tickets.util.errors import DeskError

_TELLING_HEADERS = "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID FROM DATE SUBJECT)]"
_UIDS_A_SEARCH = 50_000
"""imaplib refuses a line of more than a million bytes, and a search answers in one line."""


class MailboxFault(DeskError):
    """The mailbox cannot be read. The text holds nothing of any customer's."""


class Withheld(MailboxFault):
    """The server is there, but will not hand over this one mail."""


@dataclass(frozen=True)
class Listing:
    uid: int
    size: int
    header: bytes
    """Its Message-ID, From, Date and Subject."""
    received_at: datetime | None = None
    """When it reached the server. Moving it to another folder does not change that."""


class Mailbox:
    def __init__(self, settings: ImapSettings, secret: str) -> None:
        """Connects, and logs in unless the secret is empty."""
        self._settings = settings
        self._secret = secret
        security, port = settings.endpoint
        self._server = f"The IMAP server {settings.host}:{port}"
        context = access.tls(settings)
        with self._explained():
            self._client = IMAPClient(
                settings.host, port, ssl=security == "tls", ssl_context=context, timeout=access.TIMEOUT_SECONDS
            )
            try:
                if security == "starttls":
                    self._client.starttls(context)
                if secret:
                    self._log_in()
            except BaseException:
                self.close()
                raise

    def _log_in(self) -> None:
        settings = self._settings
        if settings.auth == "password" and (settings.username + self._secret).isascii():
            self._client.login(settings.username, self._secret)
            return
        # A second challenge holds the details of a refusal, and wants an empty answer.
        answers = iter([access.sasl(settings, self._secret)])
        self._client.sasl_login("PLAIN" if settings.auth == "password" else "XOAUTH2", lambda _: next(answers, ""))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except LoginError as error:
            words = access.said(self._settings, error, self._secret).removeprefix("b'").rstrip("'.")
            raise MailboxFault(f"{self._server} refused the login: {words}.") from None
        except (IMAPClientError, OSError, UnicodeError) as error:
            raise MailboxFault(f"{self._server} {access.trouble(self._settings, error, self._secret)}.") from None

    def open(self, folder: str = "", *, is_sent: bool = False) -> tuple[int, int]:
        """Returns the UIDVALIDITY of the folder, which by default is the inbox, and a UID that no mail is above."""
        with self._explained():
            if is_sent and not self._client.folder_exists(folder):
                self._make_sent_folder(folder)
            state = self._client.select_folder(folder or self._settings.folder, readonly=True)
            if b"UIDNEXT" in state:
                return state[b"UIDVALIDITY"], state[b"UIDNEXT"] - 1
            return state[b"UIDVALIDITY"], max(self._client.search(["UID", "*"]) if state[b"EXISTS"] else [0])

    def _make_sent_folder(self, folder: str) -> None:
        """A second one would hide the answers that colleagues send, so a mailbox that has one gets no other."""
        if other := self._client.find_special_folder(SENT):
            raise MailboxFault(f'{self._server} has no folder {folder}; set sent_folder = "{other}".')
        self._client.create_folder(folder)

    def add_once(self, folder: str, message_id: str, raw: bytes) -> None:
        """Adds a mail to the open folder, unless it is there: some servers file what is sent through them."""
        with self._explained():
            # References too, which still hold our Message-ID if the server has replaced it.
            in_references = ["HEADER", "References", message_id, "HEADER", "Date", _date_header(raw)]
            if not (self._client.search(["HEADER", "Message-ID", message_id]) or self._client.search(in_references)):
                self._client.append(folder, raw, flags=[SEEN])

    def uids(self, after: int, through: int) -> list[int]:
        """The next of those in the range, in order; none only if it holds none."""
        with self._explained():
            for first in range(after + 1, through + 1, _UIDS_A_SEARCH):
                last = min(first + _UIDS_A_SEARCH - 1, through)
                if found := [uid for uid in self._client.search(["UID", f"{first}:{last}"]) if first <= uid <= last]:
                    return sorted(found)
        return []

    def listings(self, uids: list[int]) -> list[Listing]:
        """Mail that was deleted meanwhile is left out."""
        with self._explained():
            found = self._client.fetch(uids, ["RFC822.SIZE", "INTERNALDATE", _TELLING_HEADERS])
        return [_listing(uid, found[uid]) for uid in uids if uid in found]

    def fetch(self, uid: int, section: str = "") -> bytes | None:
        """None if it was deleted meanwhile."""
        with self._explained():
            try:
                raw = _body(self._client.fetch([uid], [f"BODY.PEEK[{section}]"]).get(uid, {}))
                words = "no content"
            except IMAPClientAbortError:
                raise
            except IMAPClientError as error:
                raw, words = None, access.said(self._settings, error, self._secret)
            if raw is None and uid in self._client.search(["UID", str(uid)]):
                raise Withheld(f"{self._server} would not hand over the mail with UID {uid} ({words}).")
        return raw

    def interrupt(self) -> None:
        """From another thread: ends whatever call is waiting."""
        with suppress(OSError):  # It is closed already.
            socket.socket.shutdown(self._client.socket(), socket.SHUT_RDWR)

    def close(self) -> None:
        with suppress(OSError):  # It is closed already.
            self._client.shutdown()


def _date_header(raw: bytes) -> str:
    return mime.head(raw).get("date").strip()


def _listing(uid: int, items: dict[bytes, Any]) -> Listing:
    return Listing(uid, items.get(b"RFC822.SIZE", 0), _body(items) or b"", items.get(b"INTERNALDATE"))


def _body(items: dict[bytes, bytes | None]) -> bytes | None:
    return next((value for name, value in items.items() if name.startswith(b"BODY[")), None)
