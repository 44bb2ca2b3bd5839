"""Plans, works, reviews and checks by asking a language model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from agents.case.case import Assignment, Case, Escalate
from agents.case.judgements import Calculation, Concern, Decision, Finding, Opinion, Plan, Verdict, faults
from agents.case.work_state import WorkState
from agents.checks import arithmetic, sources
from agents.engines.claude import planning
from agents.engines.claude.api import Api
from agents.engines.claude.briefs import Briefs
from agents.engines.claude.calls import Caller
from agents.engines.claude.dialogue import Dialogue, LookUps, Question
from agents.engines.claude.prompts import Prompt, Prompts
from agents.engines.claude.schemas import M
from agents.engines.claude.wire import Json
from agents.engines.protocol import Fault, Overflow, Rejected
from agents.settings import AgentsConfig
from agents.tools.procedures.procedure import WARNING
from agents.workers import Worker
from agents.workers.actions import KINDS
from tickets.models import About, Evidence, EvidenceKind, Reason
from tickets.util.text import one_line

_LONGEST_ANSWER = 4000
# Evidence gets a share of the conversation's room, and must stay readable beside a short mail too.
_LEAST_LENGTH = 12_000


class ClaudeEngine:
    name = "claude"
    writes = True

    def __init__(self, config: AgentsConfig, home: Path, api: Api | None = None) -> None:
        self._config = config
        self._settings = config.engine
        self._prompts = Prompts(home / "prompts")
        self._api = api or Api(config.engine)
        self._caller = Caller(self._api, config.engine)
        self._language = f"The operator's language is {config.engine.operator_language}."

    async def plan(self, case: Case) -> Plan:
        if case.team:
            return await self._plan_as_lead(case, case.team)
        if plan := planning.without_a_call(case, self._config.supervisor):
            return plan
        prompt = self._prompt(case, "planner", _roster(case), self._language)
        question = Question("planner", self._settings.supervisor, prompt, Plan, partial(self._plan_faults, case))
        plan = planning.tidied(await self._ask(case, question, Briefs.for_planner), case)
        return planning.with_second_opinion(plan, case.routing, self._config.supervisor)

    async def _plan_as_lead(self, case: Case, team: Worker) -> Plan:
        def faults_with_asks(plan: Plan) -> list[str]:
            return self._plan_faults(case, plan.model_copy(update={"asks": list(case.team_asks)}))

        given = "The asks are given. Leave asks and translation empty, and make tasks for the ids that you are given."
        prompt = self._prompt(case, "planner", _as_lead(team), given, _roster(case))
        question = Question(case.role("planner"), self._settings.supervisor, prompt, Plan, faults_with_asks)
        return planning.tidied(await self._ask(case, question, Briefs.for_planner), case)

    def _plan_faults(self, case: Case, plan: Plan) -> list[str]:
        """A plan that hands the ticket to a person is believed, and need not be fit to run."""
        gives_up = plan.concern not in (Concern.NONE, Concern.LANGUAGE)
        if gives_up or (not plan.tasks and plan.confidence <= self._config.supervisor.unsure):
            return []
        return faults(plan, case.everyone)

    async def work(self, case: Case, assignment: Assignment) -> Finding:
        worker, role = assignment.worker, self._settings.worker

        async def look_up(tool: str, query: str) -> list[str]:
            found = await case.tools.look_up(worker, tool, query)
            return Briefs(case, self._settings.max_conversation_chars).evidence(found)

        actions = "".join(f"\n- {kind.name}: {kind.description}" for kind in assignment.kit.actions)
        prompt = self._prompt(
            case,
            "worker",
            f"You are the {worker.name} specialist. Your field: {worker.description}\n{worker.prompt}".strip(),
            f"Your actions:{actions or ' none.'}",
        )
        tools = {tool.name: tool.description for tool in assignment.kit.tools.values()}
        look_ups = LookUps(tools, look_up, role.max_tool_rounds) if tools and role.max_tool_rounds else None
        question = Question(worker.role, role, prompt, Finding, partial(_finding_faults, case, assignment), look_ups)
        assignment = await _also_by_summary(case, assignment)
        finding = await self._ask(case, question, lambda briefs: briefs.for_worker(assignment))
        case.tools.keep([_as_evidence(calculation) for calculation in finding.calculations])
        if finding.actions:
            cited = (case.tools.seen.get(name) for answer in finding.answers for name in answer.evidence)
            procedures = [each for each in cited if each and each.kind is EvidenceKind.PROCEDURE]
            case.warnings.add(About.ACTION, *(each.fields[WARNING] for each in procedures if WARNING in each.fields))
        return finding

    async def review(self, case: Case, state: WorkState) -> Verdict:
        if case.team:
            prompt = self._prompt(case, "lead", _as_lead(case.team), _roster(case))
        else:
            prompt = self._prompt(case, "reviewer", _roster(case), _letterhead(self._config, case))
        question = Question(
            case.role("reviewer"), self._settings.supervisor, prompt, Verdict, partial(_verdict_faults, case, state)
        )
        verdict = await self._ask(case, question, lambda briefs: briefs.for_reviewer(state))
        if verdict.concern in (Concern.NONE, Concern.LANGUAGE) or case.is_cleared:
            missed = [ask.model_copy(update={"quote": planning.verbatim(ask.quote, case)}) for ask in verdict.missed]
            return verdict.model_copy(update={"concern": Concern.NONE, "missed": missed})
        return verdict.model_copy(update={"decision": Decision.ESCALATE})

    async def check(self, case: Case, state: WorkState, *, may_go_alone: bool) -> Opinion:
        """The cheap model reads for a person. Where no person may follow, the supervisor's model does."""
        role = self._settings.supervisor if may_go_alone else self._settings.worker
        prompt = self._prompt(case, "checker", f"The names of actions: {', '.join(KINDS)}.", self._language)
        question = Question("checker", role, prompt, Opinion, _opinion_faults)
        return await self._ask(case, question, lambda briefs: briefs.for_checker(state))

    def _prompt(self, case: Case, name: str, *sections: str) -> Prompt:
        if case.company_guidance:
            sections += (f"The team's guidance (evidence id: {EvidenceKind.GUIDANCE}):\n{case.company_guidance}",)
        return self._prompts.get(name, *sections)

    async def _ask(self, case: Case, question: Question[M], brief: Callable[[Briefs], list[Json]]) -> M:
        """Asks once more without the customer's files if the request is refused, and then with less of the text."""

        async def within(seen: Case, room: int) -> M:
            dialogue = Dialogue(self._caller, case.meter, question, self._settings.schema_in_prompt)
            return await dialogue.hold(brief(Briefs(seen, room)))

        room, without_files = self._settings.max_conversation_chars, replace(case, files=())
        try:
            if any(block["type"] != "text" for block in (brief(Briefs(case, room)) if case.files else [])):
                try:
                    return await within(case, room)
                except (Overflow, Rejected):
                    case.warnings.add(About.TEXT, "The model's server refused the attachments: open them yourself.")
            try:
                return await within(without_files, room)
            except Overflow:
                length = sum(len(message.text) for message in case.conversation)
                return await within(without_files, min(max(length, _LEAST_LENGTH), room) // 4)
        except Fault as fault:
            raise Escalate(Reason.MODEL_ERROR, str(fault)) from fault

    async def close(self) -> None:
        await self._api.aclose()


async def _also_by_summary(case: Case, assignment: Assignment) -> Assignment:
    """Adds look-ups by each ask's summary, which is in plain English where the customer's own words may not be."""
    evidence = {}
    for ask in assignment.asks:
        found = list(assignment.evidence[ask.id])
        is_matched = any(
            each.confident for each in found if each.kind in (EvidenceKind.ARTICLE, EvidenceKind.PROCEDURE)
        )
        if not is_matched and ask.summary not in one_line(case.request):
            for tool in (name for name in assignment.worker.tools if name in ("procedures", "help_centre")):
                more = await case.tools.look_up(assignment.worker, tool, ask.summary)
                found = _in_turns([each for each in more if each.id not in assignment.rejected], found)
        evidence[ask.id] = found
    return replace(assignment, evidence=evidence)


def _in_turns(first: list[Evidence], second: list[Evidence]) -> list[Evidence]:
    """Merges two rankings, so that the best of each is among the few passages that are sent."""
    ranked = sorted([*enumerate(first), *enumerate(second)], key=lambda pair: pair[0])
    merged: dict[str, Evidence] = {}
    for _, evidence in ranked:
        if evidence.confident or evidence.id not in merged:
            merged[evidence.id] = evidence
    return list(merged.values())


def _as_evidence(calculation: Calculation) -> Evidence:
    text = f"{calculation.expression} = {calculation.result}"
    name = f"{EvidenceKind.CALCULATION}:{''.join(calculation.expression.split())}"
    return sources.plain(EvidenceKind.CALCULATION, name, "Worked out, and recomputed by the desk", text)


def _roster(case: Case) -> str:
    """Names only those who answer to this level, so that a large desk does not make for a long list."""
    reports = [each for name, each in case.everyone.items() if case.report_of(name) == name]
    return "The workers:" + "".join(f"\n- {each.name}: {each.description}" for each in reports)


def _as_lead(team: Worker) -> str:
    return f"You lead the {team.name} team. Its field: {team.description}\n{team.prompt}".strip()


def _letterhead(config: AgentsConfig, case: Case) -> str:
    greeting = config.reply.greeting.replace("{name}", "<first name, if known>")
    signature = config.desk.inbox(case.ticket.inbox).signed_as
    return f'Open with "{greeting}", close with "{config.reply.closing}", and sign as "{signature}".'


def _finding_faults(case: Case, assignment: Assignment, finding: Finding) -> list[str]:
    asks, answers = sorted(ask.id for ask in assignment.asks), finding.answers
    citable = case.tools.seen.keys() | sources.of(case).keys()
    kinds = [kind.name.lower() for kind in assignment.kit.actions]
    found = [f"there is no evidence called {name}" for a in answers for name in a.evidence if name not in citable]
    found += [f"answer {a.ask} is blank" for a in answers if a.answered and not a.text.strip()]
    found += [f"answer {a.ask} is over {_LONGEST_ANSWER} characters" for a in answers if len(a.text) > _LONGEST_ANSWER]
    found += [f"you have no action called {action.kind}" for action in finding.actions if action.kind not in kinds]
    known = [source.text for source in sources.of(case).values()]
    for calculation in finding.calculations:
        if wrong := arithmetic.fault(calculation, known):
            found.append(wrong)
        known.append(calculation.result)
    if sorted(answer.ask for answer in answers) != asks:
        found.append(f"there must be exactly one answer for each of the asks {asks}")
    return found


def _verdict_faults(case: Case, state: WorkState, verdict: Verdict) -> list[str]:
    if verdict.decision is Decision.APPROVE and verdict.missed:
        return ["a reply that misses an ask cannot be approved"]
    if verdict.decision is not Decision.REVISE:
        return []
    found = [f"there is no worker called {ask.worker}" for ask in verdict.missed if ask.worker not in case.everyone]
    idle = [revision.worker for revision in verdict.revisions if revision.worker not in state.plan.workers]
    found += [f"{worker} has no finding to revise; give it an ask under missed" for worker in idle]
    return found if verdict.missed or verdict.revisions else ["to revise, give a revision or a missed ask"]


def _opinion_faults(opinion: Opinion) -> list[str]:
    return [] if opinion.passed != bool(opinion.problems) else ["pass it with no problems, or fail it with some"]
