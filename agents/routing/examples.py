"""Recognises the requests that a worker's file gives examples of."""

from collections.abc import Mapping

import numpy as np

from agents.language.encoder import Floats
from agents.routing.calibration import BUILT_IN
from agents.routing.logistic import Doubles
from agents.routing.reader import Reading, unit

# Cosines. A sentence is as likely a worker's as not when it is this near the middle of its examples, or this near any
# one of them: a worker may have requests of several unlike kinds.
_NEAR_ALL = 0.31
_NEAR_ONE = 0.55
# It must be nearer by this much for each logit with which the network gives it to another worker.
_COSINE_PER_CLAIM = 0.01
_LOGITS_PER_COSINE = 30


class Examples:
    def __init__(self, examples: Mapping[str, list[Reading]], references: Floats) -> None:
        # Seen from the middle of ordinary mail, what all support requests have in common counts for nothing.
        self._origin = references.mean(0)
        self._meanings = {
            name: unit(np.array([reading.meaning for reading in readings]) - self._origin)
            for name, readings in examples.items()
            if readings
        }

    def match(self, reading: Reading) -> dict[str, Doubles]:
        """For each worker with examples, the logit that each sentence is its own. No two are positive for one."""
        sentences = unit(reading.meanings - self._origin)
        logits = {}
        for name, own in self._meanings.items():
            margin = np.maximum(sentences @ unit(own.mean(0)) - _NEAR_ALL, (sentences @ own.T).max(1) - _NEAR_ONE)
            claim = np.max([reading.by_sentence[other] for other in BUILT_IN if other != name], 0)
            logits[name] = _LOGITS_PER_COSINE * (margin - _COSINE_PER_CLAIM * claim).astype(np.float64)
        nobody = np.zeros(len(sentences))
        return {
            name: row - np.max([nobody, *(rival for other, rival in logits.items() if other != name)], 0)
            for name, row in logits.items()
        }
