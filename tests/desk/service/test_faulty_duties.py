"""A fault in one of the service's side duties stops no mail."""

import pytest

from agents.groups.noticing import Noticer
from tests.desk.service.test_isolation import eventually, serving
from tickets.operations import review
from tickets.store.faults import StoreFault


def break_noticing(desk, monkeypatch, error):
    def read_due(*_):
        raise error

    desk.configure("[knowledge]\nsearch_model = false\n")
    monkeypatch.setattr(Noticer, "read_due", read_due)


async def test_the_service_shows_a_banner_and_goes_on_sending(desk, monkeypatch):
    break_noticing(desk, monkeypatch, ValueError("ana@example.org"))
    ticket_id = desk.drafted()
    async with serving(desk):
        await eventually(lambda: any("ValueError" in notice.text for notice in desk.store.notices.all()))
        review.approve(desk.store, ticket_id, "sam")
        await eventually(desk.outbox)
    assert "ana@" not in str(desk.store.notices.all())

    monkeypatch.undo()
    await desk.run()
    assert "ValueError" not in str(desk.store.notices.all())


@pytest.mark.parametrize(("error", "mails"), [(ValueError("A bug."), 1), (StoreFault("The disk is full."), 0)])
async def test_a_single_run_still_fails_but_only_the_databases_fault_stops_it_at_once(desk, monkeypatch, error, mails):
    break_noticing(desk, monkeypatch, error)
    review.approve(desk.store, desk.drafted(), "sam")
    with pytest.raises(type(error)):
        await desk.run()
    assert len(desk.outbox()) == mails
