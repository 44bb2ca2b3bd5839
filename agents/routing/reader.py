"""Runs the fine-tuned encoder over a mail, a window at a time."""

import json
import math
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from agents.language.encoder import Encoder, Floats, load_encoder
from agents.language.words import sentences
from agents.routing.prose import without_logs

MODEL = Path(__file__).parent / "model"

# The longest input in training, less the two marks around it.
_WINDOW = 254
# Text without punctuation is cut here, so that a few alarming words are not averaged away.
_LONGEST_SENTENCE = 400
# Of a mail that is longer than both together, only so many tokens at its start and at its end are read.
_OPENING_TOKENS, _CLOSING_TOKENS = 3000, 1000
# More than those tokens can span, and few enough to split into sentences at once.
_MOST_CHARACTERS = 40_000
_FEWEST_WORDS_IN_A_CLAUSE = 3
# A wrong cut leaves an ask that nothing answers, while two workers can share a sentence that was not cut.
_CLEAR_TURN = 2.5


@dataclass(frozen=True)
class Reading:
    """What the network makes of a text, before any threshold. There is always at least one sentence.

    training/labels.py says what each label means.
    """

    sentences: list[str]
    """A sentence that runs on into another matter counts as two."""
    whole: dict[str, float]
    """For each label, its logit in the window where it is highest."""
    by_sentence: dict[str, Floats]
    """For each label, its logit in each sentence, read in context."""
    meanings: Floats
    """For each sentence, a unit vector of what it is about."""
    requests: Floats
    """For each sentence, a unit vector of what it asks for."""
    is_partial: bool
    """Part of the text was passed over: a pasted log, or the middle of a very long mail."""

    @property
    def meaning(self) -> Floats:
        return unit(np.array([len(sentence) + 1 for sentence in self.sentences], np.float32) @ self.meanings)

    def in_own_words(self, label: str) -> Floats:
        """Returns the label's logit in each sentence, held down in greetings, signatures, footers and logs."""
        return np.minimum(self.by_sentence[label], -self.by_sentence["frame"])


@dataclass(frozen=True)
class _Piece:
    """A sentence, or as much of one as fits in a window."""

    text: str
    tokens: list[int]


@lru_cache(512)
def read(text: str) -> Reading:
    """Blocks for some milliseconds, and for about a second at most. Asking again about a text costs nothing."""
    encoder = load_encoder(MODEL / "router.onnx", MODEL / "tokenizer.json", _WINDOW + 2)
    pieces, is_partial = _chosen_pieces(encoder, text)
    pieces = pieces or [_Piece("", encoder.tokens("."))]
    wholes, texts, logits, meanings, requests = [], [], [], [], []
    for window in _windows(pieces):
        whole, turns, *by_token = encoder.run_tokens([token for piece in window for token in piece.tokens])
        wholes.append(whole)
        start = 1
        for piece in window:
            for clause in _clauses(encoder, piece, turns[start : start + len(piece.tokens), 0]):
                logit, meaning, request = (output[start : start + len(clause.tokens)].mean(0) for output in by_token)
                texts.append(clause.text)
                logits.append(logit)
                meanings.append(meaning)
                requests.append(request)
                start += len(clause.tokens)
    return Reading(
        sentences=texts,
        whole=dict(zip(_labels(), np.max(wholes, 0).tolist(), strict=True)),
        by_sentence=dict(zip(_labels(), np.array(logits).T, strict=True)),
        meanings=unit(np.array(meanings)),
        requests=unit(np.array(requests)),
        is_partial=is_partial,
    )


@cache
def _labels() -> list[str]:
    return list(json.loads((MODEL / "labels.json").read_text()))


def _chosen_pieces(encoder: Encoder, text: str) -> tuple[list[_Piece], bool]:
    """Returns the pieces to read, and whether that leaves something out."""
    prose = without_logs(text)
    if len(prose) > _MOST_CHARACTERS:
        prose = f"{prose[: _MOST_CHARACTERS * 3 // 4]}\n\n{prose[-_MOST_CHARACTERS // 4 :]}"
    pieces = list(_pieces(encoder, prose))
    opening = _first(pieces, _OPENING_TOKENS + _CLOSING_TOKENS)
    if len(opening) == len(pieces):
        return pieces, prose != text
    return _first(pieces, _OPENING_TOKENS) + _first(reversed(pieces), _CLOSING_TOKENS)[::-1], True


def _first(pieces: Iterable[_Piece], tokens: int) -> list[_Piece]:
    taken = []
    for piece in pieces:
        tokens -= len(piece.tokens)
        if tokens < 0:
            break
        taken.append(piece)
    return taken


def _pieces(encoder: Encoder, text: str) -> Iterator[_Piece]:
    # A lone surrogate, which JSON can carry, is not text to the tokenizer.
    for sentence in sentences(text.encode(errors="replace").decode()):
        for line in _cut(sentence):
            tokens = encoder.tokens(line)
            for start in range(0, len(tokens), _WINDOW):
                yield _Piece(line, tokens[start : start + _WINDOW])


def _cut(sentence: str) -> list[str]:
    if len(sentence) <= _LONGEST_SENTENCE:
        return [sentence]
    return textwrap.wrap(sentence, _LONGEST_SENTENCE // 2, break_on_hyphens=False)


def _clauses(encoder: Encoder, piece: _Piece, turns: Floats) -> list[_Piece]:
    """Cuts the piece where the network says that another matter begins. `turns` has that logit for each token."""
    words = piece.text.split()
    places = range(_FEWEST_WORDS_IN_A_CLAUSE, len(words) - _FEWEST_WORDS_IN_A_CLAUSE + 1)
    if not places or turns[1:].max(initial=0) <= _CLEAR_TURN:
        return [piece]
    starts = [0, *accumulate(len(encoder.tokens(word)) for word in words)]
    if starts[-1] != len(piece.tokens):
        return [piece]  # It is only part of a sentence that is longer than a window.
    places_with_tokens = [place for place in places if 0 < starts[place] < len(turns)]
    place = max(places_with_tokens, key=lambda place: turns[starts[place]], default=0)
    if not place or turns[starts[place]] <= _CLEAR_TURN:
        return [piece]
    at = starts[place]
    before = _Piece(" ".join(words[:place]), piece.tokens[:at])
    after = _Piece(" ".join(words[place:]), piece.tokens[at:])
    return [*_clauses(encoder, before, turns[:at]), *_clauses(encoder, after, turns[at:])]


def _windows(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    """Yields runs of about equal size, so that no last sentence is read without its context."""
    total = sum(len(piece.tokens) for piece in pieces)
    fair_share = total / math.ceil(total / _WINDOW)
    window: list[_Piece] = []
    size = 0
    for piece in pieces:
        if size >= fair_share or size + len(piece.tokens) > _WINDOW:
            yield window
            window, size = [], 0
        window.append(piece)
        size += len(piece.tokens)
    yield window


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
