"""Tells what a letter says from its greeting and its signature.

When in doubt a line stays: the operator sees a stray signature, but not a step that is missing.
"""

import re

_NAME = r"[^\W\d_a-z][\w'’-]*"
_TITLE = r"(?i:mrs?|ms|mx|dr|prof)\."
_GREETED = rf"(?:{_TITLE}|{_NAME}|(?:and|&|there|all|again|both|everyone|team|van|von|de)(?!\w))"
_ENGLISH_GREETING = re.compile(
    rf"(?i:hi|hiya|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day))\b"
    rf"(?P<names>(?:,? {_GREETED}){{0,6}}?)(?:,(?! {_NAME}[,!]?\n)|[!.:]+| *[–—]| -| *(?=\n))\s+"
)
# In another language only the shape tells: a few words on a line of their own, which end in a comma or "Name!".
_ANY_GREETING = re.compile(
    rf"(?:(?:[^\s,:?!]+ ){{0,4}}[^\s,:?!]+,|(?:[^\s,.:?!]+,? ){{1,3}}{_NAME}!)[ \t]*\n[ \t]*\n\s*"
)

_THANKS = (
    r"(?i:(?:(?:many|with|best|kind|warm|kindest|warmest|yours|all the) )*"
    r"(?:thanks|thank you|regards|wishes|cheers|sincerely|faithfully|best|warmly)(?: again| (?:and|&) regards)?)"
)
_CLOSING = re.compile(rf"{_THANKS}[,.!]?|{_NAME}(?: [\w'’]+){{0,3}},")
_SIGNER = re.compile(rf"{_NAME}(?: [^\s.?!:]+){{0,5}}(?: [A-Z]\.)?(?: [|·] .*)?")
_LAST_WORDS = re.compile(
    rf"(?<=[.!?])\s+(?:{_THANKS}, {_NAME}(?: {_NAME})?|(?<=\n)[-–—~] ?{_NAME}(?: {_NAME})?|(?<=\n\n){_NAME})\Z"
)
_POSTSCRIPT = re.compile(r"^P\.? ?S\b.*?(?=\n\s*\n|\Z)", re.M | re.S)
_QUOTATION = re.compile(r"^(?:.* wrote:\s*)?(?:^>.*\n?)+\n*", re.M)
_MOST_SIGNATURE_LINES = 20


def body_of(letter: str) -> str:
    """Returns a letter without its greeting, its signature and the lines that it quotes from the customer."""
    text = _QUOTATION.sub("", letter.replace("\r\n", "\n")).strip()
    if greeting := _ENGLISH_GREETING.match(text) or _ANY_GREETING.match(text):
        text = capitalised(text[greeting.end() :])
    lines = text.split("\n")
    for number in range(max(len(lines) - _MOST_SIGNATURE_LINES, 1), len(lines)):
        if _opens_signature(lines, number):
            postscripts = _POSTSCRIPT.findall("\n".join(lines[number:]))
            return "\n\n".join(["\n".join(lines[:number]).strip(), *postscripts])
    return _LAST_WORDS.sub("", text)


def greeted(letter: str) -> list[str]:
    """Returns the names in a letter's greeting, which a mail's headers may lack or spell otherwise."""
    text = letter.strip()
    if greeting := _ENGLISH_GREETING.match(text):
        return re.findall(rf"(?<!\w){_NAME}", re.sub(_TITLE, "", greeting["names"]))
    greeting = _ANY_GREETING.match(text)
    return re.findall(rf" ({_NAME})\W*\Z", greeting[0]) if greeting else []


def capitalised(text: str) -> str:
    """Returns the text with a capital first letter, unless it opens with the like of a link or "iPhone"."""
    return re.sub(r"\A[^\W\d_](?=[a-zß-ÿ'’]*(?:[ ,]|\.\s|\.?\Z))", lambda first: first[0].upper(), text)


def _opens_signature(lines: list[str], number: int) -> bool:
    line = lines[number].strip()
    if line == "--":
        return True
    if not _CLOSING.fullmatch(line) or lines[number - 1].rstrip().endswith((",", ":")):
        return False
    following = next((after.strip() for after in lines[number + 1 :] if after.strip()), "")
    return not following or _SIGNER.fullmatch(following) is not None
