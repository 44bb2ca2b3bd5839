"""Whether a worker's record has earned it `act_alone`. This only advises: a person turns the dial."""

from bisect import bisect_left
from math import sqrt
from statistics import NormalDist

BAR = 0.95
"""The share of a worker's drafts that must, with confidence, be fit to send as they are."""

_Z = NormalDist().inv_cdf(0.975)


def lower_bound(successes: int, trials: int) -> float:
    """The lower end of the 95% Wilson interval, which, unlike the normal one, does not trust five out of five."""
    if not successes:
        return 0.0
    spread = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    return (successes + _Z**2 / 2 - spread) / (trials + _Z**2)


def still_needed(successes: int, trials: int) -> int:
    """How many more successes in a row would lift the lower bound to the bar."""
    enough = range(100 * (trials - successes + 1))
    return bisect_left(enough, BAR, key=lambda more: lower_bound(successes + more, trials + more))
