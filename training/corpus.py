"""The router's training rows: the project's own examples, public data, and mails composed from both."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"
WORKERS = ("billing", "technical", "account")
CATEGORIES = ("security", "legal", "harassment", "privacy", "self_harm")
LABELS = (*WORKERS, "novel", "human", "sensitive", *CATEGORIES)

PUBLIC_ROWS_PER_EPOCH = 2500
COMPOSED_ROWS_PER_EPOCH = 2500


@dataclass(frozen=True)
class Row:
    text: str
    labels: frozenset[str]
    unknown: frozenset[str] = frozenset()
    """Labels that the row says nothing about; they carry no loss."""


def _row(text: str, labels: set[str]) -> Row:
    if labels & set(CATEGORIES):
        return Row(text, frozenset(labels | {"sensitive"}), frozenset(WORKERS))
    return Row(text, frozenset(labels))


def written() -> list[Row]:
    """A .txt file is named after its label; a .tsv line is labels, a tab, and the text."""
    renamed = {"asks-for-human": {"human"}, "self-harm": {"self_harm"}, "neutral": set()}
    rows = []
    for path in sorted(EXAMPLES.glob("*.t*")):
        for line in filter(None, path.read_text("utf-8").splitlines()):
            if path.suffix == ".tsv":
                labels, text = line.split("\t", 1)
                rows.append(_row(text, set(labels.split(","))))
            else:
                rows.append(_row(line, renamed.get(path.stem, {path.stem})))
    return rows


def public(path: Path) -> list[Row]:
    rows = []
    for line in path.read_text("utf-8").splitlines():
        ticket = json.loads(line)
        text = f"{ticket['subject']}\n{ticket['body']}".strip()
        if ticket["escalate"] == "sensitive":
            rows.append(Row(text, frozenset({"sensitive"}), frozenset(WORKERS + CATEGORIES)))
        else:
            rows.append(Row(text, frozenset(ticket["workers"] or ["novel"])))
    return rows


def _compose(parts: list[Row], rng: random.Random) -> Row:
    rng.shuffle(parts)
    labels = frozenset().union(*(part.labels for part in parts))
    unknown = frozenset().union(*(part.unknown for part in parts)) - labels
    return Row(" ".join(part.text for part in parts), labels, unknown)


def epoch(own: list[Row], others: list[Row], rng: random.Random) -> list[Row]:
    """Every own example, a sample of the public rows, and mails composed afresh."""
    neutral = [row for row in own if not row.labels]
    routine = [row for row in own if row.labels and row.labels <= set(WORKERS)]
    sensitive = [row for row in own if "sensitive" in row.labels]
    novel = [row for row in own if "novel" in row.labels]
    human = [row for row in own if "human" in row.labels]
    composed = []
    for _ in range(COMPOSED_ROWS_PER_EPOCH):
        dice = rng.random()
        if dice < 0.25:
            parts = [rng.choice(sensitive), *rng.sample(routine, rng.randint(0, 2))]
        elif dice < 0.33:
            parts = [rng.choice(novel)]
        elif dice < 0.37:
            parts = [rng.choice(human), *rng.sample(routine, rng.randint(0, 1))]
        else:
            parts = rng.sample(routine, rng.randint(1, 2))
        composed.append(_compose(parts + rng.sample(neutral, rng.randint(0, 2)), rng))
    return own + rng.sample(others, PUBLIC_ROWS_PER_EPOCH) + composed
