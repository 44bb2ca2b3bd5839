"""A local worker: for each ask, the procedure or passage that clearly answers it, or else "cannot answer"."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from agents.case.case import Assignment, Case
from agents.case.judgements import Answer, Ask, Finding
from agents.case.resources import Resources
from agents.language.embeddings import likeness
from agents.language.english import gist, specifics
from agents.routing.intent import is_only_detail, is_vague
from agents.settings import AgentsConfig
from agents.tools.procedures.procedure import WARNING
from tickets.mail.conversation import own_words
from tickets.models import About, Direction, Evidence, EvidenceKind

NOTHING_FITS = "No procedure applies, and no article clearly fits."

# How much nearer an operator's words must be to one ask than to another, to be about that one alone.
_CLEARLY_NEARER = 0.15


@dataclass(frozen=True)
class Answerer:
    resources: Resources
    config: AgentsConfig
    case: Case
    assignment: Assignment

    async def finding(self) -> Finding:
        answers, actions = [], []
        for ask in self.assignment.asks:
            found = self.assignment.evidence[ask.id]
            source = _reported_incident(found) or await self._unchallenged(ask) or self._clear(found)
            source = source or await self._in_context(ask, found)
            why = self._spent(source) if source else _why_not(found)
            if source is None or why:
                nearest = [evidence.id for evidence in found if evidence.kind == EvidenceKind.ARTICLE]
                answers.append(Answer(ask=ask.id, answered=False, text=why, evidence=nearest))
                continue
            answers.append(Answer(ask=ask.id, answered=True, text=source.text, evidence=[source.id, *source.rests_on]))
            actions += [source.action] if source.action else []
            self._warn(source)
        return Finding(answers=answers, actions=actions)

    def _spent(self, source: Evidence) -> str:
        """Why more of an article that did not help is no answer. An operator who asks for it is believed."""
        if source.kind != EvidenceKind.ARTICLE or self.case.guidance.feedback:
            return ""
        if not self.resources.help_centre.is_spent(source, self.case.sent):
            return ""
        return f"We already answered from {source.source}, and the customer wrote again."

    def _warn(self, source: Evidence) -> None:
        if warning := source.fields.get(WARNING):
            self.case.warnings.add(About.ACTION, warning)

    def _clear(self, found: list[Evidence]) -> Evidence | None:
        """No article answers a vague request: "my invoice is wrong" is merely near the one on invoices."""
        is_guesswork = is_vague(self.case.request) and not self.case.guidance.feedback and not self._is_follow_up
        kinds = [EvidenceKind.PROCEDURE] if is_guesswork else [EvidenceKind.PROCEDURE, EvidenceKind.ARTICLE]
        # A guess is no answer to someone whom our first answer failed, nor in place of a procedure that was refused.
        needs_certainty = self._is_follow_up or any(each.kind == EvidenceKind.UNMET for each in found)
        clear = [each for each in found if each.confident and not (needs_certainty and is_guess(self.config, each))]
        return next((each for kind in kinds for each in clear if each.kind == kind), None)

    @property
    def _is_follow_up(self) -> bool:
        return bool(self.case.sent)

    async def _look_up(self, text: str, rejected: Collection[str]) -> Evidence | None:
        return self._clear(
            await self.case.tools.beforehand(self.assignment.worker, text, self.case.request, "", rejected)
        )

    async def _in_context(self, ask: Ask, found: list[Evidence]) -> Evidence | None:
        """An ask may be clear only along with the rest of the mail, or of the conversation."""
        if self.case.guidance.feedback:
            return None
        if self._is_follow_up and self._says_nothing_new():
            conversation = " ".join(map(gist, own_words(self.case.conversation).values()))
            source = await self._look_up(conversation, self.assignment.rejected)
            # A procedure may act, and what the customer asked for earlier has been dealt with.
            return source if source and source.kind == EvidenceKind.ARTICLE else None
        is_one_of_several = self.assignment.previous is not None or len(self.assignment.planned) > 1
        if not found or not is_one_of_several:
            return None
        source = await self._look_up(self.case.request, self.assignment.rejected)
        if source is None or source.kind != EvidenceKind.ARTICLE:
            return None
        if source.source == next((each.source for each in found if each.kind == EvidenceKind.ARTICLE), None):
            return source
        if len(self.assignment.asks) > 1 and await asyncio.to_thread(is_only_detail, ask.quote, self.case.request):
            self.case.warnings.add(About.TEXT, f"Check that the reply also covers this: “{ask.summary}”")
            return source
        return None

    def _says_nothing_new(self) -> bool:
        said = [m.text for m in self.case.conversation if m.direction is not Direction.NOTE]
        earlier = "\n".join(text for text in said if text not in self.case.request)
        return len(specifics(gist(self.case.request)) - specifics(earlier)) <= 1

    async def _unchallenged(self, ask: Ask) -> Evidence | None:
        """A revision turns down all of a draft's sources. If it was plainly about another ask, this keeps its own."""
        guidance = self.case.guidance
        if not guidance.feedback or not await asyncio.to_thread(self._is_about_another, ask, guidance.feedback[-1]):
            return None
        source = await self._look_up(ask.quote, ())
        return source if source and source.text in guidance.rejected_draft else None

    def _is_about_another(self, ask: Ask, feedback: str) -> bool:
        embed = self.resources.embed
        nearest = max(likeness(embed, feedback, other.quote) for other in self.assignment.planned)
        return nearest >= likeness(embed, feedback, ask.quote) + _CLEARLY_NEARER


def is_guess(config: AgentsConfig, source: Evidence) -> bool:
    return source.chance is not None and source.chance < config.knowledge.confident


def _reported_incident(found: list[Evidence]) -> Evidence | None:
    """Returns the reply of the incident that the ask reports. Only a procedure that acts comes before it."""
    if any(evidence.action and evidence.confident for evidence in found):
        return None
    return next((evidence for evidence in found if evidence.kind == EvidenceKind.INCIDENT), None)


def _why_not(found: list[Evidence]) -> str:
    return " ".join(evidence.text for evidence in found if evidence.kind == EvidenceKind.UNMET) or NOTHING_FITS
