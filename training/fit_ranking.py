"""Fits the help centre's ranking, and scores each set with weights fitted on the others.

python -m training.fit_ranking SET... [--without NAME] [--out FILE]

A set is a folder with knowledge/ and a JSON Lines file of questions: `subject`, `body`, and `article` or `articles`.
Or it is such a file alone, whose rows have a `topic`: each topic then becomes an article of one line.
docs/figures.md names the sets behind the shipped weights.
"""

import argparse
import json
import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agents.language.embeddings import Embed, load_embedder
from agents.language.english import gist
from agents.routing.logistic import Doubles, fit
from agents.settings.knowledge import KnowledgeSettings
from agents.tools.help_centre import ranking
from agents.tools.help_centre.articles import SUFFIXES, read_article
from agents.tools.help_centre.index import indexed
from agents.tools.help_centre.ranking import AllWeights, Weights
from agents.tools.help_centre.signs import Collection, Example, Signs
from tickets.util.text import decode
from tickets.util.watch import stamps

MEANING_ORDER = ("passage", "heading", "article", "passage_words", "article_words", "length")
MEANING_CHANCE = ("constant", "passage", "lead", "share", "size")
WORDS_ORDER = ("passage_words", "article_words", "length")
WORDS_CHANCE = ("constant", "passage_words", "article_words", "lead", "share", "size")
# No set has enough refusals to fit this. The same mail again loses six in log-odds.
REFUTED = -20.0
_SMALL = 15
_ORDER_PENALTY, _CHANCE_PENALTY = 0.1, 3.0


@dataclass(frozen=True)
class Question:
    text: str
    articles: list[str]


@dataclass(frozen=True)
class Measured:
    signs: Signs
    is_right: Doubles
    """By article."""
    is_taught: bool
    present: NDArray[np.bool_]
    """By article: whether the help centre is taken to have it."""

    @property
    def is_whole(self) -> bool:
        return bool(self.present.all())


def read_set(path: Path, embed: Embed) -> tuple[Collection, list[Question]]:
    if path.is_dir():
        folder, (listing,) = path / "knowledge", path.glob("*.jsonl")
        files = {source: decode((folder / source).read_bytes()) for source in stamps(folder, SUFFIXES, deep=True)}
    else:
        listing, files = path, {}
    questions = []
    for row in map(json.loads, listing.read_text("utf-8").splitlines()):
        if row.get("language", "en") != "en" or row.get("kind") in ("sensitive", "spam"):
            continue
        if topic := row.get("topic"):
            name = topic.replace("-", " ")
            files[topic], row["article"] = f"# {name.capitalize()}\n\nAbout {name}.", topic
        articles = row.get("articles") or list(filter(None, [row.get("article")]))
        questions.append(Question(gist(f"{row.get('subject', '')}\n\n{row['body']}"), articles))
    return Collection(
        indexed(source, read_article(source, text, path / "knowledge"), embed) for source, text in files.items()
    ), questions


def measure(collection: Collection, questions: list[Question], embed: Embed) -> list[Measured]:
    """Measures each question untaught, after the other half of them were answered, and among a few articles."""
    chance = random.Random(0)
    questions = chance.sample(questions, len(questions))
    halves = questions[::2], questions[1::2]
    measured = []
    for asked, answered in (halves, halves[::-1]):
        examples = [Example(each.articles[0], embed(each.text), True) for each in answered if each.articles]
        for question in asked:
            vector = embed(question.text)
            by_passage = collection.passage_signs(question.text, vector)
            is_right = np.array([each.source in question.articles for each in collection.articles], float)
            for known in ([], examples):
                signs = collection.article_signs(question.text, vector, by_passage, known)
                measured.append(Measured(signs, is_right, bool(known), np.ones(len(is_right), bool)))
            if len(is_right) > 2 * _SMALL:
                measured.append(_in_a_small_help_centre(measured[-2], chance))
    return measured


def _in_a_small_help_centre(whole: Measured, chance: random.Random) -> Measured:
    """Returns the question as asked of a few of the articles, which half the time hold its answer."""
    present = np.zeros(len(whole.is_right), bool)
    present[chance.sample(list(np.flatnonzero(whole.is_right == 0)), _SMALL)] = True
    if whole.is_right.any() and chance.random() < 0.5:
        present[chance.choice(np.flatnonzero(whole.is_right).tolist())] = True
    return replace(whole, is_right=whole.is_right * present, present=present)


def fit_order(rows: list[Measured], importance: list[float], names: tuple[str, ...]) -> dict[str, float]:
    """Returns the weights under which a softmax over the articles gives the right ones the most, by Newton's method."""
    answerable = [
        (np.array([row.signs[name] for name in names]).T, row.is_right, counts)
        for row, counts in zip(rows, importance, strict=True)
        if row.is_right.any() and row.is_whole
    ]
    weights = np.zeros(len(names))
    for _ in range(15):
        slope, curvature = _ORDER_PENALTY * weights, _ORDER_PENALTY * np.eye(len(names))
        for signs, is_right, counts in answerable:
            totals = signs @ weights
            shares = np.exp(totals - np.logaddexp.reduce(totals))
            wanted = shares * is_right / (shares @ is_right)
            centred = signs - shares @ signs
            slope += counts * (shares - wanted) @ signs
            curvature += counts * (centred.T * shares) @ centred
        weights -= 0.7 * np.linalg.solve(curvature, slope)
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def _best(row: Measured, order: dict[str, float]) -> ranking.Candidate:
    return ranking.shortlist(row.signs, order, row.present)[0]


def fit_weights(sets: list[list[Measured]], for_order: tuple[str, ...], for_chance: tuple[str, ...]) -> Weights:
    rows = [row for measured in sets for row in measured]
    # Every set counts as a hundred questions, however many it has.
    importance = [100 / len(measured) for measured in sets for _ in measured]
    order = fit_order(rows, importance, for_order)
    best = [_best(row, order) for row in rows]
    signs = np.array([[candidate.signs[name] for name in for_chance] for candidate in best])
    is_right = [row.is_right[candidate.place] for row, candidate in zip(rows, best, strict=True)]
    fitted = fit(signs, is_right, _CHANCE_PENALTY * signs.var(axis=0) + 1e-6, importance)
    chance = dict(zip(for_chance, fitted.round(3).tolist(), strict=True))
    refuted = {"refuted": REFUTED} if "passage" in order else {}
    return Weights(order=order | refuted, chance=chance | refuted)


def report(name: str, rows: list[Measured], weights: Weights) -> None:
    best = [_best(row, weights.order) for row in rows]
    chances = np.array([candidate.chance(weights) for candidate in best])
    is_right = np.array([row.is_right[candidate.place] for row, candidate in zip(rows, best, strict=True)])
    answerable = sum(row.is_right.any() for row in rows)
    cells = [f"{name:22} first {is_right.sum() / answerable:4.0%}"]
    for threshold in (0.3, 0.4, 0.5, 0.7):
        drafted = is_right[chances >= threshold]
        cells.append(f"{threshold}: {drafted.sum() / answerable:4.0%} at {drafted.sum() / max(len(drafted), 1):4.0%}")
    print(*cells, sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--without", default="", help="Leave this set out of the weights that are written.")
    parser.add_argument("--out", type=Path, default=ranking.WEIGHTS_FILE)
    arguments = parser.parse_args()
    embed = cache(load_embedder(KnowledgeSettings(), print))
    sets = {path.stem: measure(*read_set(path, embed), embed) for path in arguments.sets}

    print("Answerable questions with a right draft, at the precision of all drafts, from each chance:")
    for name, rows in sets.items():
        weights = fit_weights([sets[other] for other in sets if other != name], MEANING_ORDER, MEANING_CHANCE)
        report(name, [row for row in rows if row.is_whole and not row.is_taught], weights)
        report(f"{name}, taught", [row for row in rows if row.is_taught], weights)
        if small := [row for row in rows if not row.is_whole]:
            report(f"{name}, small", small, weights)

    used = [rows for name, rows in sets.items() if name != arguments.without]
    fitted = AllWeights(
        with_meaning=fit_weights(used, MEANING_ORDER, MEANING_CHANCE),
        words_alone=fit_weights(used, WORDS_ORDER, WORDS_CHANCE),
    )
    arguments.out.write_text(fitted.model_dump_json(indent=2) + "\n")


if __name__ == "__main__":
    main()
