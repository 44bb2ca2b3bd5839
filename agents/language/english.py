"""Prepares English mail for reading and searching: its gist and its telling words."""

import re

from agents.language.words import terms, words

_GREETING = re.compile(
    r"^(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day))\b"
    r"(?:(?: [\w.'-]+){0,2} *[,!:]|(?: (?:there|all|team|support))?\.?$) *",
    re.I | re.M,
)
_QUOTED = re.compile(r"^.* wrote:\s*(?:^>.*\n?)+", re.M)
_SIGN_OFF = re.compile(
    r"^(?:-- ?|sent from my .*|(?:(?:many|with|best|kind|warm|kindest|yours|all the) )*"
    r"(?:thanks|thank you|thx|regards|wishes|cheers|sincerely|faithfully|best)"
    r"(?: (?:again|in advance|so much|a lot|and regards))?(?:[,.!]+ *(?-i:[A-Z][\w.]*)?)?) *$",
    re.I | re.M,
)
_NAME = re.compile(r"[-–—~ ]*[^\W\d][\w.'-]*(?: [A-Z][\w.'-]*){0,2}")
_AFTERTHOUGHT = re.compile(r"^p\.? ?s\b|\?|\b(?:i|my)\b(?! iphone| ipad)", re.I)
_TROUBLE = re.compile(
    r"\b(?:broken?|error|fix|help|issues?|odd|problems?|question|stopped|strange|trouble|weird|wrong|not right"
    r"|(?:not|n['’]?t|nothing|never) (?:\w+ )?work(?:s|ing)?)\b|n['’]?t (?:\w+ )?work",
    re.I,
)
# Words that carry a mood, or say that something is the matter, but not what.
_UNSPECIFIC = frozenset(
    terms(
        """account advance advice advise after annoying anybody anymore app appreciate appreciated asap back before bit
        broke broken cause check come correctly details else error even ever everything exactly experience explain few
        find fix fixed frustrating give going good guys happen happened having here idea ideas immediately issue keep
        last let longer look lot many matter mean morning much never next nothing odd off ok only other out problem
        product properly question quick quickly really reason resolve right same say seem seen service site software
        solution solve somebody someone soon sorry sort still stopped strange stuff such suggestion support sure system
        team tell thing think thought time today too tried trouble understand urgent urgently use website weird well
        work workaround wrong yesterday yet"""
    )
)


def gist(text: str) -> str:
    """The text without its greeting and signature, which would only blur a search."""
    paragraphs = [
        part.strip() for part in re.split(r"\n\s*\n", _GREETING.sub("", _QUOTED.sub("", text))) if part.strip()
    ]
    kept: list[str] = []
    signed = False
    for paragraph in paragraphs:
        if signed and not (_AFTERTHOUGHT.search(paragraph) or (len(kept) == 1 and paragraph.endswith("."))):
            continue
        sign_off = _SIGN_OFF.search(paragraph)
        if sign_off and (kept or sign_off.start()) and not _is_prose(paragraph[sign_off.end() :]):
            paragraph, signed = paragraph[: sign_off.start()].strip(), True
        kept += [paragraph] if paragraph else []
    # A name stands under something said; a lone word under a subject is the message.
    if not signed and len(words(" ".join(kept[:-1]))) > 2 and _is_signature(kept[-1]):
        kept.pop()
    return "\n\n".join(kept) or text.strip()


def _is_prose(text: str) -> bool:
    return any(len(line.split()) > 6 and line.endswith((".", "?", "!")) for line in text.splitlines())


def _is_signature(paragraph: str) -> bool:
    name = paragraph.split("\n")[0]
    is_name = _NAME.fullmatch(name) and not name.islower() and not re.search(r"\d|\w{4}\.$", name)
    return bool(is_name) and not _is_prose(paragraph) and not _TROUBLE.search(paragraph)


def specifics(text: str) -> set[str]:
    """The terms that say what the text is about."""
    return set(terms(text)) - _UNSPECIFIC
