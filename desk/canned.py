"""Canned replies: the .txt files in a desk's canned/ folder, with the customer's fields filled in."""

import re

from agents.case.letter import first_name
from agents.tools.records.tables import records_in
from desk.home import Home
from tickets.models import Ticket
from tickets.util import files
from tickets.util.text import decode


def filled_in(home: Home, ticket: Ticket) -> dict[str, str]:
    """Each reply by its name. A field that has no value stays in braces, for the operator to see and fill."""
    records = records_in(home.path / "records")
    records.refresh()
    fields = {"name": first_name(ticket.customer_name), "email": ticket.customer, "subject": ticket.subject}
    fields |= {"ticket": str(ticket.id), "team": home.config.desk.inbox(ticket.inbox).name}
    for name, table in records.tables.items():
        for latest in table.of_customer(ticket.customer)[:1]:
            fields |= {f"{name}.{column}".lower(): value for column, value in latest.fields.items()}

    def fill(text: str) -> str:
        return re.sub(r"\{([\w.]+)\}", lambda found: fields.get(found[1].lower()) or found[0], text).strip()

    paths = sorted((home.path / "canned").glob("*.txt"))
    return {path.stem: fill(decode(files.read_bytes(path)).replace("\r\n", "\n")) for path in paths}
