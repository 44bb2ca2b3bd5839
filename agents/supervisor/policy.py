"""When a ticket goes to a person, and how carefully they must read. Pure functions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from agents.case.case import Case, Escalate
from agents.case.judgements import Concern, Plan
from agents.case.work_state import WorkState
from agents.settings.supervisor import Autonomy, SupervisorSettings, WorkerSettings
from agents.workers import Worker
from tickets.mail.conversation import strangers, unanswered
from tickets.models import About, Draft, EvidenceKind, Reason
from tickets.util.text import count, one_line

_PUBLIC = (EvidenceKind.ARTICLE, EvidenceKind.PROCEDURE, EvidenceKind.INCIDENT)
# Two machines could otherwise answer each other for ever.
_MOST_REPLIES_ALONE = 3
_CONCERNS = {
    Concern.SENSITIVE: "It is too sensitive for a drafted reply.",
    Concern.NOVEL: "It is nothing that a worker or the help centre covers.",
    Concern.ASKED_FOR_HUMAN: "The customer asked for a person.",
    Concern.LANGUAGE: "It is in a language that the local engine cannot judge.",
}


@dataclass(frozen=True)
class Release:
    draft: Draft
    is_alone: bool
    """It goes out without a person."""


def concern(kind: Concern, quote: str = "", reason: str = "") -> Escalate:
    return Escalate(Reason(kind), f"{_CONCERNS[kind]} {reason}".strip(), one_line(quote, 400))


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


def level(workers: Iterable[str], settings: Mapping[str, WorkerSettings]) -> Autonomy:
    """A ticket takes the strictest level among its workers."""
    levels = (settings.get(name, WorkerSettings()).autonomy for name in workers)
    return min(levels, key=list(Autonomy).index, default=WorkerSettings().autonomy)


def within_teams(settings: Mapping[str, WorkerSettings], workers: Iterable[Worker]) -> dict[str, WorkerSettings]:
    """Returns each worker's settings. A team's dial, where one is set, can only make a member's stricter."""
    dials = dict(settings)
    for worker in workers:
        if teams := [team for team in worker.teams if team in settings]:
            own = settings.get(worker.name, WorkerSettings())
            dials[worker.name] = own.model_copy(update={"autonomy": level([worker.name, *teams], settings)})
    return dials


def level_of(case: Case, state: WorkState, settings: Mapping[str, WorkerSettings]) -> Autonomy:
    """A reply that no worker had a part in always needs a person, and a desk that only observes writes none."""
    if state.plan.workers:
        return level(state.plan.workers, settings)
    only_observes = all(level([name], settings) is Autonomy.OBSERVE for name in case.workers)
    return Autonomy.OBSERVE if only_observes else Autonomy.ACT_WITH_APPROVAL


def observed() -> Escalate:
    return Escalate(Reason.OBSERVE, "A worker on this ticket is set to observe, so there are findings and no draft.")


def out_of_rounds(state: WorkState, rounds: int) -> Escalate:
    if state.problems:
        return Escalate(Reason.CHECKS_FAILED, " ".join(state.problems))
    return Escalate(Reason.REVISIONS_EXHAUSTED, f"The reviewer was not content after {count(rounds, 'round')}.")


def release(
    case: Case, state: WorkState, draft: Draft, level: Autonomy, *, doubt: str | None, sent_alone: int
) -> Release:
    """Decides whether a finished draft goes out without a person. This is the whole of that rule."""
    if level is not Autonomy.ACT_ALONE or draft.warnings:
        return Release(draft, is_alone=False)
    if why := _needs_a_person(case, state, draft, doubt=doubt, sent_alone=sent_alone):
        return Release(draft.warned(About.ROUTING, f"Not sent alone: {why}."), is_alone=False)
    return Release(draft, is_alone=True)


def _needs_a_person(case: Case, state: WorkState, draft: Draft, *, doubt: str | None, sent_alone: int) -> str | None:
    """Why a draft with no warning, whose workers may all act alone, still may not go out unseen; as a clause.

    `doubt` is why the sender is not verified.
    """
    is_checked = state.opinion is not None
    procedures = {evidence.id for evidence in draft.evidence if evidence.kind == EvidenceKind.PROCEDURE}
    # A model may have used anything that it was shown; a procedure uses only what it cites.
    used = case.tools.seen.values() if is_checked else draft.evidence
    is_personal = bool(draft.actions) or any(evidence.kind not in _PUBLIC for evidence in used)
    reasons = {
        "there is nobody to mail": not case.ticket.customer,
        "it answers a mail that a colleague forwarded": any(m.forwarded_by for m in unanswered(case.conversation)),
        "a colleague's reply on it came only as a copy": any(m.by_copy for m in case.conversation),
        "it answers an imported message": any(m.imported for m in unanswered(case.conversation)),
        "the checks objected to an earlier version": bool(state.objections),
        "it draws on an incident": any(each.kind is EvidenceKind.INCIDENT for each in draft.evidence),
        "it promises a follow-up": bool(draft.follow_ups),
        "it has a figure that the model worked out": any(each.kind is EvidenceKind.CALCULATION for each in used),
        "a person asked for this revision": bool(case.guidance.feedback),
        f"{sent_alone} replies on this ticket already went out unseen": sent_alone >= _MOST_REPLIES_ALONE,
        "someone unknown wrote on this thread": bool(strangers(case.ticket, case.conversation)),
        "the reply would not go to the address that wrote": any(
            message.sender.lower() != case.ticket.customer.lower() for message in unanswered(case.conversation)
        ),
        "without an independent check, only procedures may answer alone": not is_checked
        and not all(procedures.intersection(item.evidence) for item in draft.checklist),
        f"it involves the customer's account, and {doubt}": is_personal and doubt is not None,
        "a file in workers/ has a mistake": not case.tools.has_every_worker,
        "its action needs a person": not all(map(case.tools.connectors.is_unattended, draft.actions)),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
