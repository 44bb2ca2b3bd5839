"""The local router as the planner's second opinion, and as its stand-in when the ticket is plain."""

from agents.case.case import Case
from agents.case.judgements import Ask, Concern, Plan, Task
from agents.language.words import overlap, sentences
from agents.routing.intent import is_vague
from agents.routing.models import Routing
from agents.settings.supervisor import SupervisorSettings
from tickets.mail.conversation import own_words
from tickets.util.text import one_line

# The share of the planner's confidence that is lost when a router that is certain shares none of its workers.
_DISSENT = 0.4


def without_a_call(case: Case, settings: SupervisorSettings) -> Plan | None:
    """The plan for an opening message on one topic, when the router is sure of it. The reviewer still reads it all."""
    routing = case.routing
    if (
        _abstains(routing, list(case.workers), settings)
        or routing.confidence < settings.confident
        or routing.may_hide_something
        or len(routing.topics) != 1
        or len(own_words(case.conversation)) != 1
        or case.guidance.workers
        or is_vague(case.request)
    ):
        return None
    topic = routing.topics[0]
    return Plan(
        asks=[Ask(id=1, summary=one_line(topic.lead, 120), quote=topic.quote)],
        tasks=[Task(worker=topic.worker, asks=[1])],
        confidence=routing.confidence,
        reason="The local router is sure of the one topic, so no planning call was made.",
    )


def with_second_opinion(plan: Plan, routing: Routing, settings: SupervisorSettings) -> Plan:
    """Agreement never raises the planner's number: an agent's doubt is believed."""
    ours, theirs = set(plan.workers), set(routing.workers)
    if not ours or ours == theirs or _abstains(routing, plan.workers, settings):
        return plan
    dissent = routing.confidence * len(ours ^ theirs) / len(ours | theirs)
    remark = f"The local router would choose {' and '.join(routing.workers)}, so {plan.confidence:.0%} was lowered."
    return plan.model_copy(
        update={"confidence": plan.confidence * (1 - _DISSENT * dissent), "reason": f"{plan.reason} {remark}"}
    )


def _abstains(routing: Routing, workers: list[str], settings: SupervisorSettings) -> bool:
    is_unknown = routing.foreign or routing.novel or any(name not in routing.scores for name in workers)
    return is_unknown or routing.confidence <= settings.unsure


def tidied(plan: Plan, case: Case) -> Plan:
    """Operators are shown the quotes as the customer's words, so they must be. No language is a concern to a model."""
    asks = [ask.model_copy(update={"quote": verbatim(ask.quote, case)}) for ask in plan.asks]
    quote = plan.concern_quote and verbatim(plan.concern_quote, case)
    concern = Concern.NONE if plan.concern is Concern.LANGUAGE else plan.concern
    return plan.model_copy(update={"asks": asks, "concern": concern, "concern_quote": quote})


def verbatim(quote: str, case: Case) -> str:
    """The quote if the customer wrote it, or else their sentence that is most like it."""
    words = "\n\n".join(own_words(case.conversation).values())
    if quote.strip() and " ".join(quote.split()) in " ".join(words.split()):
        return quote
    return max(reversed(sentences(words)), key=lambda sentence: overlap(quote, sentence), default="")
