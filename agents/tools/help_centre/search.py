"""Finds the passage that answers a question, and says when the nearest one is not clearly it."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from agents.language.embeddings import Embed
from agents.language.english import gist, specifics
from agents.language.words import overlap, sentences, words
from agents.settings.knowledge import KnowledgeSettings
from agents.tools import Query
from agents.tools.help_centre.articles import Passage
from agents.tools.help_centre.index import Index
from agents.tools.help_centre.ranking import NEAREST, Match, Ranking
from tickets.models import Evidence, EvidenceKind
from tickets.util.progress import Report

MORE = "More on this:"
"""Introduces the link under a passage."""

# An article with these log-odds for a part of a mail is no answer to it, but agrees with one found for the whole.
_LEANING = -1.5

# Many help centres follow a form. A question is then most like the part that restates it, but is answered by another.
_REMEDY = re.compile(
    r"(?:the )?(?:answer|solutions?|resolution|resolving the \w+|remediation|remedy|fix(?:es)?|workarounds?"
    r"|how to fix(?: it| this)?|what to do)(?:(?:/| and ).*)?:?",
    re.I,
)
_PREAMBLE = re.compile(
    r"(?:the )?(?:question|problem|issue|symptoms?|causes?|abstract|summary|overview|introduction|environment"
    r"|diagnosing the \w+|applies to)(?: ?\(.*\))?:?",
    re.I,
)
_BODY = re.compile(r"(?:content|description|details|instructions|procedure|steps):?", re.I)
_APPENDIX = re.compile(
    r"related(?: \w+)?|see also|references|(?:table of )?contents|in this article|change history", re.I
)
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


def was_sent(advice: str, replies: Collection[str]) -> bool:
    return any(overlap(advice, reply) >= _SAME_ADVICE for reply in replies)


def _name(source: str, number: int) -> str:
    return f"article:{source}#{number}"


def _source(name: str) -> str:
    return name.removeprefix("article:").rpartition("#")[0]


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
        self._ranking = Ranking([])

    def refresh(self) -> None:
        if self._index.refresh():
            self._ranking = Ranking(self._index.rows.values())

    def look_up(self, query: Query) -> list[Evidence]:
        if not query.hint:
            return self.search(query.text, query.rejected)
        # An operator who names what to look for is believed, even within the article that they turned down.
        hint = _UNWANTED.sub("", query.hint)
        named = self.search(hint, query.rejected)
        if named and named[0].confident:
            return named
        turned_down = {_source(name) for name in query.rejected}
        return self._search(f"{gist(query.text)}\n\n{hint}", query.rejected, turned_down)

    def search(self, text: str, rejected: Collection[str] = ()) -> list[Evidence]:
        """The nearest passages, best first. Only the first can be confident."""
        return self._search(gist(text), rejected, set())

    def leans_to(self, text: str, source: str) -> bool:
        """Whether a text that is too short to be clear, such as "What is the limit?", fits this article."""
        named = specifics(text)
        for match in self._matches(text, set())[:1]:
            held = specifics(" ".join(map(match.article.in_context, match.article.passages)))
            if match.source == source and (match.log_odds >= _LEANING or 2 * len(named & held) >= len(named)):
                return True
        return not named

    def is_spent(self, found: Evidence, sent: Collection[str]) -> bool:
        """Whether these replies quote another part of the passage's article, and it is not the stated next step."""
        article = self._ranking.article(found.source)
        quoted = [
            _name(found.source, number)
            for number, passage in enumerate(article.passages if article else [])
            if len(words(passage.text)) >= _TELLING_WORDS and was_sent(passage.text, sent)
        ]
        opening = " ".join([found.title.partition(" › ")[2], *sentences(found.text)[:1]])
        return bool(quoted) and found.id not in quoted and not _NEXT_STEP.search(opening)

    def _matches(self, question: str, without: set[str]) -> list[Match]:
        return self._ranking.matches(question, self._embed(question) if self._embed else None, without)

    def _search(self, question: str, rejected: Collection[str], without: set[str]) -> list[Evidence]:
        choices = [(match, _quotable(match, rejected)) for match in self._matches(question, without)]
        if spent := {match.source for match, numbers in choices if not numbers}:
            return self._search(question, rejected, without | spent)
        if not choices:
            return []
        best, (first, *others) = choices[0]
        # Once a passage is turned down, its article is only as likely as the next passage would have made it.
        behind = max(best.passage_scores[_quotable(best, ())[0]] - best.passage_scores[first], 0)
        chance = 1 / (1 + math.exp(behind - best.log_odds))
        is_clear = chance >= self._settings.confident and bool(specifics(question))
        # If the article is right, the section may still be wrong; if it may be wrong, other articles matter more.
        siblings = [(best, number) for number in others]
        rivals = [(match, numbers[0]) for match, numbers in choices[1:]]
        spare = siblings[:1] + rivals if is_clear else rivals + siblings
        nearest = [self._evidence(match, number, confident=False) for match, number in spare[: NEAREST - 1]]
        return [self._evidence(best, first, confident=is_clear), *nearest]

    def _evidence(self, match: Match, number: int, *, confident: bool) -> Evidence:
        passage = match.article.passages[number]
        link = self._article_url.replace("{slug}", quote(match.source[: -len(".md")]))
        is_excerpt = sum(other.heading == passage.heading for other in match.article.passages) > 1
        if is_excerpt and not link:
            link = f"“{match.article.title}”, in our help centre"
        return Evidence(
            id=_name(match.source, number),
            kind=EvidenceKind.ARTICLE,
            source=match.source,
            title=" › ".join(filter(None, [match.article.title, passage.heading])),
            text=_standing_alone(passage) + (f"\n\n{MORE} {link}" if link else ""),
            confident=confident,
        )


def _is(kind: re.Pattern[str], passage: Passage) -> bool:
    return kind.fullmatch(passage.heading.rpartition(" › ")[2]) is not None


def _quotable(match: Match, rejected: Collection[str]) -> list[int]:
    """The numbers of the article's passages that could be sent as the answer, best first."""
    passages = match.article.passages
    ranked = sorted(range(len(passages)), key=lambda number: -match.passage_scores[number])
    useful = [n for n in ranked if not _is(_PREAMBLE, passages[n]) and not _is(_APPENDIX, passages[n])]
    numbers = _remedies(passages, ranked[0]) or useful or ranked
    return [number for number in numbers if _name(match.source, number) not in rejected]


def _remedies(passages: list[Passage], nearest: int) -> list[int]:
    """In an article that follows a form, the remedy for the nearest passage, from its first step on."""
    heading = passages[nearest].heading
    if heading and not any(_is(_PREAMBLE, passage) for passage in passages):
        return []
    while nearest and passages[nearest - 1].heading == heading:
        nearest -= 1
    parent = heading.rpartition(" › ")[0]
    found = [
        number
        for number, passage in enumerate(passages)
        if _is(_REMEDY, passage) and passage.heading.rpartition(" › ")[0] == parent and len(words(passage.text)) > 1
    ]
    return sorted(found, key=lambda number: number < nearest)


def _standing_alone(passage: Passage) -> str:
    """The text, under its heading if it would be unclear without: "On Android", "Can I get a refund?"."""
    heading = passage.heading.rpartition(" › ")[2]
    if not heading or any(_is(kind, passage) for kind in (_REMEDY, _PREAMBLE, _BODY)):
        return passage.text
    about, opening = specifics(heading), specifics(" ".join(sentences(passage.text)[:1]))
    if heading.endswith("?") or len(about & opening) * 2 < len(about):
        return f"{heading}{'' if heading.endswith(('?', ':')) else ':'}\n{passage.text}"
    return passage.text
