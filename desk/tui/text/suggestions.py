"""How a suggested passage or past reply is shown."""

from textual.content import Content

from agents.suggestions.offers import Suggestion
from desk.tui.text import style
from desk.tui.text.keymap import Keymap
from desk.tui.text.style import ACCENT, CAREFUL, DIM, GOOD, line, stack, text
from desk.views.ticket import TicketDetails

_TITLE_CHARACTERS, _PREVIEW_CHARACTERS = 48, 200


def heading(suggestion: Suggestion, limit: int = _PREVIEW_CHARACTERS) -> Content:
    label = None
    if suggestion.is_internal:
        label = text("internal", CAREFUL)
    elif suggestion.kind == "reply":
        label = text(f"reply on {suggestion.source.replace('ticket:', '#')}", GOOD)
    return style.dotted(label, line(suggestion.title, "bold", limit))


def listed(details: TicketDetails, keys: Keymap) -> Content:
    """Returns the ticket's suggestions. With no draft to read, there is room for a second line of each."""
    rows = []
    for number, suggestion in enumerate(details.suggestions, 1):
        is_drafted = details.draft is not None and suggestion.text in details.draft.text
        key = text(f"{keys[f'pick_{number}']} ", f"bold {ACCENT}")
        preview = text("in the draft", DIM) if is_drafted else _preview(suggestion)
        if details.draft:
            row = key + style.dotted(heading(suggestion, _TITLE_CHARACTERS), preview)
        else:
            row = stack([key + heading(suggestion), text("  ") + preview])
        rows.append(style.clickable(row, f"screen.verb('pick_{number}')"))
    return stack(rows)


def _preview(suggestion: Suggestion) -> Content:
    first_line, _, rest = suggestion.text.partition("\n")
    repeats_title = bool(rest) and suggestion.title.endswith(first_line.removesuffix(":"))
    return line(rest if repeats_title else suggestion.text, DIM, _PREVIEW_CHARACTERS)


def in_full(suggestion: Suggestion) -> Content:
    return stack([line(suggestion.source, DIM), text(suggestion.text)])
