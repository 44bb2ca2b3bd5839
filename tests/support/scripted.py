"""An engine whose judgements are the test's own."""

import inspect

from agents.case.judgements import Answer, Ask, Decision, Finding, Opinion, Plan, Task, Verdict


def plan(*workers, confidence=0.95, depends=None, **more):
    """One ask for each worker."""
    return Plan(
        asks=[Ask(id=n, summary=f"{name} ask", quote=f"{name} words") for n, name in enumerate(workers, 1)],
        tasks=[Task(worker=w, asks=[n], depends_on=(depends or {}).get(w, [])) for n, w in enumerate(workers, 1)],
        confidence=confidence,
        reason="Scripted.",
        **more,
    )


def finding(assignment, text=None, answered=True, actions=()):
    text = text or f"The {assignment.worker.name} answer."
    answers = [Answer(ask=ask.id, answered=answered, text=text) for ask in assignment.asks]
    return Finding(answers=answers, actions=actions)


def approve(state, reply=None):
    reply = reply or " ".join(answer.text for _, _, answer in state.answers())
    return Verdict(decision=Decision.APPROVE, reason="Good.", reply=reply, answered=[a.id for a in state.plan.asks])


CONTENT = Opinion(passed=True, problems=[])


class ScriptedEngine:
    name = "scripted"
    writes = False

    def __init__(self, planned, work=finding, review=approve, opinion=CONTENT):
        self._plan, self._work, self._review = planned, work, review
        self._opinion = opinion
        self.cases, self.assignments, self.checked = [], [], []

    async def plan(self, case):
        self.cases.append(case)
        return self._plan

    async def work(self, case, assignment):
        self.assignments.append(assignment)
        result = self._work(assignment)
        return await result if inspect.isawaitable(result) else result

    async def review(self, case, state):
        return self._review(state)

    async def check(self, case, state, *, may_go_alone):
        self.checked.append(state.reply)
        return self._opinion

    async def close(self):
        pass
