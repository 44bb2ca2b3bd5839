"""Chooses the part of an article that answers a question, and makes it fit to stand in a reply."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from agents.language.words import sentences, terms
from tickets.models import Evidence, EvidenceKind

if TYPE_CHECKING:
    from agents.tools.help_centre.articles import Article, Passage

# A second passage is quoted too if its score is this close to the best, and both fit in this many characters.
_NEARLY_AS_GOOD = 1.0
_LONGEST_QUOTE = 1600
_ARTICLES_SHARING_A_LABEL = 3
_BLANK = "blank"


def passage_id(source: str, number: int) -> str:
    return f"article:{source}#{number}"


def source_of(passage_id: str) -> str:
    return passage_id.removeprefix("article:").rpartition("#")[0]


def _own_heading(passage: Passage) -> str:
    return passage.heading.rpartition(" › ")[2]


def form_labels(articles: Iterable[Article]) -> frozenset[str]:
    """Returns the headings that many articles share, such as "Cause". They name a part of a form, and no topic."""
    uses = Counter(heading for article in articles for heading in set(map(_own_heading, article.passages)))
    shared = (heading for heading, times in uses.items() if times >= _ARTICLES_SHARING_A_LABEL)
    return frozenset(heading for heading in shared if 0 < len(heading.split()) <= 3)


def answering_part(
    passages: list[Passage], scores: Sequence[float], usable: list[int], labels: Collection[str]
) -> list[int]:
    """Returns the numbers of the passages to quote, the best one first."""
    best, *others = sorted(usable, key=lambda number: -scores[number])
    wanted = _rest_of_form(passages, best, labels)
    wanted += [number for number in others[:1] if scores[best] - scores[number] < _NEARLY_AS_GOOD]
    chosen = [best]
    for number in dict.fromkeys(wanted):
        if number in usable and sum(len(passages[each].text) for each in [*chosen, number]) <= _LONGEST_QUOTE:
            chosen.append(number)
    return chosen


def _rest_of_form(passages: list[Passage], start: int, labels: Collection[str]) -> list[int]:
    """A question is most like the part of a form that restates it, and is answered by the parts that follow."""
    opening = _own_heading(passages[start])
    if opening and opening not in labels:
        return []
    rest = []
    for number in range(start + 1, len(passages)):
        heading = _own_heading(passages[number])
        begins_again = heading == opening and _own_heading(passages[number - 1]) != opening
        if heading not in labels or begins_again:
            break
        rest.append(number)
    return rest


def quote(source: str, article: Article, numbers: list[int], article_url: str) -> Evidence:
    """Returns these passages as one piece of evidence, named after the first and in the article's order."""
    best = article.passages[numbers[0]]
    texts, last_heading = [], ""
    for number in sorted(numbers):
        passage = article.passages[number]
        texts.append(passage.text if passage.heading == last_heading else _under_heading(passage))
        last_heading = passage.heading
    link = article.link(source, article_url)
    left_out = [passage for number, passage in enumerate(article.passages) if number not in numbers]
    if not link and not article.internal and any(passage.heading == best.heading for passage in left_out):
        link = f"“{article.title}”, in our help centre"
    # A saved reply, which has no page, may still have a placeholder for its first customer's details.
    may_have_blanks = article.missing or not article.has_page
    blank = re.search(r"\[[^\]\n]+\]", "".join(texts)) if may_have_blanks else None
    return Evidence(
        id=passage_id(source, numbers[0]),
        kind=EvidenceKind.INTERNAL if article.internal else EvidenceKind.ARTICLE,
        source=source,
        title=" › ".join(filter(None, [article.title, best.heading])),
        text="\n\n".join(texts),
        link=link,
        fields={_BLANK: blank[0]} if blank else {},
    )


def warnings(quoted: Evidence) -> list[str]:
    """Returns what a person must mend before this passage is sent."""
    blank = quoted.fields.get(_BLANK)
    return [f"Fill in {blank}: {quoted.source} has no value for it."] if blank else []


def _under_heading(passage: Passage) -> str:
    """Returns the text, under its heading if it would be unclear without: "On Android", "Can I get a refund?"."""
    heading = _own_heading(passage)
    about, opening = set(terms(heading)), set(terms(" ".join(sentences(passage.text)[:1])))
    if heading.endswith("?") or len(about & opening) * 2 < len(about):
        return f"{heading}{'' if heading.endswith(('?', ':', '.')) else ':'}\n{passage.text}"
    return passage.text
