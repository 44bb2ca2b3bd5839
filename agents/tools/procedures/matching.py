"""Decides whether a mail asks for what a procedure's examples ask for.

Being about the same thing is not enough: "is there a fee to cancel?" and "don't cancel" are both about cancelling. So
the router's network also says what each sentence asks for, and whether it refuses, supposes or only reports it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from agents.language.encoder import Floats
from agents.language.english import specifics
from agents.language.words import terms
from agents.routing.calibration import Calibration
from agents.routing.logistic import Doubles, sigmoid
from agents.routing.reader import Reading, read, unit
from tickets.util.text import one_line

_LIKELY, _SURE = 0.5, 0.85
# Where the examples order something done, only an order matches. That rules out so much that less likeness will do.
_LIKELY_ORDER = 0.4
# The network takes "pause my plan" for "cancel my plan", so a sure match also has this share of an example's words.
_SURE_WORDS = 0.7
# From this cosine between meanings up, a sentence speaks of the procedure's subject, whatever it wants done.
_SAME_SUBJECT = 0.4
# A request is often one clause of a long sentence, and is lost in the whole.
_JOINT = re.compile(r"[,:]\s+|\s+(?:and|so|but|because)\s+", re.I)
_SHORTEST_CLAUSE = 3
_MOST_CLAUSES = 30


@dataclass(frozen=True)
class Match:
    sentence: str
    chance: float
    doubt: str
    """A warning, if the customer may not be asking for it."""


@dataclass(frozen=True)
class _Examples:
    sentences: list[str]
    requests: Floats
    meanings: Floats
    refusing: Floats
    """The logit that each is itself a refusal, such as "do not renew us"."""
    ordering: float
    """How far they order something done, rather than ask a question or report a fault: from 0 to 1."""


def match(examples: Sequence[str], counter_examples: Sequence[str], ask: str, mail: str = "") -> Match | None:
    """Returns the ask's sentence that requests the procedure, if one does. The rest of its `mail` can cast doubt."""
    reading, own = _in_its_mail(ask, mail)
    shown = _examples(tuple(examples))
    chances = sigmoid(signs(reading, examples) @ _coefficients()) * own * _means_it(reading, shown)
    likely = _LIKELY
    if shown.ordering > 0.5:
        likely = _LIKELY_ORDER
        chances *= (reading.by_sentence["do"] > 0) | (chances >= _SURE)
    if counter_examples:
        chances *= _nearness(reading, shown) > _nearness(reading, _examples(tuple(counter_examples)))
    in_body = reading.by_sentence["subject"] <= 0
    # A subject line says "Cancellation" whatever the mail wants, so it counts only if the body does not say.
    body_says = any((reading.by_sentence[act][in_body] > 0).any() for act in ("ask", "dont", "maybe"))
    if body_says or (chances * in_body).max() >= likely:
        chances *= in_body
    at = int(chances.argmax())
    if chances[at] < likely:
        return None
    sentence, doubt = reading.sentences[at], ""
    if refusal := _refusal(reading, shown, at):
        doubt = f"The customer may not want this. They also write: “{one_line(refusal, 160)}”"
    elif chances[at] < _SURE or not in_body[at] or _shared_words(sentence, shown.sentences) < _SURE_WORDS:
        doubt = f"Check that the customer is asking for this: “{one_line(sentence, 160)}”"
    return Match(sentence, float(chances[at]), doubt)


def signs(reading: Reading, examples: Sequence[str]) -> Doubles:
    """Returns, for each sentence, the signs that it is this request. training/calibrate.py fits their weights."""
    shown = _examples(tuple(examples))
    targets = np.vstack([shown.requests, unit(shown.requests.mean(0))])
    nearness = (reading.requests @ targets.T).max(1)
    for at, clause in _clauses(reading):
        nearness[at] = max(nearness[at], (read(clause).requests @ targets.T).max())
    columns = [
        nearness,
        (reading.meanings @ shown.meanings.T).max(1),
        sigmoid(reading.by_sentence["ask"]) * shown.ordering,
        sigmoid(reading.by_sentence["wants"]),
        np.ones(len(reading.sentences)),
    ]
    return np.stack(columns, axis=1)


def _clauses(reading: Reading) -> list[tuple[int, str]]:
    """Returns the clauses of the sentences that want something, each after its sentence's place."""
    found = []
    for at in np.flatnonzero(reading.by_sentence["wants"] > 0):
        for clause in _JOINT.split(reading.sentences[at]):
            if len(clause.split()) >= _SHORTEST_CLAUSE:
                found.append((int(at), clause))
    return found[:_MOST_CLAUSES]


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


def _shared_words(sentence: str, examples: Sequence[str]) -> float:
    """Returns the largest share of one example's telling words that the sentence has too."""
    said = set(terms(sentence))
    return max(len(said & words) / len(words) if (words := specifics(example)) else 1.0 for example in examples)


@cache
def _coefficients() -> list[float]:
    return Calibration.load().request


def _in_its_mail(ask: str, mail: str) -> tuple[Reading, Doubles]:
    """Returns a reading, and a mask of the ask's sentences in it. An ask that the mail lacks is read alone."""
    if mail:
        reading, quoted = read(mail).apart, " ".join(ask.split())
        own = np.array([sentence in quoted for sentence in reading.sentences], np.float64)
        if own.any():
            return reading, own
    reading = read(ask).apart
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
        sentences=sentences,
        requests=unit(np.array([reading.requests.mean(0) for reading in readings])),
        meanings=np.array([reading.meaning for reading in readings]),
        refusing=np.array([reading.by_sentence["dont"].max() for reading in readings]),
        ordering=float(sigmoid([reading.by_sentence["do"].max() for reading in readings]).mean()),
    )


def _nearness(reading: Reading, examples: _Examples) -> Floats:
    """Returns how near each sentence is to the nearest of the examples."""
    return np.asarray((reading.requests @ examples.requests.T + reading.meanings @ examples.meanings.T).max(1))
