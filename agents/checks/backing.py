"""Matches the checker's list of what a reply states to the actions and the evidence.

The model reads, and says where each statement comes from. Code believes none of that: the action must be there, with
that amount, and the source must hold the words and the figure that the checker quotes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agents.case.judgements import Statement, StatementKind
from agents.checks import figures, sources
from agents.language.words import words
from agents.workers.actions import KINDS
from tickets import money, quantities
from tickets.models import Action, ActionState, Evidence, EvidenceKind
from tickets.util.text import one_line

_ELLIPSIS = re.compile(r"\.{3}|…")
_A_PERSONS_WORD = (EvidenceKind.OPERATOR, EvidenceKind.NOTE)
_WITHOUT_ACTION = {
    EvidenceKind.OPERATOR: "a person's word",
    EvidenceKind.NOTE: "a private note",
    EvidenceKind.PAST_ACTION: "what was done on an earlier ticket",
}


@dataclass
class Backing:
    problems: list[str] = field(default_factory=list)
    """A sentence for each statement that nothing backs."""
    false_deeds: list[Statement] = field(default_factory=list)
    """Those of them that say that something was done."""
    cautions: list[str] = field(default_factory=list)
    """What is backed, but by something that the approver should know of."""
    cited: list[Evidence] = field(default_factory=list)
    vouched_for: list[str] = field(default_factory=list)
    """The reply's words for each deed that is backed by something else than its own actions."""
    follow_ups: list[str] = field(default_factory=list)
    """The reply's words for each time that it says that we will come back."""


def match(
    statements: Sequence[Statement], known: Mapping[str, Evidence], actions: Sequence[Action], *, defers: bool
) -> Backing:
    """`known` is from `sources.of`. A reply that `defers` an ask needs no source for saying that we will come back."""
    backing = Backing()
    for statement in statements:
        quote, source = one_line(statement.quote, 160), _proven_source(statement, known, actions)
        if statement.kind is StatementKind.FOLLOW_UP:
            backing.follow_ups.append(quote)
        if statement.is_deed:
            problem = _deed_problem(statement, source, known, actions)
        elif statement.kind is StatementKind.FOLLOW_UP and defers and not statement.figure:
            problem = None
        else:
            problem = _source_problem(statement, source)

        if problem:
            backing.problems.append(f"{problem}: “{quote}”")
            if statement.is_deed:
                backing.false_deeds.append(statement)
        elif source:
            _note_source(backing, statement, source, actions)
    return backing


def _note_source(backing: Backing, statement: Statement, source: Evidence, actions: Sequence[Action]) -> None:
    quote = one_line(statement.quote, 160)
    if source.kind not in (EvidenceKind.PROPOSED, EvidenceKind.OUR_REPLY, EvidenceKind.TODAY):
        backing.cited.append(source)
    if source.kind in _WITHOUT_ACTION:
        backing.vouched_for.append(statement.quote)
    if statement.is_deed and source.kind in _WITHOUT_ACTION and not _doing(statement, actions):
        backing.cautions.append(f"Approving does not do this, which rests on {_WITHOUT_ACTION[source.kind]}: “{quote}”")
    elif source.kind == EvidenceKind.NOTE:
        backing.cautions.append(f"This comes from a private note: “{quote}”")


def _proven_source(statement: Statement, known: Mapping[str, Evidence], actions: Sequence[Action]) -> Evidence | None:
    """Returns the source that the checker names, if it holds the words that the checker quotes from it."""
    source = known.get(statement.source.strip())
    if source is None or not _has_words(f"{source.title}\n{source.text}", statement.proof):
        return None
    # A procedure's reply is true only once its action is done.
    if source.action and source.action.kind not in (action.kind for action in actions):
        return None
    return source


def _has_words(text: str, proof: str) -> bool:
    """Case, spaces and punctuation do not count, and the proof may leave words out with an ellipsis."""
    whole = "".join(words(text))
    pieces = ["".join(words(piece)) for piece in _ELLIPSIS.split(proof)]
    return any(pieces) and all(piece in whole for piece in pieces)


def _source_problem(statement: Statement, source: Evidence | None) -> str | None:
    if source is None:
        return f"No evidence backs this {statement.kind.replace('_', '-')}"
    # The proof may lack the currency, which stands in another column; the whole source may have the figure elsewhere.
    if not all(figures.is_in(statement.figure, text) for text in (statement.proof, f"{source.title}\n{source.text}")):
        return f"The evidence does not give {one_line(statement.figure, 40)}"
    return None


def _doing(statement: Statement, actions: Sequence[Action]) -> list[Action]:
    """Returns the reply's own actions that do this deed."""
    found = []
    for action, evidence in zip(actions, sources.proposed(actions), strict=True):
        # Code cannot know what a desk's own action does, so there the checker's word counts.
        is_named = action.kind not in KINDS and statement.source.strip() == evidence.id
        if is_named or action.kind.lower() == statement.action.lower():
            found.append(action)
    return found


def _deed_problem(
    statement: Statement, source: Evidence | None, known: Mapping[str, Evidence], actions: Sequence[Action]
) -> str | None:
    amounts = [amount.written for amount in quantities.amounts(statement.figure)]
    if doing := _doing(statement, actions):
        moved = [action.money for action in doing if action.money]
        whole = money.total(moved)
        if whole and not all(any(each.is_written(amount) for each in (*moved, whole)) for amount in amounts):
            return f"The action is for {whole}, but the reply says {amounts[0]}"
        return None

    earlier = [evidence for evidence in known.values() if evidence.kind is EvidenceKind.ACTION]
    if source and source.kind == EvidenceKind.PAST_ACTION:
        earlier.append(source)
    vouching = [evidence for evidence in earlier if _did(evidence, statement)]
    if source and source.kind in (*_A_PERSONS_WORD, EvidenceKind.OUR_REPLY):
        vouching.append(source)
    if any(all(figures.is_in(amount, evidence.text) for amount in amounts) for evidence in vouching):
        return None
    return "No action does this"


def _did(earlier: Evidence, statement: Statement) -> bool:
    kind = earlier.fields.get("kind", "")
    is_named = kind not in KINDS and statement.source.strip() == earlier.id
    return earlier.fields.get("state") == ActionState.DONE and (is_named or kind.lower() == statement.action.lower())
