"""Decides whether a request is the same as a procedure's examples.

Meaning alone will not do: to the model, "pause my subscription" and "don't cancel my subscription" are both very like
"cancel my subscription". So the request must also echo the words that set the example apart, and must not deny them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from agents.language.embeddings import Embed
from agents.language.english import gist, is_scene_setting, is_wish, specifics
from agents.language.words import keywords, sentences, terms

MATCH = 0.68
"""The similarity from which a request counts as one of the examples."""

_SAME = {
    term: group[0]
    for group in map(
        terms,
        (
            "charge bill pay paid payment debit took taken",
            "subscription plan membership",
            "twice double duplicate two identical",
            "fail decline reject refuse unsuccessful",
            "cancel terminate discontinue",
            "refund reimburse",
            "invoice receipt",
            "login log sign signin",
            "lock block",
            "card visa mastercard",
        ),
    )
    for term in group
}
# Nearly every request names one of these, so they count for less.
_EVERYDAY = frozenset(terms("charge subscription card invoice login email month year order money user"))
_EVERYDAY_WEIGHT = 0.5
# Two words that the model puts this near count as one: not at all at the first, wholly at the second.
_KINDRED = (0.5, 0.7)
_UNRELATED = 0.4
_WORDS_ALONE = 0.9

Weights = dict[str, float]

_JOINT = re.compile(r"[,;:]\s+|\s+(?:and|so|but|because)\s+", re.I)
_DENIED = re.compile(
    r"(?:\b(?:do|did|was|were|is|am|are|have|has)(?: not|n['’]?t)|['’](?:m|re) not|\bno (?:longer|need)|\bnot to"
    r"|\brather than|\binstead of|\bwithout)(?: (?:want|need|wish|like|to|you|be|been|being|actually|really))* (\w+)",
    re.I,
)
_SUPPOSED = re.compile(
    r"\b(?:(?:will|would) (?:i|we|it)|what (?:happens|if)|(?:if|before|in case|or|otherwise),? (?:i|we)(?:['’]ll| will)"
    r"|(?:if|before|in case) (?:i|we)|might|thinking (?:of|about)|considering|hate to)\b",
    re.I,
)
_ORDER = re.compile(r"please\b|(?:i|we)(?:['’]d| would)? (?:want|need|like)|(?:can|could) you\b", re.I)
_DONE = re.compile(r"\b(?:why (?:did|have|was|has)|who|already|accidentally|by (?:mistake|accident))\b", re.I)
_QUESTION = re.compile(r"\b(?:how (?:much|many)|when(?= (?:do|is|will|are|can))|why|where|who)\b", re.I)


def similarity(embed: Embed | None, text: str, examples: Sequence[str]) -> float:
    """How near any sentence or clause of the text comes to one of the examples: from 0 to 1."""
    weighed = dict(zip(examples, _weights(tuple(examples)), strict=True))
    whole = sentences(gist(text))
    # A denial anywhere outweighs the subject line: "Cancel subscription", and then "please don't cancel".
    denied = any(_denies(sentence, weights) for sentence in whole for weights in weighed.values())
    if denied and not any(map(_DENIED.search, examples)):
        return 0.0
    scores = (
        _score(embed, part, example, weights)
        for sentence in whole
        for part in {sentence, *_JOINT.split(sentence)}
        for example, weights in weighed.items()
        if keywords(part) and _same_mood(sentence, example)
    )
    return max(scores, default=0.0)


def _same_mood(sentence: str, example: str) -> bool:
    """False for "what if I cancel?" or "why did you cancel?" against "please cancel", and "why?" against "when?"."""
    if _SUPPOSED.search(sentence) and not _SUPPOSED.search(example):
        return False
    if _ORDER.match(example) and _DONE.search(sentence) and not _ORDER.search(sentence):
        return False
    # "I ordered last week" has every telling word of "Where is my order?", and asks nothing.
    if is_wish(example) and is_scene_setting(sentence):
        return False
    asked, meant = ({word.lower() for word in _QUESTION.findall(text)} for text in (sentence, example))
    return not asked or not meant or bool(asked & meant)


def _score(embed: Embed | None, part: str, example: str, weights: Weights) -> float:
    if embed is None:
        return _echo(None, part, weights) * _WORDS_ALONE
    nearness = max(float(embed(part) @ embed(example)), 0)
    # Comparing word with word is slow, and cannot make up for so little nearness.
    return (nearness + _echo(embed if nearness > _UNRELATED else None, part, weights)) / 2


def _common_term(word: str) -> str:
    term = next(iter(terms(word)), "")
    return _SAME.get(term, term)


@lru_cache(1024)
def _weights(examples: tuple[str, ...]) -> list[Weights]:
    """A word counts for more the more of the examples have it: the others are likely to be incidental."""
    holders = Counter(term for example in examples for term in set(map(_common_term, keywords(example))))

    def weight(word: str) -> float:
        term = _common_term(word)
        return holders[term] * (1 if specifics(word) and term not in _EVERYDAY else _EVERYDAY_WEIGHT)

    return [{word: weight(word) for word in keywords(example)} for example in examples]


def _echo(embed: Embed | None, text: str, weights: Weights) -> float:
    """The share of an example's words that the text has too, or has others for."""
    said = keywords(text)
    said_terms = set(map(_common_term, said))

    def heard(word: str) -> float:
        if _common_term(word) in said_terms:
            return 1
        nearest = max(float(embed(word) @ embed(other)) for other in said) if embed else 0
        return min(max((nearest - _KINDRED[0]) / (_KINDRED[1] - _KINDRED[0]), 0), 1)

    return sum(weight * heard(word) for word, weight in weights.items()) / (sum(weights.values()) or 1)


def _denies(sentence: str, weights: Weights) -> bool:
    """Whether the sentence says an example with a "not" in it."""
    denied = set(map(_common_term, _DENIED.findall(sentence)))
    return not denied.isdisjoint(map(_common_term, weights)) and _echo(None, sentence, weights) > 0.5
