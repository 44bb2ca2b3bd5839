import csv
import json
import mailbox
import shutil
import stat
import threading
from contextlib import closing

import pytest

from desk.export import export
from desk.home import Home
from tests.support import audit
from tests.support.desk import SETTINGS, Desk
from tickets.audit.backup import back_up
from tickets.audit.erase import erase
from tickets.audit.verify import verify
from tickets.importers.run import import_paths
from tickets.models import Arrival, Mail
from tickets.operations import intake, review, triage
from tickets.store import Store
from tickets.util.errors import DeskError


@pytest.fixture
def second(tmp_path):
    home = Home(tmp_path / "second")
    home.create(SETTINGS)
    with home.open() as store:
        yield Desk(home, store)


def test_a_restored_backup_is_the_desk_as_it_was_and_carries_on(desk, tmp_path):
    audit.refunded(desk)
    backup, head, history = tmp_path / "backup.db", desk.store.journal.head()[1], desk.events()
    assert head.hex() in desk.cli("backup", backup).stdout
    desk.mail("After the backup.")
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.glob("*backup*")] == [
        ("backup.db", 0o600)
    ]
    home = Home(tmp_path / "restored")
    home.path.mkdir()
    shutil.copy(backup, home.database)
    with home.open() as store:
        restored = Desk(home, store)
        assert (restored.events(), store.journal.head()[1], store.db.journal_mode) == (history, head, "wal")
        assert restored.follow_up(1, "Thank you.") == 1
        assert verify(store, head).damage == []


def test_backups_taken_under_a_writer_are_all_sound(desk, tmp_path):
    stop, wrote = threading.Event(), threading.Semaphore(0)

    def write():
        with desk.home.open() as store:
            while not stop.is_set():
                audit.refunded(Desk(desk.home, store))
                wrote.release()

    writer = threading.Thread(target=write)
    writer.start()
    heads = []
    try:
        for number in range(5):
            assert wrote.acquire(timeout=60)
            heads.append(back_up(desk.store, tmp_path / f"{number}.db")[1])
    finally:
        stop.set()
        writer.join()
    for number, head in enumerate(heads):
        with Store(tmp_path / f"{number}.db") as copy:
            assert verify(copy, head).damage == verify(desk.store, head).damage == []


def test_a_backup_replaces_only_a_backup(desk, tmp_path):
    back_up(desk.store, tmp_path / "backup.db")
    desk.mail("Hello")
    assert back_up(desk.store, tmp_path / "backup.db")[0] == 1
    for name in ("desk.db", "desk.db-wal", "desk.db-shm", "desk.toml", "outbox", "missing/backup.db"):
        with pytest.raises(DeskError, match=name):
            back_up(desk.store, desk.home.path / name)
    assert (desk.home.settings_file.read_text(), verify(desk.store).damage) == (SETTINGS, [])


def conversations(desk):
    """What has to survive an export and an import."""
    kept = []
    for ticket in desk.store.tickets.where("merged_into IS NULL AND subject != '' ORDER BY id"):
        messages = [
            (m.direction, m.sender, m.text, m.cc, m.automated, m.message_id, m.date.replace(microsecond=0))
            for m in desk.store.messages.conversation(ticket.id)
        ]
        added = desk.events(ticket.id, "message_added")
        files = [
            (file["name"], data)
            for fields in (entry.fields for entry in added)
            for file, data in zip(fields["mail"].get("attachments", []), fields["files"], strict=True)
        ]
        kept.append((ticket.subject, ticket.customer, ticket.status, messages, files))
    return kept


@pytest.mark.parametrize("ending", ["jsonl", "mbox"])
def test_import_reads_an_export_back(desk, second, tmp_path, ending):
    dated = {"Date": "Mon, 02 Mar 2026 09:14:00 +0100"}
    body = "Charged twice – für €49.\nFrom Monday on, I mean."
    audit.refunded(desk, body, subject="Zwölf", Cc="bo@example.net", files={"a.png": bytes(range(256))}, **dated)
    triage.add_note(desk.store, 1, "sam", "From the logs:\n>From there too.")
    triage.close(desk.store, desk.mail("Sorted.", sender="cy@example.net", **dated), "sam")
    for subject in ("One", "Two"):
        desk.mail(f"Mail {subject}", subject=subject, sender="di@example.net", **dated)
    triage.merge(desk.store, 4, 3, "sam")
    desk.mail("I am away.", sender="ed@example.net", Auto_Submitted="auto-replied", **dated)
    intake.receive(desk.store, desk.config.desk, Arrival(Mail(subject="A row", text="With no sender.")))
    desk.mail("Forget me.", sender="fay@example.net")
    erase(desk.store, desk.home.outbox, "fay@example.net", "sam")
    target = tmp_path / f"all.{ending}"

    assert export(desk.store, target) == (5, 8)
    report = import_paths(second.store, second.config.desk, [target])
    assert (report.tickets, report.messages, report.rejected) == (5, 8, [])
    assert conversations(second) == conversations(desk)
    assert import_paths(second.store, second.config.desk, [target]).messages == 0


def test_other_programs_read_the_mbox(desk, tmp_path):
    audit.refunded(desk, "Hello.\n\nFrom Ana")
    export(desk.store, tmp_path / "all.mbox")
    with closing(mailbox.mbox(tmp_path / "all.mbox")) as box:
        assert [message["Subject"] for message in box] == ["Help", "Re: Help"]


def test_what_was_erased_from_a_ticket_is_not_exported(desk, tmp_path):
    audit.arrive(desk, "Hello.", files={"list.csv": b"bo@example.net,1", "a.png": b"PNG"})
    erase(desk.store, desk.home.outbox, "bo@example.net", "sam")
    export(desk.store, tmp_path / "all.jsonl")
    (message,) = json.loads((tmp_path / "all.jsonl").read_text())["messages"]
    assert [(file["name"], file["data"]) for file in message["attachments"]] == [("a.png", "UE5H")]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\n=1", "＝1", "\u00a0=1"])
def test_no_cell_becomes_a_formula(desk, tmp_path, text):
    row = Mail(sender="=a@example.org", subject=text, text=f'{text},"\n')
    intake.receive(desk.store, desk.config.desk, Arrival(row))
    triage.tag(desk.store, 1, "sam", [text])
    export(desk.store, tmp_path / "all.csv")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        (cells,) = csv.DictReader(file)
    assert cells["body"] == f"'{row.text}"
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in cells.values())


def test_the_export_command(desk, tmp_path):
    audit.refunded(desk)
    assert "1 ticket with 2 messages" in desk.cli("export", tmp_path / "all.CSV").stdout
    refused = desk.cli("export", tmp_path / "all.xlsx")
    assert (refused.returncode, ".jsonl, .mbox or .csv" in refused.stderr) == (1, True)
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.glob("*all*")] == [("all.CSV", 0o600)]


def test_an_export_replaces_no_file(desk):
    desk.mail("Hello")
    records = desk.write("records/charges.csv", "email,id\n")
    refused = desk.cli("export", records)
    assert (refused.returncode, "exists" in refused.stderr, records.read_text()) == (1, True, "email,id\n")


@pytest.mark.parametrize("ending", ["jsonl", "mbox"])
def test_a_desk_knows_its_own_export(desk, second, tmp_path, ending):
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"id": "70", "from": "q@example.org", "body": "Why?"}\n{"body": "How?", "reply": "So."}\n')
    import_paths(desk.store, desk.config.desk, [rows])
    triage.add_note(desk.store, 1, "sam", "Rang them.")
    audit.send(desk, review.edit(desk.store, 1, "sam", "Because.").id)
    target = tmp_path / f"all.{ending}"
    export(desk.store, target)
    report = import_paths(desk.store, desk.config.desk, [target])
    assert (report.messages, report.duplicates, report.rejected) == (0, 5, [])
    erase(desk.store, desk.home.outbox, "q@example.org", "sam")
    assert import_paths(desk.store, desk.config.desk, [target]).messages == 0
    second.mail("Another desk's first event.")
    assert import_paths(second.store, second.config.desk, [target]).messages == 5
    assert verify(desk.store).damage == verify(second.store).damage == []


def test_a_restored_desk_leaves_earlier_replies_in_the_outbox(second, tmp_path):
    back_up(second.store, tmp_path / "backup.db")
    audit.send(second, second.drafted(sender="bo@example.net", text="Reply to Bo"))
    with Store(tmp_path / "backup.db") as store:
        restored = Desk(second.home, store)
        audit.send(restored, restored.drafted(sender="cy@example.net", text="Reply to Cy"))
        assert [path.read_text().split()[-1] for path in restored.outbox()] == ["Bo", "Cy"]
        erase(store, restored.home.outbox, "cy@example.net", "sam")
        assert [path.read_text().split()[-1] for path in restored.outbox()] == ["Bo"]


def test_a_case_file_makes_its_folder(desk, tmp_path):
    desk.mail("Hello")
    folder = tmp_path / "cases" / "march"
    assert desk.cli("audit", "export", 1, "--into", folder).returncode == 0
    assert sorted(path.name for path in folder.iterdir()) == ["case-1.html", "case-1.json"]
    assert "could not be made" in desk.cli("audit", "export", 1, "--into", folder / "case-1.html").stderr
