"""Finds where a reply says that something was done, with nothing to show that it was."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from agents.language.words import sentences
from agents.workers.actions import CANCEL, CREDIT, KINDS, REFUND
from tickets.models import Action, Evidence, EvidenceKind

_ADVERBS = r"(?:(?:now|just|already|also|successfully|fully|therefore|gone ahead and|went ahead and) ){0,3}"
_WE = rf"\b(?:I|we|our \w+(?: team)?)(?:['’]ve| have| has)? {_ADVERBS}"
_BEEN = rf"(?:(?:\bha(?:s|ve)|['’]s|['’]ve) {_ADVERBS}been|\b(?:is|are) (?:now|being)) {_ADVERBS}"
_WAS = rf"(?:{_BEEN}|\b(?:was|were) {_ADVERBS})"
# "Duplicates are refunded" states a policy; "your duplicate is refunded" does not.
_YOURS_IS = rf"\byour (?:\S+ ){{1,3}}?(?:is|are) {_ADVERBS}"
_PLAN = r"\b(?:subscription|plan|membership|account|order)"
_ISSUED = "(?:issued|processed|sent|applied|added|approved|initiated|arranged|made|given)"
_SOME = r"(?:\S+ ){0,5}?"
_NOT_YET = re.compile(r"\b(?:if|once|when|after|until|unless|whether|as soon as|no|not|never|nothing|none)\b", re.I)
_PLEASANTRY = re.compile(r"\b(?:no (?:problem|worries|trouble)|not (?:a problem|to worry))\b", re.I)
_CLAUSE = re.compile(r"[,;:—] | (?:and|but|so) ")
_NOTHING = re.compile(r"no|false|none|never|n/a|\W*|\W*0[\W0]*(?:[a-z]{3})?", re.I)
_ANY_OTHER = "other"


@dataclass(frozen=True)
class _ActionWording:
    kind: str
    ours: str
    """How we say that we did it. Only an action backs that."""
    anyones: str = "(?!)"
    """How one says that it has happened. A record that shows it backs that too."""
    in_records: str = "(?!)"


_DEEDS = (
    _ActionWording(
        REFUND,
        rf"{_WE}(?:refunded|reimbursed|{_ISSUED} {_SOME}refund|(?:reversed|returned) {_SOME}(?:charge|payment|money))"
        r"|\b(?:he|hemos) reembolsado|\b(?:j['’]ai|avons) (?:\w+ )?remboursé|\b(?:abbiamo|ho) rimborsato"
        rf"|\b(?:reembolsei|reembolsámos)|\b(?:ich habe|wir haben) {_SOME}(?:zurück)?erstattet",
        rf"(?:{_WAS}|{_YOURS_IS})(?:refunded|reimbursed)|^(?:your )?refund (?:of \S+ (?:\w{{3}} )?)?{_ISSUED}"
        rf"|\brefund\b {_SOME}(?:{_WAS}{_ISSUED}|is (?:now )?(?:on its way|complete|done))"
        r"|\b(?:ha sido|foi) reembolsad|\ba été remboursé|\bè stato rimborsato",
        "refund|reimburs",
    ),
    _ActionWording(
        CREDIT,
        rf"{_WE}(?:credited|{_ISSUED} {_SOME}credit\b(?! card))",
        rf"(?:{_WAS}|{_YOURS_IS})credited|\bcredit\b(?! card) {_SOME}{_WAS}{_ISSUED}|^credit {_ISSUED}",
        "credit(?!.card)|refund",
    ),
    _ActionWording(
        CANCEL,
        rf"{_WE}cancell?ed|\b(?:he|hemos) cancelado|\b(?:j['’]ai|avons) (?:annulé|résilié)",
        rf"(?:{_BEEN}|{_PLAN} {_WAS}|\byour (?:\S+ )?{_PLAN} is {_ADVERBS}|^{_PLAN} )cancell?ed",
        "cancel",
    ),
    _ActionWording("unlock", rf"{_WE}unb?locked", rf"(?:{_WAS}|{_YOURS_IS}|^account )unb?locked", "unlock"),
    _ActionWording(
        "password_reset",
        rf"{_WE}(?:reset {_SOME}password|(?:sent|e?mailed|triggered) {_SOME}(?:password.)?reset)",
        rf"\bpassword {_WAS}reset|\breset (?:link|e?mail) (?:{_WAS}sent|is on its way)",
        "reset",
    ),
    _ActionWording(
        "bug_report",
        rf"{_WE}(?:(?:filed|logged|opened|raised) {_SOME}(?:bug|report)"
        rf"|(?:reported|passed|forwarded|escalated|sent) {_SOME}(?:to|with) (?:our|the|engineering))",
        rf"{_WAS}(?:reported|passed|forwarded|escalated) (?:on )?to (?:our |the )?(?:engineer|developer)",
        "reported",
    ),
    _ActionWording(
        _ANY_OTHER,
        rf"{_WE}(?:changed|updated|deleted|removed|upgraded|downgraded|transferred|extended|enabled|disabled|restored"
        r"|reactivated|merged|waived|corrected|closed|paused|replaced|reshipped|resent|reset(?! your password)) "
        r"(?:your|it|them|the (?:\w+ )?(?:account|address|plan|invoice|order|fee|user|subscription|trial))\b",
    ),
)
_PATTERNS = [(deed, re.compile(deed.ours, re.I), re.compile(deed.anyones, re.I)) for deed in _DEEDS]


def unbacked(text: str, said_before: str, evidence: Collection[Evidence], actions: Sequence[Action]) -> list[str]:
    """The sentences that claim too much. What we have `said_before`, or an article says, may be said again."""
    done = [
        item.fields["kind"]
        for item in evidence
        if item.kind == EvidenceKind.ACTION and item.fields.get("state") == "done"
    ]
    backed = {kind if kind in KINDS else _ANY_OTHER for kind in [*done, *(action.kind for action in actions)]}
    if _ANY_OTHER in backed:
        # Code cannot know what a connector's own action does. The independent check and a person read those.
        return []
    if REFUND in backed:
        backed.add(CREDIT)
    backed.update(deed.kind for _, deed, _ in _claims(said_before) if deed.kind != _ANY_OTHER)
    published = " ".join(" ".join([said_before, *(e.text for e in evidence if e.kind == EvidenceKind.ARTICLE)]).split())
    found = (
        sentence
        for sentence, deed, is_ours in _claims(text)
        if deed.kind not in backed
        and sentence not in published
        and (is_ours or not any(_shows(item, deed) for item in evidence))
    )
    return list(dict.fromkeys(found))


def _claims(text: str) -> Iterator[tuple[str, _ActionWording, bool]]:
    for sentence in sentences(text):
        for deed, *patterns in _PATTERNS:
            for pattern in patterns:
                found = pattern.search(sentence)
                if found and not _is_hedged(_CLAUSE.split(sentence[: found.start()])[-1] + found[0]):
                    yield sentence, deed, pattern is patterns[0]


def _is_hedged(clause: str) -> bool:
    return bool(_NOT_YET.search(_PLEASANTRY.sub("", clause)))


def _shows(item: Evidence, deed: _ActionWording) -> bool:
    """As "status: refunded" and "refunded: 49.00" do, but "refunded: 0" and "refundable: yes" do not."""
    if not (item.kind.is_account_data or item.kind is EvidenceKind.PAST_ACTION):
        return False
    word = re.compile(rf"(?<!not )(?<![a-z])(?:{deed.in_records})(?!able)", re.I)
    cells = item.fields.items() or [("", item.text)]
    return any(word.search(value) or (word.search(name) and not _NOTHING.fullmatch(value)) for name, value in cells)
