"""A database that cannot be used gets one plain sentence, and is left no worse than it was."""

import grp
import os
import resource
import shutil
import stat
import subprocess
from contextlib import closing

import pytest
from sqlite_utils.utils import sqlite3

from desk.home import Home
from tests.support import audit
from tests.support.desk import SETTINGS, Desk, eml
from tickets.audit.backup import back_up
from tickets.audit.erase import erase
from tickets.audit.verify import verify
from tickets.store import runners
from tickets.store.faults import StoreFault


@pytest.fixture
def closed(tmp_path):
    """A desk with a history, which no connection has open."""
    home = Home(tmp_path / "desk")
    home.create(SETTINGS + "[knowledge]\nsearch_model = false\n")
    with home.open() as store:
        audit.refunded(Desk(home, store))
    return Desk(home, None)


@pytest.fixture
def mail(tmp_path):
    path = tmp_path / "new.eml"
    path.write_bytes(eml("A long mail. " * 20_000))
    return path


def refusal(done):
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def run(desk, *arguments, before=(), **options):
    return subprocess.run([*before, *desk.command(*arguments)], capture_output=True, text=True, **options)


def test_a_full_database_loses_nothing_and_carries_on_when_there_is_room(desk):
    desk.mail("The first.")
    desk.store.db.execute("PRAGMA max_page_count = 1")  # It cannot go below the present size, so this means "no more".
    with pytest.raises(StoreFault, match=r"desk\.db is full; free some space"):
        desk.mail("A long mail. " * 20_000)
    desk.store.db.execute("PRAGMA max_page_count = 100000")
    assert desk.mail("The second.", subject="Other") == 2
    assert verify(desk.store).damage == []


def test_a_disk_that_takes_no_more(closed, mail, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    assert "neither full nor failing" in refusal(run(closed, "import", mail, preexec_fn=limit))
    assert "backup.db" in refusal(run(closed, "backup", tmp_path / "backup.db", preexec_fn=limit))
    assert list(tmp_path.glob("*backup*")) == []
    assert closed.json("import", mail)["tickets"] == 1
    assert closed.cli("audit", "verify").returncode == 0


def bound_by_permissions():
    if os.geteuid() != 0:
        return []
    if not shutil.which("setpriv"):
        pytest.skip("Nothing is read-only for root, and there is no setpriv to give that power up.")
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


@pytest.mark.parametrize("pattern", ["desk.db", "**/*"], ids=["the database", "the whole desk"])
def test_a_read_only_desk(closed, mail, pattern):
    modes = {path: path.stat().st_mode for path in closed.home.path.glob(pattern)}
    before = closed.home.database.read_bytes()
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    assert "read-only" in refusal(run(closed, "import", mail, before=bound_by_permissions()))
    assert closed.home.database.read_bytes() == before
    for path, mode in modes.items():
        path.chmod(mode)
    assert run(closed, "import", mail, before=bound_by_permissions()).returncode == 0


def overwrite_table(path, table):
    with closing(sqlite3.connect(path)) as connection:
        ((page,),) = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,))
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def foreign(path):
    path.unlink()
    change(path, "CREATE TABLE recipes (name)")


NEWER = "INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES ('desk', '9999_future', '')"
UNUSABLE = {
    "not a database": (lambda path: path.write_bytes(b"Dear diary, " * 500), "damaged"),
    "cut short": (lambda path: os.truncate(path, 10_000), "damaged"),
    "a page overwritten": (lambda path: overwrite_table(path, "events"), "damaged"),
    "a table dropped": (lambda path: change(path, "DROP TABLE events"), "damaged"),
    "another program's": (foreign, "some other program's"),
    "from a newer version": (lambda path: change(path, NEWER), "newer version of desk; upgrade"),
}


@pytest.mark.parametrize(("spoil", "words"), UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_database_is_named_and_left_as_it_is(closed, mail, spoil, words):
    spoil(closed.home.database)
    before = closed.home.database.read_bytes()
    assert words in refusal(closed.cli("import", mail))
    verified = closed.cli("audit", "verify")
    assert (verified.returncode, words in verified.stderr, "Traceback" in verified.stderr) == (1, True, False)
    assert closed.home.database.read_bytes() == before


def test_a_damaged_desk_does_not_replace_a_good_backup(closed, tmp_path):
    backup = tmp_path / "backup.db"
    with closed.home.open() as store:
        back_up(store, backup)
    good = backup.read_bytes()
    overwrite_table(closed.home.database, "drafts")
    with closed.home.open() as store, pytest.raises(StoreFault, match=r"desk\.db is damaged"):
        back_up(store, backup)
    assert backup.read_bytes() == good


@pytest.mark.parametrize("umask", [0o000, 0o077], ids=oct)
@pytest.mark.parametrize("shared", [False, True], ids=["private", "shared"])
def test_every_file_is_open_to_the_owner_or_the_group_and_nobody_else(tmp_path, umask, shared):
    home, usual = Home(tmp_path / "desk"), os.umask(umask)
    try:
        home.create(SETTINGS, grp.getgrgid(os.getgid()).gr_name if shared else None)
        with home.open() as store, runners.running(store.locks, "service"):
            for sender in ("ana@example.org", "bo@example.net"):
                audit.refunded(Desk(home, store), sender=sender)
            erase(store, home.outbox, "bo@example.net", "sam")
            modes = {path: stat.S_IMODE(path.stat().st_mode) for path in (home.path, *home.path.rglob("*"))}
            folders = {path for path in modes if path.is_dir()}
    finally:
        os.umask(usual)
    assert {path.suffix or path.name for path in modes} >= {".db", ".db-wal", ".db-shm", ".eml", ".runner", "write"}
    assert (modes.pop(home.path), modes.pop(home.settings_file)) == ((0o6770, 0o640) if shared else (0o700, 0o600))
    folders.remove(home.path)
    assert {modes[path] for path in folders} == {0o2770 if shared else 0o700}
    assert {modes[path] for path in modes.keys() - folders} == {0o660 if shared else 0o600}
