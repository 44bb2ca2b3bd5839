"""How the work on a ticket ends: a draft or an escalation is put together and handed in."""

import logging

from agents.case import letter
from agents.case.case import Case, Escalate, Warnings
from agents.case.judgements import StatementKind, Verdict
from agents.case.toolbox import Toolbox
from agents.case.work_state import WorkState
from agents.settings import AgentsConfig
from agents.settings.supervisor import Autonomy
from agents.supervisor import policy
from agents.tools.faults import Unavailable
from tickets import actors
from tickets.events import SpamCause
from tickets.models import About, Claim, Draft, DraftWarning, Escalation, EvidenceKind, FollowUp, Reason, Ticket
from tickets.operations import work
from tickets.operations.spam import park
from tickets.store import Store
from tickets.util.errors import DeskError
from tickets.util.text import one_line

log = logging.getLogger(__name__)
_SUPERVISOR = actors.ai("supervisor")
_NOTHING_FITTED = (Reason.NO_ANSWER, Reason.NOVEL, Reason.LOW_CONFIDENCE)
_MAY_BE_FOR_LACK_OF_FACTS = (Reason.WORKER_FAILED, Reason.CHECKS_FAILED, Reason.REVISIONS_EXHAUSTED, Reason.OVER_LIMIT)


def reviewed_draft(case: Case, state: WorkState, verdict: Verdict) -> Draft:
    """Returns the approved reply with its checklist, evidence, actions and warnings."""
    casework = state.casework(case.tools.seen, verdict.deferred)
    reviewed = state.draft(verdict.reply, casework, case.warnings.all())
    translation = state.opinion.translation if state.opinion else ""
    reviewed = reviewed.model_copy(update={"follow_ups": _follow_ups(state, verdict), "translation": translation})
    reviewed = reviewed.warned(About.ACTION if reviewed.actions else About.TEXT, *_gaps_that_matter(case, reviewed))
    if all(item.answered for item in casework.checklist):
        return reviewed
    return reviewed.warned(About.TEXT, "The reply leaves an ask open.")


def _follow_ups(state: WorkState, verdict: Verdict) -> list[FollowUp]:
    """Returns the deferred asks, or else the reply's own promises to come back."""
    owed = [ask.summary for ask in state.put_off(verdict.deferred)]
    if not owed and state.opinion:
        promises = (each for each in state.opinion.statements if each.kind is StatementKind.FOLLOW_UP)
        owed = [f"“{one_line(promise.quote, 160)}”" for promise in promises]
    return [FollowUp(what=what) for what in owed]


def _gaps_that_matter(case: Case, reviewed: Draft) -> list[str]:
    """An answer from an article or a procedure has all that it needs. Any other may lack what could not be read."""
    kinds = (EvidenceKind.ARTICLE, EvidenceKind.PROCEDURE)
    approved_answers = {evidence.id for evidence in reviewed.evidence if evidence.kind in kinds}
    if all(approved_answers.intersection(item.evidence) for item in reviewed.checklist):
        return []
    return [f"This was written without {source}. {why}" for source, why in case.tools.gaps().items()]


def draft(store: Store, claim: Claim, release: policy.Release) -> None:
    if release.is_alone:
        work.send_alone(store, claim, _SUPERVISOR, release.draft)
    else:
        work.hand_in(store, claim, _SUPERVISOR, release.draft, None)


def spam(store: Store, claim: Claim, cause: SpamCause) -> None:
    park(store, claim, actors.ai("gate"), cause)


def escalation(
    store: Store,
    claim: Claim,
    config: AgentsConfig,
    ticket: Ticket,
    state: WorkState,
    tools: Toolbox,
    warnings: Warnings,
    error: Exception,
) -> None:
    """Hands the ticket to a person, with all that was found and tried, and any partial draft."""
    is_observed = policy.level(state.plan.workers, config.workers) is Autonomy.OBSERVE
    casework = state.casework(tools.seen, in_full=is_observed)
    standing = [warning for warning in warnings.all() if warning.about is not About.ROUTING]
    tried = state.tried + [warning.sentence for warning in standing]
    escalated = _with_gaps(_cause(ticket, error), tools, error).model_copy(update={"tried": tried, **dict(casework)})

    partial = None
    text = state.reply or letter.joined(config, ticket, state, tools.seen)
    if text and not is_observed and escalated.reason is not Reason.SENSITIVE and not state.lacks_actions():
        about_text = [DraftWarning(About.TEXT, "A partial draft that the reviewer did not pass.")]
        about_text += [DraftWarning(About.TEXT, problem) for problem in state.problems]
        about_text += [DraftWarning(About.STATEMENT, objection) for objection in state.objections]
        partial = state.draft(text, casework, about_text + standing)
        # The deferral's words are in a joined letter. The reviewer's own reply has its own, which no code can find.
        phrase = "" if state.reply else config.reply.deferral.strip()
        owed = [FollowUp(what=item.summary, while_it_says=phrase) for item in casework.checklist if not item.answered]
        partial = partial.model_copy(update={"follow_ups": owed})
    work.hand_in(store, claim, _SUPERVISOR, partial, escalated)


def _with_gaps(escalation: Escalation, tools: Toolbox, error: Exception) -> Escalation:
    """Adds the files and connectors whose mending may let the workers answer after all."""
    if escalation.reason not in (*_NOTHING_FITTED, *_MAY_BE_FOR_LACK_OF_FACTS):
        return escalation
    gaps = tools.gaps()
    sources = [error.source] if isinstance(error, Unavailable) else list(gaps)
    whys = [gaps[source] for source in sources if source in gaps and gaps[source] not in escalation.detail]
    if escalation.reason in _NOTHING_FITTED:
        sources = list(dict.fromkeys([*sources, *tools.unread_instructions()]))
    if not sources:
        return escalation
    promise = f"It goes back to the workers when {' or '.join(sources)} is mended."
    return escalation.model_copy(update={"detail": " ".join([escalation.detail, *whys, promise]), "waits_for": sources})


def _cause(ticket: Ticket, error: Exception) -> Escalation:
    if isinstance(error, Escalate):
        return error.escalation
    if not isinstance(error, DeskError):
        log.error("Ticket %d: unexpected %s.", ticket.id, type(error).__name__)
    detail = f"The work broke off: {one_line(str(error), 400) or repr(error)}"
    return Escalation(reason=Reason.WORKER_FAILED, detail=detail)
