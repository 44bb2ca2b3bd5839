"""`desk train`: fits lessons to a desk's labelled tickets, and tries them on tickets that they were not fitted to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agents.routing.lessons import NOVEL, Corrections, with_bias
from agents.routing.logistic import fit
from agents.routing.reader import Reading, read
from agents.routing.router import Router, choose
from agents.workers import Worker
from tickets.mail.conversation import open_request
from tickets.store import Store, labels

NEWEST = 400
FOLDS = 5

_RIDGE = 0.02
# How many tickets' weight says that ordinary mail should be routed as before.
_ANCHOR = 8.0


@dataclass(frozen=True)
class Sample:
    reading: Reading
    logits: dict[str, float]
    """The router's own, before any lesson."""
    workers: frozenset[str]
    seq: int = 0
    """The event that labelled it; 0 for an example in a worker's file."""

    def is_routed_rightly(self, lessons: Corrections) -> bool:
        logits = lessons.applied(self.logits, self.reading)
        return logits[NOVEL] <= 0 and set(choose(logits)) == self.workers


@dataclass(frozen=True)
class Comparison:
    tickets: int
    """Those that neither router learnt from."""
    old_right: int
    new_right: int

    @property
    def is_won(self) -> bool:
        return self.tickets >= FOLDS and self.new_right >= self.old_right


def labelled(router: Router, text: str, workers: Iterable[str], seq: int = 0) -> Sample:
    reading = read(text)
    return Sample(reading, router.untaught(reading)[0], frozenset(workers), seq)


def samples(store: Store, router: Router, workers: Mapping[str, Worker]) -> list[Sample]:
    """The workers' examples, then re-routed and approved tickets, each as it read when it was labelled."""
    found = [labelled(router, text, [name]) for name, worker in workers.items() for text in worker.examples]
    with store.snapshot():
        given = labels.corrected(store, NEWEST) + labels.confirmed(store, NEWEST)
        texts = [_request(store, label) for label in given]
    return found + [
        labelled(router, text, label.workers, label.seq)
        for label, text in zip(given, texts, strict=True)
        if text and label.workers and set(label.workers) <= workers.keys()
    ]


def _request(store: Store, label: labels.Label) -> str:
    if store.journal.erasure(label.ticket_id):
        return ""
    conversation = store.messages.conversation(label.ticket_id)
    return open_request([message for message in conversation if message.id <= label.last_message_id])


def learn(router: Router, taught: Sequence[Sample]) -> Corrections:
    # A reference counts as a ticket that is as likely as not: the fit can gain nothing there, and loses by any shift.
    anchors = len(router.references)
    features = with_bias(np.vstack([router.references, *(sample.reading.meaning for sample in taught)]))
    weights = [_ANCHOR / anchors] * anchors + [1.0] * len(taught)
    shifts = {}
    for name in taught[0].logits:
        targets = [0.5] * anchors + [name in sample.workers for sample in taught]
        offsets = [0.0] * anchors + [sample.logits[name] for sample in taught]
        shifts[name] = fit(features, targets, _RIDGE, weights, offsets).round(4).tolist()
    return Corrections(network=router.network, through=max(sample.seq for sample in taught), shifts=shifts)


def contest(router: Router, taught: Sequence[Sample]) -> Comparison:
    """Each ticket labelled since the last training is judged by lessons fitted without it."""
    fresh = [sample for sample in taught if sample.seq > router.lessons.through]
    old_right, new_right = sum(sample.is_routed_rightly(router.lessons) for sample in fresh), 0
    for fold in range(FOLDS if len(fresh) >= FOLDS else 0):
        held_out = fresh[fold::FOLDS]
        seqs = {sample.seq for sample in held_out}
        lessons = learn(router, [sample for sample in taught if sample.seq not in seqs])
        new_right += sum(sample.is_routed_rightly(lessons) for sample in held_out)
    return Comparison(len(fresh), old_right, new_right)
