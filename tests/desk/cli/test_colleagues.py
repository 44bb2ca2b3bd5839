"""Several real processes on one desk."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import timedelta
from subprocess import PIPE

from desk.tui.child import ChildService
from tests.support.desk import eml
from tests.support.screen import operator, worked
from tickets.operations import review
from tickets.store import runners


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_two_approvals_send_one_mail_and_the_second_person_is_told(desk):
    desk.drafted()
    both = [subprocess.Popen(desk.command("approve", 1), stdout=PIPE, stderr=PIPE, text=True) for _ in range(2)]
    complaints = [process.communicate()[1] for process in both]

    assert sorted(process.returncode for process in both) == [0, 1]
    assert "already approved by" in "".join(complaints)
    assert len(desk.outbox()) == 1


async def test_rows_show_a_colleague_until_their_process_dies(desk):
    desk.drafted()
    colleague = (
        "import sys; from pathlib import Path; from desk.home import Home; from desk.session import Session\n"
        "session = Session(Home(Path(sys.argv[1])), 'kim'); session.announce_viewing(1); input()"
    )
    async with operator(desk) as sam:
        with running([sys.executable, "-c", colleague, desk.home.path], stdin=PIPE):
            await sam.sees("●kim")
            assert "kim is here too" in sam.screen
        await sam.sees("kim", gone=True)


async def test_a_colleagues_approval_shows_and_the_second_one_is_refused(desk):
    desk.drafted()
    async with operator(desk) as sam:
        await sam.press("j")
        assert desk.cli("approve", 1).returncode == 0
        await sam.sees("→ waiting")
        await sam.approve()
        assert "already approved by" in sam.screen
    assert len(desk.outbox()) == 1


def test_a_message_from_another_process_stops_an_approval_in_its_undo_window(desk, tmp_path):
    desk.drafted(Message_ID="<q@example.org>")
    approval = review.approve(desk.store, 1, "sam", delay=timedelta(hours=1))
    (tmp_path / "more.eml").write_bytes(eml("Never mind.", In_Reply_To="<q@example.org>"))
    desk.json("import", tmp_path / "more.eml")

    assert (desk.store.approvals.get(approval.id).state, desk.ticket().status) == ("void", "new")


async def test_the_screens_own_service_works_and_still_sends_after_the_screen_closes(desk):
    desk.configure("undo_seconds = 2")
    desk.drafted()
    service = ChildService(desk.home)
    try:
        async with operator(desk, service=service) as sam:
            await sam.press("j")
            desk.mail("Please let me speak to a real person.", subject="Now")
            await sam.sees("Escalated 1")
            await sam.approve()
    finally:
        service.stop()
    eventually(lambda: not runners.any_alive(desk.store.locks, runners.SERVICE))
    assert len(desk.outbox()) == 1


def test_a_broken_procedure_is_logged_and_stops_neither_the_workers_nor_the_mail(desk):
    broken = desk.write("procedures/x.toml", "worker = ")
    review.approve(desk.store, desk.drafted(), "sam")
    desk.mail("Please let me speak to a real person.", subject="Now")
    done = desk.cli("run", "--once")
    assert (done.returncode, len(desk.outbox()), desk.ticket(2).status) == (0, 1, "escalated")
    assert "x.toml, line 1" in done.stderr

    with running(desk.command("run"), stderr=PIPE) as service:
        assert "x.toml" in service.stderr.readline()
        broken.unlink()
        eventually(lambda: not desk.store.notices.all())
        service.send_signal(signal.SIGTERM)
        assert service.wait() == 0
    assert desk.store.notices.all() == []


async def test_the_escalation_command_runs_once_for_each_and_its_failure_is_shown(desk, tmp_path):
    log = tmp_path / "alerts"
    desk.configure(f"""on_escalation = ["sh", "-c", 'echo $DESK_TICKET $DESK_REASON >> {log}; exit 3']""")
    await desk.run()
    review.take_over(desk.store, desk.drafted(), "sam")
    worked(desk, "Odd.", escalation={"reason": "novel", "detail": "Odd."})
    await desk.run()
    await desk.run()

    assert log.read_text() == "2 novel\n"
    assert "exited with status 3" in desk.store.notices.all()[0].text
