"""What only a person may handle: a sensitive message, a request for a person, an unknown language."""

import re
import unicodedata

from agents.routing.models import Flag
from agents.routing.reader import Reading
from agents.settings.gate import GateSettings

CATEGORIES = ("security", "legal", "harassment", "privacy", "self_harm")
SELF_HARM = "self_harm"

# Less than this is a signature, a name or a quoted error message.
_FOREIGN_SHARE = 1 / 3


class Gate:
    def __init__(self, settings: GateSettings) -> None:
        self._threshold = settings.threshold
        self._phrases = {
            category: re.compile("|".join(map(_pattern, phrases)))
            for category, phrases in settings.phrases.items()
            if phrases
        }

    def flag(self, reading: Reading, chance: float) -> Flag | None:
        """Of several categories self-harm wins, and then the desk's own phrases."""
        flags = self._matches(reading.sentences) + (_judged(reading) if chance >= self._threshold else [])
        return min(flags, key=lambda flag: flag.category != SELF_HARM, default=None)

    def _matches(self, sentences: list[str]) -> list[Flag]:
        """Searches the text as a whole, since a phrase may run over what looked like the end of a sentence."""
        if not self._phrases:
            return []
        plain = [_plain(sentence) for sentence in sentences]
        text = "\n".join(plain)
        flags = []
        for category, pattern in self._phrases.items():
            if found := pattern.search(text):
                first, last = (text.count("\n", 0, at) for at in found.span())
                flags.append(Flag(category=category, quote=" ".join(sentences[first : last + 1])))
        return flags


def _judged(reading: Reading) -> list[Flag]:
    logits = reading.by_sentence
    at_risk = int(logits[SELF_HARM].argmax())
    if logits[SELF_HARM][at_risk] > -1:
        return [Flag(category=SELF_HARM, quote=reading.sentences[at_risk])]
    loudest = int(logits["sensitive"].argmax())
    category = max(CATEGORIES, key=lambda name: float(logits[name][loudest]) + reading.whole[name])
    return [Flag(category=category, quote=reading.sentences[loudest])]


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return "".join(character for character in folded if unicodedata.category(character) != "Cf")


def _pattern(phrase: str) -> str:
    """Whole words, with * for the rest of a word. Scripts that put no space between words match anywhere."""
    plain = _plain(phrase).strip()
    words = r"\s+".join(re.escape(word).replace(r"\*", r"\w{0,40}") for word in plain.split())
    return words if unicodedata.east_asian_width(plain[0]) == "W" else rf"(?<!\w){words}(?!\w)"


def asks_for_person(reading: Reading) -> str:
    logits = reading.by_sentence["human"]
    return reading.sentences[int(logits.argmax())] if logits.max() + reading.whole["human"] > 0 else ""


def is_foreign(reading: Reading) -> bool:
    """The network knows English from other Latin-script languages; other scripts need no network."""
    foreign = letters = 0
    for sentence, logit in zip(reading.sentences, reading.by_sentence["foreign"], strict=True):
        own = [character for character in sentence if character.isalpha()]
        letters += len(own)
        foreign += len(own) if logit > 0 else sum(map(_weight_if_not_latin, own))
    return foreign > _FOREIGN_SHARE * letters


def _weight_if_not_latin(letter: str) -> int:
    if letter.isascii() or "LATIN" in unicodedata.name(letter, ""):
        return 0
    # One Chinese or Japanese character says about as much as three letters.
    return 3 if unicodedata.east_asian_width(letter) == "W" else 1
