"""The router's reading of a text."""

from tickets.models import Model


class Flag(Model):
    category: str
    quote: str


class Topic(Model):
    """One ask, as the router finds it."""

    worker: str
    quote: str
    lead: str
    """The one sentence that says it best."""


class Routing(Model):
    workers: list[str]
    """The best guess, likeliest first; never empty."""
    confidence: float
    """The chance that exactly these workers are right."""
    scores: dict[str, float]
    topics: list[Topic]
    """In the customer's order. Each of the workers has at least one."""
    sensitive: Flag | None = None
    wants_human: str = ""
    """The words that ask for a person."""
    novel: bool = False
    foreign: bool = False
    """Not a language that the router can judge."""
