import json
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from agents.language.download import FILES, REVISION
from desk.doctor import record, resources
from desk.doctor.checkup import checkup
from desk.home import Home
from tests.support import mail, stripe_api
from tests.support.messages_api import KEY, KEY_ENV, MessagesApi, error
from tickets import actors
from tickets.models import Escalation, Reason
from tickets.operations import review, work
from tickets.store import runners
from tickets.util import clock

WORDS_ONLY = "[knowledge]\nsearch_model = false\n"


@pytest.fixture
def desk(desk):
    desk.configure(WORDS_ONLY)
    return desk


def finding(desk, check):
    return next(found for found in checkup(Home(desk.home.path)) if found.check == check)


def fault(desk, check):
    found = finding(desk, check)
    assert found.state == "fault", found
    return found.detail


def faults(desk):
    return {found.check: found.detail for found in checkup(Home(desk.home.path)) if found.state == "fault"}


def test_a_new_desk_is_well_and_the_checkup_changes_nothing(desk):
    desk.mail("Where is my invoice?")
    head = desk.store.journal.head()
    done = desk.cli("doctor")
    assert (done.returncode, done.stderr) == (0, "")
    assert {line.split()[0] for line in done.stdout.splitlines()} == {"ok", "note"}
    assert "1 new ticket to work on" in done.stdout
    assert "No articles" in done.stdout
    assert desk.store.journal.head() == head


def test_one_fault_exits_1_and_hides_no_other(desk):
    desk.write("desk.toml", "[desk]\nadress = 'x'\n")
    with desk.store.transaction():
        desk.store.notices.post("imap", "The mailbox is \x1b[2J down.", is_fault=True)
    done = desk.cli("doctor")
    assert (done.returncode, done.stderr) == (1, "The desk is unwell: see settings, notices.\n")
    assert "line 2" in done.stdout
    assert "\x1b" not in done.stdout


def test_with_no_desk_it_says_how_to_make_one(desk, tmp_path):
    desk.home = Home(tmp_path / "nowhere")
    done = desk.cli("doctor")
    assert (done.returncode, done.stdout) == (1, "")
    assert "desk init" in done.stderr
    assert not desk.home.path.exists()


@pytest.mark.parametrize(
    ("name", "text", "check", "cause"),
    [
        ("workers/shipping.toml", "prompt = 'x'", "workers", "description is missing"),
        ("workers/billing.toml", "tools = ['abacus']", "workers", "abacus"),
        ("desk.toml", WORDS_ONLY + "[workers.biling]\nautonomy = 'observe'", "workers", "biling"),
        ("records/plans.csv", "who,plan\nana,pro\n", "records", "plans.csv"),
        ("procedures/a.toml", "worker = 'sales'\nexamples = ['x']\nreply = 'y'", "procedures", "a.toml, line 1"),
    ],
)
def test_a_bad_file_is_named_by_its_own_check(desk, name, text, check, cause):
    desk.write(name, text)
    found = faults(desk)
    assert list(found) == [check]
    assert cause in found[check]


def test_articles_are_counted_and_an_unreadable_one_is_named(desk):
    desk.write("knowledge/billing/refunds.md", "# Refunds\n\nWithin 30 days.")
    assert finding(desk, "help centre").detail == "1 article."
    desk.write("knowledge/internal/fees.mdx", "Waive it up to {{ site.limit }}.")
    desk.write("knowledge/soon.md", "---\ndraft: true\n---\nNot yet.")
    desk.write("knowledge/terms.pdf", "%PDF")
    assert finding(desk, "help centre").detail == (
        "2 articles, 1 of them internal. Left out, as it is a draft: soon.md. "
        "Left out, as it is not Markdown or HTML: terms.pdf. "
        "Includes and variables that were not found: site.limit in internal/fees.mdx."
    )
    (desk.home.path / "knowledge/gone.md").symlink_to("nowhere.md")
    assert "gone.md" in fault(desk, "help centre")


def test_a_missing_search_model_is_a_note_and_a_broken_one_a_fault(desk, tmp_path, monkeypatch):
    desk.configure("")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    assert resources.search_model(desk.home).startswith("Not here yet")
    model = tmp_path / "hub/models--Xenova--all-MiniLM-L6-v2"
    for name in (f"snapshots/{REVISION}/{file}" for file in FILES):
        (model / name).parent.mkdir(parents=True, exist_ok=True)
        (model / name).write_text("abc")
    assert f"delete {model}" in fault(desk, "search model")


def test_a_damaged_database_leaves_the_files_checked(desk, tmp_path):
    desk.home = Home(tmp_path / "damaged")
    desk.configure(WORDS_ONLY)
    desk.write("desk.db", "Not a database. " * 100).chmod(0o600)
    assert list(faults(desk)) == ["database"]
    assert finding(desk, "workers").state == "ok"


def test_a_changed_journal_is_a_fault_and_a_long_one_is_never_called_intact(desk, monkeypatch):
    desk.drafted()
    with desk.store.transaction():
        desk.store.db.execute("UPDATE events SET body = replace(body, 'scripted', 'other') WHERE seq = 2")
    assert fault(desk, "journal").startswith("Event 2")
    monkeypatch.setattr(record, "MOST_EVENTS_VERIFIED", 2)
    assert finding(desk, "journal").state == "note"


@pytest.mark.parametrize(
    ("modes", "state"),
    [
        ({".": 0o700, "desk.db": 0o666}, "ok"),
        ({".": 0o755}, "note"),
        ({".": 0o755, "desk.db": 0o644}, "fault"),
        ({".": 0o755, "desk.toml": 0o666}, "fault"),
        ({".": 0o755, "records": 0o755, "records/plans.csv": 0o644}, "fault"),
        ({".": 0o2770}, "fault"),
    ],
)
def test_permissions(desk, modes, state):
    desk.write("records/plans.csv", "email,plan\n")
    for name, mode in modes.items():
        (desk.home.path / name).chmod(mode)
    assert finding(desk, "permissions").state == state


def test_work_left_half_done_is_a_fault_only_while_no_service_runs(desk, monkeypatch):
    review.approve(desk.store, desk.drafted(), "sam")
    assert finding(desk, "tickets").state == "ok"
    desk.mail("Another question.", subject="Other")
    work.claim_next(desk.store, "a-dead-service", "local")
    later = clock.now() + timedelta(minutes=5)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert "#1, #2; start `desk run`" in fault(desk, "tickets")
    with runners.running(desk.store.locks, "service"):
        assert finding(desk, "tickets").state == "ok"
        assert finding(desk, "service").detail == "Running."


def test_only_the_escalations_that_a_fault_holds_are_unwell(desk):
    for reason in (Reason.SENSITIVE, Reason.MODEL_ERROR):
        desk.mail(f"About {reason}", subject=reason)
        claim = work.claim_next(desk.store, "test", "claude")
        work.hand_in(desk.store, claim, actors.ai("supervisor"), None, Escalation(reason=reason, detail="Because."))
    assert fault(desk, "tickets").endswith(": #2; mend that, then `desk retry`.")


def test_the_claude_engine_gets_a_call_for_each_role_and_its_key_is_never_shown(desk, monkeypatch):
    with MessagesApi() as api:
        api.attach(desk, monkeypatch, WORDS_ONLY)
        assert finding(desk, "engine").state == "ok"
        assert len(api.calls) == 4
        api.down = error(401, "authentication_error", f"Bad key {KEY}")
        refusal = fault(desk, "engine")
        assert "was refused" in refusal
        assert KEY not in refusal

        monkeypatch.delenv(KEY_ENV)
        assert KEY_ENV in fault(desk, "engine")
        with runners.running(desk.store.locks, "service"):
            assert finding(desk, "engine").state == "note"
        assert len(api.calls) == 5


def test_acting_alone_without_a_way_to_verify_senders_is_pointed_out(desk):
    alone = WORDS_ONLY + '[workers.billing]\nautonomy = "act_alone"\n'
    desk.configure(alone)
    assert "authserv_id" in resources.workers(desk.home)
    desk.configure(alone + '[supervisor]\nauthserv_id = "mx.example.com"\n')
    assert resources.workers(desk.home) == "billing (acts alone), technical, account."


def test_each_mail_server_is_tried(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", mail.SECRET)
    with mail.smtp_server(tmp_path) as server:
        nobody = mail.toml_table(
            "imap", host="127.0.0.1", port=mail.free_port(), username="a", secret_env="MAIL_SECRET"
        )
        desk.configure(WORDS_ONLY + server.settings() + nobody)
        assert list(faults(desk)) == ["imap"]
        monkeypatch.delenv("MAIL_SECRET")
        assert "MAIL_SECRET" in fault(desk, "smtp")


def test_each_connector_has_a_line_of_its_own(desk, monkeypatch):
    command = json.dumps([sys.executable, str(Path(mail.__file__).with_name("crm_server.py"))])
    server = f'worker = "account"\ncommand = {command}\ncustomer_argument = "email"\n'
    servers = f'[mcp.crm]\n{server}tools = ["account"]\n[mcp.old]\n{server}tools = ["abacus"]\n'
    monkeypatch.setenv(stripe_api.KEY_ENV, stripe_api.KEY)
    with stripe_api.StripeApi() as stripe:
        desk.configure(WORDS_ONLY + stripe.settings() + servers)
        found = {found.check: found for found in checkup(desk.home)}
        assert [found[check].state for check in ("stripe", "mcp.crm", "mcp.old")] == ["ok", "ok", "fault"]
        assert "abacus" in found["mcp.old"].detail
        monkeypatch.setenv(stripe_api.KEY_ENV, "a-wrong-dummy-key")
        assert "a-wrong-dummy-key" not in fault(desk, "stripe")
        assert stripe.posts == []
