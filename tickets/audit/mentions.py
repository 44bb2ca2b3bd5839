"""Finds one person's address and name in text, and not inside somebody else's address."""

import re
from collections.abc import Collection

from tickets.store.journal import ERASED

# Latin only: Chinese and Japanese put no space between an address and the words around it.
_LETTER = "[0-9a-zA-ZÀ-ɏ]"
_JOINER = "[._+'’-]"
# In JSON a line break is a backslash and a letter, and in a link a sign is % and two digits.
_START = rf"(?:(?<!{_LETTER})(?<!{_LETTER}{_JOINER})|(?<=\\[nrt])|(?<=\\[nrt]{_JOINER})|(?<=%[23][0-9a-f]))"
_END = rf"(?!\.?{_LETTER}|-[\w-]{{0,63}}\.{_LETTER})"
_LOCAL_PART = r"\w[\w.!#$%&'*+/=?^`{|}~-]*"
_ANY_ADDRESS = rf"(?<!{_LETTER})[\w.+'-]{{1,64}}@[\w.-]+"
_CAPITALISED = r"[^\W\d_a-z][\w.'’-]{0,40}"
_PARTICLE = "(?:van|von|de[lnr]?|d[aiu]|l[ae]|bin|al)"
_DISPLAY_NAME = rf'"[^"\n]{{1,80}}"|(?<!\w){_CAPITALISED}(?:,? (?:{_PARTICLE} ){{0,2}}{_CAPITALISED}){{0,3}}'
_GONE = f"[{ERASED}]"


class Mentions:
    def __init__(self, address: str, names: Collection[str] = (), correspondents: Collection[str] = ()) -> None:
        """Text cannot show whether `to=ana@x.org` is one address, so it is only if it is among `correspondents`."""
        own = "(?:@|%40)".join(map(re.escape, address.split("@")))
        longer = [other for other in correspondents if re.fullmatch(_LOCAL_PART + own, other, re.I)]
        self._addresses = re.compile(f"{_any_of(longer)}|(?P<theirs>{_START}{own}{_END})", re.I)
        self._names = re.compile(rf"{_ANY_ADDRESS}|(?P<theirs>(?<![\w@.])(?:{_any_of(names)})(?![\w@]))")
        self._display_name = re.compile(rf"(?:{_DISPLAY_NAME})(?= ?<(?:mailto:)?(?i:{own})>)")

    def has_address(self, text: str) -> bool:
        return any(found["theirs"] for found in self._addresses.finditer(text))

    def redact(self, text: str) -> str:
        text = self._display_name.sub(_GONE, text)
        for pattern in (self._addresses, self._names):
            text = pattern.sub(lambda found: _GONE if found["theirs"] else found[0], text)
        return text


def _any_of(phrases: Collection[str]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True))) or "(?!)"
