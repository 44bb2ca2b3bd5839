"""Finds a desk's own phrases, which always make a message sensitive."""

import re
import unicodedata
from collections.abc import Mapping

from agents.language.words import sentences
from agents.routing.models import Flag


class Phrases:
    def __init__(self, by_category: Mapping[str, list[str]]) -> None:
        self._patterns = {
            category: re.compile("|".join(map(_pattern, phrases)))
            for category, phrases in by_category.items()
            if phrases
        }

    def find(self, text: str) -> list[Flag]:
        """Searches all of the text at once, since a phrase may run over what looked like the end of a sentence."""
        if not self._patterns:
            return []
        written = sentences(text.encode(errors="replace").decode())
        plain = _plain("\n".join(written))
        flags = []
        for category, pattern in self._patterns.items():
            if found := pattern.search(plain):
                first, last = (plain.count("\n", 0, at) for at in found.span())
                flags.append(Flag(category=category, quote=" ".join(written[first : last + 1])))
        return flags


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return "".join(character for character in folded if unicodedata.category(character) != "Cf")


def _pattern(phrase: str) -> str:
    """Matches whole words, with * for the rest of a word. Scripts that put no space between words match anywhere."""
    plain = _plain(phrase).strip()
    words = r"\s+".join(re.escape(word).replace(r"\*", r"\w{0,40}") for word in plain.split())
    return words if unicodedata.east_asian_width(plain[0]) == "W" else rf"(?<!\w){words}(?!\w)"
