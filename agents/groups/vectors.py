"""Turns what a customer wrote into a vector, and compares such vectors."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.language.embeddings import Embed
from agents.language.encoder import Floats
from agents.language.english import gist
from agents.language.words import terms
from tickets.mail.reading import subjects
from tickets.models import Mail

MODEL_SIZE = 384
WORDS_SIZE = 1024
# A report says what is wrong at its start, and the model's time grows with the text.
_OPENING_WORDS = 50
_OPENING_CHARACTERS = 500
# A few tickets say little about what is usual at a desk, so their mean is taken with this many zeros.
_CAUTION = 20


class _Thresholds(NamedTuple):
    alike: float
    """From this likeness on, two tickets are about one thing."""
    leeway: float
    """How much less like an incident than its typical report a further one may be."""
    strictest: float
    """The most likeness that is asked of a report, even when the others are all in the same words."""


# Words agree less than meanings do.
_THRESHOLDS = {MODEL_SIZE: _Thresholds(0.32, 0.25, 0.6), WORDS_SIZE: _Thresholds(0.15, 0.4, 0.3)}


def opening(mail: Mail) -> str:
    """Returns the subject and the first words after the greeting."""
    words = gist(mail.text[:4000]).split()[:_OPENING_WORDS]
    text = " ".join(words)
    if subject := subjects.without_prefixes(mail.subject):
        text = f"{subject}. {text}"
    return text[:_OPENING_CHARACTERS]


def size_with(embed: Embed | None) -> int:
    """Returns the length of the vectors that `vector_of` gives."""
    return MODEL_SIZE if embed else WORDS_SIZE


def vector_of(embed: Embed | None, text: str) -> Floats:
    """Returns the search model's vector or, without the model, one of hashed terms."""
    if embed:
        return embed(text)
    vector = np.zeros(WORDS_SIZE, np.float32)
    for term in set(terms(text)):
        checksum = zlib.crc32(term.encode())
        vector[checksum % WORDS_SIZE] += 1 if checksum >> 31 else -1
    return unit(vector)


def unit(vectors: Floats) -> Floats:
    """Returns the vector, or each row, at length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., np.newaxis]
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-6))
    return scaled


def pack(vector: Floats) -> bytes:
    """Returns the vector's direction at a byte a number."""
    scale = 127 / max(float(np.abs(vector).max()), 1e-6)
    return np.round(vector * scale).astype(np.int8).tobytes()


def unpack(packed: Sequence[bytes], size: int) -> Floats:
    """Returns a row for each packed vector."""
    return unit(np.frombuffer(b"".join(packed), np.int8).reshape(-1, size).astype(np.float32))


class Background:
    """What a desk's tickets have in common, such as its product. Comparisons leave that out."""

    def __init__(self, usual: Floats) -> None:
        self._mean: Floats = usual.sum(axis=0) / np.float32(len(usual) + _CAUTION)
        # While little of it is known, little is left out and all tickets look more alike: up to half as much again.
        unknown = _CAUTION / (len(usual) + _CAUTION)
        self.alike = _THRESHOLDS[usual.shape[1]].alike * (1 + unknown / 2)

    def removed_from(self, vectors: Floats) -> Floats:
        """Returns the direction in which the vector, or each row, differs from the usual ticket."""
        return unit(vectors - self._mean)

    def direction_of(self, group: Floats) -> Floats:
        """Returns the direction that the rows share."""
        return unit(self.removed_from(group).sum(axis=0))

    def core_of(self, group: Floats) -> Floats:
        """Returns the more typical half of the rows, and at least three."""
        typicality = self.likeness(group, self.direction_of(group))
        return group[np.argsort(-typicality)[: max(len(group) // 2, 3)]]

    def likeness(self, vectors: Floats, direction: Floats) -> Floats:
        """Returns the cosine between the vector, or each row, and the direction."""
        cosines: Floats = self.removed_from(vectors) @ direction
        return cosines

    def are_alike(self, vectors: Floats, direction: Floats, threshold: float) -> NDArray[np.bool_]:
        """Returns `likeness(...) >= threshold` for many rows of length 1, at one pass over most of them."""
        # Not `@`, whose threads cost more than they save here.
        along = np.einsum("ij,j->i", vectors, direction) - self._mean @ direction
        shortest = 1 - np.linalg.norm(self._mean)
        alike: NDArray[np.bool_] = along >= threshold * shortest
        alike[alike] = self.likeness(vectors[alike], direction) >= threshold
        return alike


class Signature:
    """What the reports of one incident share, by which further reports are recognised."""

    def __init__(self, background: Background, reports: Floats) -> None:
        self._background = background
        self.direction = background.direction_of(reports)
        # Each report is compared with the others alone: a few would flatter a direction that they are part of.
        own = background.removed_from(reports)
        typical = float(np.median(np.einsum("ij,ij->i", own, unit(own.sum(axis=0) - own))))
        _, leeway, strictest = _THRESHOLDS[reports.shape[1]]
        # An incident whose reports all say the same takes in less of what is merely near it.
        self.threshold = max(background.alike, min(typical - leeway, strictest))

    def likeness(self, vector: Floats) -> float:
        return float(self._background.likeness(vector, self.direction))

    def matches(self, vectors: Floats) -> NDArray[np.bool_]:
        return self._background.are_alike(vectors, self.direction, self.threshold)

    def is_same_as(self, other: "Signature") -> bool:
        return float(self.direction @ other.direction) >= _THRESHOLDS[len(self.direction)].strictest
