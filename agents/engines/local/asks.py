"""Finds the separate things that a mail asks for. The router tells workers apart; the desk's own sources tell more."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agents.case.case import Case
from agents.case.judgements import MissedAsk
from agents.case.resources import Resources
from agents.language.embeddings import likeness
from agents.language.english import clauses, gist, is_complaint, is_wish, specifics
from agents.language.words import overlap
from agents.routing.models import Topic
from tickets.util.text import one_line

_NEW_SUBJECT = re.compile(
    r"\W*(?:and )?(?:separately|unrelated|secondly|thirdly|(?:another|second|third|other|one more|one other|last) "
    r"(?:thing|question|issue|problem)|on (?:another|a different|a separate|an unrelated) (?:note|topic|matter))\b",
    re.I,
)
_MAYBE_NEW = re.compile(r"\W*(?:also|and|plus|additionally|by the way|btw|p\.? ?s|while|oh|second|\d[.)])\b", re.I)
_REFERS_BACK = re.compile(
    r"\b(?:it|them|they|such|above|below|if so)\b"
    r"|\b(?:this|that|these|those)(?:\W*$| (?:is|are|be|error|issue|problem|work|mean))",
    re.I,
)
# Sentences less alike than this are about different things: with a word such as "also", and without one.
_APART, _FAR_APART = 0.45, 0.2
# A longer mail is a report with logs and steps, whose sentences are not requests.
_MOST_CLAUSES = 12
_SURE = 0.7


@dataclass(frozen=True)
class Reader:
    """It searches, so it blocks: use it in a thread."""

    resources: Resources
    case: Case

    def topics(self, confident: float) -> list[Topic]:
        found = self.case.routing.topics
        is_sure = self.case.routing.confidence >= confident
        kept: dict[object, Topic] = {}
        for topic in found:
            for part in self._split(topic, self.case.request if len(found) == 1 else topic.quote):
                kept.setdefault(*self._placed(part, is_sure))
        topics = list(kept.values())
        return [topic for topic in topics if not self._is_background(topic, topics, confident)]

    def _is_background(self, topic: Topic, topics: list[Topic], confident: float) -> bool:
        """Such as "we bought the Pro plan" before a question. The router was unsure, so the draft is flagged."""
        others = [other for other in topics if other is not topic]
        if not others or self.case.routing.scores.get(topic.worker, 1) >= confident or self._source(topic.quote):
            return False
        if any(overlap(topic.quote, other.quote) == 1 and self._source(other.quote) for other in others):
            return True
        asks = is_wish(topic.quote) or is_complaint(topic.quote) or _is_cued(topic.lead)
        return not asks and any(is_wish(other.quote) and self._source(other.quote) for other in others)

    def _clauses(self, text: str) -> list[str]:
        """Without the subject, which only repeats or heads what follows."""
        subjects = {one_line(message.subject) for message in self.case.conversation}
        return [clause for clause in clauses(gist(text)) if clause not in subjects]

    def _split(self, topic: Topic, text: str) -> list[Topic]:
        units = self._clauses(text)
        groups = [units[:1]]
        for unit in units[1:]:
            if self._opens_an_ask(unit, " ".join(groups[-1]), is_report=len(units) > _MOST_CLAUSES):
                groups.append([])
            groups[-1].append(unit)
        if len(groups) == 1:
            return [topic]
        return [Topic(worker=topic.worker, quote=" ".join(group), lead=_lead(group)) for group in groups]

    def _opens_an_ask(self, clause: str, before: str, *, is_report: bool) -> bool:
        if not specifics(clause) or not specifics(before):
            return False
        if _NEW_SUBJECT.match(clause):
            return True
        if is_report:
            return False
        own, earlier = self._source(clause), self._source(before)
        if own and own == earlier:
            return False
        alike = likeness(self.resources.embed, clause, before)
        if _REFERS_BACK.search(clause):
            return bool(own and earlier) and alike < _APART and len(specifics(clause)) > 1
        if own and earlier:
            return alike < _APART or (is_wish(clause) and is_wish(before))
        if not is_wish(clause) or not (earlier or is_wish(before) or _MAYBE_NEW.match(clause)):
            return False
        if _MAYBE_NEW.match(clause):
            return alike < _APART
        return alike < _FAR_APART and len(specifics(clause)) > 1

    def _source(self, text: str) -> str:
        """The name of the procedure or passage that clearly answers the text, if one does."""
        procedure = self.resources.procedures.best_match(text)
        return procedure.title if procedure else self._passage(text)

    def _passage(self, text: str) -> str:
        return next(
            (passage.title for passage in self.resources.help_centre.search(text) if (passage.chance or 0) >= _SURE), ""
        )

    def _placed(self, topic: Topic, is_sure: bool) -> tuple[object, Topic]:
        """The topic with the worker whose procedure it is, and a key that is the same for topics that are one ask.

        "The checkout bug charged me twice" says more than a duplicate-charge procedure does. So if the router is sure
        that it is technical too, it stays so. If it is unsure, the draft is flagged for a person in any case.
        """
        procedure = self.resources.procedures.best_match(topic.lead)
        if procedure is None:
            return (topic.worker, topic.quote), topic
        if procedure.worker != topic.worker:
            says_more = specifics(topic.lead) - specifics(" ".join([*procedure.examples, procedure.reply]))
            if says_more and (is_sure or self._passage(topic.quote)):
                return (topic.worker, topic.quote), topic
        return procedure.title, topic.model_copy(update={"worker": procedure.worker})

    def missed(self, asks: list[tuple[str, str]], cited: set[str]) -> Iterator[MissedAsk]:
        """What the mail asks that these asks (each a worker and its words) leave out. `cited` holds sources' titles."""
        procedures = self.resources.procedures
        looked_for = {(worker, found.title) for worker, quote in asks if (found := procedures.best_match(quote))}
        units = self._clauses(self.case.request)
        for clause in units:
            procedure = procedures.best_match(clause)
            if procedure and procedure.title not in cited and (procedure.worker, procedure.title) not in looked_for:
                looked_for.add((procedure.worker, procedure.title))
                yield MissedAsk(worker=procedure.worker, summary=one_line(clause, 120), quote=clause)
            elif not procedure and len(units) <= _MOST_CLAUSES and self._is_left_out(clause, asks, cited):
                worker = self.resources.router.route(clause).workers[0]
                yield MissedAsk(worker=worker, summary=one_line(clause, 120), quote=clause)

    def _is_left_out(self, clause: str, asks: list[tuple[str, str]], cited: set[str]) -> bool:
        if len(specifics(clause)) < 2 or any(overlap(clause, quote) > 0.5 for _, quote in asks):
            return False
        if passage := self._passage(clause):
            return passage not in cited
        return bool(_NEW_SUBJECT.match(clause) or (_MAYBE_NEW.match(clause) and is_wish(clause)))


def _is_cued(clause: str) -> bool:
    return bool(_NEW_SUBJECT.match(clause) or _MAYBE_NEW.match(clause))


def _lead(group: list[str]) -> str:
    return next((clause for clause in group if is_wish(clause) and len(specifics(clause)) > 1), group[0])
