"""Searches the team's past replies for those that would answer a new mail.

The nearest past question is often a one-off. So the nearest twenty vote: a reply is suggested when many near questions
were given much the same answer.
"""

import logging

import numpy as np
from numpy.typing import NDArray

from agents.language.embeddings import Embed
from agents.language.encoder import Floats
from agents.suggestions import past_reply
from agents.suggestions.letter_body import body_of
from agents.tools.help_centre.bm25 import term_codes
from agents.tools.help_centre.search import question_in
from tickets.store import Store, past_replies
from tickets.store.faults import DATABASE_FAULTS
from tickets.store.past_replies import Row

log = logging.getLogger(__name__)

_DIMENSIONS = 384
# Vectors are stored as bytes: a unit vector's numbers, times this, fit with little lost.
_SCALE = 400
_TERM_SLOTS = 2**20
_QUESTION_CHARACTERS, _REPLY_CHARACTERS = 700, 500
_ROWS_PER_BLOCK = 4096

_QUESTION_MEANING, _REPLY_MEANING, _QUESTION_WORDS = 0.55, 0.25, 0.4
_SHORTLIST, _VOTERS = 100, 20
_TEMPERATURE = 0.1
# Two replies begin to agree at the first likeness, and say the same at the second.
_AGREEMENT = (0.25, 0.6)
# A past question with a lower score is about something else.
_RELATED, _RELATED_BY_WORDS = 0.22, 0.05

Terms = NDArray[np.uint32]


def _terms(text: str) -> Terms:
    return np.unique(term_codes(text) % np.uint32(_TERM_SLOTS))


def _packed(embed: Embed | None, text: str) -> bytes:
    return np.clip(np.rint(embed(text) * _SCALE), -127, 127).astype(np.int8).tobytes() if embed else b""


def _unpacked(vectors: list[bytes]) -> NDArray[np.int8]:
    joined = b"".join(vector or bytes(_DIMENSIONS) for vector in vectors)
    return np.frombuffer(joined, np.int8).reshape(-1, _DIMENSIONS)


def index(store: Store, embed: Embed | None, limit: int) -> int:
    """Reads the newest replies that are not yet searchable, and returns how many."""
    past_replies.enqueue(store)
    rows, useless = [], []
    for message_id in past_replies.unread(store, limit):
        try:
            row = _row(store, embed, message_id)
        except DATABASE_FAULTS:
            raise
        except Exception as error:
            # One reply must not end the service, as it would again at every start.
            log.error("Message %d is left out of the past replies: %s.", message_id, type(error).__name__)
            row = None
        if row:
            rows.append(row)
        else:
            useless.append(message_id)
    if rows or useless:
        past_replies.save(store, rows, useless)
    return len(rows) + len(useless)


def _row(store: Store, embed: Embed | None, message_id: int) -> Row | None:
    found = past_reply.read(store, message_id)
    if found is None:
        return None
    question = question_in(found.question)[:_QUESTION_CHARACTERS]
    reply = body_of(found.message.text)[:_REPLY_CHARACTERS]
    vectors = _packed(embed, question), _packed(embed, reply)
    return Row(*vectors, _terms(question).tobytes(), _terms(reply).tobytes(), message_id)


class _Block:
    """The questions of some consecutive replies."""

    def __init__(self, rows: list[tuple[int, int, bytes, bytes]]) -> None:
        self.rows = len(rows)
        self.last_position = rows[-1][0]
        self.message_ids = np.array([message_id for _, message_id, _, _ in rows])
        self.vectors = _unpacked([vector for _, _, vector, _ in rows])
        self.terms = np.frombuffer(b"".join(terms for _, _, _, terms in rows), np.uint32)
        sizes = [len(terms) // self.terms.itemsize for _, _, _, terms in rows]
        self._holders = np.repeat(np.arange(len(rows), dtype=np.uint16), sizes)

    def totals(self, by_term: Floats) -> NDArray[np.float64]:
        """Returns, for each question, the sum of these values over its terms."""
        return np.bincount(self._holders, by_term[self.terms], self.rows).astype(np.float64)


class History:
    """Holds the past questions in memory. For one thread at a time."""

    def __init__(self, embed: Embed | None) -> None:
        self._embed = embed
        self._blocks: list[_Block] = []
        self._last_position = 0
        self._holders = np.zeros(_TERM_SLOTS, np.int32)
        self._weights = np.zeros(_TERM_SLOTS, np.float32)
        """The square of each term's inverse document frequency."""
        self._lengths: list[NDArray[np.float64]] = []

    def __len__(self) -> int:
        return sum(block.rows for block in self._blocks)

    def refresh(self, store: Store) -> None:
        """Takes up the replies that were indexed since the last call."""
        if not past_replies.questions_after(store, self._last_position, 1):
            return
        if self._blocks and self._blocks[-1].rows < _ROWS_PER_BLOCK:
            np.subtract.at(self._holders, self._blocks.pop().terms, 1)
            self._last_position = self._blocks[-1].last_position if self._blocks else 0
        while rows := past_replies.questions_after(store, self._last_position, _ROWS_PER_BLOCK):
            self._blocks.append(_Block(rows))
            np.add.at(self._holders, self._blocks[-1].terms, 1)
            self._last_position = self._blocks[-1].last_position
        self._weights = np.log((len(self) + 2) / (self._holders + 0.5), dtype=np.float32) ** 2
        self._lengths = [np.sqrt(block.totals(self._weights) + 1e-9) for block in self._blocks]

    def search(self, store: Store, mail: str, limit: int, other_than_ticket: int = 0) -> list[int]:
        """Returns the message ids of the best replies that differ from each other, best first."""
        self.refresh(store)
        if not self._blocks:
            return []
        question = question_in(mail)[:_QUESTION_CHARACTERS]
        vector = self._embed(question) / np.float32(_SCALE) if self._embed else np.zeros(_DIMENSIONS, np.float32)
        near = self._nearest_questions(question, vector)
        replies = past_replies.replies(store, near.keys(), other_than_ticket)
        if not replies:
            return []
        ids = list(replies)
        vectors = _unpacked([packed for packed, _ in replies.values()]).astype(np.float32)
        scores = np.array([near[each] for each in ids]) + _REPLY_MEANING * (vectors @ vector)
        voters = np.argsort(-scores, kind="stable")[:_VOTERS]
        terms = [np.frombuffer(replies[ids[voter]][1], np.uint32) for voter in voters]
        agreement = self._agreement(vectors[voters] / np.float32(_SCALE), terms)
        return [ids[voters[winner]] for winner in _elected(scores[voters], agreement, limit)]

    def _nearest_questions(self, question: str, vector: Floats) -> dict[int, float]:
        asked = _terms(question)
        shared = np.zeros(_TERM_SLOTS, np.float32)
        shared[asked] = self._weights[asked] / np.sqrt(self._weights[asked].sum() + 1e-9)
        by_block = [
            _QUESTION_MEANING * np.einsum("pd,d->p", block.vectors.astype(np.float32), vector)
            + _QUESTION_WORDS * block.totals(shared) / lengths
            for block, lengths in zip(self._blocks, self._lengths, strict=True)
        ]
        scores, ids = np.concatenate(by_block), np.concatenate([block.message_ids for block in self._blocks])
        related = np.flatnonzero(scores >= (_RELATED if self._embed else _RELATED_BY_WORDS))
        best = related[np.argsort(-scores[related], kind="stable")[:_SHORTLIST]]
        return dict(zip(ids[best].tolist(), scores[best].tolist(), strict=True))

    def _agreement(self, vectors: Floats, terms: list[Terms]) -> NDArray[np.float64]:
        """Returns how far each reply says the same as each other one, from 0 to 1."""
        vocabulary = np.unique(np.concatenate(terms))
        held = np.array([np.isin(vocabulary, own) for own in terms]) * np.sqrt(self._weights[vocabulary])
        held /= np.linalg.norm(held, axis=1, keepdims=True) + 1e-9
        likeness = (held @ held.T + vectors @ vectors.T) / 2 if self._embed else held @ held.T
        least, most = _AGREEMENT
        return np.asarray(np.clip((likeness - least) / (most - least), 0, 1), np.float64)


def _elected(scores: NDArray[np.float64], agreement: NDArray[np.float64], limit: int) -> list[int]:
    """Returns the replies with the most support. Each winner uses up the votes of those that agree with it."""
    votes = np.exp((scores - scores.max()) / _TEMPERATURE)
    np.fill_diagonal(agreement, 0.5)
    unsaid = np.ones(len(votes))
    winners: list[int] = []
    while len(winners) < limit and unsaid.any():
        winner = int(np.argmax(agreement @ votes * unsaid))
        winners.append(winner)
        votes *= 1 - agreement[winner]
        unsaid *= 1 - agreement[winner]
        votes[winner] = unsaid[winner] = 0
    return winners
