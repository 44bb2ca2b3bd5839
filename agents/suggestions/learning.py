"""Turns people's approvals into lessons, and gives them to the help centre's search as examples."""

from collections import Counter

import numpy as np

from agents.language.embeddings import Embed
from agents.language.words import overlap
from agents.tools.help_centre.search import question_in, was_sent
from agents.tools.help_centre.signs import Example
from tickets import actors
from tickets.mail.conversation import open_request, own_words
from tickets.models import Approval, Draft, EvidenceKind, Message, StoredDraft
from tickets.store import Store, lessons

_BATCH = 50
# With less than this share of a draft's word pairs in the reply that was approved, the draft was replaced.
_KEPT = 0.3
_EXAMPLES_PER_ARTICLE = 20


def note_approvals(store: Store) -> None:
    """Adds the lessons of the approvals that were made since the last call."""
    while lessons.unread_approvals(store, 1):
        with store.transaction():
            for approval in lessons.unread_approvals(store, _BATCH):
                if actors.is_person(approval.approver) and approval.message_id:
                    _note(store, approval)
                lessons.mark_read(store, approval)


def _note(store: Store, approval: Approval) -> None:
    versions = lessons.drafts_leading_to(store, approval)
    drafts = [draft for version in versions if (draft := store.drafts.get(approval.ticket_id, version))]
    if not drafts or drafts[-1].version != approval.version or not any(draft.sources for draft in drafts):
        return
    conversation = store.messages.conversation(approval.ticket_id)
    request = _request([message for message in conversation if message.id <= approval.message_id])
    questions: dict[str, str] = {}
    for draft in drafts:
        questions = _questions_by_source(draft, request) | questions
    for source, question in questions.items():
        is_right = any(_survives(source, draft, drafts[-1]) for draft in drafts)
        lessons.add(store, approval.ticket_id, approval.id, question_in(question), source, is_right=is_right)


def _request(conversation: list[Message]) -> str:
    """Returns what a reply answered. Alone, a follow-up such as "It still happens" would go with any mail like it."""
    request = open_request(conversation)
    earlier = [question_in(said) for said in own_words(conversation).values() if said not in request]
    return "\n\n".join([question_in(request), *earlier]) if earlier else request


def _survives(source: str, draft: StoredDraft, approved: Draft) -> bool:
    """Returns whether the approved reply still says what this draft took from the article.

    An edit keeps a draft's sources whatever it does to the text, so the text decides.
    """
    cited = {name for item in draft.checklist for name in item.evidence}
    passages = [each.text for each in draft.evidence if each.source == source and each.id in cited]
    if quoted := [passage for passage in passages if was_sent(passage, [draft.text])]:
        return any(_is_kept(passage, approved) for passage in quoted)
    is_reworded_by_a_model = bool(passages) and not actors.is_person(draft.author)
    return is_reworded_by_a_model and source in approved.sources and _is_kept(_body(draft.text), approved)


def _is_kept(text: str, approved: Draft) -> bool:
    return max(overlap(text, approved.text), overlap(_body(approved.text), text)) >= _KEPT


def _body(letter: str) -> str:
    """Returns a letter without its greeting and signature, which every reply shares."""
    paragraphs = letter.split("\n\n")
    return "\n\n".join(paragraphs[1:-1]) or letter


def _questions_by_source(draft: Draft, request: str) -> dict[str, str]:
    """Returns the customer's words that each cited article answered."""
    articles = {each.id: each.source for each in draft.evidence if each.kind is EvidenceKind.ARTICLE}
    questions = {}
    for item in draft.checklist:
        for name in item.evidence:
            if name in articles:
                questions[articles[name]] = request if len(draft.checklist) == 1 else item.quote
    return questions


def examples(store: Store, embed: Embed) -> list[Example]:
    """Returns the newest lessons about each article, after learning from any new approvals."""
    note_approvals(store)
    found = []
    taken: Counter[tuple[str, bool]] = Counter()
    for lesson in reversed(lessons.standing(store)):
        taken[lesson.source, lesson.is_right] += 1
        if taken[lesson.source, lesson.is_right] > _EXAMPLES_PER_ARTICLE:
            continue
        packed = lesson.vector or embed(lesson.question).astype(np.float16).tobytes()
        if lesson.vector is None:
            with store.transaction():
                lessons.set_vector(store, lesson.id, packed)
        found.append(Example(lesson.source, np.frombuffer(packed, np.float16).astype(np.float32), lesson.is_right))
    return found
