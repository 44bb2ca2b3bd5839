"""Runs the fine-tuned encoder over a whole mail, a window at a time."""

import json
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.language.encoder import Floats, load_encoder
from agents.language.words import sentences

MODEL = Path(__file__).parent / "model"

# The longest input in training, less the two marks around it.
_WINDOW = 254
# Text without punctuation is cut here, so that a few alarming words are not averaged away.
_LONGEST_SENTENCE = 400

_Piece = tuple[str, list[int]]


@dataclass(frozen=True)
class Reading:
    """What the network makes of a text, before any threshold. There is always at least one sentence."""

    sentences: list[str]
    whole: dict[str, float]
    """For each label, its logit in the window where it is highest."""
    by_sentence: dict[str, Floats]
    """For each label, its logit in each sentence, read in context."""
    meanings: Floats
    """A unit vector for each sentence."""

    @property
    def meaning(self) -> Floats:
        return unit(np.array([len(sentence) + 1 for sentence in self.sentences], np.float32) @ self.meanings)


class Reader:
    def __init__(self, folder: Path = MODEL) -> None:
        self._encoder = load_encoder(folder / "router.onnx", folder / "tokenizer.json", _WINDOW + 2)
        self._labels: list[str] = json.loads((folder / "labels.json").read_text())

    def read(self, text: str) -> Reading:
        pieces = list(self._pieces(text)) or [("", self._encoder.tokens("."))]
        wholes, logits, meanings = [], [], []
        for window in _windows(pieces):
            whole, token_logits, token_meanings = self._encoder.run_tokens([id_ for _, ids in window for id_ in ids])
            wholes.append(whole)
            start = 1
            for _, ids in window:
                logits.append(token_logits[start : start + len(ids)].mean(0))
                meanings.append(token_meanings[start : start + len(ids)].mean(0))
                start += len(ids)
        return Reading(
            sentences=[sentence for sentence, _ in pieces],
            whole=dict(zip(self._labels, np.max(wholes, 0).tolist(), strict=True)),
            by_sentence=dict(zip(self._labels, np.array(logits).T, strict=True)),
            meanings=unit(np.array(meanings)),
        )

    def _pieces(self, text: str) -> Iterator[_Piece]:
        # A lone surrogate, which JSON can carry, is not text to the tokenizer.
        for sentence in sentences(text.encode(errors="replace").decode()):
            for line in _cut(sentence):
                ids = self._encoder.tokens(line)
                for start in range(0, len(ids), _WINDOW):
                    yield line, ids[start : start + _WINDOW]


def _cut(sentence: str) -> list[str]:
    if len(sentence) <= _LONGEST_SENTENCE:
        return [sentence]
    return textwrap.wrap(sentence, _LONGEST_SENTENCE // 2, break_on_hyphens=False)


def _windows(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    """Of about equal size, so that no last sentence is read without its context."""
    total = sum(len(ids) for _, ids in pieces)
    fair_share = total / math.ceil(total / _WINDOW)
    window: list[_Piece] = []
    size = 0
    for piece in pieces:
        if size >= fair_share or size + len(piece[1]) > _WINDOW:
            yield window
            window, size = [], 0
        window.append(piece)
        size += len(piece[1])
    yield window


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
