"""What the wording of a customer's mail shows, before anything is looked up."""

import re

from agents.language.words import sentences, terms, words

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
_NEXT_CLAUSE = re.compile(
    r";\s+|,?\s+(?=and (?:also|how|where|what|when|why|can|could|do you|is there|please)\b)|,\s+(?=also\b|plus\b)", re.I
)
_WISH = re.compile(
    r"\?|\b(?:please|pls|(?:can|could|would|will) you|how (?:do|can|to)|where (?:do|can|is)|can (?:i|we)"
    r"|(?:i|we)(?:['’]d| would)?(?: also)? (?:need|want|like))\b",
    re.I,
)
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
_SUCCESS = re.compile(
    r"\b(?:worked|works|working (?:now|again|fine)|fixed|sorted|solved|resolved|did the trick|did it|all (?:good|set)"
    r"|found (?:it|them)|back in|that helped)\b",
    re.I,
)
_THANKS = re.compile(r"\b(?:thanks?|thx|cheers|appreciated?|perfect|brilliant|great)\b", re.I)
_RESERVATION = re.compile(
    r"n['’]t\b|\b(?:but|however|although|though|except|unfortunately|still|not|no|never|nothing|none|neither|cannot"
    r"|cant|didnt|doesnt|isnt|wont|same|only|until|once|before|used to|also|another|other|yet|wrong|broken?|stopped"
    r"|fail\w*|errors?|problems?|if|hope)\b",
    re.I,
)
_IMPERATIVE = re.compile(r"(?:now )?(?:add|cancel|change|close|delete|go ahead|refund|remove|send)\b", re.I)
_PURCHASE = re.compile(
    r"(?:i|we)(?:['’]ve| have)?(?: just| recently| accidentally)? "
    r"(?:ordered|bought|purchased|placed|subscribed|signed up|joined)\b(?!.*(?:[,;]|\b(?:and|ago)\b)).*",
    re.I,
)
# "I tried to export" tells the trouble, and not a remedy.
_TRIED = re.compile(
    r"\b(?:i|we)(?:['’]ve| have)? (?:already|(?:also )?tried(?! to\b))\b(.*?)(?=[,;]| (?:and|but)\b|$)", re.I
)
_PLEASANTRIES = frozenset(
    terms(
        """amazing appreciate appreciated awesome best brilliant charm cheers day everything exactly excellent
        fantastic fast fine fixed found good great helped helpful lot lovely many million much needed nice ok okay
        perfect perfectly prompt quick quickly really reply resolved response set solved sorted speedy star support team
        thx ticket trick weekend wonderful worked"""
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


def clauses(text: str) -> list[str]:
    """Sentences, with those that run two questions together cut apart."""
    return [clause for sentence in sentences(text) for clause in _NEXT_CLAUSE.split(sentence) if words(clause)]


def specifics(text: str) -> set[str]:
    """The terms that say what the text is about."""
    return set(terms(text)) - _UNSPECIFIC


def is_wish(text: str) -> bool:
    """Whether the text asks for something, rather than only telling."""
    return _WISH.search(text) is not None


def is_request(text: str) -> bool:
    """A wish, or a bare order such as "Refund that one"."""
    return is_wish(text) or _IMPERATIVE.match(text) is not None


def is_scene_setting(sentence: str) -> bool:
    """Whether it tells of a purchase and nothing more, as in "I ordered last week"."""
    return bool(_PURCHASE.fullmatch(sentence)) and not is_wish(sentence) and not is_complaint(sentence)


def already_tried(request: str, advice: str) -> str:
    """The customer's sentence that says that they have done what the advice tells them to, if there is one."""
    for sentence in sentences(gist(request)):
        for done in map(specifics, _TRIED.findall(sentence)):
            if 2 * len(done & specifics(advice)) > len(done):
                return sentence
    return ""


def is_complaint(text: str) -> bool:
    """Whether the text says that something is not as it should be."""
    return bool(_TROUBLE.search(text) or _RESERVATION.search(text))


def is_vague(request: str) -> bool:
    """True when the request says that something is wrong, and at most names it: "my invoice is wrong"."""
    said = gist(request)
    named = specifics(said)
    is_how_to = re.search(r"\b(?:how (?:many|much|long)|where|when)\b|\bhow (?:do i|to) (?!fix|solve)", said, re.I)
    if not named:
        return not is_how_to
    is_trouble = any(trouble.lower() not in ("help", "question") for trouble in _TROUBLE.findall(said))
    return len(named) == 1 and is_trouble and not is_how_to and named.pop().isalpha()


def is_thanks(message: str, earlier: str) -> bool:
    """True for "thanks, that worked": content, and asking nothing. It may name what the `earlier` mails were about."""
    said = gist(message)
    if is_wish(said) or _RESERVATION.search(said) or any(map(_IMPERATIVE.match, sentences(said))):
        return False
    rest = specifics(re.sub(r"(?<=[,!] )[A-Z]\w+\W*$|(?<=[Tt]hanks )[A-Z]\w+", "", said)) - _PLEASANTRIES
    if _SUCCESS.search(said):
        return rest <= set(terms(earlier))
    return not rest and _THANKS.search(message) is not None
