"""The workbench's keys: their defaults, the user's changes, and which of them the footer and the help show."""

import difflib
from dataclasses import dataclass
from typing import NoReturn

from textual.binding import Binding
from textual.content import Content
from textual.keys import Keys, key_to_character
from textual.widgets import TextArea

from desk.home import Home
from desk.tui.text import style
from desk.tui.text.keymap import Keymap, key_name
from desk.tui.verbs.registry import VERBS, Group, Target
from desk.views.ticket import TicketDetails
from tickets.util import toml
from tickets.util.errors import DeskError


@dataclass(frozen=True)
class Command:
    id: str
    keys: str
    label: str
    help: str
    action: str
    group: str = "Move"


_MOVES = [
    Command("next", "j down", "next", "Next ticket", "move(1)"),
    Command("previous", "k up", "previous", "Previous ticket", "move(-1)"),
    Command("next_page", "pagedown", "next page", "A page down the list", "page(1)"),
    Command("previous_page", "pageup", "previous page", "A page up the list", "page(-1)"),
    Command("next_queue", "J right", "next queue", "Next queue", "shift_queue(1)"),
    Command("previous_queue", "K left", "previous queue", "Previous queue", "shift_queue(-1)"),
    Command("escalations", "!", "escalations", "Go to the escalations", "queue(0)"),
    Command("open", "enter", "open", "Open the ticket, to scroll it with the arrows", "open"),
    Command("back", "escape", "back", "Leave the editor, the ticket or the search; unmark", "back"),
    Command("next_pane", "tab", "next pane", "Next pane", "app.focus_next"),
    Command("previous_pane", "shift+tab", "previous pane", "Previous pane", "app.focus_previous"),
    Command("search", "/", "search", 'Search by words, "phrases", from:, status:, tag:…', "search"),
    Command("palette", "ctrl+p", "more", "Every command, by name", "palette"),
    Command("help", "? f1", "help", "List the keys", "help"),
    Command("quit", "q", "quit", "Quit; approved replies still leave", "app.quit"),
]
_VERBS = [
    Command(verb.id, verb.keys, verb.label, verb.help, f"verb('{verb.id}')", verb.group) for verb in VERBS.values()
]
COMMANDS = {command.id: command for command in [*_MOVES, *_VERBS]}

_NAMED_KEYS = {key.value for key in Keys}
_TEXTUALS_OWN = ("ctrl+c", "ctrl+q")
# A terminal sends the same byte for each of these as for another key.
_SENT_AS = {"ctrl+h": "backspace", "ctrl+i": "tab", "ctrl+m": "enter"}
_NEEDED_WHILE_WRITING = ("save", "back")
_EDITORS_KEYS = {"enter", *(binding.key for binding in Binding.make_bindings(TextArea.BINDINGS))}

_MOST_VERBS_IN_FOOTER = 5


def load_keymap(home: Home) -> Keymap:
    """Returns the default keys with the changes in `[screen.keys]`. Raises DeskError for one that cannot work."""
    changes = home.config.screen.keys

    def refuse(command: str, problem: str) -> NoReturn:
        place = toml.where(home.settings_file, ["screen", "keys", command])
        raise DeskError(f"{place}: screen.keys.{command}: {problem}")

    keys = {name: _parse(command.keys) for name, command in COMMANDS.items() if name not in changes}
    for name, written in changes.items():
        if name not in COMMANDS:
            close = difflib.get_close_matches(name, COMMANDS, 1)
            advice = f"did you mean {close[0]}?" if close else "the screen's help lists the ids."
            refuse(name, f"there is no such command; {advice}")
        for key in written.split():
            if problem := _why_unusable(key, keys):
                refuse(name, problem)
        keys[name] = _parse(written)
        if name in _NEEDED_WHILE_WRITING and not any(map(_works_while_writing, keys[name])):
            refuse(name, "it needs a key that the editor does not use, such as f2.")
    return Keymap(keys, {name: command.label for name, command in COMMANDS.items()})


def _parse(written: str) -> list[str]:
    """Returns Textual's names for keys that are separated by spaces."""
    named = ["comma" if key == "," else key for key in written.split()]
    return [binding.key for binding in Binding.make_bindings(Binding(key, "") for key in named)]


def _why_unusable(written: str, taken: dict[str, list[str]]) -> str | None:
    if len(written) > 1 and written not in _NAMED_KEYS:
        return f'"{written}" is not a key. Write keys as in "Y", "#", "ctrl+g" or "f2", with spaces between them.'
    if written in _TEXTUALS_OWN:
        return f"{written} is kept for quitting."
    if written in _SENT_AS:
        return f"a terminal cannot tell {written} from {_SENT_AS[written]}."
    (key,) = _parse(written)
    for other, its_keys in taken.items():
        if key in its_keys:
            return f'{written} is also the key of {other}. Give that another, or none with {other} = "".'
    return None


def _works_while_writing(key: str) -> bool:
    character = key_to_character(key)
    return key not in _EDITORS_KEYS and not (character and character.isprintable())


def bindings(keymap: Keymap) -> list[Binding]:
    found = []
    for command in COMMANDS.values():
        for key in keymap.keys[command.id]:
            found.append(Binding(key, command.action, command.label, False, key_name(key), id=command.id))
    return found


def footer_for_ticket(keymap: Keymap, details: TicketDetails | None, width: int) -> dict[str, str]:
    """Returns the footer's labels by command id, as the three functions below do for their own modes."""
    ranks = {}
    for verb in VERBS.values():
        if details and verb.footer and keymap.keys[verb.id] and verb.footer.suits(details):
            ranks[verb.id] = verb.footer.rank
    likeliest = sorted(ranks, key=ranks.__getitem__)[:_MOST_VERBS_IN_FOOTER]
    always = ["search", "palette", "help", "quit"]
    while likeliest and sum(len(f"{keymap[name]} {COMMANDS[name].label}  ") for name in likeliest + always) > width:
        likeliest.pop()
    return _labels(*likeliest, *always)


def footer_for_marked() -> dict[str, str]:
    verbs = [verb.id for verb in VERBS.values() if verb.target is Target.MARKED and verb.keys]
    return _labels(*verbs[:_MOST_VERBS_IN_FOOTER]) | {"back": "unmark"} | _labels("palette", "help")


def footer_for_writing() -> dict[str, str]:
    verbs = [verb.id for verb in VERBS.values() if verb.while_writing]
    return _labels("save") | {"back": "keep for later"} | _labels(*verbs, "palette", "help")


def footer_for_search() -> dict[str, str]:
    return {"open": "to the results", "back": "back to the queue"}


def _labels(*ids: str) -> dict[str, str]:
    return {name: COMMANDS[name].label for name in ids}


def help_text(keymap: Keymap) -> Content:
    """Returns every command with its keys and its id, by group."""
    first, *others = Group
    sections = []
    for group in (first, "Move", *others):
        lines = [style.text(group, "bold")]
        for command in COMMANDS.values():
            if command.group == group:
                keys = style.text(f"{keymap.all_for(command.id):>9}  ", f"bold {style.ACCENT}")
                lines.append(keys + style.text(command.help) + style.text(f"  {command.id}", style.DIM))
        sections.append(style.stack(lines))
    advice = "The palette has the commands without a key. [screen.keys] in desk.toml changes a key by its dim id."
    return style.stack([*sections, style.text(advice, style.DIM)], gap=1)
