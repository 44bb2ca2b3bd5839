"""Orders the articles for a question, and says how likely each is to be one that answers it.

There are two steps, because finding the best article is easy and knowing whether it is right is not. A weighted sum of
an article's signs gives its place. A logistic regression over its nearness, and over how far it leads the others,
gives its chance. `training/fit_ranking.py` fits both.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agents.routing.logistic import sigmoid
from agents.tools.help_centre.signs import Signs
from tickets.models import Model

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
SHORTLIST = 12
# In a small help centre it is easy to lead, and less is answered. Beyond the sizes that were measured, that is level.
_SIZES = (12, 250)


class Weights(Model):
    order: dict[str, float]
    chance: dict[str, float]


class AllWeights(Model):
    with_meaning: Weights
    words_alone: Weights


@cache
def shipped_weights() -> AllWeights:
    return AllWeights.model_validate_json(WEIGHTS_FILE.read_bytes())


@dataclass(frozen=True)
class Candidate:
    place: int
    """In the collection."""
    signs: dict[str, float]

    def chance(self, weights: Weights) -> float:
        return float(sigmoid(sum(weight * self.signs[name] for name, weight in weights.chance.items())))


def scores(signs: Signs, order: dict[str, float]) -> NDArray[np.float64]:
    """Returns the weighted sum of those signs that were measured."""
    return np.asarray(np.sum([weight * signs[name] for name, weight in order.items() if name in signs], axis=0))


def shortlist(signs: Signs, order: dict[str, float], allowed: NDArray[np.bool_]) -> list[Candidate]:
    """Returns the best of the allowed articles, best first."""
    by_score = np.argsort(-scores(signs, order), kind="stable")
    places = [int(place) for place in by_score if allowed[place]][:SHORTLIST]
    # That one article was refused makes no other likelier, so leads are measured as if it had not been.
    totals = scores({name: values for name, values in signs.items() if name != "refuted"}, order)
    # An unrelated article scores about zero. A small help centre is filled up with such, so that leads compare.
    rivals = np.pad(totals[places], (0, SHORTLIST - len(places)))
    candidates = []
    for place in places:
        own = {name: float(values[place]) for name, values in signs.items()}
        own["constant"] = 1
        own["size"] = np.log(np.clip(allowed.sum(), *_SIZES) / 100)
        own["lead"] = totals[place] - rivals.mean()
        own["share"] = totals[place] - np.logaddexp.reduce(rivals)
        candidates.append(Candidate(place, own))
    return candidates
