"""Joins the workers' answers into one letter, without writing a word of its own."""

import re

from agents.case.judgements import Ask
from agents.case.work_state import WorkState
from agents.language.words import terms
from agents.settings import AgentsConfig
from agents.tools.help_centre.search import MORE
from tickets.models import Ticket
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


def without_link(answer: str) -> str:
    return answer.partition(f"\n\n{MORE} ")[0]


def joined(config: AgentsConfig, ticket: Ticket, state: WorkState) -> str:
    """The answers, then what is left open, then the links. Empty if nothing was answered.

    What was done for this customer comes first; general advice follows in the order that they asked.
    """
    given = [answer for _, _, answer in state.answers() if answer and answer.answered]
    if not given:
        return ""
    personal = [answer.text for answer in given if any(name.startswith("procedure:") for name in answer.evidence)]
    general = [without_link(answer.text) for answer in given if answer.text not in personal]
    paragraphs = list(dict.fromkeys([*personal, *(text for text in general if not _repeats(text, personal))]))
    settled = {answer.ask for answer in given}
    paragraphs += [f"{config.reply.deferral} “{_own_words(ask)}”" for ask in state.plan.asks if ask.id not in settled]
    links = list(dict.fromkeys(link for answer in given if (link := answer.text.partition(f"\n\n{MORE} ")[2])))
    if links:
        paragraphs.append((" " if len(links) == 1 else "\n").join([MORE, *links]))
    return letter(config, ticket, paragraphs)


def _repeats(text: str, said: list[str]) -> bool:
    own = set(terms(text))
    return len(own.intersection(terms(" ".join(said)))) > _REPETITION * len(own)


def _own_words(ask: Ask) -> str:
    """A summary that is one of the customer's sentences says it best."""
    return one_line(ask.summary if ask.summary in one_line(ask.quote) else ask.quote, 160)
