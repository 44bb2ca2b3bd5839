"""On a shared desk, no operator can reach the service's secrets or make anyone run a command."""

import grp
import os
import stat

import pytest

from agents.tools.connectors.registry import Connectors
from agents.tools.records.tables import Records
from desk import ownership
from desk.home import Home
from desk.service.dispatch import dispatch
from tests.support.desk import SETTINGS, Desk
from tickets.operations import review
from tickets.util import files
from tickets.util.errors import DeskError

OUTSIDE = """on_escalation = ["true"]
[smtp]
host = "127.0.0.1"
username = "desk"
secret_command = "true"
[inboxes.shop]
address = "shop@example.com"
imap = {host = "127.0.0.1", username = "shop", secret_env = "SHOP_SECRET"}
[stripe]
api_key_env = "STRIPE_KEY"
[engine]
kind = "claude"
base_url = "http://127.0.0.1:9"
[mcp.crm]
worker = "account"
command = ["python", "crm.py"]
tools = ["account"]
customer_argument = "email"
"""


@pytest.fixture
def shared(tmp_path):
    home = Home(tmp_path / "shared")
    home.create(SETTINGS + OUTSIDE, grp.getgrgid(os.getgid()).gr_name)
    with home.open() as store:
        yield Desk(home, store)


def reaches_outside(home):
    config = Home(home.path).config
    named = config.desk.on_escalation, config.smtp.host, config.imap_of("shop").host, config.stripe.api_key_env
    return [*map(bool, named), config.engine.kind == "claude", bool(config.mcp)]


def test_a_new_shared_desk_has_settings_that_only_its_owner_can_write(shared):
    assert stat.S_IMODE(shared.home.settings_file.stat().st_mode) == 0o640
    assert all(reaches_outside(shared.home))


def test_an_earlier_shared_desk_is_tightened_by_its_owners_first_run_which_says_so(shared):
    shared.home.path.chmod(0o2770)
    shared.home.settings_file.chmod(0o660)
    assert not any(reaches_outside(shared.home))

    first, second = shared.cli("list"), shared.cli("list")

    assert [(done.returncode, "only the desk's owner can" in done.stderr) for done in (first, second)] == [
        (0, True),
        (0, False),
    ]
    assert all(reaches_outside(shared.home))


async def test_one_of_the_owners_open_files_put_in_its_place_is_never_believed(shared):
    log = shared.home.path / "service.log"
    files.write_whole(log, (SETTINGS + OUTSIDE).encode())
    log.replace(shared.home.settings_file)
    home = Home(shared.home.path)

    assert not ownership.tighten(home.settings_file)
    assert not any(reaches_outside(home))
    assert "others can write it" in shared.cli("run", "--once").stderr
    approval = review.approve(shared.store, shared.drafted(), "sam")
    assert "left for the service" in (await dispatch(home, shared.store, approval))[0]
    assert shared.outbox() == []


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file to another user.")
@pytest.mark.parametrize("is_link", [False, True])
def test_an_operators_own_file_or_link_is_never_believed(shared, tmp_path, is_link):
    path = shared.home.settings_file
    if is_link:
        path.symlink_to(path.rename(tmp_path / "elsewhere.toml"))
    os.chown(path, 61002, -1, follow_symlinks=False)

    assert not any(reaches_outside(shared.home))


def test_a_link_does_not_make_the_service_read_what_operators_cannot(shared, tmp_path):
    secrets = tmp_path / "secrets"
    secrets.write_text("email,key\nana@example.org,dummy-secret\n")
    secrets.chmod(0o600)
    (shared.home.path / "records/keys.csv").symlink_to(secrets)
    records = Records(shared.home.path / "records")
    records.refresh()

    assert records.tables == {}
    assert "closed to the desk's group" in str(records.faults[0])


def test_a_link_does_not_make_a_colleague_write_to_their_own_files(shared, tmp_path):
    (profile := tmp_path / ".profile").write_text("kept")
    (shared.home.path / "service.log").symlink_to(profile)

    with pytest.raises(OSError, match="symbolic link"):
        files.open_or_create(shared.home.path / "service.log", os.O_WRONLY | os.O_TRUNC)
    assert profile.read_text() == "kept"


def test_a_program_that_operators_can_replace_is_not_run(shared):
    script = shared.write("crm.py", "")
    with pytest.raises(DeskError, match=r"operators can replace crm\.py"):
        Connectors(shared.home.path, shared.config).server_health("crm")

    shared.configure(f'on_escalation = ["sh", "{script}"]')
    with pytest.raises(DeskError, match=r"operators can replace .*crm\.py"):
        shared.home.require_trusted_settings()
