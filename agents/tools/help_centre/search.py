"""Finds the passage that answers a question, and says how likely it is to be the right one."""

import re
import threading
from collections.abc import Collection as Names
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from agents.language.embeddings import Embed
from agents.language.english import gist
from agents.language.words import keywords, overlap, sentences, words
from agents.routing.logistic import logit, sigmoid
from agents.settings.knowledge import KnowledgeSettings
from agents.tools import Query
from agents.tools.help_centre import quoting, ranking
from agents.tools.help_centre.index import Index
from agents.tools.help_centre.quoting import passage_id
from agents.tools.help_centre.signs import Collection, Example, IndexedArticle
from tickets.models import Evidence
from tickets.util.progress import Report

NEAREST = 3
# Search reads this many characters of a mail. The encoder stops sooner, and a pasted log only adds stray terms.
_LONGEST_QUESTION = 3000
# In an operator's words, what they do not want: searching for it would find it again.
_UNWANTED = re.compile(
    r"(?:(?:\bnot|n['’]t) (?:ask(?:ing)? )?about|nothing to do with|\bdo(?: not|n['’]t) "
    r"(?:send|mention|use|quote|offer)|instead of|rather than|, not)\b[^,.;:]*",
    re.I,
)
# How an article opens the section for someone whom its first advice did not help.
_NEXT_STEP = re.compile(
    r"\b(?:still|persists?|(?:that|this|these|above)(?: steps)? (?:does|do|did)(?: not|n['’]t) (?:work|help|fix))\b",
    re.I,
)
# The share of a passage's word pairs that a reply must hold to count as the same advice.
_SAME_ADVICE = 0.6
# A shorter passage could be in a reply by chance.
_TELLING_WORDS = 5


def was_sent(advice: str, replies: Iterable[str]) -> bool:
    return any(overlap(advice, reply) >= _SAME_ADVICE for reply in replies)


def question_in(mail: str) -> str:
    """Returns the part of a mail that search compares."""
    return gist(mail[: 4 * _LONGEST_QUESTION])[:_LONGEST_QUESTION]


@dataclass(frozen=True)
class Match:
    found: IndexedArticle
    chance: float
    passage_scores: list[float]


class Articles:
    """A fixed set of articles to search."""

    def __init__(self, indexed: Iterable[IndexedArticle], embed: Embed | None, article_url: str) -> None:
        self._collection = Collection(indexed)
        self._embed = embed
        self._article_url = article_url
        self._labels = quoting.form_labels(each.article for each in self._collection.articles)
        weights = ranking.shipped_weights()
        self._weights = weights.with_meaning if embed else weights.words_alone

    def get(self, source: str) -> IndexedArticle | None:
        place = self._collection.places.get(source)
        return None if place is None else self._collection.articles[place]

    def matches(
        self, question: str, examples: Sequence[Example], without: Names[str] = (), within: Sequence[str] = ()
    ) -> list[Match]:
        """Returns the best public articles, best first, and then the best internal one."""
        collection = self._collection
        if not collection.articles:
            return []
        vector = self._embed(question) if self._embed else None
        by_passage = collection.passage_signs(question, vector)
        signs = collection.article_signs(question, vector, by_passage, examples)
        passage_scores = ranking.scores(by_passage, self._weights.order)
        allowed = np.array([each.source not in without and _is_in(each, within) for each in collection.articles])
        is_internal = np.array([each.article.internal for each in collection.articles])
        candidates = ranking.shortlist(signs, self._weights.order, allowed & ~is_internal)
        candidates += ranking.shortlist(signs, self._weights.order, allowed & is_internal)[:1]
        return [
            Match(
                collection.articles[candidate.place],
                candidate.chance(self._weights),
                passage_scores[collection.passages_of(candidate.place)].tolist(),
            )
            for candidate in candidates
            if vector is not None or candidate.signs["article_words"] > 0
        ]

    def answer(self, match: Match, rejected: Names[str] = ()) -> Evidence | None:
        """Returns the part of the article that answers, with its chance. None if all of it was turned down."""
        source, passages = match.found.source, match.found.article.passages
        usable = [number for number in range(len(passages)) if passage_id(source, number) not in rejected]
        if not usable:
            return None
        numbers = quoting.answering_part(passages, match.passage_scores, usable, self._labels)
        # Once a passage is turned down, its article is only as likely as the next passage would have made it.
        behind = max(match.passage_scores) - match.passage_scores[numbers[0]]
        chance = round(float(sigmoid(logit(match.chance) - behind)), 3)
        return self.section(match, *numbers).model_copy(update={"chance": chance, "confident": False})

    def section(self, match: Match, *numbers: int) -> Evidence:
        return quoting.quote(match.found.source, match.found.article, list(numbers), self._article_url)


def _is_in(found: IndexedArticle, folders: Sequence[str]) -> bool:
    return not folders or any(PurePosixPath(found.source).is_relative_to(folder) for folder in folders)


class HelpCentre:
    name = "help_centre"
    description = "Searches the help centre and returns the nearest passages."

    def __init__(
        self, home: Path, embed: Embed | None, settings: KnowledgeSettings, article_url: str, report: Report
    ) -> None:
        self._embed = embed
        self._settings = settings
        self._article_url = article_url
        self._index = Index(home / "knowledge", home / "index.db", embed, report)
        self._articles = Articles([], embed, article_url)
        self._refreshing = threading.Lock()
        self.examples: Sequence[Example] = ()
        """What operators' choices have taught."""
        self.digest = ""
        """Changes whenever an article does. Empty until the first `refresh` has ended."""

    def refresh(self, *, may_index: bool = True) -> None:
        """Takes up edited files. Unless it `may_index`, it leaves a large number of them to another process."""
        with self._refreshing:
            if self._index.refresh(may_index=may_index):
                self._articles = Articles(self._index.articles(), self._embed, self._article_url)
                self.digest = self._index.digest()

    def look_up(self, query: Query) -> list[Evidence]:
        if not query.hint:
            return self.search(query.text, query.rejected, query.within)
        # An operator who names what to look for is believed, even within the article that they turned down.
        hint = _UNWANTED.sub("", query.hint)
        named = self.search(hint, query.rejected, query.within)
        if named and named[0].confident:
            return named
        turned_down = set(map(quoting.source_of, query.rejected))
        return self._search(f"{question_in(query.text)}\n\n{hint}", query.rejected, turned_down, query.within)

    def search(self, text: str, rejected: Names[str] = (), within: Sequence[str] = ()) -> list[Evidence]:
        """Returns the answering part of each of the nearest articles, best first. Only the first can be confident.

        An internal article that is likely to bear on the question comes last.
        """
        return self._search(question_in(text), rejected, set(), within)

    def _search(self, question: str, rejected: Names[str], without: set[str], within: Sequence[str]) -> list[Evidence]:
        articles = self._articles
        public: list[Evidence] = []
        internal: list[Evidence] = []
        for match in articles.matches(question, self.examples, without, within):
            is_internal = match.found.article.internal
            if (is_internal or len(public) < NEAREST) and (answer := articles.answer(match, rejected)):
                (internal if is_internal else public).append(answer)
        if public and keywords(question) and self._is_likely(public[0]):
            public[0] = public[0].model_copy(update={"confident": True})
        return public + [
            answer.model_copy(update={"confident": True}) for answer in internal if self._is_likely(answer)
        ]

    def _is_likely(self, answer: Evidence) -> bool:
        return (answer.chance or 0) >= self._settings.least_chance

    def sections(self, text: str, limit: int) -> list[Evidence]:
        """Returns single passages for a person to choose from, best first, from public and internal articles."""
        articles = self._articles
        scored = [
            (logit(match.chance) + score - max(match.passage_scores), match, number)
            for match in articles.matches(question_in(text), self.examples)
            for number, score in enumerate(match.passage_scores)
        ]
        scored.sort(key=lambda entry: -entry[0])
        return [articles.section(match, number) for _, match, number in scored[:limit]]

    def is_spent(self, found: Evidence, sent: Sequence[str]) -> bool:
        """Returns whether these replies quote another part of the article, and this is not its stated next step."""
        indexed = self._articles.get(found.source)
        quoted = [
            passage_id(found.source, number)
            for number, passage in enumerate(indexed.article.passages if indexed else [])
            if len(words(passage.text)) >= _TELLING_WORDS and was_sent(passage.text, sent)
        ]
        opening = " ".join([found.title.partition(" › ")[2], *sentences(found.text)[:1]])
        return bool(quoted) and found.id not in quoted and not _NEXT_STEP.search(opening)
