"""What each role is told about a ticket: the blocks of its first user turn."""

from collections.abc import Iterable, Mapping

from agents.case.case import Assignment, Case
from agents.case.judgements import Ask, Finding
from agents.case.work_state import WorkState
from agents.engines.claude.fences import clipped, defused, fenced
from tickets.models import About, Action, Direction, Draft, Evidence, EvidenceKind, Message
from tickets.util import clock
from tickets.util.text import count, one_line

SHORTENED = "The conversation was too long for the model, which saw only part of it: read it all yourself."
_KINDS = {Direction.IN: "customer message", Direction.OUT: "our reply", Direction.NOTE: "private note"}
_LABELS_CHARS = 100


class Briefs:
    """`room` is the number of characters that the conversation may take."""

    def __init__(self, case: Case, room: int) -> None:
        self._case = case
        self._room = room

    def for_planner(self) -> list[str]:
        chosen = ", ".join(self._case.guidance.workers)
        return [
            *self._conversation(),
            *self._from_operator(),
            f"Plan the answer. A person chose these workers: {chosen}." if chosen else "Plan the answer.",
        ]

    def for_worker(self, assignment: Assignment) -> list[str]:
        found = {item.id: item for items in assignment.evidence.values() for item in items}
        blocks = [*self._conversation(), *self.evidence(found.values())]
        blocks += [_finding(f"finding of {name}", finding) for name, finding in assignment.earlier.items()]
        if assignment.previous:
            blocks.append(_finding("your last finding", assignment.previous))
        blocks += [f"Feedback to act on: {defused(feedback)}" for feedback in assignment.feedback]
        return [*blocks, fenced("asks", "\n".join(map(_ask, assignment.asks))), "Answer these asks."]

    def for_reviewer(self, state: WorkState) -> list[str]:
        """It holds the plan's asks, but never the planner's reason or confidence."""
        blocks = [*self._conversation(), *self._findings(state), *_actions(state.actions)]
        if question := state.plan.clarifying_question:
            blocks.append(fenced("clarifying question", question))
        if rejected := self._case.guidance.rejected_draft:
            blocks.append(fenced("draft that a person rejected", clipped(rejected, self._room)))
        blocks += self._from_operator()
        if sent_back := [f"{worker}: {said}" for worker, feedback in state.feedback.items() for said in feedback]:
            blocks.append(fenced("feedback that you gave in earlier rounds", "\n".join(sent_back)))
        if state.problems:
            blocks += [fenced("your last reply", state.reply), fenced("failed checks", "\n".join(state.problems))]
            return [*blocks, "Your last reply failed these checks. Mend it, send a worker back, or escalate."]
        return [*blocks, "Review the findings."]

    def for_checker(self, draft: Draft) -> list[str]:
        """Nothing of the plan, the findings or the review."""
        found = [*self.evidence(draft.evidence), *_actions(draft.actions)]
        return [*self._conversation(), *found, fenced("reply to check", draft.text), "Check this reply."]

    def evidence(self, found: Iterable[Evidence]) -> list[str]:
        return [
            fenced(
                item.kind,
                clipped(item.text, self._room // 6)
                + (f"\nAction: {item.action.model_dump_json()}" if item.action else ""),
                id=item.id,
                title=item.title,
                match="" if item.confident else "uncertain",
            )
            for item in found
        ]

    def _findings(self, state: WorkState) -> list[str]:
        seen, answers = self._case.tools.seen, state.answers()
        cited = [name for _, _, answer in answers if answer for name in answer.evidence]
        cited += [proposal.target for finding in state.findings.values() for proposal in finding.actions]
        cited += [name for name, item in seen.items() if item.kind == EvidenceKind.ACTION]
        blocks = self.evidence(seen[name] for name in dict.fromkeys(cited) if name in seen)
        for ask, worker, answer in answers:
            outcome = "No answer." if answer is None else f"Cannot answer: {answer.text}"
            if answer and answer.answered:
                outcome = f"Answer: {answer.text}\nEvidence: {', '.join(answer.evidence) or 'none'}"
            blocks.append(fenced("finding", f"{_ask(ask)}\n{outcome}", worker=worker))
        return blocks

    def _from_operator(self) -> list[str]:
        said = [f"A person on the team asks: {defused(feedback)}" for feedback in self._case.guidance.feedback]
        if self._case.is_cleared:
            said.append("A person has read this conversation and wants it answered: raise no concern.")
        return said

    def _conversation(self) -> list[str]:
        messages = [message for message in self._case.conversation if not message.automated]
        shares = _shares(messages, self._room)
        if any(shares.get(message.id, -1) < len(message.text) for message in messages):
            self._case.warnings.add(About.TEXT, SHORTENED)
        blocks, gap, subject = [f"Today is {clock.now():%A, %Y-%m-%d}. The conversation, oldest first:"], 0, ""
        for message in messages:
            if message.id not in shares:
                gap += 1
                continue
            if gap:
                blocks.append(f"[{count(gap, 'message')} left out here]")
            labels = {"date": f"{message.date:%Y-%m-%d}", "subject": message.subject * (message.subject != subject)}
            labels["from"] = message.sender_name if message.from_customer else ""
            labels["unreadable_attachments"] = ", ".join(file.name for file in message.attachments)
            blocks.append(fenced(_KINDS[message.direction], clipped(message.text, shares[message.id]), **labels))
            gap, subject = 0, message.subject
        return [*blocks, f"[{count(gap, 'message')} left out here]"] if gap else blocks


def _shares(messages: list[Message], room: int) -> Mapping[int, int]:
    """How many characters each message may keep. The customer's latest comes first, then the opening, then the rest."""
    if sum(len(message.text) + _LABELS_CHARS for message in messages) <= room:
        return {message.id: len(message.text) for message in messages}
    latest = [message for message in messages if message.from_customer][-1:]
    wanted = {message.id: message for message in [*latest, *messages[:1], *reversed(messages)]}
    shares: dict[int, int] = {}
    for message in wanted.values():
        if shares and room < 2 * _LABELS_CHARS:
            break
        is_last = len(shares) == len(wanted) - 1
        shares[message.id] = min(len(message.text), room if is_last else room * 2 // 3)
        room -= shares[message.id] + _LABELS_CHARS
    return shares


def _ask(ask: Ask) -> str:
    return f"Ask {ask.id}: {one_line(ask.summary, 200)} (“{one_line(ask.quote, 400)}”)"


def _actions(actions: Iterable[Action]) -> list[str]:
    return [fenced("proposed action", action.effect, worker=action.worker) for action in actions]


def _finding(kind: str, finding: Finding) -> str:
    return fenced(kind, finding.model_dump_json(exclude_defaults=True))
