"""`desk login` and the tokens that it keeps, against a fake authority, Dovecot and aiosmtpd."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from urllib.parse import parse_qsl, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from desk.service.fetching import Fetcher
from desk.service.sending import Sender, SendResult
from tests.support import mail as servers
from tests.support.authority import authority
from tickets.mail.transport import access, oauth
from tickets.mail.transport.tokens import Client, TokenFile
from tickets.operations import review


@pytest.fixture(scope="module")
def imap():
    with servers.dovecot() as server:
        yield server


@pytest.fixture
def smtp(tmp_path):
    with servers.smtp_server(tmp_path) as server:
        yield server


@pytest.fixture
def fake():
    with authority() as running:
        yield running


@pytest.fixture
def connect(desk, imap, smtp):
    def connect(auth):
        desk.configure(imap.settings("desk", auth=auth, secret_env="") + smtp.settings(auth=auth, secret_env=""))

    connect("microsoft")
    return connect


def start_login(desk, *flags):
    """Returns the running command, and the address that it asks a person to open."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    login = subprocess.Popen(desk.command("login", *flags), text=True, **pipes)
    return login, next(line.strip() for line in login.stdout if line.startswith("http"))


def sign_in(desk, fake):
    attempt = oauth.SignIn(desk.config.imap, Client(id="app", tenant="example.com", authority=fake.url), 1)
    file = TokenFile(desk.home.path, desk.config.imap)
    file.prepare()
    file.write(attempt.finish(dict(parse_qsl(urlsplit(fake.consent(attempt.url)).query))))


def test_over_ssh_the_redirect_is_pasted(desk, connect, fake):
    login, address = start_login(desk, "--client-id", "app", "--tenant", "example.com", "--authority", fake.url)
    redirect = fake.consent(address)
    login.stdin.write(redirect.replace("state=", "state=old") + "\n")
    login.stdin.flush()
    assert any("not where this sign-in ended" in line for line in login.stdout)
    out, errors = login.communicate(redirect + "\n")
    assert (login.returncode, errors, out.count("takes the login")) == (0, "", 2)
    assert [request["path"] for request in fake.requests] == ["/example.com/oauth2/v2.0/token"]
    assert "offline_access" in fake.asked["scope"]
    (holder,) = [p for p in desk.home.path.rglob("*") if p.is_file() and fake.refresh_token.encode() in p.read_bytes()]
    assert (holder.stat().st_mode & 0o777, holder.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_on_a_desktop_the_browser_comes_back_and_the_app_is_remembered(desk, connect, fake, monkeypatch):
    connect("google")
    sign_in(desk, fake)
    monkeypatch.setenv("DESK_OAUTH_CLIENT_SECRET", "hush")
    monkeypatch.setattr(fake, "requests", [])
    login, address = start_login(desk, "default", "--authority", fake.url)
    build_opener(ProxyHandler({})).open(fake.consent(address)).close()
    assert login.communicate()[1] == ""
    assert (fake.asked["access_type"], fake.asked["scope"]) == ("offline", "https://mail.google.com/")
    assert (fake.requests[0]["client_id"], fake.requests[0]["client_secret"]) == ("app", "hush")


@pytest.mark.parametrize("rotates", [True, False])
def test_threads_that_renew_at_once_never_spend_a_refresh_token_twice(desk, connect, fake, rotates):
    fake.lifetime, fake.rotates = 0, rotates
    sign_in(desk, fake)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(access.secret, [desk.config.imap, desk.config.smtp] * 3, [desk.home.path] * 6)
    assert set(found) == {servers.SECRET}
    assert len(fake.requests) == 7


def test_a_fresh_token_is_reused_and_an_outage_loses_no_sign_in(desk, connect, fake):
    fake.lifetime = 0
    sign_in(desk, fake)
    fake.outage = 503
    with pytest.raises(access.NoSecret, match="HTTP 503"):
        access.secret(desk.config.imap, desk.home.path)
    fake.outage, fake.lifetime = None, 3600
    assert [access.secret(desk.config.imap, desk.home.path) for _ in range(3)] == [servers.SECRET] * 3
    assert len(fake.requests) == 3


async def test_a_revoked_token_raises_banners_and_holds_the_reply(desk, connect, fake, smtp):
    fake.lifetime = 0
    sign_in(desk, fake)
    fake.refresh_token = None
    approval = review.approve(desk.store, desk.drafted(), "kim")
    async with aclosing(Fetcher(desk.home)) as fetcher:
        await fetcher.fetch_due()
    await Sender(desk.home, desk.store, "test").deliver_due()
    incoming, outgoing = (notice.text for notice in desk.store.notices.all())
    assert incoming == (
        "No mail is coming in. The sign-in of desk was revoked or has expired; run `desk login`."
        " Microsoft says: Token [secret] is revoked."
    )
    assert "replies are held" in outgoing and "run `desk login`" in outgoing
    sign_in(desk, fake)
    desk.store.db.execute("UPDATE approvals SET release_at = 0")
    desk.store.db.conn.commit()
    assert (await Sender(desk.home, desk.store, "test").deliver(approval.id)).outcome is SendResult.MAILED
    assert len(smtp.received) == 1


async def test_another_user_leaves_the_reply_to_the_service(desk, connect, fake, monkeypatch):
    sign_in(desk, fake)
    approval = review.approve(desk.store, desk.drafted(), "kim")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    delivery = await Sender(desk.home, desk.store, "test").deliver(approval.id)
    assert delivery.outcome is SendResult.LEFT
    assert "who ran `desk login`" in delivery.detail


def test_a_refusal_in_the_browser_is_told(desk, connect, fake):
    attempt = oauth.SignIn(desk.config.imap, Client(id="app", authority=fake.url), 1)
    with pytest.raises(oauth.DeskError, match="did not sign you in: access_denied"):
        attempt.finish({"error": "access_denied"})


def test_a_token_file_that_others_could_write_is_not_used(desk, connect, fake):
    sign_in(desk, fake)
    (file,) = (desk.home.path / "tokens").glob("*.json")
    file.chmod(0o660)
    with pytest.raises(access.NoSecret, match="not signed in"):
        access.secret(desk.config.imap, desk.home.path)
