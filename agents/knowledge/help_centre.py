"""Searches the help centre by meaning and by words, and says when the best passage is not clearly the one."""

import math
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from agents.knowledge.articles import Passage, read_article
from agents.knowledge.meaning import Embed
from agents.knowledge.settings import KnowledgeSettings
from agents.knowledge.words import keywords
from agents.tools import Query
from agents.watch import Watched
from tickets.models import Evidence

_NEAREST = 3
_LEAST_SCORE = 0.4


class HelpCentre:
    name = "help_centre"
    description = "Searches the help centre and returns the nearest passages."

    def __init__(self, folder: Path, embed: Embed | None, settings: KnowledgeSettings, article_url: str) -> None:
        self._embed = embed
        self._settings = settings
        self._article_url = article_url
        self._watched = Watched(folder, "**/*.md", lambda path: read_article(path, folder))
        self._words: dict[Passage, set[str]] = {}

    def refresh(self) -> None:
        if self._watched.refresh():
            passages = [passage for article in self._watched.files.values() for passage in article]
            self._words = {passage: set(keywords(f"{passage.title} {passage.text}")) for passage in passages}

    def look_up(self, query: Query) -> list[Evidence]:
        return self.search(f"{query.hint}\n{query.text}".strip(), query.rejected)

    def search(self, text: str, rejected: Collection[str] = ()) -> list[Evidence]:
        scores = {passage: score for passage, score in self._scores(text).items() if passage.id not in rejected}
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        if not ranked:
            return []
        rival = next((scores[passage] for passage in ranked if passage.source != ranked[0].source), 0.0)
        is_clear = scores[ranked[0]] >= max(_LEAST_SCORE, rival + self._settings.margin)
        return [self._evidence(passage, is_clear and passage is ranked[0]) for passage in ranked[:_NEAREST]]

    def _scores(self, text: str) -> dict[Passage, float]:
        asked, index = set(keywords(text)), self._words
        holders = Counter(word for words in index.values() for word in words & asked)
        rarity = {word: math.log(1 + len(index) / (1 + holders[word])) for word in asked}
        total = sum(rarity.values()) or 1.0
        by_words = {passage: sum(rarity[word] for word in words & asked) / total for passage, words in index.items()}
        if not (embed := self._embed):
            return by_words
        return {p: 0.75 * float(embed(text) @ embed(f"{p.title}\n{p.text}")) + 0.25 * by_words[p] for p in index}

    def _evidence(self, passage: Passage, confident: bool) -> Evidence:
        link = self._article_url.replace("{slug}", passage.source.removesuffix(".md"))
        text = f"{passage.text}\n\nMore on this: {link}" if link else passage.text
        return Evidence(
            id=passage.id, kind="article", source=passage.source, title=passage.title, text=text, confident=confident
        )
