"""`desk login`: signs an inbox's servers in by OAuth, and tries the result."""

import os
import sys
from collections.abc import Callable
from urllib.parse import urlsplit

import click

from desk.home import Home
from desk.setup.redirect import Listener
from tickets import actors
from tickets.mail.settings import THIS_MACHINE, ServerSettings
from tickets.mail.transport import health, oauth
from tickets.mail.transport.tokens import Client, TokenFile
from tickets.util.errors import DeskError

SECRET_VARIABLE = "DESK_OAUTH_CLIENT_SECRET"

Say = Callable[[str], None]


def sign_in(home: Home, inbox: str | None, given: Client, say: Say) -> None:
    """Signs in each OAuth login of that inbox, or of every inbox. `given` is what the flags say of the app."""
    home.require_trusted_settings()
    config = home.config
    if inbox:
        config.desk.require_inbox(inbox)
    authority = urlsplit(given.authority)
    if given.authority and authority.scheme != "https" and authority.hostname not in THIS_MACHINE:
        raise DeskError("--authority must be an https address.")
    logins: dict[tuple[str, str], ServerSettings] = {}
    inboxes = []
    for name in [inbox] if inbox else config.desk.inboxes:
        servers = [server for server in (config.imap_of(name), config.smtp_of(name)) if server.signs_in]
        logins |= {(server.auth, server.username.lower()): server for server in servers}
        if servers:
            inboxes.append(name)
    if not logins:
        raise DeskError(
            f'No server{f" of the inbox {inbox}" if inbox else ""} has auth = "google" or auth = "microsoft"'
            " in desk.toml, so there is nothing to sign in to."
        )
    for server in logins.values():
        _sign_in_one(TokenFile(home.path, server), server, given, say)
    say(f"Only {actors.login()} can read the tokens, so the service must run as that user.")
    _try_servers(home, inboxes, say)


def _sign_in_one(file: TokenFile, server: ServerSettings, given: Client, say: Say) -> None:
    file.prepare()
    earlier = file.read()
    client = _client(server, given, earlier.client if earlier else None)
    with Listener() as listener:
        attempt = oauth.SignIn(server, client, listener.port)
        say(f"Open this address in a browser, on any machine, and sign in as {server.username}:\n\n{attempt.url}\n")
        say(
            "If the browser is on another machine, it ends on a page that does not load."
            f"\nPaste that page's address here. It begins with {attempt.redirect_uri}."
        )
        grant = attempt.finish(listener.wait(attempt.state, say))
    with file.locked():
        file.write(grant)
    say(f"{server.username} is signed in.")


def _client(server: ServerSettings, given: Client, earlier: Client | None) -> Client:
    """Returns the app to sign in with: as the flags say, or else as last time, or else as the person answers."""
    if earlier is None or given.id not in ("", earlier.id):
        earlier = Client(id="")
    title = oauth.PROVIDERS[server.auth].title
    client_id = given.id or earlier.id or _ask(f"The client ID of your {title} app", "give it with --client-id")
    secret = os.environ.get(SECRET_VARIABLE) or earlier.secret
    if server.auth == "google" and not secret:
        secret = _ask("Its client secret", f"put it in the variable {SECRET_VARIABLE}", hidden=True)
    # Microsoft takes any of a company's domains as the name of its tenant.
    tenant = given.tenant or earlier.tenant or server.username.rpartition("@")[2]
    return Client(id=client_id, secret=secret, tenant=tenant, authority=given.authority or earlier.authority)


def _ask(question: str, otherwise: str, *, hidden: bool = False) -> str:
    if not sys.stdin.isatty():
        raise DeskError(f"{question} is needed; {otherwise}.")
    return str(click.prompt(question, hide_input=hidden)).strip()


def _try_servers(home: Home, inboxes: list[str], say: Say) -> None:
    faults = []
    for name in inboxes:
        for found in health.check(home.config.imap_of(name), home.config.smtp_of(name), home.path):
            if found.state == "failed":
                faults.append(found.detail)
            else:
                say(f"{found.name}: {found.detail}")
    if faults:
        raise DeskError(f"The sign-in is saved, but it does not work yet. {' '.join(faults)}")
