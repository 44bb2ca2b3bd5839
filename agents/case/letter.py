"""Joins the workers' answers into one letter, without writing a word of its own."""

import re
from collections.abc import Iterable, Mapping

from agents.case.judgements import Ask
from agents.case.work_state import WorkState
from agents.language.words import terms
from agents.settings import AgentsConfig
from tickets.models import Evidence, Ticket
from tickets.util.text import one_line

# A passage adds nothing when a procedure's reply has this share of its terms.
_REPETITION = 0.75
_TITLES = ("mr", "mrs", "ms", "mx", "miss", "dr", "prof")
_NOT_A_PERSON = re.compile(
    r"\b(?:the|accounts|admin|billing|desk|finance|info|office|reception|sales|support|team|ltd|llc|inc|gmbh)\b", re.I
)


def first_name(full_name: str) -> str:
    """ "there" when the header holds nothing that one could greet a person by."""
    person = re.split(r" [-–|@] | ?\(", full_name)[0]
    surname, comma, rest = person.partition(",")
    words = (rest if comma and len(surname.split()) == 1 else surname).split()
    name = next((word for word in words if word.lower().rstrip(".") not in _TITLES), "")
    if len(name) < 2 or _NOT_A_PERSON.search(person) or not name.replace("-", "").replace("'", "").isalpha():
        return "there"
    return name.title() if name.islower() or name.isupper() else name


def letter(config: AgentsConfig, ticket: Ticket, paragraphs: list[str]) -> str:
    greeting = config.reply.greeting.replace("{name}", first_name(ticket.customer_name))
    signature = f"{config.reply.closing}\n{config.desk.inbox(ticket.inbox).signed_as}".strip()
    return "\n\n".join(filter(None, [greeting, *paragraphs, signature]))


def links(quoted: Iterable[Evidence]) -> list[str]:
    """Returns the paragraph that says where to read more, if any of these passages has a link."""
    addresses = list(dict.fromkeys(evidence.link for evidence in quoted if evidence.link))
    if not addresses:
        return []
    return [(" " if len(addresses) == 1 else "\n").join(["More on this:", *addresses])]


def joined(config: AgentsConfig, ticket: Ticket, state: WorkState, seen: Mapping[str, Evidence]) -> str:
    """Returns the answers, then what is left open, then the links. Empty if nothing was answered.

    What was done for this customer comes first; general advice follows in the order that they asked.
    """
    given = [answer for _, _, answer in state.answers() if answer and answer.answered]
    if not given:
        return ""
    personal = [answer.text for answer in given if any(name.startswith("procedure:") for name in answer.evidence)]
    general = [answer.text for answer in given if answer.text not in personal]
    paragraphs = list(dict.fromkeys([*personal, *(text for text in general if not _repeats(text, personal))]))
    settled = {answer.ask for answer in given}
    paragraphs += [f"{config.reply.deferral} “{_own_words(ask)}”" for ask in state.plan.asks if ask.id not in settled]
    paragraphs += links(seen[name] for answer in given for name in answer.evidence if name in seen)
    return letter(config, ticket, paragraphs)


def _repeats(text: str, said: list[str]) -> bool:
    own = set(terms(text))
    return len(own.intersection(terms(" ".join(said)))) > _REPETITION * len(own)


def _own_words(ask: Ask) -> str:
    """A summary that is one of the customer's sentences says it best."""
    return one_line(ask.summary if ask.summary in one_line(ask.quote) else ask.quote, 160)
