"""Names the keys in force, so that every hint follows the user's remapping."""

from collections.abc import Mapping
from dataclasses import dataclass

from textual.content import Content
from textual.keys import format_key

from desk.tui.text import style


def key_name(key: str) -> str:
    """Returns one of Textual's key names as the screen writes it, such as `#` or `^s`."""
    *modifiers, last = key.split("+")
    return "+".join([*modifiers, last if last == "enter" else format_key(last)]).replace("ctrl+", "^")


@dataclass(frozen=True)
class Keymap:
    keys: Mapping[str, list[str]]
    """Textual's key names, by the id of their command."""
    labels: Mapping[str, str]

    def __getitem__(self, command: str) -> str:
        """Returns what to press for a command, to stand in a sentence."""
        if keys := self.keys[command]:
            return key_name(keys[0])
        return f"“{self.labels[command]}” in the palette"

    def all_for(self, command: str) -> str:
        return " ".join(key_name(key) for key in self.keys[command])

    def hint(self, verb: str, words: str) -> Content:
        """Returns a verb's key followed by the words. A click on it runs the verb."""
        return style.key_hint(self[verb], words, f"screen.verb('{verb}')")
