"""Compares the amounts that a reply names with the money that its actions move.

Each amount is given a role by the words around it. One that the reply says is paid back must be an action's. A price
may be anything. One whose role is not plain, as in another language, passes only if the reply names an action's too.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from tickets import money, quantities
from tickets.models import Action
from tickets.quantities import Amount


class Role(Enum):
    PAID_BACK = auto()
    PAID_BACK_EARLIER = auto()
    PRICE = auto()
    UNCLEAR = auto()


_AMOUNT = "¤"
"""Stands in for each amount while the words around it are read."""
_SENTENCE_END = re.compile(r"[.;!?]\s|\n\s*\n|\n(?=\s*[-*•])")
_CLAUSE_END = re.compile(r",\s|\s[-–—]\s|—|\b(?:and|but|so|because|since|while|as|which)\b", re.I)
_HAS_ITS_OWN_VERB = re.compile(r"\b(?:I|we|you|is|are|was|were|will|has|have|not)\b", re.I)
_PAYS_BACK = re.compile(
    r"\b(?:refund|credit(?! card)|reimburs|returned|revers|repa[iy]|back\b(?! to you\b))"
    rf"|\b(?:sent|sending|receive|see|transferred)(?: you)? {_AMOUNT}|{_AMOUNT} (?:is|are) on (?:its|the|their) way",
    re.I,
)
_DENIES = re.compile(r"(?:\b(?:not|cannot|never|no|non|unable)|n['’]t)(?:[ -]\w+){0,3}?[ -](?:refund|credit)", re.I)
_EARLIER = re.compile(r"\b(?:earlier|previous(?:ly)?|already|ago|last (?:week|month|year|time))\b", re.I)
_OWNER = r"(?:(?:the|your|that|this|an?|our)(?: \w+){0,2} )"
_BEFORE_A_PRICE = re.compile(
    r"""(?: \b(?:costs?|paid|pay(?:ing)?|charged|billed|took|leaves|leaving)(?:\ you)?(?:\ with)?
        | \b(?:stays?|stands?|remains?|renews?|continues?|starts?|priced)(?:\ at)?
        | \b(?:plan|price|invoice|bill|balance|subscription|renewal|seat|fee|rate|next\ \w+)s?\b(?:(?!refund|credit).)*
            \b(?:is|are|was|be|at|for|of)
        | \b(?:back|down|up|drops?|goes|changes?)\ to | \b(?:than|between|from|towards?|against|minus|less|not)
        | \binstead\ of
    )(?:\ (?:still|now|only|just|the|your))*\ $""",
    re.I | re.X,
)
# "Half of your $98 charge" names the whole; "a refund of your $98 charge" and "one of the $49 charges" do not.
_BEFORE_THE_WHOLE = re.compile(
    rf"(?:(?:^\s*|{_AMOUNT} |% |\b(?:half|part|portion|some|rest|remainder|out|days?|months?|share) )of"
    rf"|{_AMOUNT}(?: \w+)? (?:on|for)) {_OWNER}?$",
    re.I,
)
_AFTER_A_PRICE = re.compile(
    r" ?(?:/ ?|(?:a|per|each|every) )(?:mo|month|yr|year|week|day|seat|user)\b"
    r"| (?:monthly|yearly|annually)(?! (?:charge|payment|fee))| (?:plan|tier)\b(?! (?:charge|payment|fee))",
    re.I,
)
_AMOUNT_PAID_BACK = re.compile(r" (?:back|refund|credit)\b", re.I)
_CONTEXT_CHARACTERS = 120


def disagreement(text: str, actions: Sequence[Action]) -> str | None:
    """Returns a sentence that says how they differ, if they do. A reply may name prices too, or no amount at all."""
    moved = [action.money for action in actions if action.money]
    whole = money.total(moved)
    if whole is None:
        return None
    right: set[Role] = set()
    wrong: dict[Role, Amount] = {}
    for amount, role in roles(text):
        if any(map(amount.says, (*moved, whole))):
            right.add(role)
        else:
            wrong.setdefault(role, amount)
    culprit = wrong.get(Role.PAID_BACK)
    if not right & {Role.PAID_BACK, Role.PAID_BACK_EARLIER}:
        culprit = culprit or wrong.get(Role.PAID_BACK_EARLIER)
    if not right:
        culprit = culprit or wrong.get(Role.UNCLEAR)
    if culprit is None:
        return None
    return f"The reply says {culprit.written}, but the action is for {' and '.join(map(str, moved))}."


def roles(text: str) -> list[tuple[Amount, Role]]:
    """Returns each amount in a reply, with what the reply says of it."""
    text = text.replace(_AMOUNT, " ")
    amounts = quantities.amounts(text)
    pieces, end = [], 0
    for amount in amounts:
        pieces += [text[end : amount.start], _AMOUNT]
        end = amount.end
    masked = "".join([*pieces, text[end:]])
    found = [role for sentence in _SENTENCE_END.split(masked) for role in _roles_in(" ".join(sentence.split()))]
    return list(zip(amounts, found, strict=True))


def _roles_in(sentence: str) -> Iterator[Role]:
    clauses = _CLAUSE_END.split(sentence)
    paying = [clause for clause in clauses if _PAYS_BACK.search(clause) and not _DENIES.search(clause)]
    # As in "I have refunded both, 98.00 in all".
    amount_stands_apart = bool(paying) and not any(_AMOUNT in clause for clause in paying)
    for clause in clauses:
        pays = clause in paying or (amount_stands_apart and not _HAS_ITS_OWN_VERB.search(clause))
        is_denied = _DENIES.search(clause) is not None
        is_dated = _AMOUNT in clause and (
            _EARLIER.search(clause) or quantities.dates(clause) or quantities.months(clause)
        )
        for place in re.finditer(_AMOUNT, clause):
            before = clause[max(0, place.start() - _CONTEXT_CHARACTERS) : place.start()]
            after = clause[place.end() : place.end() + _CONTEXT_CHARACTERS]
            if is_denied or _is_a_price(before, after):
                yield Role.PRICE
            elif pays:
                yield Role.PAID_BACK_EARLIER if is_dated else Role.PAID_BACK
            else:
                yield Role.UNCLEAR


def _is_a_price(before: str, after: str) -> bool:
    if _AMOUNT_PAID_BACK.match(after):
        return False
    if _AFTER_A_PRICE.match(after) or _BEFORE_THE_WHOLE.search(before):
        return True
    price_words = _BEFORE_A_PRICE.search(before)
    # "I have refunded the invoice of $49" has a word for a price, but it is what was refunded.
    is_what_was_paid_back = _PAYS_BACK.search(before) and before.endswith((" of ", " for ")) and "instead" not in before
    return price_words is not None and not is_what_was_paid_back
