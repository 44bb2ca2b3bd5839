"""An outage's mail, and ordinary mail around it. All model-written."""

from datetime import timedelta
from email.utils import format_datetime

from tickets import actors
from tickets.models import Escalation, Reason
from tickets.operations import work
from tickets.util import clock

NAMES = ["Ana Silva", "Ben Okafor", "Cara Lind", "Dev Patel", "Eli Novak", "Fay Moreau", "Gus Berg", "Hana Ito"]
REPORTS = [
    ("Dashboard shows error 503", "The dashboard shows error 503 and will not load since this morning."),
    ("Dashboard down?", "I get a 503 error when I open the dashboard. Is this a known issue?"),
    ("503 on the dashboard", "Our dashboard does not load, only a page with error 503."),
    ("Dashboard will not load", "Every time I load the dashboard there is error 503, service unavailable."),
    ("Error 503", "The dashboard is down for our whole team with error 503. When will this be fixed?"),
    ("Help", "Dashboard unavailable, error 503 on every load."),
    ("Cannot open the dashboard", "The dashboard fails to load with a 503 error."),
    ("Dashboard error", "Error 503 instead of the dashboard. It does not load in any browser."),
]
ORDINARY = [
    ("Invoice address", "Could you put our new postal address on future invoices?"),
    ("Dark theme", "Do you plan a dark theme for the phone app?"),
    ("Export", "How do I export my contacts as a spreadsheet?"),
    ("Annual plan", "What would the annual plan cost for twelve seats?"),
    ("Calendar", "Can meetings be synced with an Outlook calendar?"),
    ("Rename", "Where do I rename a workspace?"),
]


def address(number):
    return f"{NAMES[number % len(NAMES)].split()[0].lower()}{number}@example.org"


def report(desk, number, *, also="", ago=timedelta(), **headers):
    """A report of the outage arrives from customer `number`. Returns its ticket."""
    subject, body = REPORTS[number % len(REPORTS)]
    headers.setdefault("sender", f"{NAMES[number % len(NAMES)]} <{address(number)}>")
    return desk.mail(f"{body} {also}".strip(), subject=subject, Date=format_datetime(clock.now() - ago), **headers)


def ordinary_mail(desk, *, ago=timedelta(hours=5)):
    date = format_datetime(clock.now() - ago)
    return [
        desk.mail(body, subject=subject, sender=f"other{number}@example.org", Date=date)
        for number, (subject, body) in enumerate(ORDINARY)
    ]


def escalate_all(desk, reason=Reason.NO_ANSWER):
    """Stands in for the workers, who find no answer to any new ticket."""
    while claim := work.claim_next(desk.store, "test", "scripted"):
        work.hand_in(desk.store, claim, actors.ai("supervisor"), None, Escalation(reason=reason, detail="No answer."))
