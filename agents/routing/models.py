"""The router's reading of a text."""

from tickets.models import Model, Reason


class Flag(Model):
    category: str
    quote: str
    chance: float = 1.0


class Topic(Model):
    """One ask, as the router finds it."""

    worker: str
    quote: str
    lead: str
    """The one sentence that says it best."""
    matter: int = 0
    """Counts the separate matters of the mail. Two workers may each have an ask in one matter."""


class Routing(Model):
    workers: list[str]
    """The best guess, likeliest first; never empty."""
    confidence: float
    """The chance that exactly these workers are right."""
    scores: dict[str, float]
    """Likeliest first. A worker that the router has been told nothing about has none."""
    topics: list[Topic]
    """In the customer's order. Each of the workers has at least one."""
    sensitive: Flag | None = None
    maybe_sensitive: Flag | None = None
    """Too doubtful to stop the mail for."""
    wants_human: str = ""
    """The words that ask for a person."""
    novel: bool = False
    foreign: bool = False
    """Not English, which is all that the router can plan from."""
    unfamiliar: bool = False
    """Nor a language that the gate can read."""
    pitch: bool = False
    """Almost surely someone selling something to us."""
    partly_read: bool = False

    @property
    def may_hide_something(self) -> bool:
        """Whether the gate let it through without being sure that it is harmless."""
        return self.maybe_sensitive is not None or self.foreign or self.partly_read

    def escalation(self, unsure: float) -> Reason | None:
        """Why this reading alone would send a ticket to a person. The help centre may still overrule the last two."""
        triggers = {
            Reason.SENSITIVE: self.sensitive,
            Reason.ASKED_FOR_HUMAN: self.wants_human,
            Reason.LANGUAGE: self.foreign,
            Reason.NOVEL: self.novel,
            Reason.LOW_CONFIDENCE: self.confidence <= unsure,
        }
        return next((reason for reason, applies in triggers.items() if applies), None)
