"""What IMAP and SMTP share: the secret, verified TLS, and sentences for what goes wrong."""

import base64
import os
import shlex
import socket
import ssl
import subprocess
from pathlib import Path

from tickets.mail.settings import ServerSettings
from tickets.util.errors import DeskError
from tickets.util.text import one_line

TIMEOUT_SECONDS = 60


class NoSecret(DeskError):
    """This process cannot get the secret. The service's may."""


class ServicesSecret(NoSecret):
    """The secret is meant for the service alone, so lacking it is no fault in any other process."""


def secret(settings: ServerSettings, desk_folder: Path) -> str:
    """Empty for a server that takes no login."""
    if settings.signs_in:
        return _access_token(settings, desk_folder)
    if settings.secret_command:
        return _printed_by(settings.secret_command)
    if settings.secret_env and not os.environ.get(settings.secret_env):
        raise ServicesSecret(
            f"The variable {settings.secret_env}, which holds the secret for {settings.host}, is not set."
        )
    return os.environ.get(settings.secret_env, "").strip("\r\n")


def _access_token(settings: ServerSettings, desk_folder: Path) -> str:
    from tickets.mail.transport import oauth, tokens  # The OAuth library is slow to import.

    try:
        return oauth.access_token(settings, tokens.TokenFile(desk_folder, settings))
    except tokens.NotOurs as error:
        raise ServicesSecret(str(error)) from None
    except DeskError as error:
        raise NoSecret(str(error)) from None
    except OSError as error:
        raise NoSecret(f"The sign-in in {tokens.FOLDER}/ cannot be used: {error.strerror}.") from None


def _printed_by(command: str) -> str:
    # Neither its arguments nor its output go into a message, since either may hold a secret.
    try:
        program, *arguments = (os.path.expanduser(word) for word in shlex.split(command))  # noqa: PTH111
        done = subprocess.run(
            [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_SECONDS, check=False
        )
    except ValueError:
        raise NoSecret("secret_command is not a command; check its quotation marks.") from None
    except OSError as error:
        raise NoSecret(f"secret_command cannot be run: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise NoSecret(f"secret_command did not finish in {TIMEOUT_SECONDS} seconds.") from None
    first_line = done.stdout.decode(errors="replace").partition("\n")[0].strip("\r")
    if done.returncode or not first_line:
        fault = f"exited with status {done.returncode}" if done.returncode else "printed nothing"
        raise NoSecret(f"secret_command {fault}; run it by hand to see why.")
    return first_line


def tls(settings: ServerSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=Path(settings.ca_file).expanduser() if settings.ca_file else None)
    except OSError as error:
        raise DeskError(f"ca_file {settings.ca_file} cannot be read as a certificate: {error.strerror}.") from error


def sasl(settings: ServerSettings, secret: str) -> str:
    """What XOAUTH2 or PLAIN sends."""
    if settings.auth != "password":
        return f"user={settings.username}\1auth=Bearer {secret}\1\1"
    return f"\0{settings.username}\0{secret}"


def in_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def said(settings: ServerSettings, words: object, secret: str) -> str:
    """A server's words, without the secret, which some repeat."""
    text = words.decode(errors="replace") if isinstance(words, bytes) else str(words)
    for form in (in_base64(sasl(settings, secret)), in_base64(secret), secret) if secret else ():
        text = text.replace(form, "[secret]")
    return one_line(text, 300).rstrip(".")


def trouble(settings: ServerSettings, error: Exception, secret: str) -> str:
    """Completes "The server ..."."""
    match error:
        case ssl.SSLCertVerificationError():
            return f"has a certificate that cannot be trusted ({error.verify_message.rstrip('.')})"
        case ssl.SSLError() if "WRONG_VERSION" in str(error):
            return "does not speak TLS on this port; check `port` and `security`"
        case socket.gaierror():
            return "cannot be found; check `host`"
        case TimeoutError():
            return "did not answer in time"
        case OSError() if error.strerror:
            return f"cannot be reached ({error.strerror})"
    return f"failed ({said(settings, error, secret)})"
