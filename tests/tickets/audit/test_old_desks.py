"""Each fixture is a desk as a released version left it. If one of these fails, mend the code and not the fixture."""

import gzip
import json
import shutil

import pytest

from desk.export import export
from desk.home import Home
from tests.support import audit
from tests.support.desk import SETTINGS, Desk
from tests.tickets.audit.make_fixture import FIXTURES, as_read
from tickets.audit import case_file
from tickets.audit.erase import erase
from tickets.audit.verify import verify
from tickets.mail.reading.parse import parse
from tickets.operations import intake


@pytest.fixture(params=["0.1"])
def old(request, tmp_path):
    """The desk, and what its own version read from it."""
    database, then = (gzip.decompress((FIXTURES / f"{request.param}.{end}.gz").read_bytes()) for end in ("db", "json"))
    home = Home(tmp_path / "desk")
    home.path.mkdir()
    home.database.write_bytes(database)
    home.settings_file.write_text(SETTINGS)
    with home.open() as store:
        yield Desk(home, store), json.loads(then)


def without_new_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_keys, now, then))
    return now


def test_it_verifies_and_reads_as_it_did(old):
    desk, then = old
    assert verify(desk.store, bytes.fromhex(then["head"])).damage == []
    assert without_new_keys(as_read(desk), then) == then


def test_it_exports(old, tmp_path):
    desk, then = old
    for ticket, events in zip(then["tickets"], then["replays"], strict=True):
        page, _ = case_file.write(desk.store, ticket["id"], tmp_path)
        assert page.read_text().count('<li id="event-') == len(events)
    assert {export(desk.store, tmp_path / f"all.{ending}") for ending in ("jsonl", "mbox", "csv")} == {(7, 11)}


def test_it_still_knows_its_mail_and_takes_more(old):
    desk, then = old
    refetched = parse(desk.events()[0].fields["raw"])
    assert intake.receive(desk.store, desk.config.desk, refetched) is intake.Receipt.DUPLICATE
    assert desk.follow_up(1, "It happened again.") == 1
    audit.send(desk, 2)
    assert verify(desk.store, bytes.fromhex(then["head"])).damage == []


def test_a_customer_can_still_be_erased(old):
    """The search index forgets a message only if given the very words that it once indexed."""
    desk, _ = old
    assert audit.files_holding(desk.home.path, "xylophone")
    erase(desk.store, desk.home.outbox, "ed@example.net", "sam")
    assert audit.files_holding(desk.home.path, "xylophone", "ylophone", "ed@example.net") == set()
    assert verify(desk.store).damage == []


def test_the_first_releases_sample_desk_opens_whole_and_goes_on_working(tmp_path):
    shutil.unpack_archive(FIXTURES / "0.1-sample.tar.gz", tmp_path)
    then, home = json.loads((tmp_path / "expected.json").read_text()), Home(tmp_path / "home")
    with home.open() as store:
        desk = Desk(home, store)
        for number in list(then["tickets"])[:5]:
            assert without_new_keys(desk.json("show", number), then["tickets"][number]) == then["tickets"][number]
        for command in (["task", 1, "--done"], ["approve", 5], ["run", "--once"]):
            assert desk.cli(*command).returncode == 0
        assert len(desk.outbox()) == 2
        assert verify(store, bytes.fromhex(then["head"])).damage == []
    shutil.copyfile(tmp_path / "every-setting.toml", home.settings_file)
    assert Home(home.path).config.desk.address
