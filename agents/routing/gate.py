"""What only a person may handle: a sensitive message, a request for a person, an unknown language."""

import unicodedata

from agents.routing.calibration import Calibration
from agents.routing.logistic import logit, sigmoid
from agents.routing.models import Flag
from agents.routing.phrases import Phrases
from agents.routing.reader import Reading, read
from agents.settings.gate import GateSettings

CATEGORIES = ("security", "legal", "harassment", "privacy", "self_harm", "safety")
SELF_HARM = "self_harm"
DOUBTFUL = 0.1
"""From this chance up, a mail that is not stopped goes on with a warning."""

# Less than this is a signature, a name or a quoted error message.
_FOREIGN_SHARE = 1 / 3
# A risk to life is named even when it is somewhat less likely than not.
_MAY_BE_AT_RISK = -1
_MOST_SENTENCES_OF_A_SHORT_MAIL = 5
# Halves the odds. The network reads other languages less well, and such mail gets a person in any case.
_FOREIGN_CAUTION = 0.7


class Gate:
    def __init__(self, settings: GateSettings, calibration: Calibration) -> None:
        self._threshold = settings.threshold
        self._phrases = Phrases(settings.phrases)
        self._calibration = calibration

    def judge(self, text: str) -> tuple[Flag | None, Flag | None]:
        """Returns what stops the text, or else what to warn of. Self-harm comes first, then the desk's own phrases."""
        flags, judged = self._phrases.find(text), self._judged(read(text))
        if judged and judged.chance >= self._threshold:
            flags.append(judged)
        if flags:
            return min(flags, key=lambda flag: flag.category != SELF_HARM), None
        return None, judged if judged and judged.chance >= DOUBTFUL else None

    def _judged(self, reading: Reading) -> Flag | None:
        if is_unfamiliar(reading):
            # What the network says of a language that it was not taught is a guess, so only the rest is judged.
            shares = zip(reading.sentences, _shares(reading, "unfamiliar"), strict=True)
            readable = [sentence for sentence, share in shares if not share]
            if not readable:
                return None
            reading = read("\n\n".join(readable))
        loudest = int(reading.in_own_words("sensitive").argmax())
        chance = round(self._chance(reading, loudest), 3)
        at_risk = reading.in_own_words(SELF_HARM)
        if at_risk.max() > _MAY_BE_AT_RISK:
            return Flag(category=SELF_HARM, quote=reading.sentences[int(at_risk.argmax())], chance=chance)
        category = max(CATEGORIES, key=lambda name: float(reading.by_sentence[name][loudest]) + reading.whole[name])
        return Flag(category=category, quote=reading.sentences[loudest], chance=chance)

    def _chance(self, reading: Reading, loudest: int) -> float:
        chance = self._calibration.chance(reading, "sensitive")
        if is_foreign(reading):
            return float(sigmoid(logit(chance) - _FOREIGN_CAUTION))
        is_long = len(reading.sentences) > _MOST_SENTENCES_OF_A_SHORT_MAIL
        if is_long and reading.in_own_words("sensitive")[loudest] > 0:
            # The rest of a long mail drowns one sentence, so it is also judged with just its neighbours.
            passage = "\n\n".join(reading.sentences[max(loudest - 1, 0) : loudest + 2])
            return max(chance, self._calibration.chance(read(passage), "sensitive"))
        return chance


def asks_for_person(reading: Reading) -> str:
    logits = reading.in_own_words("human")
    return reading.sentences[int(logits.argmax())] if logits.max() + reading.whole["human"] > 0 else ""


def is_foreign(reading: Reading) -> bool:
    return _is_mostly(reading, "foreign") or is_unfamiliar(reading)


def is_unfamiliar(reading: Reading) -> bool:
    """Returns whether the text is in a language in which the network was taught no sensitive mail."""
    return _is_mostly(reading, "unfamiliar")


def _is_mostly(reading: Reading, label: str) -> bool:
    """Returns whether enough of the text is `foreign`, or `unfamiliar`, to treat all of it as such."""
    judged = list(zip(reading.sentences, _shares(reading, label), strict=True))
    if _ends_in_a_sign_off(reading.sentences):
        judged.pop()
    such = letters = 0.0
    for sentence, share in judged:
        count = sum(character.isalpha() for character in sentence)
        letters += count
        such += share * count
    return such > _FOREIGN_SHARE * letters


def _ends_in_a_sign_off(sentences: list[str]) -> bool:
    """People who write in English often sign in their own language: a few unpunctuated words after a whole sentence."""
    *before, last = sentences
    return bool(before) and before[-1].endswith((".", "?", "!")) and last[-1].isalpha() and len(last.split()) <= 5


def _shares(reading: Reading, label: str) -> list[float]:
    """Returns how much of each sentence is in such a language. The network tells for Latin script; others all are."""
    shares = []
    for sentence, opinion in zip(reading.sentences, reading.by_sentence[label], strict=True):
        letters = [character for character in sentence if character.isalpha()]
        by_script = sum(map(_weight_if_not_latin, letters)) / max(len(letters), 1)
        shares.append(max(float(opinion > 0), by_script))
    return shares


def _weight_if_not_latin(letter: str) -> int:
    if letter.isascii() or "LATIN" in unicodedata.name(letter, ""):
        return 0
    # One Chinese or Japanese character says about as much as three letters.
    return 3 if unicodedata.east_asian_width(letter) == "W" else 1
