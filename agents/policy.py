"""When a ticket goes to a person, and how carefully they must read. Pure functions."""

from agents.case import Escalate
from agents.plan import Concern, Plan
from agents.routing.models import Routing
from agents.settings import SupervisorSettings
from tickets.models import Reason
from tickets.text import one_line

_CONCERNS = {
    Concern.SENSITIVE: "It is too sensitive for a drafted reply.",
    Concern.NOVEL: "It is nothing that a worker or the help centre covers.",
    Concern.ASKED_FOR_HUMAN: "The customer asked for a person.",
    Concern.LANGUAGE: "It is in a language that the local engine cannot judge.",
}
_CATEGORIES = {
    "security": "It may report a security incident or a vulnerability.",
    "legal": "It may be a legal threat or a formal complaint.",
    "harassment": "It may involve harassment or a threat.",
    "privacy": "It may be a request about personal data, with a legal deadline.",
    "self_harm": "Someone may be at risk of harming themselves. Read it now.",
}


def concern(kind: Concern, quote: str = "", reason: str = "") -> Escalate:
    return Escalate(Reason(kind), f"{_CONCERNS[kind]} {reason}".strip(), one_line(quote, 400))


def gate(routing: Routing) -> Escalate | None:
    """What stops a message before any model sees it."""
    if flag := routing.sensitive:
        detail = _CATEGORIES.get(flag.category, f"It matches this desk's sensitive category {flag.category}.")
        return Escalate(Reason.SENSITIVE, detail, one_line(flag.quote, 400), flag.category)
    if routing.wants_human:
        return concern(Concern.ASKED_FOR_HUMAN, routing.wants_human)
    return None


def is_doubtful(plan: Plan, settings: SupervisorSettings) -> bool:
    """Whether only a match in the desk's own help centre or procedures can keep this ticket from escalating."""
    return plan.concern is Concern.NOVEL or (plan.concern is Concern.NONE and plan.confidence <= settings.unsure)


def doubt(plan: Plan, request: str) -> Escalate:
    if plan.concern is Concern.NOVEL:
        return concern(Concern.NOVEL, plan.concern_quote or request)
    guess = f"; the best guess is {' and '.join(plan.workers)}" if plan.workers else ""
    detail = f"The supervisor is only {plan.confidence:.0%} sure who should answer{guess}."
    return Escalate(Reason.LOW_CONFIDENCE, detail, one_line(request, 400))


def warnings(plan: Plan, settings: SupervisorSettings) -> list[str]:
    """A draft with any warning always needs a person."""
    if plan.confidence < settings.confident:
        return [f"Routing is only {plan.confidence:.0%} sure: check that the reply covers the whole request."]
    return []
