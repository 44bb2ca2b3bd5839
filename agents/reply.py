"""Joins the workers' answers into one letter, without writing a word of its own."""

from agents.board import Board
from agents.config import AgentsConfig
from tickets.models import Ticket
from tickets.text import one_line

_TITLES = ("mr", "mrs", "ms", "mx", "miss", "dr", "prof", "the")


def first_name(full_name: str) -> str:
    """ "there" when the header holds nothing that one could greet a person by."""
    surname, comma, rest = full_name.partition(",")
    words = (rest if comma and len(surname.split()) == 1 else surname).split()
    name = next((word for word in words if word.lower().rstrip(".") not in _TITLES), "")
    if len(name) < 2 or not name.replace("-", "").replace("'", "").isalpha():
        return "there"
    return name.title() if name.islower() or name.isupper() else name


def letter(config: AgentsConfig, ticket: Ticket, paragraphs: list[str]) -> str:
    greeting = config.reply.greeting.replace("{name}", first_name(ticket.customer_name))
    signature = f"{config.reply.closing}\n{config.desk.name}".strip()
    return "\n\n".join(filter(None, [greeting, *paragraphs, signature]))


def joined(config: AgentsConfig, ticket: Ticket, board: Board) -> str:
    """The answers in the customer's order, and then what is left open. Empty if nothing was answered."""
    answers = board.answers()
    paragraphs = list(dict.fromkeys(answer.text for _, _, answer in answers if answer and answer.answered))
    if not paragraphs:
        return ""
    settled = {ask.id for ask, _, answer in answers if answer and answer.answered}
    left_open = [ask for ask in board.plan.asks if ask.id not in settled]
    paragraphs += [f"{config.reply.deferral} “{one_line(ask.quote, 160)}”" for ask in left_open]
    return letter(config, ticket, paragraphs)
