"""Fits the router's calibration. Usage: python -m training.calibrate PUBLIC.jsonl

It needs no PyTorch. It uses the trades, procedures and public rows that were held out of training.
"""

import argparse
import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from agents.routing.calibration import BUILT_IN, FILE, Calibration, opinions, signs_of_doubt
from agents.routing.logistic import fit
from agents.routing.reader import MODEL, Reading, read
from agents.routing.topics import signs_of_a_new_matter, wanting
from agents.tools.procedures.matching import signs
from training import sources
from training.labels import WORKERS, Mail, Part, merged

# Before any ticket is seen: the mean of the network's two opinions. Few tickets cannot move a fit far from it.
_PRIOR = np.array([0.5, 0.5, 0.0, 0.0])
_PENALTY = np.array([20.0, 20.0, 20.0, 2.0])
# Together, requests for other things weigh about twice as much as a procedure's own.
_UNRELATED_WEIGHT = 0.2


@dataclass(frozen=True)
class Ticket:
    reading: Reading
    labels: frozenset[str]
    weight: float

    @property
    def is_routine(self) -> bool:
        return self.labels <= WORKERS


def _tickets(mails: list[Part]) -> list[Ticket]:
    """Reads one source of mail. Each source weighs the same."""
    tickets = []
    for mail in mails:
        labels = mail.labels & {"sensitive"} or mail.labels & {"novel", "spam"} or mail.labels & WORKERS
        if labels:
            tickets.append(Ticket(read(mail.text), frozenset(labels), 500 / len(mails)))
    return tickets


def _fit_labels(tickets: list[Ticket], labels: tuple[str, ...]) -> dict[str, list[float]]:
    """Makes one fit for all of the labels, so that it cannot learn which is common in these tickets."""
    features = np.array([opinions(ticket.reading, label) for ticket in tickets for label in labels])
    targets = [label in ticket.labels for ticket in tickets for label in labels]
    weights = [ticket.weight for ticket in tickets for _ in labels]
    coefficients = _PRIOR + fit(features, targets, _PENALTY, weights, features @ _PRIOR)
    return dict.fromkeys(labels, coefficients.round(3).tolist())


def _fit_confidence(tickets: list[Ticket], partial: Calibration) -> list[float]:
    features, targets = [], []
    for ticket in tickets:
        chances = {label: partial.chance(ticket.reading, label) for label in (*BUILT_IN, "novel", "sensitive")}
        chosen = {name for name in BUILT_IN if chances[name] >= 0.5} or {max(BUILT_IN, key=chances.__getitem__)}
        rightly = [chance if label in chosen else 1 - chance for label, chance in chances.items()]
        features.append(signs_of_doubt(ticket.reading, rightly))
        targets.append(chosen == ticket.labels)
    return list(fit(features, targets, 0.5, [ticket.weight for ticket in tickets]).round(3).tolist())


def _fit_new_matters(mails: list[Mail]) -> list[float]:
    """Uses the mails as written, and pairs of their requests for one worker, which the mails have too few of."""
    requests = [part for mail in mails for part in mail if part.labels & {"ask", "do"} and part.labels & WORKERS]
    rng, pairs = random.Random(0), []
    for first in rng.sample(requests, len(requests) // 2):
        second = rng.choice([part for part in requests if part.labels & first.labels & WORKERS and part != first])
        pairs.append([first, replace(second, labels=second.labels | {"new"})])
    features, targets = [], []
    for mail in mails + pairs:
        reading = read(merged(mail, "\n\n").text)
        starts = [at for at, sentence in enumerate(reading.sentences) if _begins_a_matter(mail, sentence)]
        earlier: list[int] = []
        for at in wanting(reading):
            if earlier:
                features.append(signs_of_a_new_matter(reading, earlier, at))
                targets.append(any(earlier[-1] < start <= at for start in starts))
                earlier = [] if targets[-1] else earlier
            earlier.append(at)
    return list(fit(features, targets, 0.1).round(3).tolist())


def _begins_a_matter(mail: Mail, sentence: str) -> bool:
    return any("new" in part.labels and part.text.startswith(sentence) for part in mail)


def _fit_requests(procedures: list[sources.Procedure]) -> list[float]:
    """Judges each procedure's own lines, and the others' requests, by the sentence that is nearest to its examples."""
    features, targets, weights = [], [], []
    for procedure in procedures:
        examples = [example.text for example in procedure.examples]
        for author in procedures:
            for tag, lines in author.lines.items():
                # Refusals and suppositions are ruled out before any weighing.
                if tag in ("dont", "maybe") or (author is not procedure and tag != "yes"):
                    continue
                for line in lines:
                    by_sentence = signs(read(line.text).apart, examples)
                    features.append(by_sentence[by_sentence[:, 0].argmax()])
                    targets.append(author is procedure and tag == "yes")
                    weights.append(1.0 if author is procedure else _UNRELATED_WEIGHT)
    return list(fit(features, targets, 0.03, weights).round(3).tolist())


def calibrate(public: Path) -> Calibration:
    tickets = _tickets(sources.public_rows(public, held_out=True))
    tickets += _tickets([merged(mail, "\n\n") for mail in sources.mails(held_out=True)])
    labels = _fit_labels([ticket for ticket in tickets if ticket.is_routine], BUILT_IN)
    labels |= _fit_labels([ticket for ticket in tickets if "sensitive" not in ticket.labels], ("novel",))
    labels |= _fit_labels(tickets, ("sensitive",))
    labels |= _fit_labels(tickets, ("spam",))
    confidence = _fit_confidence(tickets, Calibration(labels=labels, confidence=[]))
    new_matter = _fit_new_matters(sources.mails(held_out=True))
    request = _fit_requests(sources.procedures(held_out=True))
    return Calibration(labels=labels, confidence=confidence, new_matter=new_matter, request=request)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="the public training rows, as JSON Lines")
    calibration = calibrate(parser.parse_args().public)
    (MODEL / FILE).write_text(calibration.model_dump_json() + "\n")


if __name__ == "__main__":
    main()
