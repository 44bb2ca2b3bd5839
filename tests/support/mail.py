"""Real IMAP and SMTP servers on loopback, with certificates from an authority of their own."""

import base64
import grp
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from imapclient import IMAPClient

SECRET = "only-for-tests"
_DOVECOT_CONF = """
protocols = imap
listen = 127.0.0.1
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_login_user = {login_user}
default_internal_user = {internal_user}
default_internal_group = {internal_group}
first_valid_uid = 1
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password={secret} nodelay=y
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def toml_table(name, **keys):
    lines = [f"{key} = {value if isinstance(value, int | float) else repr(str(value))}" for key, value in keys.items()]
    return "\n".join([f"[{name}]", *lines, ""])


def _certify(folder):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")


class SmtpServer:
    """aiosmtpd's handler. `refusals` answers an address, `on_data` may answer the mail."""

    def __init__(self, folder, security):
        self.port = free_port()
        self.ca_file = folder / "ca.pem"
        self.security = security
        self.received = []
        self.refusals = {}
        self.on_data = None

    def settings(self, **changed):
        usual = {"host": "127.0.0.1", "port": self.port, "security": self.security, "ca_file": self.ca_file}
        return toml_table("smtp", **usual | {"username": "desk", "secret_env": "MAIL_SECRET"} | changed)

    async def auth_XOAUTH2(self, _server, arguments):
        is_right = base64.b64decode(arguments[1]).decode() == f"user=desk\1auth=Bearer {SECRET}\1\1"
        return AuthResult(success=is_right, handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, _session, envelope):
        answer = await self.on_data(server) if self.on_data else None
        if answer is None:
            self.received.append(envelope)
        return answer or "250 OK"


def _authenticate(_server, _session, _envelope, _mechanism, given):
    if (given.login, given.password) == (b"desk", SECRET.encode()):
        return AuthResult(success=True)
    return AuthResult(success=False, handled=False, message=f"535 5.7.8 Wrong password {given.password.decode()}")


@contextmanager
def smtp_server(folder, security="starttls", **options):
    _certify(folder)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "server.pem")
    server = SmtpServer(folder, security)
    tls = {
        "tls": {"ssl_context": context, "auth_require_tls": False},
        "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
        "none": {},
    }[security]
    controller = Controller(
        server, "127.0.0.1", server.port, ready_timeout=30, authenticator=_authenticate, **tls, **options
    )
    controller.start()
    try:
        yield server
    finally:
        controller.stop()


class Dovecot:
    def __init__(self, folder, program):
        self.folder = folder
        self.port, self.tls_port = free_port(), free_port()
        self._program = program
        self._process = None

    def start(self):
        self._process = subprocess.Popen([self._program, "-F", "-c", self.folder / "dovecot.conf"], process_group=0)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.tls_port)) == 0:
                    return
            time.sleep(0.02)
        pytest.fail("Dovecot did not start. Its configuration here is written for version 2.3.")

    def stop(self):
        # Its whole group, as the sessions would otherwise outlive it by half a minute.
        os.killpg(self._process.pid, signal.SIGTERM)
        self._process.wait()

    def settings(self, username, **changed):
        usual = {"host": "127.0.0.1", "port": self.tls_port, "ca_file": self.folder / "ca.pem", "poll_seconds": 1e-6}
        return toml_table("imap", **usual | {"username": username, "secret_env": "MAIL_SECRET"} | changed)

    @contextmanager
    def client(self, username):
        context = ssl.create_default_context(cafile=self.folder / "ca.pem")
        with IMAPClient("127.0.0.1", self.tls_port, ssl_context=context) as client:
            client.login(username, SECRET)
            yield client


@contextmanager
def dovecot():
    """Any login works with SECRET, and has a mailbox of its own."""
    program = shutil.which("dovecot") or shutil.which("dovecot", path="/usr/sbin")
    if not program:
        stop = pytest.fail if os.environ.get("REQUIRE_DOVECOT") else pytest.skip
        stop("Dovecot is not installed (apt-get install dovecot-imapd), so there is no IMAP server to test against.")
    is_root = os.getuid() == 0
    owner = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.getuid())
    # Not pytest's folder: this one holds Unix sockets, so its path must be short, and other users must pass through.
    with tempfile.TemporaryDirectory(prefix="dovecot-", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        folder.chmod(0o755)
        _certify(folder)
        (folder / "mail").mkdir()
        os.chown(folder / "mail", owner.pw_uid, owner.pw_gid)
        server = Dovecot(folder, program)
        conf = _DOVECOT_CONF.format(
            **vars(server),
            secret=SECRET,
            uid=owner.pw_uid,
            gid=owner.pw_gid,
            login_user="dovenull" if is_root else owner.pw_name,
            internal_user="dovecot" if is_root else owner.pw_name,
            internal_group="dovecot" if is_root else grp.getgrgid(owner.pw_gid).gr_name,
        )
        (folder / "dovecot.conf").write_text(conf)
        server.start()
        try:
            yield server
        finally:
            server.stop()
