"""The sections of desk.toml that steer the supervisor and its workers."""

from enum import StrEnum
from typing import Self

from pydantic import Field, model_validator

from tickets.settings import Section


class SupervisorSettings(Section):
    confident: float = Field(0.90, ge=0, le=1)
    """At this confidence or more, a ticket routes by itself. Below it the draft is flagged for a person."""
    unsure: float = Field(0.55, ge=0, le=1)
    """At this confidence or less, a ticket escalates."""
    max_rounds: int = Field(5, ge=1)
    """Rounds of work and review before a ticket escalates."""
    max_worker_failures: int = Field(2, ge=1)
    """How often a worker may fail on one task before the ticket escalates."""
    concurrency: int = Field(8, ge=1)
    """Tickets that one service works on at once."""
    authserv_id: str = ""
    """Who receives your mail: `gmail`, `microsoft`, `fastmail`, or the name that another server signs its
    Authentication-Results with. Without it no sender counts as verified, so nothing that involves an account is
    handled alone."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.unsure >= self.confident:
            raise ValueError("unsure must be below confident")
        return self


class ReplySettings(Section):
    greeting: str = "Hi {name},"
    """Opens a reply that is joined from findings. {name} is the customer's first name, or "there"."""
    closing: str = "Best regards,"
    """Stands above the team's name."""
    deferral: str = "I'm still looking into this part, and will come back to you:"
    """Introduces an ask that a partial draft leaves open."""
    welcome: str = "You're welcome! If anything else comes up, just reply to this email."
    """What the local engine drafts when a customer writes back only to say thanks."""
    article_url: str = ""
    """Such as "https://help.example.com/{slug}". A quoted passage then ends with a link to its article."""


class Autonomy(StrEnum):
    """From the strictest to the freest."""

    OBSERVE = "observe"
    PROPOSE = "propose"
    ACT_WITH_APPROVAL = "act_with_approval"
    ACT_ALONE = "act_alone"


class WorkerSettings(Section):
    autonomy: Autonomy = Autonomy.ACT_WITH_APPROVAL
    """observe, propose, act_with_approval or act_alone."""
