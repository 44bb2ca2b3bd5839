"""Finds a ticket's fields in a row or a JSON object, under the names that they usually have."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from tickets.importers import dates
from tickets.importers.base import Options
from tickets.importers.tables import plain_name
from tickets.mail.reading import automated, body, headers, html, subjects
from tickets.util.errors import DeskError
from tickets.util.text import storable

NAMES = {
    "id": "id ticket_id ticket_number ticket_no ticket issue_key case_id case_number record_id",
    "from": "from email e_mail from_email requester_email customer_email contact_email sender_email email_address "
    "e_mail_address from_address sender customer requester contact_id reporter absender von",
    "name": "name full_name from_name requester_name customer_name contact_name sender_name your_name "
    "nom nombre nome naam",
    "subject": "subject title summary ticket_subject ticket_name betreff objet sujet asunto assunto oggetto onderwerp",
    "body": "body description text message ticket_description content question body_text your_message "
    "nachricht beschreibung mensaje descripcion mensagem descricao "
    "messaggio descrizione bericht omschrijving comment",
    "date": "date created_at created_time created created_date date_created created_on received received_at "
    "timestamp sent submitted_at datum fecha",
    "time": "time uhrzeit heure hora",
    "status": "status state ticket_status statut estado stato",
    "reply": "reply our_reply agent_reply",
    "note": "note notes private_note private_notes internal_note internal_notes",
}
# Where no usual name is there. A sender or a date that is silently missed does more harm than one that is refused.
_LIKELY = {
    "from": re.compile(r"(?!.*(?:agent|assign|owner|cc|recipient|^to)).*(?:mail(?:add?resse?)?$|correo|courriel)"),
    "date": re.compile(r"(?!.*(?:by|von|par|por)$).*(?:created|createdate|creation|creacion|opened|erstellt)"),
}
_CLOSED = re.compile(
    r"(?:closed|(?:re)?solved|done|deleted|completed|archived|geschlossen|gelöst|erledigt|fermé|résolu|clos|cerrado|"
    r"resuelto|fechado|resolvido|chiuso|risolto|gesloten|opgelost|"
    r"merged|removed|trash(?:ed)?|spam|junk|duplicate|cancell?ed|rejected|invalid|zusammengefasst|entfernt)\b"
)
# Whole statuses only: "Open - waiting on customer" is not the team's.
_WITH_THE_TEAM = re.compile(
    r"new|(?:re-?)?open(?:ed)?|(?:on[ -])?hold|in progress|working|review|escalated|snoozed|"
    r"waiting (?:on|for) (?:support|third party)|neu|offen|in bearbeitung|nouveau|ouvert|en cours|nuevo|abierto|"
    r"novo|aberto|nuovo|aperto|nieuw"
)
_WITH_THE_CUSTOMER = re.compile(
    r"pending(?: auto close.?)?|answered|"
    r".*\b(?:(?:waiting|pending)(?: on| for)?|awaiting) (?:the )?(?:customer|client|requester|user|contact)\b.*"
)
_NOTHING = ("", "-", "NULL", "null", "N/A", "n/a", "#N/A", "\\N")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_DAY_ALONE = re.compile(r"\d+[./ -][^:]+")
_HTML = re.compile(r"\s*+<(?:!doctype|html|body|div|p|span|table)\b[^>]*+>", re.I)

Record = Mapping[str, Any]


class Fields:
    def __init__(self, options: Options, all_dates: Callable[[], Iterable[str]]) -> None:
        """`all_dates` reads the file again. It is called at most once, for a date that is ambiguous by itself."""
        self._mapped = {field: _bare_name(column) for field, column in options.columns.items()}
        self._order = options.date_order
        self._all_dates = all_dates
        self.keys = lru_cache(maxsize=100)(self._keys)

    def _keys(self, present: tuple[str, ...]) -> dict[str, list[str]]:
        """For each field, the keys that may hold it, best first."""
        by_name = {_bare_name(key): key for key in reversed(present)}
        taken = set(self._mapped.values())
        found = {}
        for field, usual in NAMES.items():
            names = [name.replace("_", "") for name in self._mapped.get(field, usual).split()]
            found[field] = [
                by_name[name] for name in names if name in by_name and (field in self._mapped or name not in taken)
            ]
        used = {key for keys in found.values() for key in keys}
        for field, likely in _LIKELY.items():
            keys = [key for name, key in by_name.items() if key not in used and likely.match(name)]
            # A column called "customer" may hold only names.
            is_settled = any(field != "from" or re.search("mail|from|sender", key, re.I) for key in found[field])
            if len(keys) == 1 and field not in self._mapped and not is_settled:
                found[field] += keys
        return found

    def of(self, record: Record) -> dict[str, Any]:
        """Each field's value as it stands in the record, or None."""
        values: dict[str, Any] = dict.fromkeys(NAMES)
        for field, keys in self.keys(tuple(record)).items():
            for key in keys:
                value, held = record[key], values[field]
                is_better = held is None or (field == "from" and "@" not in str(held) and "@" in str(value))
                is_nothing = value is None or value in (_NOTHING[:2] if field in ("subject", "body") else _NOTHING)
                if is_better and not is_nothing:
                    values[field] = value
        if values["time"] and _TIME_OF_DAY.match(str(values["time"])) and _DAY_ALONE.fullmatch(str(values["date"])):
            values["date"] = f"{values['date']} {values['time']}"
        return values

    @cached_property
    def _shown_order(self) -> dates.Order | None:
        return dates.order_of(self._all_dates())

    def date(self, value: object) -> datetime | None:
        if not (spelt := text(value, "date")):
            return None
        try:
            return dates.parse(spelt, self._order)
        except dates.Ambiguous:
            return dates.parse(spelt, self._shown_order)


def _bare_name(name: str) -> str:
    """`Descripción` is `descripcion`, and `E-Mail` is `email`."""
    letters = unicodedata.normalize("NFKD", plain_name(unicodedata.normalize("NFC", name)))
    return "".join(letter for letter in letters if letter != "_" and not unicodedata.combining(letter))


def text(value: object, field: str) -> str:
    if isinstance(value, (dict, list)):
        raise DeskError(f"Its {field} is not text, but a JSON {'list' if isinstance(value, list) else 'object'}.")
    return "" if value is None else storable(str(value)).replace("\0", "").strip()


def message_text(value: object) -> str:
    written = text(value, "body").replace("\r\n", "\n").replace("\r", "\n")
    if len(written) > 5 * body.LONGEST_TEXT:
        raise DeskError(f"Its text is longer than {5 * body.LONGEST_TEXT:,} characters, the limit.")
    if written.endswith(">") and _HTML.match(written):
        return html.to_text(written).strip()
    return written


def person(value: object) -> tuple[str, str]:
    """A name and an address, either of which may be empty."""
    if isinstance(value, list) and len(value) == 1:
        return person(value[0])
    if isinstance(value, dict):
        name, address = person(value.get("email") or value.get("address"))
        return text(value.get("name"), "name") or name, address
    given = text(value, "sender")[:1000]
    people = headers.people(given) or headers.people(given.replace("(", "<").replace(")", ">"))
    return next(iter(people), (" ".join(given.split()), ""))


def is_closed(status: object) -> bool:
    return _CLOSED.match(str(status).strip().lower()) is not None


def is_with_the_team(status: object) -> bool:
    return _WITH_THE_TEAM.fullmatch(str(status).strip().lower().replace("_", " ")) is not None


def is_with_the_customer(status: object) -> bool:
    return _WITH_THE_CUSTOMER.fullmatch(str(status)[:100].strip().lower().replace("_", " ")) is not None


def is_automated(name: str, address: str, subject: str) -> bool:
    """Mail's own signs of a machine, in all that an export keeps. Its whole check would slow an import by a tenth."""
    return automated.is_robot(name, address) or subjects.is_automatic(subject, answers_a_mail=False)
