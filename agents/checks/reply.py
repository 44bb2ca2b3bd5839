"""What code verifies in a reply, whoever wrote it. Each problem is a sentence that says what to fix."""

import re
from collections.abc import Iterable, Sequence

from agents.case.judgements import Ask, Verdict
from agents.case.work_state import WorkState
from agents.checks import statements
from agents.language import entities
from agents.language.words import keywords, sentences, words
from agents.settings import AgentsConfig
from tickets.models import Action, Direction, Evidence, EvidenceKind, Guidance, Message
from tickets.util.text import one_line

_QUOTED_WORDS = 6
# The share of an answer's own words that a reply has when it plainly holds the answer, and when it plainly does not.
_PRESENT, _ABSENT = 0.5, 0.1
_PUT_OFF = re.compile(r"\b(?:back to you|follow up|looking into|look into|checking|colleague|in touch|yet)\b", re.I)


def coverage(asks: Iterable[Ask], verdict: Verdict) -> list[str]:
    settled = {*verdict.answered, *verdict.deferred}
    return [f"The reply neither answers nor defers: {ask.summary}" for ask in asks if ask.id not in settled]


def completeness(state: WorkState, verdict: Verdict) -> list[str]:
    """Whether the reply does what the verdict says that it does, as far as its words can show."""
    problems = coverage(state.plan.asks, verdict)
    said = _stems(verdict.reply)
    answers = {ask.id: _stems(answer.text) for ask, _, answer in state.answers() if answer and answer.answered}
    shares = {}
    for number, stems in answers.items():
        own = stems.difference(*(other for name, other in answers.items() if name != number))
        if len(own) >= 4:
            shares[number] = len(own & said) / len(own)
    # A reply that shares no words with any answer is a translation or a rewrite, and cannot be judged this way.
    keeps_wording = any(share >= _PRESENT for share in shares.values())
    for ask in state.plan.asks:
        if ask.id in verdict.deferred:
            continue
        if ask.id in verdict.answered and ask.id not in answers:
            problems.append(f"No worker answered this, so the reply can only defer it: {ask.summary}")
        elif ask.id in verdict.answered and keeps_wording and shares.get(ask.id, 1) < _ABSENT:
            problems.append(f"The reply leaves out the answer to: {ask.summary}")
    return problems


def unmentioned(state: WorkState, verdict: Verdict) -> list[Ask]:
    """Returns the deferred asks of which the reply shows no sign, in an English phrase or in their own words."""
    if _PUT_OFF.search(verdict.reply):
        return []
    said = _stems(verdict.reply)
    return [ask for ask in state.put_off(verdict.deferred) if said.isdisjoint(_stems(f"{ask.summary} {ask.quote}"))]


def _stems(text: str) -> set[str]:
    return {word[:5] for word in keywords(text)}


def team_words(config: AgentsConfig, guidance: Guidance) -> str:
    """What the team itself puts into a reply or asked for, which needs no other evidence."""
    style, desk = config.reply, config.desk
    names = [inbox.signed_as for inbox in desk.inboxes.values()]
    return "\n".join(
        [
            style.greeting,
            style.closing,
            style.deferral,
            *names,
            *desk.signatures.values(),
            desk.address,
            *guidance.feedback,
        ]
    )


def grounding(
    text: str,
    conversation: list[Message],
    evidence: Iterable[Evidence],
    actions: Sequence[Action] = (),
    team_words: str = "",
    vouched_for: Sequence[str] = (),
) -> list[str]:
    """Returns what patterns find stated without evidence. On an operator's edit these are warnings.

    `vouched_for` has the reply's words for deeds that the independent check found backed in ways that no pattern sees.
    """
    evidence = list(evidence)
    public = [message for message in conversation if message.direction is not Direction.NOTE]
    known = [f"{item.title}\n{item.text}\n{item.link}" for item in evidence]
    known += [f"{action.money or ''}\n{action.effect}" for action in actions]
    known += [*map(_as_source, public), team_words]
    problems = [f"The {found.kind} {found.written} is in no evidence." for found in entities.unsupported(text, known)]
    sent = "\n\n".join(message.text for message in public if message.direction is Direction.OUT and not message.by_copy)
    problems += [
        f"No action or record backs this: “{one_line(sentence, 160)}”"
        for sentence in statements.unbacked(text, sent, evidence, actions)
        if not any(one_line(quote) in sentence or sentence in one_line(quote) for quote in vouched_for if quote.strip())
    ]
    internal = [item for item in evidence if item.kind is EvidenceKind.INTERNAL]
    open_to_all = [*(item.text for item in evidence if item not in internal), *map(_as_source, public), team_words]
    for item in internal:
        if quote := _quoted(item.text, text, open_to_all):
            problems.append(f"The reply quotes the internal article {item.source}: “{quote}”")
    for message in conversation:
        if message.direction is Direction.NOTE and (quote := _quoted(message.text, text, known)):
            problems.append(f"The reply quotes a private note: “{quote}”")
    return list(dict.fromkeys(problems))


def _as_source(message: Message) -> str:
    names = [message.sender, message.reply_to, *message.to, *message.cc, *(file.name for file in message.attachments)]
    return "\n".join([message.subject, message.text, f"{message.date:%Y-%m-%d}", *names])


def _quoted(note: str, text: str, known: list[str]) -> str:
    """A run of the note's words that the text has, and that neither the customer nor the evidence has."""
    runs = (
        " ".join(noted[start : start + _QUOTED_WORDS])
        for noted in map(words, sentences(note))
        for start in range(max(len(noted) - _QUOTED_WORDS, 0) + 1)
    )
    reply = f" {' '.join(words(text))} "
    shared = [run for run in runs if f" {run} " in reply and _is_telling(run)]
    public = " ".join(words("\n".join(known))) if shared else ""
    return next((run for run in shared if run not in public), "")


def _is_telling(run: str) -> bool:
    """A stock phrase is no quote. A script without spaces puts a whole clause into one word."""
    return len(keywords(run)) >= 3 or sum(not letter.isascii() for letter in run) >= 8
