import json
import stat
import subprocess
import sys
import tomllib

import pytest

from desk.config import Config
from desk.reference import commented_settings
from tests.support.desk import eml


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "desk", *map(str, arguments)], capture_output=True, text=True)


def assert_one_sentence(done, words):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert words in done.stderr


def test_init_makes_a_private_desk_and_never_overwrites(tmp_path):
    home = tmp_path / "new"
    assert "Next:" in run("--home", home, "init").stdout
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    (home / "desk.toml").write_text("# mine")
    assert_one_sentence(run("--home", home, "init", "--demo"), "already a desk")
    assert (home / "desk.toml").read_text() == "# mine"


def test_the_commented_settings_are_the_defaults_with_or_without_their_comment_marks():
    text, new_desk = commented_settings(), Config.model_validate({"desk": {"html_replies": True}})
    assert Config.model_validate(tomllib.loads(text)) == new_desk
    tables = [table for table in text.split("\n\n")[1:] if ".NAME" not in table.partition("\n")[0]]
    lines = [line.removeprefix("# ") for line in "\n".join(tables).splitlines() if not line.endswith("...")]
    assert Config.model_validate(tomllib.loads("\n".join(lines))) == new_desk


def test_a_mail_goes_the_whole_way(desk, tmp_path):
    desk.write("knowledge/invoices.md", "# Download an invoice\n\nYour invoices are under Settings > Billing.")
    desk.write("knowledge/password.md", "# Reset a password\n\nChoose Forgot password on the sign-in page.")
    (tmp_path / "a.eml").write_bytes(eml("Where can I download my invoice?", subject="Invoice"))
    assert desk.json("import", tmp_path / "a.eml") == {"tickets": 1, "messages": 1, "duplicates": 0, "rejected": []}
    assert desk.cli("run", "--once").returncode == 0

    ticket = desk.json("show", 1)
    assert (ticket["status"], ticket["workers"], ticket["escalation"]) == ("review", ["billing"], None)
    assert ticket["draft"]["sources"] == ["invoices.md"]
    assert ticket["messages"][0]["from"] == ticket["customer"] == "ana@example.org"

    assert "outbox" in desk.cli("approve", 1).stdout
    assert b"Settings > Billing" in desk.outbox()[0].read_bytes()
    (listed,) = desk.json("list", "status:waiting")
    assert "messages" not in listed
    kinds = [event["kind"] for event in desk.json("replay", 1)]
    assert [kind for kind in kinds if kind in ("planned", "found", "reviewed", "approved", "sent")] == [
        "planned", "found", "reviewed", "approved", "sent",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["show", 9], "There is no ticket 9."), (["approve", 1], "no draft"), ([], "needs a terminal")],
)
def test_a_mistake_gets_one_sentence(desk, arguments, words):
    desk.mail("Hello?")
    assert_one_sentence(desk.cli(*arguments), words)


def test_no_desk_a_misspelt_setting_and_wrong_usage(desk, tmp_path):
    assert_one_sentence(run("--home", tmp_path / "nothing", "list"), "desk init")
    assert desk.cli("show").returncode == 2
    desk.configure("[supervisor]\nmax_round = 3")
    assert_one_sentence(desk.cli("run", "--once"), "line 4: supervisor.max_round is not a known key; did you mean")


def test_the_demo_keeps_out_of_a_real_desk(desk):
    assert_one_sentence(desk.cli("demo", "--reset"), "holds a real desk")
    assert desk.home.database.exists()


def test_escape_sequences_in_mail_never_reach_the_terminal(desk):
    desk.mail("Hi \x1b]52;c;aGk=\x07 \x9b2J", subject="=?utf-8?q?=1B[2J?=")
    for arguments in (["list"], ["show", 1], ["replay", 1], ["show", 1, "--json"]):
        done = desk.cli(*arguments)
        assert "2J" in done.stdout
        assert not set(done.stdout) & set("\x1b\x07\x9b")
    assert "\x1b]52" in json.loads(done.stdout)["messages"][0]["text"]
