"""The checking step: an independent reading lists what the reply states, and code holds that against the evidence."""

from agents.case.case import Case, Escalate
from agents.case.judgements import Opinion, Verdict
from agents.case.work_state import WorkState
from agents.checks import backing, reply, sources
from agents.checks.backing import Backing
from agents.engines.protocol import Engine
from agents.settings import AgentsConfig
from agents.settings.supervisor import Autonomy
from tickets import events
from tickets.events import Content
from tickets.models import About, EvidenceKind, Reason
from tickets.operations import amounts
from tickets.util.text import one_line


async def passes(
    engine: Engine, config: AgentsConfig, case: Case, state: WorkState, verdict: Verdict, level: Autonomy
) -> bool:
    """Returns whether the reply can be handed in. If not, the reviewer is to mend `state.problems`.

    What a reply states without backing goes back once, and after that it is a warning.
    """
    last_attempt = (state.reply, state.problems)
    state.take_reply(verdict.reply, [])
    flaws = _flaws(state, verdict)
    opinion = None if flaws else await engine.check(case, state, may_go_alone=level is Autonomy.ACT_ALONE)
    if opinion is None:
        problems = flaws + _by_pattern(config, case, state, verdict, Backing())
        _record(case, state, problems)
        if problems and (verdict.reply, problems) == last_attempt:
            raise Escalate(Reason.CHECKS_FAILED, " ".join(problems))
        return not problems

    read = events.CrossChecked(opinion.passed, Content.of(opinion.problems), Content.of(opinion.statements))
    case.journal.record("checker", read)
    if state.actions and (opinion.problems or not opinion.passed):
        state.take_reply(verdict.reply, opinion.problems)
        raise Escalate(Reason.CHECKS_FAILED, " ".join(["The independent check objects.", *opinion.problems]))

    known = sources.of(case, state.actions)
    backed = backing.match(opinion.statements, known, state.actions, defers=bool(verdict.deferred))
    problems = [*opinion.problems, *backed.problems, *_untold(state, verdict, opinion, backed)]
    problems += _by_pattern(config, case, state, verdict, backed)
    may_go_back = not state.objections and state.round < config.supervisor.max_rounds
    _warn_of_earlier_deeds(case, state, backed)
    state.take_opinion(opinion, problems, backed.false_deeds)
    _record(case, state, problems)
    if problems and may_go_back:
        return False
    state.cite(backed.cited)
    _keep_doubts_about_revised_draft(case, state, backed)
    case.warnings.add(About.STATEMENT, *problems, *backed.cautions)
    return True


def _flaws(state: WorkState, verdict: Verdict) -> list[str]:
    """Returns what makes a reply unfit for approval, whatever else it says."""
    flaws = reply.completeness(state, verdict)
    if disagreement := amounts.disagreement(verdict.reply, state.actions):
        flaws.append(disagreement)
    if not verdict.reply.strip():
        flaws.append("The reply is empty.")
    return flaws


def _by_pattern(config: AgentsConfig, case: Case, state: WorkState, verdict: Verdict, backed: Backing) -> list[str]:
    """The second net, and the only one under an engine with no independent check."""
    # A note is public only where the checker saw it used, which puts a warning on the draft.
    evidence = [
        each for each in case.tools.seen.values() if each.kind not in (EvidenceKind.NOTE, EvidenceKind.PAST_TICKET)
    ]
    ours = "\n".join([reply.team_words(config, case.guidance), case.company_guidance, sources.today()])
    return reply.grounding(
        verdict.reply, case.conversation, evidence + backed.cited, state.actions, ours, backed.vouched_for
    )


def _untold(state: WorkState, verdict: Verdict, opinion: Opinion, backed: Backing) -> list[str]:
    asks = [ask for ask in state.plan.asks if ask.id in opinion.ignored_asks]
    if not backed.follow_ups:
        asks += [ask for ask in reply.unmentioned(state, verdict) if ask not in asks]
    return [f"The reply neither answers this nor says that it is still open: {ask.summary}" for ask in asks]


def _warn_of_earlier_deeds(case: Case, state: WorkState, backed: Backing) -> None:
    """A model that was told of a false deed may only have reworded it, well enough to pass this reading."""
    done = {action.kind for action in state.actions}
    for deed in [] if backed.false_deeds else state.false_deeds:
        if deed.action not in done:
            said = one_line(deed.quote, 160)
            case.warnings.add(About.STATEMENT, f"No action does this, so make sure that it is gone: “{said}”")


def _keep_doubts_about_revised_draft(case: Case, state: WorkState, backed: Backing) -> None:
    """A revision that brought no new action and no person's word is a rewording, which settles nothing."""
    if state.revised and state.revised.actions == state.actions and not backed.vouched_for:
        doubts = [each.sentence for each in state.revised.typed_warnings if each.about is About.STATEMENT]
        case.warnings.add(About.STATEMENT, *doubts)


def _record(case: Case, state: WorkState, problems: list[str]) -> None:
    case.journal.record("checker", events.Checked(state.round, not problems, Content.of(problems)))
    state.take_reply(state.reply, problems)
