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
_SUFFIXES = ("jr", "sr", "ii", "iii", "phd", "md", "mba", "cpa", "esq")
_PARTICLES = ("van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "du", "la", "le", "ter", "al", "el")
# Chinese, Japanese and Korean names begin with the surname.
_SURNAME_FIRST_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_NOT_A_PERSON = re.compile(
    r"\b(?:the|accounts|admin|billing|desk|finance|info|office|reception|sales|support|team|ltd|llc|inc|gmbh)\b", re.I
)


def is_a_role(word: str) -> bool:
    """Returns whether a word of a sender's name, such as "Billing" or "Dr", says what they do and not who they are."""
    return word.lower() in _TITLES or _NOT_A_PERSON.fullmatch(word) is not None


def first_name(full_name: str) -> str:
    """Returns the given name, or "there" when the header leaves any doubt about it."""
    person = re.split(r" [-–|@] | ?\(", full_name)[0]
    words = _from_the_given_name(person)
    name = words[0] if words else ""
    is_word = len(name) > 1 and re.sub("['’-]", "", name).isalpha()
    if not is_word or _NOT_A_PERSON.search(person) or _SURNAME_FIRST_SCRIPT.search(name):
        return "there"
    return name.title() if name.islower() or name.isupper() else name


def _from_the_given_name(person: str) -> list[str]:
    """Returns the words of a name from the given name on; none if there is no telling which that is."""
    before, _, after = (part.split() for part in person.partition(","))
    words = [word for word in before if not _is_title(word)]
    given = [
        word for word in after if not _is_title(word) and word.lower().strip(",").replace(".", "") not in _SUFFIXES
    ]
    if given:
        # "García López, María" and "Ana Silva, Acme" look alike. Only a single surname settles it.
        return given if all(word.lower() in _PARTICLES for word in words[:-1]) else []
    if len(words) == 1 and len(before) > 1:
        return []  # "Dr. Silva"
    if words and words[0].lower() in _PARTICLES and not words[0].istitle():
        return []  # "van der Meer Sanne"
    # "SILVA Ana" marks the surname by capitals, and "JP Silva" has only initials.
    if len(words) > 1 and words[0].isupper() and not person.isupper():
        return [word for word in words if not word.isupper()] if len(words[0].replace(".", "")) > 3 else []
    return words


def _is_title(word: str) -> bool:
    return word.lower().rstrip(".") in _TITLES


def letter(config: AgentsConfig, ticket: Ticket, paragraphs: list[str]) -> str:
    greeting = config.reply.greeting.replace("{name}", first_name(ticket.customer_name))
    return "\n\n".join(filter(None, [greeting, *paragraphs, sign_off(config, ticket.inbox)]))


def sign_off(config: AgentsConfig, inbox: str) -> str:
    return f"{config.reply.closing}\n{config.desk.inbox(inbox).signed_as}".strip()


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
