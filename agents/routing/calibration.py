"""Turns the network's two opinions, of the whole mail and of its loudest sentence, into one honest chance."""

import math
from typing import Self

from agents.routing.logistic import logit, sigmoid
from agents.routing.reader import MODEL, Reading
from tickets.models import Model

BUILT_IN = ("billing", "technical", "account")
FILE = "calibration.json"


def opinions(reading: Reading, label: str) -> list[float]:
    return [reading.whole[label], float(reading.in_own_words(label).max()), _length(reading), 1.0]


def signs_of_doubt(reading: Reading, chances: list[float]) -> list[float]:
    """`chances` holds, for each thing decided about the mail, the chance that it was decided rightly."""
    return [logit(math.prod(chances)), _length(reading), 1.0]


def _length(reading: Reading) -> float:
    # Capped, since the calibration has seen few mails that are longer.
    return math.log(min(len(reading.sentences), 16))


class Calibration(Model):
    """Coefficients that training/calibrate.py fits."""

    labels: dict[str, list[float]]
    confidence: list[float]
    request: list[float] = []
    """Weighs the signs that a sentence asks for a procedure."""

    @classmethod
    def load(cls) -> Self:
        return cls.model_validate_json((MODEL / FILE).read_bytes())

    def logit(self, reading: Reading, label: str) -> float:
        return _dot(self.labels[label], opinions(reading, label))

    def chance(self, reading: Reading, label: str) -> float:
        return float(sigmoid(self.logit(reading, label)))

    def sureness(self, reading: Reading, chances: list[float]) -> float:
        return float(sigmoid(_dot(self.confidence, signs_of_doubt(reading, chances))))


def _dot(coefficients: list[float], values: list[float]) -> float:
    return sum(coefficient * value for coefficient, value in zip(coefficients, values, strict=True))
