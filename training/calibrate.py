"""Fits the router's calibration. Usage: python -m training.calibrate PUBLIC.jsonl

It needs no PyTorch. It uses only text that was held out of training: some trades, procedures and public rows.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from agents.routing.calibration import BUILT_IN, FILE, Calibration, opinions, signs_of_doubt
from agents.routing.logistic import fit
from agents.routing.reader import MODEL, Reading, read
from agents.tools.procedures.matching import signs
from training import sources
from training.labels import WORKERS, Part, merged

# Before any ticket is seen: the mean of the network's two opinions. Few tickets cannot move a fit far from it.
_PRIOR = np.array([0.5, 0.5, 0.0, 0.0])
_PENALTY = np.array([20.0, 20.0, 20.0, 2.0])
# Together, requests for other things weigh about twice as much as a procedure's own.
_UNRELATED_WEIGHT = 2.0
_SENSITIVE_SHARE = 0.06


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


def _as_in_an_inbox(tickets: list[Ticket]) -> list[Ticket]:
    """Weighs the sensitive tickets down, since the training text has far more of them than a desk gets."""
    sensitive = sum(ticket.weight for ticket in tickets if "sensitive" in ticket.labels)
    others = sum(ticket.weight for ticket in tickets) - sensitive
    scale = _SENSITIVE_SHARE / (1 - _SENSITIVE_SHARE) * others / sensitive
    return [replace(each, weight=each.weight * scale) if "sensitive" in each.labels else each for each in tickets]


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


def _fit_requests(procedures: list[sources.Procedure]) -> list[float]:
    """Judges each procedure's own mails, and the others' requests, by the sentence that is nearest to its examples."""
    features, targets, weights = [], [], []
    for author in procedures:
        mails = author.mails + [[line] for lines in author.lines.values() for line in lines]
        for mail in mails:
            reading, asks = read(merged(mail, "\n\n").text), any(part.request for part in mail)
            in_body = reading.by_sentence["subject"] <= 0
            for procedure in procedures if asks else [author]:
                by_sentence = signs(reading, [example.text for example in procedure.examples[:3]])
                features.append(by_sentence[(by_sentence[:, 0] + in_body).argmax()])
                targets.append(asks and procedure is author)
                weights.append(1.0 if procedure is author else _UNRELATED_WEIGHT / len(procedures))
    return list(fit(features, targets, 0.03, weights).round(3).tolist())


def calibrate(public: Path) -> Calibration:
    tickets = _tickets(sources.public_rows(public, held_out=True))
    tickets += _tickets([merged(mail, "\n\n") for mail in sources.mails(held_out=True)])
    labels = _fit_labels([ticket for ticket in tickets if ticket.is_routine], BUILT_IN)
    labels |= _fit_labels([ticket for ticket in tickets if "sensitive" not in ticket.labels], ("novel",))
    labels |= _fit_labels(_as_in_an_inbox(tickets), ("sensitive",))
    labels |= _fit_labels(tickets, ("spam",))
    confidence = _fit_confidence(tickets, Calibration(labels=labels, confidence=[]))
    request = _fit_requests(sources.procedures(held_out=True))
    return Calibration(labels=labels, confidence=confidence, request=request)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="the public training rows, as JSON Lines")
    calibration = calibrate(parser.parse_args().public)
    (MODEL / FILE).write_text(calibration.model_dump_json() + "\n")


if __name__ == "__main__":
    main()
