from datetime import timedelta

import pytest

from desk.doctor import library, record
from desk.doctor.checkup import checkup
from desk.home import Home
from tests.support.messages_api import KEY, KEY_ENV, MessagesApi, error
from tickets import actors, clock
from tickets.models import Escalation, Reason
from tickets.operations import review, work
from tickets.store import runners

WORDS_ONLY = "[knowledge]\nsearch_model = false\n"


@pytest.fixture
def desk(desk):
    desk.configure(WORDS_ONLY)
    return desk


def findings(desk):
    return {finding.check: finding for finding in checkup(Home(desk.home.path))}


def faults(desk):
    return {check: finding.detail for check, finding in findings(desk).items() if finding.state == "fault"}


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
    desk.write("knowledge/empty.md", "\n")
    assert findings(desk)["help centre"].detail == "1 article."
    (desk.home.path / "knowledge/gone.md").symlink_to("nowhere.md")
    assert "gone.md" in faults(desk)["help centre"]


def test_a_missing_search_model_is_a_note_and_a_broken_one_a_fault(desk, tmp_path, monkeypatch):
    desk.configure("")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    assert library.search_model(desk.home).startswith("Not here yet")
    model = tmp_path / "hub/models--Xenova--all-MiniLM-L6-v2"
    for name in ("refs/main", "snapshots/abc/onnx/model_quantized.onnx", "snapshots/abc/tokenizer.json"):
        (model / name).parent.mkdir(parents=True, exist_ok=True)
        (model / name).write_text("abc")
    assert f"delete {model}" in faults(desk)["search model"]


def test_a_damaged_database_leaves_the_files_checked(desk, tmp_path):
    desk.home = Home(tmp_path / "damaged")
    desk.configure(WORDS_ONLY)
    desk.write("desk.db", "Not a database. " * 100).chmod(0o600)
    assert list(faults(desk)) == ["database"]
    assert findings(desk)["workers"].state == "ok"


def test_a_changed_journal_is_a_fault_and_a_long_one_is_never_called_intact(desk, monkeypatch):
    desk.drafted()
    with desk.store.transaction():
        desk.store.db.execute("UPDATE events SET body = replace(body, 'scripted', 'other') WHERE seq = 2")
    assert faults(desk)["journal"].startswith("Event 2")
    monkeypatch.setattr(record, "MOST_EVENTS_VERIFIED", 2)
    assert findings(desk)["journal"].state == "note"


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
    assert findings(desk)["permissions"].state == state


def test_work_left_half_done_is_a_fault_only_while_no_service_runs(desk, monkeypatch):
    review.approve(desk.store, desk.drafted(), "sam")
    assert faults(desk) == {}
    desk.mail("Another question.", subject="Other")
    work.claim_next(desk.store, "a-dead-service", "local")
    later = clock.now() + timedelta(minutes=5)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert "#1, #2; start `desk run`" in faults(desk)["tickets"]
    with runners.running(desk.store.locks, "service"):
        assert faults(desk) == {}
        assert findings(desk)["service"].detail == "Running."


def test_only_the_escalations_that_a_fault_holds_are_unwell(desk):
    for reason in (Reason.SENSITIVE, Reason.MODEL_ERROR):
        desk.mail(f"About {reason}", subject=reason)
        claim = work.claim_next(desk.store, "test", "claude")
        work.hand_in(desk.store, claim, actors.ai("supervisor"), None, Escalation(reason=reason, detail="Because."))
    assert faults(desk)["tickets"].endswith(": #2; mend that, then `desk retry`.")


def test_the_claude_engine_gets_one_call_and_its_key_is_never_shown(desk, monkeypatch):
    with MessagesApi() as api:
        api.attach(desk, monkeypatch, WORDS_ONLY)
        assert findings(desk)["engine"].state == "ok"
        assert len(api.calls) == 1
        api.down = error(401, "authentication_error", f"Bad key {KEY}")
        assert "was refused" in faults(desk)["engine"]
        assert KEY not in str(findings(desk))

        monkeypatch.delenv(KEY_ENV)
        assert KEY_ENV in faults(desk)["engine"]
        with runners.running(desk.store.locks, "service"):
            assert findings(desk)["engine"].state == "note"
        assert len(api.calls) == 3


def test_acting_alone_without_a_way_to_verify_senders_is_pointed_out(desk):
    alone = WORDS_ONLY + '[workers.billing]\nautonomy = "act_alone"\n'
    desk.configure(alone)
    assert "authserv_id" in library.workers(desk.home)
    desk.configure(alone + '[supervisor]\nauthserv_id = "mx.example.com"\n')
    assert library.workers(desk.home) == "billing (acts alone), technical, account."
