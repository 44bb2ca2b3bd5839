"""Decides from the encoder's reading of a text: which workers, how sure, and whether a person must see it."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from agents.routing import lessons
from agents.routing.calibration import BUILT_IN, Calibration
from agents.routing.examples import Examples
from agents.routing.gate import Gate, asks_for_person, is_foreign, is_unfamiliar
from agents.routing.lessons import NOVEL, Corrections
from agents.routing.logistic import Doubles, sigmoid
from agents.routing.models import Routing
from agents.routing.reader import MODEL, Reading, read
from agents.routing.topics import find_topics
from agents.settings.gate import GateSettings
from agents.workers import Worker
from tickets.util.watch import stamps

log = logging.getLogger(__name__)

# The logit of a worker that nothing speaks for: one with no examples, before any training.
_UNLIKELY = -6.0
# Parking a customer is far worse than missing a pitch.
_SURELY_A_PITCH = 0.8


class Router:
    def __init__(self, settings: GateSettings, home: Path | None = None) -> None:
        self._home = home
        self._calibration = Calibration.load()
        self._gate = Gate(settings, self._calibration)
        self.references = np.load(MODEL / "references.npy").astype(np.float32)
        self.network = hashlib.sha256(self.references).hexdigest()[:16]
        self.lessons = Corrections()
        self._lessons_stamp: str | None = None
        self._texts: dict[str, list[str]] = {name: [] for name in BUILT_IN}
        self._examples = Examples({}, self.references)

    def refresh(self, workers: Mapping[str, Worker]) -> None:
        """Takes up the workers' examples and what `desk train` has learnt, if they changed."""
        texts = {name: worker.examples for name, worker in workers.items()}
        if texts != self._texts:
            self._examples = Examples({name: list(map(read, own)) for name, own in texts.items()}, self.references)
            self._texts = texts
        if self._home and (stamp := stamps(self._home, lessons.FILE).get(lessons.FILE)) != self._lessons_stamp:
            learnt = Corrections.load(self._home)
            if learnt.shifts and learnt.network != self.network:
                log.warning("What `desk train` learnt was for an earlier router, and is not used; train again.")
                learnt = Corrections()
            self.lessons, self._lessons_stamp = learnt, stamp

    def route(self, text: str) -> Routing:
        reading = read(text)
        whole, by_sentence = self.untaught(reading)
        logits = self.lessons.applied(whole, reading)
        workers, chances = choose(logits), {name: float(sigmoid(logit)) for name, logit in logits.items()}
        sensitive = self._calibration.chance(reading, "sensitive")
        rightly = [chance if name in workers else 1 - chance for name, chance in chances.items()]
        rows = {name: by_sentence[name] + self.lessons.shift(name, reading.meanings) for name in workers}
        known = {*BUILT_IN, *workers, *(name for name, examples in self._texts.items() if examples)}
        stopped_for, doubted_for = self._gate.judge(text)
        foreign = is_foreign(reading)
        return Routing(
            workers=workers,
            confidence=self._calibration.sureness(reading, [*rightly, 1 - sensitive]),
            scores={name: round(chances[name], 3) for name in _ranked(logits) if name in known},
            topics=find_topics(reading, rows),
            sensitive=stopped_for,
            maybe_sensitive=doubted_for,
            wants_human="" if foreign else asks_for_person(reading),
            novel=logits[NOVEL] > 0,
            foreign=foreign,
            unfamiliar=is_unfamiliar(reading),
            pitch=self._calibration.chance(reading, "spam") >= _SURELY_A_PITCH and logits[NOVEL] > 0,
            partly_read=reading.is_partial,
        )

    def untaught(self, reading: Reading) -> tuple[dict[str, float], dict[str, Doubles]]:
        """Logits before any lesson: of the mail for each worker and for NOVEL, and of each sentence for each worker."""
        unlikely = np.full(len(reading.sentences), _UNLIKELY)
        rows: dict[str, Doubles] = dict.fromkeys(self._texts, unlikely)
        rows |= {name: reading.by_sentence[name].astype(np.float64) for name in BUILT_IN}
        whole = dict.fromkeys(rows, _UNLIKELY) | {name: self._calibration.logit(reading, name) for name in BUILT_IN}
        whole[NOVEL] = self._calibration.logit(reading, "novel")
        for name, match in self._examples.match(reading).items():
            whole[name] = max(whole.get(name, _UNLIKELY), float(match.max()))
            rows[name] = np.maximum(rows.get(name, unlikely), match)
            if match.max() > 0:
                whole[NOVEL] = min(whole[NOVEL], -float(match.max()))
                _give_way(whole, rows, name, match)
        return whole, rows


def _give_way(whole: dict[str, float], rows: dict[str, Doubles], owner: str, match: Doubles) -> None:
    """The network knows only its three workers, so a sentence like another's examples is no longer theirs."""
    for name in set(BUILT_IN) - {owner}:
        left = np.where(match > 0, np.minimum(rows[name], -match), rows[name])
        if left.max() < rows[name].max():
            whole[name] = min(whole[name], float(left.max()))
        rows[name] = left


def _ranked(logits: Mapping[str, float]) -> list[str]:
    return sorted((name for name in logits if name != NOVEL), key=lambda name: -logits[name])


def choose(logits: Mapping[str, float]) -> list[str]:
    """Every worker that is likelier than not, or else the likeliest."""
    ranked = _ranked(logits)
    return [name for name in ranked if logits[name] >= 0] or ranked[:1]
