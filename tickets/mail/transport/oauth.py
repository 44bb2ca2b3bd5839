"""Signing in to Google and Microsoft 365, and renewing the access token. Everything here blocks."""

import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client

from tickets.mail.settings import ServerSettings
from tickets.mail.transport.tokens import Client, Grant, TokenFile
from tickets.util.errors import DeskError
from tickets.util.text import one_line

_TIMEOUT_SECONDS = 30
_LONGEST_REUSE_SECONDS = 600
"""An access token lasts an hour. Renewing it sooner is how a revoked sign-in comes to be reported as one."""
_PASSING_ERRORS = ("temporarily_unavailable", "server_error", "internal_failure")


class SignInNeeded(DeskError):
    """There is no sign-in, or the provider no longer honours it."""


@dataclass(frozen=True)
class Provider:
    title: str
    authorize_url: str
    token_url: str
    scope: str
    redirect_host: str
    options: Mapping[str, str] = field(default_factory=dict)


PROVIDERS = {
    "google": Provider(
        "Google",
        "https://accounts.google.com/o/oauth2/auth",
        "https://oauth2.googleapis.com/token",
        "https://mail.google.com/",
        "127.0.0.1",
        # Without both, Google gives a refresh token only at the very first consent.
        {"access_type": "offline", "prompt": "consent"},
    ),
    "microsoft": Provider(
        "Microsoft",
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize",
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        "https://outlook.office.com/IMAP.AccessAsUser.All https://outlook.office.com/SMTP.Send offline_access",
        "localhost",
        {"prompt": "select_account"},
    ),
}


class SignIn:
    """One attempt at the authorisation code flow, with PKCE."""

    def __init__(self, settings: ServerSettings, client: Client, port: int) -> None:
        self._provider = PROVIDERS[settings.auth]
        self._client = client
        self._verifier = secrets.token_urlsafe(64)
        self.redirect_uri = f"http://{self._provider.redirect_host}:{port}"
        with _session(self._provider, client, self.redirect_uri) as session:
            self.url, self.state = session.create_authorization_url(
                _endpoint(self._provider.authorize_url, client),
                code_verifier=self._verifier,
                login_hint=settings.username,
                **self._provider.options,
            )

    def finish(self, answer: Mapping[str, str]) -> Grant:
        """Exchanges the query of the browser's redirect for tokens. The caller has matched its `state`."""
        title = self._provider.title
        if "code" not in answer:
            why = one_line(answer.get("error_description") or answer.get("error", "no reason given"), 300)
            raise DeskError(f"{title} did not sign you in: {why.rstrip('.')}.")
        try:
            with _session(self._provider, self._client, self.redirect_uri) as session:
                token_url = _endpoint(self._provider.token_url, self._client)
                token = session.fetch_token(token_url, code=answer["code"], code_verifier=self._verifier)
        except AuthlibBaseError as error:
            raise DeskError(f"{title} refused the sign-in: {_said(error, self._client.secret)}.") from None
        return _grant(self._provider, self._client, token)


def access_token(settings: ServerSettings, file: TokenFile) -> str:
    """Returns a token that is good now. A new refresh token is on disk before this returns."""
    provider = PROVIDERS[settings.auth]
    missing = SignInNeeded(f"{settings.username} is not signed in to {provider.title}; run `desk login`.")
    if not file.exists():
        raise missing
    with file.locked():
        grant = file.read()
        if grant is None:
            raise missing
        if time.time() >= grant.fresh_until:
            grant = _renewed(provider, settings, grant)
            file.write(grant)
    return grant.access_token


def _renewed(provider: Provider, settings: ServerSettings, grant: Grant) -> Grant:
    try:
        with _session(provider, grant.client) as session:
            token = session.refresh_token(_endpoint(provider.token_url, grant.client), grant.refresh_token)
    except AuthlibBaseError as error:
        if error.error in _PASSING_ERRORS:
            raise DeskError(f"{provider.title} cannot renew the sign-in just now ({error.error}).") from None
        raise SignInNeeded(
            f"The sign-in of {settings.username} was revoked or has expired; run `desk login`."
            f" {provider.title} says: {_said(error, grant.client.secret, grant.refresh_token)}."
        ) from None
    return _grant(provider, grant.client, token)


@contextmanager
def _session(provider: Provider, client: Client, redirect_uri: str | None = None) -> Iterator[OAuth2Client]:
    try:
        with OAuth2Client(
            client.id,
            client.secret or None,
            token_endpoint_auth_method="client_secret_post" if client.secret else "none",
            scope=provider.scope,
            redirect_uri=redirect_uri,
            code_challenge_method="S256",
            timeout=_TIMEOUT_SECONDS,
        ) as session:
            yield session
    except httpx2.HTTPStatusError as error:
        raise DeskError(f"{provider.title}'s sign-in service failed (HTTP {error.response.status_code}).") from None
    except (httpx2.HTTPError, ValueError) as error:
        raise DeskError(f"{provider.title}'s sign-in service cannot be used ({one_line(str(error), 200)}).") from None


def _endpoint(url: str, client: Client) -> str:
    url = url.replace("{tenant}", quote(client.tenant, safe=""))
    return client.authority.rstrip("/") + urlsplit(url).path if client.authority else url


def _grant(provider: Provider, client: Client, token: Mapping[str, Any]) -> Grant:
    if not (token.get("access_token") and token.get("refresh_token")):
        raise DeskError(f"{provider.title} gave no lasting token; allow the app offline access, and sign in again.")
    reuse = min(float(token.get("expires_in") or 0) / 2, _LONGEST_REUSE_SECONDS)
    return Grant(
        client=client,
        refresh_token=token["refresh_token"],
        access_token=token["access_token"],
        fresh_until=time.time() + reuse,
    )


def _said(error: AuthlibBaseError, *hidden: str) -> str:
    """Returns the provider's words without secrets, and without Microsoft's trace id, which differs at every try."""
    words = str(error.description or error.error).partition("Trace ID")[0]
    for secret in filter(None, hidden):
        words = words.replace(secret, "[secret]")
    return one_line(words, 300).rstrip(".")
