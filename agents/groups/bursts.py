"""Tells whether tickets about one thing arrive far above their usual rate.

Each of the last day's alike tickets is tried as the start of a burst. What came before it gives the usual share of such
tickets, and so how many to expect since. No length of window has to be chosen, and a busy Monday is no burst.
"""

import numpy as np
from numpy.typing import NDArray

DAY = 86_400
FEWEST_REPORTS = 5

_TIMES_USUAL = 4
# The Poisson log-likelihood ratio. Chance reaches 8 about once in 30,000 tries.
_SURPRISE = 8
# Before the desk has seen much, one ticket in this many is taken to be about any one thing.
_ASSUMED_TOPICS = 20
# Up to this many times the usual volume is a busy hour. Beyond it, the volume is itself a sign.
_BUSY = 4
_HOUR = 3600


def burst(dates: NDArray[np.float64], is_alike: NDArray[np.bool_], is_report: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Returns the places of the reports in the burst that the last ticket completes; none if there is no burst.

    The arrays have a place for each ticket, oldest first. History is no report: it only shows what is usual.
    """
    reports = np.flatnonzero(is_alike & is_report & (dates >= dates[-1] - DAY))
    starts = reports[: max(len(reports) - FEWEST_REPORTS + 1, 0)]
    if not len(starts):
        return starts
    seen = len(reports) - np.arange(len(starts))
    alike_before = np.cumsum(is_alike)[starts] - 1
    usual_share = (alike_before + 1) / (starts + _ASSUMED_TOPICS)
    expected = usual_share * _ordinary_volume(dates, starts)
    surprise = np.where(seen >= _TIMES_USUAL * expected, seen * np.log(seen / expected) - seen + expected, 0)
    best = int(np.argmax(surprise))
    return reports[best:] if surprise[best] >= _SURPRISE else reports[:0]


def _ordinary_volume(dates: NDArray[np.float64], starts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Returns how many tickets have come since each start, up to what a busy spell of that length brings.

    Without the limit, a flood of the desk's commonest request could never be four times its usual share.
    """
    arrived = (len(dates) - starts).astype(np.float64)
    before, since = dates[starts] - dates[0], dates[-1] - dates[starts]
    busy = _BUSY * starts / np.maximum(before, DAY) * np.maximum(since, _HOUR)
    return np.where(before >= DAY, np.minimum(arrived, np.maximum(busy, FEWEST_REPORTS)), arrived)
