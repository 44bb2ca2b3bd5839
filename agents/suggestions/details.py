"""Takes one customer's details out of a text, so that it can be said to another."""

import re
from collections.abc import Iterable, Iterator

from agents.case.letter import is_a_role
from agents.language import entities
from agents.language.entities import Entity
from agents.language.words import keywords
from agents.suggestions.letter_body import capitalised
from tickets.models import Direction, Message, Ticket

# Chinese and Japanese put no space around a name.
_LETTER = r"[^\W\u3040-\u9fff]"
_NAME_PART = re.compile(r"[^\W\d_](?:['’]?[^\W\d_])+")
_PHONE = re.compile(r"\+?\(?\d[\d ().-]{7,}\d")
_TELLING_DIGITS = 8
_CARD_ENDING = re.compile(r"(?:\bend(?:ing|s)(?: in| with)? |[*•x]{2} ?)(\d{4})\b")
_STREET = re.compile(r"\b\d{1,5}[a-zA-Z]?(?: [A-Z][a-z]+){2,3}")
_QUOTED = re.compile(r"(?<=[“\"])[^“”\"]{25,}(?=[”\"])")
# A link made for one person has a token: a long run of both letters and digits.
_TOKEN = re.compile(r"(?<![a-z0-9])(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{12,}|[?&](?:token|key|code|sig\w*)=", re.I)


def names(ticket: Ticket, conversation: list[Message], greeted: Iterable[str]) -> set[str]:
    """Returns what the customer and those who wrote with them are called, whole and in parts."""
    whole = {ticket.customer_name, *greeted}
    for message in conversation:
        if message.direction is Direction.IN:
            whole |= {message.sender_name, message.reply_to_name}
    if in_address := re.match(r"([a-z]{2,})[._]([a-z]{2,})@", ticket.customer):
        whole.add(" ".join(in_address.groups()).title())
    found = set()
    for name in whole - {""}:
        parts = _NAME_PART.findall(name)
        # Of "Acme Billing Team" only "Acme" is theirs, and "Billing" is a page of the product too.
        if own := [part for part in parts if not is_a_role(part)]:
            found |= {name, name.upper()} if len(parts) > 1 else set()
            found |= {part.title() for part in own} | {part for part in own if not part.islower()}
    return found


def without_address(text: str, names: set[str]) -> str:
    """Returns the text without an opening such as "Hola Ana," or "Thanks, Ana!"."""
    for name in sorted(names, key=len, reverse=True):
        if opening := re.match(rf"(?:[^\W\d]+,? ){{0,2}}{re.escape(name)}(?:[,!:]\s+|\S?\n\s*)(?=\S)", text):
            return capitalised(text[opening.end() :])
    return text


def personal(text: str, ticket: Ticket, conversation: list[Message], records: list[str], keep: str) -> dict[str, str]:
    """Returns the kind of each detail but names. `records` are from their account. What `keep` holds is no secret."""
    theirs = [message for message in conversation if message.direction is Direction.IN]
    said = "\n".join([ticket.customer, *(f"{m.sender} {' '.join(m.cc)}\n{m.subject}\n{m.text}" for m in theirs)])
    found = {detail: kind for detail, kind in _repeated(text, said) if detail not in keep}
    found |= dict.fromkeys(_CARD_ENDING.findall(text), "id")
    general = {entity.written for entity in entities.unsupported(text, [said, *records])}
    our_domains = {each.sender.lower().partition("@")[2] for each in conversation if each.direction is Direction.OUT}
    for entity in entities.unsupported(text, [keep]):
        if entity.written not in general or _may_be_from_their_account(entity, our_domains):
            found.setdefault(entity.written, entity.kind)
    return found


def _repeated(text: str, said: str) -> Iterator[tuple[str, str]]:
    """Yields the phone numbers, streets and quotations that the text takes from the customer's mail."""
    their_numbers = set(map(_last_digits, _PHONE.findall(said)))
    for number in _PHONE.findall(text):
        is_a_date = any(entity.kind == "date" for entity in entities.find(number))
        if _last_digits(number) in their_numbers and not is_a_date:
            yield number, "phone number"
    on_one_line = " ".join(said.split()).casefold()
    for pattern, kind in ((_STREET, "address"), (_QUOTED, "their words")):
        for detail in pattern.findall(text):
            if " ".join(detail.split()).casefold().rstrip("….,") in on_one_line:
                yield detail, kind


def _last_digits(number: str) -> str:
    return re.sub(r"\D", "", number)[-_TELLING_DIGITS:]


def _may_be_from_their_account(entity: Entity, our_domains: set[str]) -> bool:
    if entity.kind == "address":
        return entity.written.lower().partition("@")[2] not in our_domains
    return entity.kind == "id" or (entity.kind == "link" and _TOKEN.search(entity.written) is not None)


def replaced(text: str, details: dict[str, str]) -> tuple[str, list[str]]:
    """Returns the text with a placeholder for each detail, and the placeholders that it now has."""
    placeholders = []
    for detail in sorted(details, key=len, reverse=True):
        pattern = rf"(?<!{_LETTER}){re.escape(detail)}(?!{_LETTER})"
        if details[detail] == "name" and not keywords(detail):
            # Such a name is an everyday word too: "Will do" names nobody.
            pattern = rf"(?<=[\w,] ){pattern}|{pattern}(?! [a-zI])"
        placeholder = f"[{details[detail]}]"
        text, times = re.subn(pattern, placeholder, text)
        if times and placeholder not in placeholders:
            placeholders.append(placeholder)
    return text, placeholders
