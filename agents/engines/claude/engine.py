"""Plans, works, reviews and checks by asking a language model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from agents.case.case import Assignment, Case, Escalate
from agents.case.judgements import Concern, Decision, Finding, Opinion, Plan, Verdict, faults
from agents.case.work_state import WorkState
from agents.engines.claude import planning
from agents.engines.claude.api import Api
from agents.engines.claude.briefs import Briefs
from agents.engines.claude.calls import Caller
from agents.engines.claude.dialogue import Dialogue, LookUps, Question
from agents.engines.claude.prompts import Prompts
from agents.engines.claude.schemas import M
from agents.engines.protocol import Fault, Overflow
from agents.settings import AgentsConfig
from tickets.models import Draft, Reason

_LONGEST_ANSWER = 4000
# Evidence gets a share of the conversation's room, and must stay readable beside a short mail too.
_LEAST_LENGTH = 12_000


class ClaudeEngine:
    name = "claude"

    def __init__(self, config: AgentsConfig, home: Path, api: Api | None = None) -> None:
        self._config = config
        self._settings = config.engine
        self._prompts = Prompts(home / "prompts")
        self._api = api or Api(config.engine)
        self._caller = Caller(self._api, config.engine)

    async def plan(self, case: Case) -> Plan:
        if plan := planning.without_a_call(case, self._config.supervisor):
            return plan
        prompt = self._prompts.get("planner", _roster(case))
        question = Question("planner", self._settings.supervisor, prompt, Plan, partial(self._plan_faults, case))
        plan = planning.tidied(await self._ask(case, question, Briefs.for_planner), case)
        return planning.with_second_opinion(plan, case.routing, self._config.supervisor)

    def _plan_faults(self, case: Case, plan: Plan) -> list[str]:
        """A plan that hands the ticket to a person is believed, and need not be fit to run."""
        gives_up = plan.concern not in (Concern.NONE, Concern.LANGUAGE)
        if gives_up or (not plan.tasks and plan.confidence <= self._config.supervisor.unsure):
            return []
        return faults(plan, case.workers)

    async def work(self, case: Case, assignment: Assignment) -> Finding:
        worker, role = assignment.worker, self._settings.worker

        async def look_up(tool: str, query: str) -> list[str]:
            found = await case.tools.look_up(worker, tool, query)
            return Briefs(case, self._settings.max_conversation_chars).evidence(found)

        actions = "".join(f"\n- {kind.name}: {kind.description}" for kind in case.tools.actions_of(worker))
        prompt = self._prompts.get(
            "worker",
            f"You are the {worker.name} specialist. Your field: {worker.description}\n{worker.prompt}".strip(),
            f"Your actions:{actions or ' none.'}",
        )
        tools = {tool.name: tool.description for tool in case.tools.of(worker)}
        look_ups = LookUps(tools, look_up, role.max_tool_rounds) if tools and role.max_tool_rounds else None
        question = Question(worker.name, role, prompt, Finding, partial(_finding_faults, case, assignment), look_ups)
        return await self._ask(case, question, lambda briefs: briefs.for_worker(assignment))

    async def review(self, case: Case, state: WorkState) -> Verdict:
        prompt = self._prompts.get("reviewer", _roster(case), _letterhead(self._config))
        question = Question(
            "reviewer", self._settings.supervisor, prompt, Verdict, partial(_verdict_faults, case, state)
        )
        verdict = await self._ask(case, question, lambda briefs: briefs.for_reviewer(state))
        if verdict.concern in (Concern.NONE, Concern.LANGUAGE) or case.is_cleared:
            missed = [ask.model_copy(update={"quote": planning.verbatim(ask.quote, case)}) for ask in verdict.missed]
            return verdict.model_copy(update={"concern": Concern.NONE, "missed": missed})
        return verdict.model_copy(update={"decision": Decision.ESCALATE})

    async def check(self, case: Case, draft: Draft) -> Opinion:
        question = Question(
            "checker", self._settings.supervisor, self._prompts.get("checker"), Opinion, _opinion_faults
        )
        return await self._ask(case, question, lambda briefs: briefs.for_checker(draft))

    async def _ask(self, case: Case, question: Question[M], brief: Callable[[Briefs], list[str]]) -> M:
        async def within(room: int) -> M:
            dialogue = Dialogue(self._caller, case.meter, question, self._settings.schema_in_prompt)
            return await dialogue.hold(brief(Briefs(case, room)))

        room = self._settings.max_conversation_chars
        try:
            try:
                return await within(room)
            except Overflow:
                length = sum(len(message.text) for message in case.conversation)
                return await within(min(max(length, _LEAST_LENGTH), room) // 4)
        except Fault as fault:
            raise Escalate(Reason.MODEL_ERROR, str(fault)) from fault

    async def close(self) -> None:
        await self._api.aclose()


def _roster(case: Case) -> str:
    return "The workers:" + "".join(f"\n- {name}: {worker.description}" for name, worker in case.workers.items())


def _letterhead(config: AgentsConfig) -> str:
    greeting = config.reply.greeting.replace("{name}", "<first name, if known>")
    return f'Open with "{greeting}", close with "{config.reply.closing}", and sign as "{config.desk.name}".'


def _finding_faults(case: Case, assignment: Assignment, finding: Finding) -> list[str]:
    asks, answers = sorted(ask.id for ask in assignment.asks), finding.answers
    kinds = [kind.name for kind in case.tools.actions_of(assignment.worker)]
    found = [
        f"there is no evidence called {name}" for a in answers for name in a.evidence if name not in case.tools.seen
    ]
    found += [f"answer {a.ask} is blank" for a in answers if a.answered and not a.text.strip()]
    found += [f"answer {a.ask} is over {_LONGEST_ANSWER} characters" for a in answers if len(a.text) > _LONGEST_ANSWER]
    found += [f"you have no action called {action.kind}" for action in finding.actions if action.kind not in kinds]
    if sorted(answer.ask for answer in answers) != asks:
        found.append(f"there must be exactly one answer for each of the asks {asks}")
    return found


def _verdict_faults(case: Case, state: WorkState, verdict: Verdict) -> list[str]:
    if verdict.decision is Decision.APPROVE and verdict.missed:
        return ["a reply that misses an ask cannot be approved"]
    if verdict.decision is not Decision.REVISE:
        return []
    found = [f"there is no worker called {ask.worker}" for ask in verdict.missed if ask.worker not in case.workers]
    idle = [revision.worker for revision in verdict.revisions if revision.worker not in state.plan.workers]
    found += [f"{worker} has no finding to revise; give it an ask under missed" for worker in idle]
    return found if verdict.missed or verdict.revisions else ["to revise, give a revision or a missed ask"]


def _opinion_faults(opinion: Opinion) -> list[str]:
    return [] if opinion.passed != bool(opinion.problems) else ["pass it with no problems, or fail it with some"]
