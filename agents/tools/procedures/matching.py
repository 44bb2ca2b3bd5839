"""Decides whether a mail asks for what a procedure's examples ask for.

Being about the same thing is not enough: "is there a fee to cancel?" and "don't cancel" are both about cancelling. So
the router's network also says what each sentence asks for, and whether it refuses, supposes or only reports it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from agents.language.encoder import Floats
from agents.routing.calibration import Calibration
from agents.routing.logistic import Doubles, sigmoid
from agents.routing.reader import Reading, read, unit
from tickets.util.text import one_line

_LIKELY = 0.5
# The chances from which a match needs no warning: for its sentence in context, and alone.
_SURE_TO_REPLY, _SURE_TO_ACT = (0.85, 0.9), (0.95, 0.975)
# From this cosine between meanings up, a sentence speaks of the procedure's subject, whatever it wants done.
_SAME_SUBJECT = 0.4
# The middle of the examples is the better guide, but one example may stand apart from the others.
_ONE_EXAMPLE_COUNTS_LESS = 0.1


@dataclass(frozen=True)
class Match:
    sentence: str
    chance: float
    doubt: str
    """A warning, if the customer may not be asking for it."""


@dataclass(frozen=True)
class _Examples:
    requests: Floats
    meanings: Floats
    refusing: Floats
    """The logit that each is itself a refusal, such as "do not renew us"."""
    are_orders: bool
    """They want something done, rather than ask a question or report a fault."""


def match(
    examples: Sequence[str], counter_examples: Sequence[str], ask: str, mail: str = "", *, acts: bool = True
) -> Match | None:
    """Returns the ask's sentence that requests the procedure, if one does.

    The rest of its `mail` can cast doubt. A procedure that `acts` needs a surer match to go without a warning.
    """
    reading, own = _in_its_mail(ask, mail)
    shown = _examples(tuple(examples))
    chances = sigmoid(signs(reading, examples) @ _coefficients()) * own * _means_it(reading, shown)
    if counter_examples:
        chances *= _nearness(reading, shown) > _nearness(reading, _examples(tuple(counter_examples)))
    in_body = reading.by_sentence["subject"] <= 0
    # A subject line says "Cancellation" whatever the mail wants, so it counts only if the body does not say.
    body_says = any((reading.by_sentence[act][in_body] > 0).any() for act in ("ask", "dont", "maybe"))
    if body_says or (chances * in_body).max() >= _LIKELY:
        chances *= in_body
    at = int(chances.argmax())
    if chances[at] < _LIKELY:
        return None
    sentence, doubt = reading.sentences[at], ""
    is_unordered = shown.are_orders and reading.by_sentence["do"][at] <= 0
    if refusal := _refusal(reading, shown, at):
        doubt = f"The customer may not want this. They also write: “{one_line(refusal, 160)}”"
    elif is_unordered or not in_body[at] or not _is_sure(float(chances[at]), sentence, examples, acts):
        doubt = f"Check that the customer is asking for this: “{one_line(sentence, 160)}”"
    return Match(sentence, float(chances[at]), doubt)


def signs(reading: Reading, examples: Sequence[str]) -> Doubles:
    """Returns, for each sentence, the signs that it is this request. training/calibrate.py fits their weights."""
    shown = _examples(tuple(examples))
    to_all = reading.requests @ unit(shown.requests.mean(0))
    to_one = (reading.requests @ shown.requests.T).max(1) - _ONE_EXAMPLE_COUNTS_LESS
    return np.stack([np.maximum(to_all, to_one), np.ones(len(reading.sentences))], axis=1)


def _is_sure(chance: float, sentence: str, examples: Sequence[str], acts: bool) -> bool:
    """Context settles whether a sentence is a request, but blurs its likeness to examples, so it is also read alone."""
    in_context, alone = _SURE_TO_ACT if acts else _SURE_TO_REPLY
    return bool(chance >= in_context or sigmoid(signs(read(sentence), examples) @ _coefficients()).max() >= alone)


def _means_it(reading: Reading, shown: _Examples) -> NDArray[np.bool_]:
    """Returns, for each sentence, that it neither supposes the thing nor refuses it, unless its example does."""
    orders = np.maximum(reading.by_sentence["do"], 0)
    like_a_refusal = shown.refusing[(reading.requests @ shown.requests.T).argmax(1)] > 0
    refuses = (reading.by_sentence["dont"] > orders) & ~like_a_refusal
    return np.asarray(~refuses & (reading.by_sentence["maybe"] <= orders))


def _refusal(reading: Reading, shown: _Examples, request: int) -> str:
    """Returns a sentence, other than the request, that refuses something on the procedure's subject."""
    on_the_subject = (reading.meanings @ shown.meanings.T).max(1) >= _SAME_SUBJECT
    refusals = np.flatnonzero(on_the_subject & (reading.by_sentence["dont"] > 0))
    return next((reading.sentences[at] for at in refusals if at != request), "")


@cache
def _coefficients() -> list[float]:
    return Calibration.load().request


def _in_its_mail(ask: str, mail: str) -> tuple[Reading, Doubles]:
    """Returns a reading, and a mask of the ask's sentences in it. An ask that the mail lacks is read alone."""
    if mail:
        reading, quoted = read(mail), " ".join(ask.split())
        own = np.array([sentence in quoted for sentence in reading.sentences], np.float64)
        if own.any():
            return reading, own
    reading = read(ask)
    return reading, np.ones(len(reading.sentences))


@lru_cache(1024)
def _examples(texts: tuple[str, ...]) -> _Examples:
    sentences = []
    for text in texts:
        # A mail is matched a sentence at a time, so an example of several counts as each one that wants something.
        whole = read(text)
        wanting = [whole.sentences[at] for at in np.flatnonzero(whole.by_sentence["wants"] > 0)]
        sentences += wanting or [text]
    readings = [read(sentence) for sentence in sentences]
    return _Examples(
        requests=unit(np.array([reading.requests.mean(0) for reading in readings])),
        meanings=np.array([reading.meaning for reading in readings]),
        refusing=np.array([reading.by_sentence["dont"].max() for reading in readings]),
        are_orders=all(reading.by_sentence["do"].max() > 0 for reading in readings),
    )


def _nearness(reading: Reading, examples: _Examples) -> Floats:
    """Returns how near each sentence is to the nearest of the examples."""
    return np.asarray((reading.requests @ examples.requests.T + reading.meanings @ examples.meanings.T).max(1))
