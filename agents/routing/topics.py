"""Groups a mail's sentences into its separate asks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from agents.routing.logistic import Doubles
from agents.routing.models import Topic
from agents.routing.reader import Reading

_REQUEST = re.compile(
    r"\?|\b(?:please|pls|kindly|(?:can|could|would) (?:you|i|we)|how (?:do|can|to)|(?:i|we)(?:'d| would) like"
    r"|(?:i|we) (?:\w+ )?(?:need|want))\b",
    re.IGNORECASE,
)
_TURN = re.compile(
    r"(?:[-*•]|\d{1,2}[.)])\s|(?:and |oh,? (?:and )?)?(?:also|separately|second(?:ly)?|third(?:ly)?|finally|lastly"
    r"|unrelated|another (?:thing|question|issue)|one (?:more|other|last)|by the way|p\.?s)\b",
    re.IGNORECASE,
)
# Cosines between meanings. Under the first, two requests are about different things; from the second up, a sentence
# that asks for nothing still tells something about the ask.
_APART = 0.35
_RELATED = 0.25


@dataclass
class _Ask:
    worker: str
    sentences: list[int] = field(default_factory=list)


def find_topics(reading: Reading, logits: Mapping[str, Doubles]) -> list[Topic]:
    """`logits` has a row for each chosen worker: how much each sentence is that worker's."""
    asks = [ask for worker, row in logits.items() for ask in _asks(reading, worker, _own(worker, logits, row))]
    leads = [max(ask.sentences, key=lambda at: _aptness(reading, logits[ask.worker], at)) for ask in asks]
    _add_context(reading, asks)
    return [
        Topic(
            worker=ask.worker,
            quote=" ".join(dict.fromkeys(reading.sentences[at] for at in sorted(ask.sentences))),
            lead=reading.sentences[lead],
        )
        for lead, ask in sorted(zip(leads, asks, strict=True), key=lambda pair: pair[0])
    ]


def _own(worker: str, logits: Mapping[str, Doubles], row: Doubles) -> list[int]:
    """The sentences that are more this worker's than another's, or else its best one, which it then shares."""
    is_own = (row > min(0, row.max() - 2)) & (row >= np.max(list(logits.values()), 0))
    return [int(at) for at in np.flatnonzero(is_own)] or [int(logits[worker].argmax())]


def _asks(reading: Reading, worker: str, own: list[int]) -> list[_Ask]:
    """Splits only on a clear sign: a problem told in several sentences is far more common than two problems."""
    asks = [_Ask(worker, own[:1])]
    for at in own[1:]:
        sentence, recent = reading.sentences[at], asks[-1].sentences[-8:]
        turns = _TURN.match(sentence) or ("?" in sentence and "?" in reading.sentences[recent[-1]])
        has_own_subject = min(len(sentence.split()), max(len(reading.sentences[i].split()) for i in recent)) >= 5
        if turns and has_own_subject and (reading.meanings[recent] @ reading.meanings[at]).max() < _APART:
            asks.append(_Ask(worker))
        asks[-1].sentences.append(at)
    return asks


def _aptness(reading: Reading, row: Doubles, at: int) -> float:
    """For a checklist: clearly on the topic, worded as a request, and long enough to stand alone."""
    sentence = reading.sentences[at]
    words = len(sentence.split())
    return min(float(row[at]), 3) + bool(_REQUEST.search(sentence)) + min(words, 8) / 2 - max(words - 25, 0) / 10


def _add_context(reading: Reading, asks: list[_Ask]) -> None:
    """Gives each remaining sentence to the ask that it is about. Greetings and signatures are about none."""
    taken = {at for ask in asks for at in ask.sentences}
    centres = np.array([reading.meanings[ask.sentences].mean(0) for ask in asks])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    for at, meaning in enumerate(reading.meanings):
        likeness = centres @ meaning
        if at not in taken and likeness.max() >= _RELATED:
            asks[int(likeness.argmax())].sentences.append(at)
