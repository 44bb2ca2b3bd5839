"""`desk init --guided`, answered line by line."""

import os
import pty
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from desk.home import Home
from desk.setup import guided
from tests.support import mail as servers


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "support")


def answer(home, *lines):
    command = click.command()(lambda: guided.run(home, None, click.echo))
    return CliRunner().invoke(command, input="\n".join(lines) + "\n", catch_exceptions=False)


def test_wrong_answers_are_asked_again_and_the_servers_are_tried(home, tmp_path, monkeypatch):
    (tmp_path / "docs/billing").mkdir(parents=True)
    (tmp_path / "docs/billing/refunds.md").write_text("# Refunds\n\nWithin 30 days.")
    with servers.dovecot() as imap, servers.smtp_server(tmp_path) as smtp:
        (tmp_path / "both.pem").write_text((imap.folder / "ca.pem").read_text() + smtp.ca_file.read_text())
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "both.pem"))
        hosts = [f"127.0.0.1:{imap.tls_port}", f"127.0.0.1:{smtp.port}", "desk"]
        said = answer(
            home,
            *["help", "help@example.com", 'Zoë\'s "Shop"'],
            *["other", "imap://x", *hosts, "wrong", "n"],
            *["other", *hosts, servers.SECRET],
            *["claude", str(tmp_path / "nowhere"), "help/articles", str(tmp_path / "docs")],
        ).output
    assert said.count("refused the login") == said.count("takes the login") == 2
    assert said.count("is not a folder with articles") == 2
    assert "Set DESK_MAIL_PASSWORD" in said and "Set ANTHROPIC_API_KEY" in said
    config = Home(home.path).config
    assert (config.desk.address, config.desk.name, config.engine.kind) == (
        "help@example.com",
        'Zoë\'s "Shop"',
        "claude",
    )
    assert (config.imap.port, config.smtp.secret_env) == (imap.tls_port, "DESK_MAIL_PASSWORD")
    assert (home.path / "knowledge/billing/refunds.md").exists()
    assert servers.SECRET not in home.settings_file.read_text() and "DESK_MAIL_PASSWORD" not in os.environ


def test_a_provider_is_one_answer(home):
    said = answer(home, "help@example.com", "", "Microsoft", "", "", "n").output
    assert (home.config.smtp.host, home.config.imap.auth) == ("smtp.office365.com", "microsoft")
    assert home.config.supervisor.authserv_id == "microsoft"
    assert "Run `desk login`" in said


def test_stopping_halfway_leaves_nothing(home):
    assert answer(home, "help@example.com").exit_code == 1
    assert not home.path.exists()


def test_it_asks_only_at_a_terminal(home):
    command = [sys.executable, "-m", "desk", "--home", home.path, "init", "--guided"]
    refused = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (refused.returncode, "need a terminal" in refused.stderr) == (1, True)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"help@example.com\n\n\n\n\n")
    subprocess.run(command, stdin=terminal, capture_output=True, check=True)
    os.close(keyboard), os.close(terminal)
    assert home.config.desk.address == "help@example.com"
