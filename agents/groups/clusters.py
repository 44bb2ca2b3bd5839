"""Sorts vectors into groups by average linkage, with no number of groups given."""

import numpy as np
from numpy.typing import NDArray

from agents.groups.vectors import Background
from agents.language.encoder import Floats

# Linking takes time by the square of the number. Beyond this many, a sample is linked and the rest join its groups.
_MOST_LINKED = 1000

Places = NDArray[np.intp]


def clusters(vectors: Floats, strictness: float) -> list[Places]:
    """Returns the groups of two or more rows, largest first, each with its most typical row first.

    At a `strictness` of 1 a group's rows are on average as alike as two reports of one incident must be.
    """
    if len(vectors) < 2:
        return []
    background = Background(vectors)
    directions, threshold = background.removed_from(vectors), background.alike * strictness
    sample = np.linspace(0, len(vectors) - 1, min(len(vectors), _MOST_LINKED)).astype(np.intp)
    group_of = np.full(len(vectors), -1)
    linked = [sample[group] for group in _link(directions[sample], threshold) if len(group) > 1]
    if not linked:
        return []
    # A row's product with a group's mean is its average likeness to that group's rows.
    likeness = directions @ np.array([directions[group].mean(axis=0) for group in linked]).T
    is_near_one = likeness.max(axis=1) >= threshold
    group_of[is_near_one] = likeness.argmax(axis=1)[is_near_one]
    for number, group in enumerate(linked):
        group_of[group] = number
    groups = []
    for number in range(len(linked)):
        places = np.flatnonzero(group_of == number)
        groups.append(places[np.argsort(-likeness[places, number], kind="stable")])
    return sorted(groups, key=len, reverse=True)


def _link(directions: Floats, threshold: float) -> list[list[int]]:
    """Merges groups while their rows are on average this alike, by following chains of nearest neighbours."""
    likeness = directions @ directions.T
    np.fill_diagonal(likeness, -np.inf)
    unfinished = {row: [row] for row in range(len(directions))}
    finished = []
    chain: list[int] = []
    while unfinished:
        if not chain:
            chain.append(next(iter(unfinished)))
        last = chain[-1]
        nearest = int(likeness[last].argmax())
        if likeness[last, nearest] < threshold:
            finished.append(unfinished.pop(chain.pop()))
            likeness[:, last] = -np.inf
        elif len(chain) > 1 and likeness[last, chain[-2]] >= likeness[last, nearest]:
            absorbed, kept = chain.pop(), chain.pop()
            sizes = [len(unfinished[kept]), len(unfinished[absorbed])]
            merged = (sizes[0] * likeness[kept] + sizes[1] * likeness[absorbed]) / sum(sizes)
            likeness[kept], likeness[:, kept], likeness[:, absorbed] = merged, merged, -np.inf
            unfinished[kept] += unfinished.pop(absorbed)
        else:
            chain.append(nearest)
    return finished
