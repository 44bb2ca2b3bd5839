"""Groups a mail's sentences into its separate asks: first into matters, then each matter by worker."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from agents.routing.logistic import Doubles
from agents.routing.models import Topic
from agents.routing.reader import Reading

# From this cosine up, a sentence that asks for nothing still tells something about an ask.
_RELATED = 0.25
_MOST_ASKS = 24


@dataclass
class _Ask:
    worker: str
    matter: int
    sentences: list[int]


def find_topics(reading: Reading, logits: Mapping[str, Doubles]) -> list[Topic]:
    """`logits` has a row for each chosen worker: how much each sentence is that worker's."""
    matter_of = _matters(reading)
    asks = []
    for worker in logits:
        asks += _asks(reading, worker, _own(worker, logits), matter_of)
    for at in _wanting(reading):
        # A matter that is no worker's still needs an answer, so it goes to the nearest, which can say that it has none.
        if all(ask.matter != matter_of[at] for ask in asks):
            asks.append(_Ask(max(logits, key=lambda worker: logits[worker][at]), matter_of[at], [at]))
    leads = [max(ask.sentences, key=lambda at: _aptness(reading, logits[ask.worker], at)) for ask in asks]
    _add_context(reading, asks, matter_of)
    topics = []
    for lead, ask in sorted(zip(leads, asks, strict=True), key=lambda pair: pair[0]):
        quote = " ".join(dict.fromkeys(reading.sentences[at] for at in sorted(ask.sentences)))
        topics.append(Topic(worker=ask.worker, quote=quote, lead=reading.sentences[lead], matter=ask.matter))
    return topics


def _matters(reading: Reading) -> list[int]:
    """Returns the number of the matter that each sentence belongs to. Each matter wants something."""
    numbers = np.zeros(len(reading.sentences), int)
    earlier: list[int] = []
    for at in _wanting(reading):
        if earlier and _is_a_new_matter(reading, earlier, at):
            after_the_last = earlier[-1] + 1
            begins = after_the_last + int(reading.by_sentence["new"][after_the_last : at + 1].argmax())
            numbers[begins:] += 1
            earlier = []
        earlier.append(at)
    return list(numbers.tolist())


def _is_a_new_matter(reading: Reading, earlier: list[int], at: int) -> bool:
    is_marked = reading.by_sentence["new"][earlier[-1] + 1 : at + 1].max() > 0
    is_no_workers = reading.by_sentence["novel"][at] > 0 > reading.by_sentence["novel"][earlier].max()
    return bool(is_marked or is_no_workers)


def _wanting(reading: Reading) -> list[int]:
    """Returns the first sentences that leave us something to do. A report with more of them is not cut further."""
    return [at for at in range(len(reading.sentences)) if _wants(reading, at)][:_MOST_ASKS]


def _wants(reading: Reading, at: int) -> bool:
    """A subject only heads what follows, so it is no ask of its own."""
    return bool(reading.by_sentence["wants"][at] > 0 > reading.by_sentence["subject"][at])


def _own(worker: str, logits: Mapping[str, Doubles]) -> list[int]:
    """Returns the sentences that are more this worker's than another's, or else its best one, which it then shares."""
    row = logits[worker]
    is_own = (row > min(0, row.max() - 2)) & (row >= np.max(list(logits.values()), 0))
    return [int(at) for at in np.flatnonzero(is_own)] or [int(row.argmax())]


def _asks(reading: Reading, worker: str, own: list[int], matter_of: list[int]) -> list[_Ask]:
    """Returns an ask for each matter in which this worker is asked for something, and always at least one."""
    asked_in = sorted({matter_of[at] for at in own if _wants(reading, at)})
    if not asked_in:
        return [_Ask(worker, matter_of[own[-1]], own)]
    return [_Ask(worker, matter, [at for at in own if matter_of[at] == matter]) for matter in asked_in]


def _aptness(reading: Reading, row: Doubles, at: int) -> float:
    """Scores a sentence for a checklist: clearly on the topic, worded as a request, and long enough to stand alone."""
    words = len(reading.sentences[at].split())
    is_request = max(reading.by_sentence["do"][at], reading.by_sentence["ask"][at]) > 0
    return (
        min(float(row[at]), 3) + _wants(reading, at) + float(is_request) + min(words, 8) / 2 - max(words - 25, 0) / 10
    )


def _add_context(reading: Reading, asks: list[_Ask], matter_of: list[int]) -> None:
    """Gives each remaining sentence to the ask that it is about. Greetings and signatures are about none."""
    taken = {at for ask in asks for at in ask.sentences}
    centres = np.array([reading.meanings[ask.sentences].mean(0) for ask in asks])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    for at, meaning in enumerate(reading.meanings):
        if at in taken:
            continue
        likeness = centres @ meaning
        # What the customer wants, refuses or has tried is never dropped, however little it resembles the rest.
        is_needed = max(reading.by_sentence[label][at] for label in ("wants", "dont", "tried")) > 0
        if is_needed or likeness.max() >= _RELATED:
            is_same_matter = np.array([ask.matter == matter_of[at] for ask in asks])
            asks[int((likeness + is_same_matter).argmax())].sentences.append(at)
