"""The keys: as bindings, as the bar at the foot of the screen, and as help."""

from textual.binding import Binding
from textual.content import Content

from desk.tui import look
from desk.tui.verbs import VERBS, Verb, deciding, looking, sorting, writing
from desk.views.ticket import Dossier
from tickets.lifecycle import Status

MOVES = [
    Binding("j", "move(1)", "Next ticket"),
    Binding("k", "move(-1)", "Previous ticket"),
    Binding("J", "shift_queue(1)", "Next queue"),
    Binding("K", "shift_queue(-1)", "Previous queue"),
    Binding("exclamation_mark", "queue(0)", "The escalations"),
    Binding("enter", "open", "Open the ticket, to scroll it with the arrows"),
    Binding("escape", "back", "Back"),
    Binding("tab", "app.focus_next", "Next pane"),
    Binding("slash", "search", 'Search by words, "phrases", from:, status:, tag:…'),
    Binding("ctrl+p", "app.command_palette", "Every command, by name"),
    Binding("question_mark,f1", "help", "This help"),
    Binding("q", "app.quit", "Quit"),
]
_ARROWS = [
    Binding("down", "move(1)"),
    Binding("up", "move(-1)"),
    Binding("right", "shift_queue(1)"),
    Binding("left", "shift_queue(-1)"),
    Binding("pagedown", "page(1)"),
    Binding("pageup", "page(-1)"),
]
BINDINGS = [*MOVES, *_ARROWS, *(Binding(verb.key, f"verb('{name}')") for name, verb in VERBS.items() if verb.key)]
GROUPS = (deciding.GROUP, writing.GROUP, sorting.GROUP, looking.GROUP, looking.DESK)

_NAMES = {"at": "@", "number_sign": "#", "exclamation_mark": "!", "slash": "/", "question_mark": "?", "escape": "esc"}
_BY_STATUS = {
    Status.REVIEW: ["approve", "edit", "revise", "reroute", "take_over", "evidence", "history", "close", "snooze"],
    Status.ESCALATED: ["write", "hand_back", "reroute", "take_over", "history", "close", "canned", "note", "snooze"],
    Status.SENDING: ["undo", "history"],
    Status.SNOOZED: ["snooze", "history", "close"],
}


def shown(key: str) -> str:
    return " ".join(_NAMES.get(name, name).replace("ctrl+", "^") for name in key.split(","))


def _hint(verb: Verb, key: str = "") -> Content:
    return look.key_hint(key or shown(verb.key), verb.label, f"screen.verb('{verb.name}')")


def _likeliest(dossier: Dossier) -> list[str]:
    names = _BY_STATUS.get(dossier.ticket.status, ["write", "take_over", "history", "note", "close"])
    if dossier.draft and dossier.ticket.status is Status.ESCALATED:
        names = ["approve", "edit", *names]
    return ["tick_off", *(name for name in names if name != "undo")] if dossier.tasks else names


def bar(dossier: Dossier | None, width: int, *, is_writing: bool, is_searching: bool, marked: int) -> Content:
    """The keys most likely wanted now, as many as fit. Each is also a button."""
    ending = [look.key_hint("/", "search", "screen.search"), look.key_hint("?", "help", "screen.help")]
    ending.append(look.key_hint("q", "quit", "app.quit"))
    if is_writing:
        hints = [_hint(VERBS["save"]), look.key_hint("esc", "keep for later", "screen.back")]
        hints, ending = [*hints, _hint(VERBS["canned"], "^t")], [look.key_hint("f1", "help", "screen.help")]
    elif is_searching:
        hints, ending = [look.key_hint("enter", "to the results", "screen.open")], []
        hints.append(look.key_hint("esc", "back to the queue", "screen.back"))
    elif marked:
        hints = [
            look.text(f"{marked} marked:", "bold"),
            *(_hint(VERBS[name]) for name in ("close", "snooze", "assign")),
        ]
        hints.append(look.key_hint("esc", "unmark", "screen.back"))
    else:
        hints = [_hint(VERBS[name]) for name in _likeliest(dossier)] if dossier else []
    while hints and sum(hint.cell_length + 2 for hint in hints + ending) > width:
        hints.pop()
    return Content("  ").join(hints + ending)


def help_text() -> Content:
    def section(title: str, rows: list[tuple[str, str]]) -> Content:
        lines = (look.text(f"{shown(key):>6}  ", f"bold {look.ACCENT}") + look.text(words) for key, words in rows)
        return look.stack([look.text(title, "bold"), *lines])

    moves = section("Move", [(binding.key, binding.description) for binding in MOVES])
    groups = [section(name, [(v.key, v.help) for v in VERBS.values() if v.group == name and v.key]) for name in GROUPS]
    return look.stack([groups[0], moves, *groups[1:]], gap=1)
