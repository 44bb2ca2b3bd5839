from datetime import timedelta

import numpy as np
import pytest

from agents.groups import bursts
from agents.groups.noticing import Noticer
from agents.groups.titles import title_of_incident
from agents.language.embeddings import load_embedder
from agents.settings.knowledge import KnowledgeSettings
from desk.views import incident as view
from tests.support import outage
from tests.support.desk import eml
from tickets.audit.erase import erase
from tickets.audit.verify import verify
from tickets.mail.reading.parse import parse
from tickets.models import Reason
from tickets.operations import incidents, intake


@pytest.fixture(params=["model", "words"])
def notice(request, desk):
    noticer = Noticer(load_embedder(KnowledgeSettings(), print) if request.param == "model" else None)

    def read_all():
        outage.escalate_all(desk)
        while noticer.read_due(desk.store):
            pass
        return [(found.state, found.tickets) for found in view.summaries(desk.store, view.LISTED)]

    return read_all


def reports(desk, numbers, **options):
    return [outage.report(desk, number, **options) for number in numbers]


def test_a_burst_is_suspected_changes_no_ticket_and_takes_in_later_reports(desk, notice):
    outage.ordinary_mail(desk)
    first = reports(desk, range(4))
    assert notice() == []

    first += reports(desk, [4, 5])
    outage.escalate_all(desk)
    before = [desk.ticket(ticket_id) for ticket_id in first]
    assert notice() == [("suspected", first)]
    assert [desk.ticket(ticket_id) for ticket_id in first] == before

    desk.mail("How do I change the currency of my invoices?", subject="Currency", sender="zoe@example.org")
    later = outage.report(desk, 6)
    assert notice() == [("suspected", [*first, later])]
    assert "503" in title_of_incident(desk.store, desk.store.incidents.get(1))
    assert not verify(desk.store).damage


def test_the_tickets_own_dates_count_whatever_their_order(desk, notice):
    for number in range(6):
        outage.report(desk, number, ago=timedelta(days=200 + 2 * number))
    assert notice() == []
    burst = [outage.report(desk, number, ago=timedelta(days=100, minutes=number)) for number in range(10, 16)]
    assert notice() == [("suspected", burst)]


def test_history_and_one_persons_flood_raise_nothing(desk, notice):
    for number, (subject, body) in enumerate(outage.REPORTS):
        arrival = parse(eml(body, subject, outage.address(number)))
        intake.receive(desk.store, desk.config.desk, arrival, imported=True, history=True)
    assert notice() == []
    reports(desk, range(8), sender="bot@example.net", ago=timedelta(days=3))
    assert notice() == []


def test_a_sensitive_ticket_is_never_swept_in(desk, notice):
    outage.report(desk, 7)
    outage.escalate_all(desk, Reason.SENSITIVE)
    routine = reports(desk, range(6))
    assert notice() == [("suspected", routine)]


def test_what_a_person_removed_or_dismissed_stays_so(desk, notice):
    burst = reports(desk, range(6))
    notice()
    incidents.remove(desk.store, 1, burst[:1], "sam")
    burst.append(outage.report(desk, 6))
    assert notice() == [("suspected", burst[1:])]

    incidents.dismiss(desk.store, 1, "sam")
    reports(desk, range(10, 18))
    assert notice() == []
    assert not verify(desk.store).damage


def test_an_erased_customer_leaves_no_vector_and_no_title(desk, notice):
    burst = reports(desk, range(6))
    notice()
    incident = desk.store.incidents.get(1)
    title = title_of_incident(desk.store, incident)
    titled = next(desk.ticket(number) for number in burst if desk.ticket(number).subject == title)
    vector = desk.store.db["ticket_vectors"].get(titled.id)["vector"]

    erase(desk.store, desk.home.outbox, titled.customer, "sam")
    notice()

    assert title_of_incident(desk.store, incident) not in (title, "Incident 1")
    assert vector not in desk.store.path.read_bytes()
    assert not verify(desk.store).damage


def test_vectors_are_made_again_when_the_search_model_is_turned_on(desk):
    burst = reports(desk, range(3))
    outage.escalate_all(desk)
    Noticer(None).read_due(desk.store)
    burst += reports(desk, range(3, 6))
    outage.escalate_all(desk)
    Noticer(load_embedder(KnowledgeSettings(), print)).read_due(desk.store)
    assert desk.store.incidents.ticket_ids(1) == burst


def _is_burst(dates, is_alike):
    return len(bursts.burst(np.array(dates, float), np.array(is_alike), np.ones(len(dates), bool))) > 0


def test_the_usual_share_is_no_burst_even_on_a_busy_day_but_a_flood_of_it_is():
    week = list(np.arange(700) * 864)  # A hundred a day, of which every third is about one thing.
    usual = [number % 3 == 0 for number in range(700)]
    busy_day = list(week[-1] + np.arange(1, 299) * 288)
    assert not _is_burst(week + busy_day, usual + usual[:298])
    flood = list(week[-1] + np.arange(1, 41) * 60)
    assert _is_burst(week + flood, usual + [True] * 40)


async def test_the_service_notices_and_runs_the_alert_command_once(desk, tmp_path):
    log = tmp_path / "alerts"
    script = f'echo "$DESK_REASON $DESK_INCIDENT $DESK_TICKET" >> {log}'
    desk.configure(f"on_escalation = ['sh', '-c', '{script}']\n")
    burst = reports(desk, range(7))
    await desk.run()
    assert [line for line in log.read_text().splitlines() if line.startswith("incident")] == ["incident 1 1"]
    (listed,) = desk.json("incident", "list")
    assert (listed["id"], listed["state"], listed["tickets"]) == (1, "suspected", burst)
    assert not desk.outbox()
