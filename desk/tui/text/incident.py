"""What the screen says about an incident. Pure functions."""

from textual.content import Content

from agents.groups.mailing import Mailing
from desk.tui.text import style
from desk.tui.text.style import ACCENT, BAD, CAREFUL, DIM, GOOD, line, stack, text
from desk.views.incident import Details, Report
from tickets.models import Message
from tickets.store.incidents import IncidentState
from tickets.util import clock, when
from tickets.util.text import count

STATE_COLOURS = {
    IncidentState.SUSPECTED: CAREFUL,
    IncidentState.OPEN: BAD,
    IncidentState.RESOLVED: GOOD,
    IncidentState.DISMISSED: DIM,
}
_MOST_CHARACTERS = 3000


def heading(details: Details) -> Content:
    summary = details.summary
    state = style.pill(summary.state, STATE_COLOURS[summary.state])
    return Content(" ").join([text(f"Incident {summary.id}", f"bold {ACCENT}"), state, line(summary.title, "bold")])


def period(details: Details, width: int) -> Content:
    """Returns the times of the first and the last report, at either end of a line."""
    if not details.dates:
        return style.BLANK
    first, last = (when.local(date, clock.now()) for date in (details.dates[0], details.dates[-1]))
    return text(first.ljust(width - len(last)) + last, DIM)


def row(report: Report, width: int) -> Content:
    ticket = report.ticket
    colour = GOOD if report.is_told else CAREFUL if report.why_left_out else DIM
    standing = line(report.standing, colour, max(width // 3, 12))
    opening = Content.assemble(
        text(f"#{ticket.id:<4} {when.brief(clock.now() - ticket.created_at):>3}  ", DIM),
        line(ticket.customer_name or ticket.customer).truncate(16, ellipsis=True, pad=True),
        " ",
        line(ticket.subject or "(no subject)"),
    )
    return opening.truncate(max(width - standing.cell_length - 1, 1), ellipsis=True, pad=True) + " " + standing


def words_of(report: Report, conversation: list[Message]) -> Content:
    said = [text(message.text[:_MOST_CHARACTERS]) for message in conversation if message.from_customer]
    left_out = line(f"Left for a person: {report.why_left_out}.", CAREFUL) if report.why_left_out else None
    return stack([left_out if report.ticket.status != "sending" else None, *said], gap=1)


def reply(details: Details) -> Content:
    if details.reply:
        return text(details.reply)
    if details.summary.state is IncidentState.SUSPECTED:
        return text("The desk only suspects this. It has changed no ticket and sent nothing.", DIM)
    return text("None written.", DIM)


def recipients(mailing: Mailing) -> Content:
    """Returns what a person must read before they approve: what needs care first, and the plain list last."""
    parts = [line(warning, f"bold {BAD}") for warning in mailing.warnings]
    if mailing.letters:
        parts.append(stack([text("The first copy", "bold"), text(mailing.letters[0].text)]))
    if staying := [letter for letter in mailing.letters if letter.still_open]:
        rows = [line(f"#{letter.ticket.id} {' '.join(letter.still_open)}", CAREFUL) for letter in staying]
        parts.append(stack([text("Gets it, and stays open for", "bold"), *rows]))
    if mailing.left_out:
        rows = [line(f"#{ticket.id} {why}", CAREFUL) for ticket, why in mailing.left_out]
        parts.append(stack([text("Does not get it", "bold"), *rows]))
    rows = [
        style.dotted(line(f"#{letter.ticket.id} {letter.ticket.customer}"), line(letter.ticket.subject, DIM, 40))
        for letter in mailing.letters
    ]
    parts.append(stack([text(f"To {count(len(rows), 'customer')}, each on their own ticket", "bold"), *rows]))
    return stack(parts, gap=1)
