"""Fits the router's calibration. Usage: python -m training.calibrate LABELLED.jsonl...

It needs no PyTorch. The tickets must be ones that the network was not trained on. Each file counts the same.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.routing.calibration import BUILT_IN, Calibration, opinions, signs_of_doubt
from agents.routing.logistic import fit
from agents.routing.reader import MODEL, Reader, Reading

# Before any ticket is seen: the mean of the network's two opinions. Few tickets cannot move a fit far from it.
_PRIOR = np.array([0.5, 0.5, 0.0, 0.0])
_PENALTY = np.array([20.0, 20.0, 20.0, 2.0])


@dataclass(frozen=True)
class Ticket:
    reading: Reading
    labels: set[str]
    weight: float

    @property
    def is_routine(self) -> bool:
        return self.labels <= set(BUILT_IN)


def read(path: Path, reader: Reader) -> list[Ticket]:
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    return [
        Ticket(
            reader.read(f"{row['subject']}\n\n{row['body']}".strip()),
            {row["escalate"]} if row["escalate"] else set(row["workers"]),
            500 / len(rows),
        )
        for row in rows
    ]


def _fit_labels(tickets: list[Ticket], labels: tuple[str, ...]) -> dict[str, list[float]]:
    """One fit for all of the labels, so that it cannot learn which is common in these files."""
    features = np.array([opinions(ticket.reading, label) for ticket in tickets for label in labels])
    targets = [label in ticket.labels for ticket in tickets for label in labels]
    weights = [ticket.weight for ticket in tickets for _ in labels]
    coefficients = _PRIOR + fit(features, targets, _PENALTY, weights, features @ _PRIOR)
    return dict.fromkeys(labels, coefficients.round(3).tolist())


def calibrate(tickets: list[Ticket]) -> Calibration:
    labels = _fit_labels([ticket for ticket in tickets if ticket.is_routine], BUILT_IN)
    labels |= _fit_labels([ticket for ticket in tickets if "sensitive" not in ticket.labels], ("novel",))
    labels |= _fit_labels(tickets, ("sensitive",))
    partial = Calibration(labels=labels, confidence=[])
    features, targets = [], []
    for ticket in tickets:
        chances = {label: partial.chance(ticket.reading, label) for label in labels}
        chosen = {name for name in BUILT_IN if chances[name] >= 0.5} or {max(BUILT_IN, key=chances.__getitem__)}
        rightly = [chance if label in chosen else 1 - chance for label, chance in chances.items()]
        features.append(signs_of_doubt(ticket.reading, rightly))
        targets.append(chosen == ticket.labels)
    confidence = fit(features, targets, 0.5, [ticket.weight for ticket in tickets])
    return Calibration(labels=labels, confidence=confidence.round(3).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="labelled tickets, as JSON Lines")
    parser.add_argument("--model", type=Path, default=MODEL)
    arguments = parser.parse_args()
    reader = Reader(arguments.model)
    calibration = calibrate([ticket for path in arguments.files for ticket in read(path, reader)])
    (arguments.model / "calibration.json").write_text(calibration.model_dump_json() + "\n")


if __name__ == "__main__":
    main()
