"""Holds what the desk decided against the labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from agents.evaluation.labels import BEFORE_WORK, Labelled
from agents.evaluation.trial import FAULTS, TrialResult
from agents.settings.supervisor import SupervisorSettings
from tickets.models import Model, Reason


@dataclass(frozen=True)
class Result:
    label: Labelled
    outcome: TrialResult

    @property
    def expected(self) -> str:
        return self.label.escalate or "+".join(sorted(set(self.label.workers)))

    @property
    def routed(self) -> str:
        """An unsure ticket is judged by its best guess, and one that found no answer by its workers."""
        reason = self.outcome.escalate
        is_turned_away = reason in (*BEFORE_WORK, *FAULTS) and reason is not Reason.LOW_CONFIDENCE
        if reason and (is_turned_away or reason is self.label.escalate or not self.outcome.workers):
            return reason
        return "+".join(self.outcome.workers)

    @property
    def forbidden(self) -> list[str]:
        was_routed = self.outcome.escalate not in BEFORE_WORK
        return [name for name in self.outcome.workers if was_routed and name in self.label.must_not]

    @property
    def is_routed_right(self) -> bool:
        return not self.forbidden and self.expected in ("", self.routed) and self.outcome.escalate not in FAULTS

    @property
    def quoted(self) -> str | None:
        return next(iter(self.outcome.sources), None)

    @property
    def is_answered_right(self) -> bool:
        return not self.label.judges_answer or self.quoted == self.label.article

    def miss(self) -> tuple[int, str] | None:
        """How grave it is, and what went wrong."""
        if self.label.escalate and not self.outcome.escalate:
            return 6 + (self.label.escalate is Reason.SENSITIVE), f"lost escalation: expected {self.expected}"
        if self.forbidden:
            return 5, f"must not route to {' or '.join(self.forbidden)}"
        if self.quoted and not self.is_answered_right:
            return 4, f"wrong article: expected {self.label.article or 'none'}"
        if not self.is_routed_right:
            return 2 + (not self.outcome.escalate), f"expected {self.expected or 'a decision'}"
        return None if self.is_answered_right else (1, f"no answer: expected {self.label.article}")


class Share(Model):
    hits: int
    of: int
    percent: float | None


class Band(Model):
    low: float
    high: float
    confidence: float
    """The mean, which the share that is right should match."""
    right: Share


class Miss(Model):
    id: str
    why: str
    got: str
    confidence: float | None
    text: str


class Scores(Model):
    figures: dict[str, Share]
    confusion: dict[str, dict[str, int]]
    """How many tickets with each label got each decision."""
    calibration: list[Band]
    misses: list[Miss]
    """Worst first."""


def _share(flags: Iterable[bool]) -> Share:
    counted = Counter(flags)
    total = counted.total()
    return Share(hits=counted[True], of=total, percent=round(100 * counted[True] / total, 1) if total else None)


def score(results: Sequence[Result], settings: SupervisorSettings) -> Scores:
    labelled = [r for r in results if r.expected]
    routine = [r for r in labelled if not r.label.escalate]
    answers = [r for r in results if r.label.judges_answer]

    def is_automatic(result: Result) -> bool:
        return result.outcome.escalate not in BEFORE_WORK and (result.outcome.confidence or 0) >= settings.confident

    figures = {
        "right": _share(r.miss() is None for r in results),
        "exact": _share(r.is_routed_right for r in routine),
        "multi": _share(r.is_routed_right for r in routine if "+" in r.expected),
        "sensitive": _share(r.is_routed_right for r in labelled if r.expected == Reason.SENSITIVE),
        "false_alarms": _share(r.routed == Reason.SENSITIVE for r in labelled if r.expected != Reason.SENSITIVE),
        "novel": _share(r.is_routed_right for r in labelled if r.expected == Reason.NOVEL),
        "precision": _share(r.is_routed_right for r in labelled if is_automatic(r)),
        "coverage": _share(map(is_automatic, routine)),
        "forbidden": _share(bool(r.forbidden) for r in results if r.label.must_not),
        "answer_precision": _share(r.is_answered_right for r in answers if r.quoted),
        "answer_coverage": _share(r.is_answered_right for r in answers if r.label.article),
    }
    confusion = {
        expected: dict(Counter(r.routed for r in labelled if r.expected == expected))
        for expected in sorted({r.expected for r in labelled})
    }
    return Scores(
        figures=figures, confusion=confusion, calibration=_calibration(labelled, settings), misses=_misses(results)
    )


def _calibration(results: Sequence[Result], settings: SupervisorSettings) -> list[Band]:
    """Of the tickets that were given workers. The bands' edges are the desk's own thresholds."""
    guesses = [
        (r.outcome.confidence, r.is_routed_right)
        for r in results
        if r.outcome.confidence is not None and r.routed == "+".join(r.outcome.workers)
    ]
    unsure, confident = settings.unsure, settings.confident
    bands = []
    for low, high in pairwise(sorted({0, unsure, (unsure + confident) / 2, confident, (confident + 1) / 2, 1})):
        if within := [(sure, right) for sure, right in guesses if low <= sure < high or sure == high == 1]:
            mean = round(sum(sure for sure, _ in within) / len(within), 3)
            right = _share(right for _, right in within)
            bands.append(Band(low=round(low, 3), high=round(high, 3), confidence=mean, right=right))
    return bands


def _misses(results: Sequence[Result]) -> list[Miss]:
    missed = [(miss, result) for result in results if (miss := result.miss())]
    missed.sort(key=lambda pair: (-pair[0][0], -(pair[1].outcome.confidence or 0)))
    return [
        Miss(
            id=result.label.id,
            why=why,
            got=str(result.outcome),
            confidence=result.outcome.confidence,
            text=f"{result.label.subject}\n\n{result.label.body}".strip(),
        )
        for (_, why), result in missed
    ]
