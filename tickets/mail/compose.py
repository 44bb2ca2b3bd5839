"""Writes a reply that lands in the customer's thread."""

from email import policy
from email.message import EmailMessage
from email.utils import format_datetime, formataddr, make_msgid

from tickets import clock
from tickets.mail.threads import without_prefixes
from tickets.models import Direction, Mail, Message, Ticket
from tickets.settings import DeskSettings
from tickets.text import one_line

_MOST_REFERENCES = 20


def reply(settings: DeskSettings, ticket: Ticket, conversation: list[Message], text: str) -> Mail:
    last = next((message for message in reversed(conversation) if message.from_customer), Mail())
    references = [reference for reference in (*last.references, last.message_id) if reference]
    others = dict.fromkeys(address.lower() for address in (last.answer_to, *last.to, *last.cc) if address)
    return Mail(
        direction=Direction.OUT,
        sender=settings.address,
        sender_name=settings.name,
        to=[ticket.customer],
        cc=[address for address in others if address != ticket.customer and not settings.is_ours(address)],
        subject=f"Re: {without_prefixes(ticket.subject) or 'Your message'}",
        date=clock.now().replace(microsecond=0),
        text=text,
        message_id=make_msgid(domain=settings.address.rpartition("@")[2]),
        references=references[:1] + references[1:][-_MOST_REFERENCES:],
    )


def render(mail: Mail) -> bytes:
    """The same mail always gives the same bytes."""
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    headers = {
        "From": formataddr((one_line(mail.sender_name), mail.sender)),
        "To": ", ".join(mail.to),
        "Cc": ", ".join(mail.cc),
        "Subject": mail.subject,
        "Date": format_datetime(mail.date) if mail.date else "",
        "Message-ID": mail.message_id,
        "In-Reply-To": mail.references[-1] if mail.references else "",
        "References": " ".join(mail.references),
    }
    for name, value in headers.items():
        if value:
            message[name] = one_line(value)
    message.set_content(mail.text)
    return message.as_bytes()
