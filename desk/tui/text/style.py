"""The screens' colours and words, and the one way that text gets onto them."""

from collections.abc import Iterable

from textual.content import Content
from textual.style import Style
from textual.theme import Theme

from tickets import actors
from tickets.lifecycle import Status
from tickets.models import Reason
from tickets.util.text import one_line, printable

THEMES = {
    "dark": Theme(
        name="desk-dark",
        primary="#7aa2f7",
        secondary="#bb9af7",
        accent="#7aa2f7",
        success="#8fd19e",
        warning="#e5b567",
        error="#f7768e",
        foreground="#d5daec",
        background="#14161f",
        surface="#1b1e2b",
        panel="#262b3d",
    ),
    "light": Theme(
        name="desk-light",
        primary="#2e5cb8",
        secondary="#7847bd",
        accent="#2e5cb8",
        success="#1e7a45",
        warning="#9a6400",
        error="#c0304a",
        foreground="#23283a",
        background="#fafaf7",
        surface="#f0f0ec",
        panel="#dfe3ee",
        dark=False,
    ),
}

DIM = "$foreground 60%"
GOOD, CAREFUL, BAD, ACCENT = "$success", "$warning", "$error", "$accent"

STATUS_COLOURS = dict.fromkeys(Status, DIM) | {
    Status.NEW: "$secondary",
    Status.WORKING: "$secondary",
    Status.REVIEW: ACCENT,
    Status.ESCALATED: BAD,
    Status.SENDING: GOOD,
}

_PLAIN_REASONS = {reason: reason.replace("_", " ") for reason in Reason}
REASONS = _PLAIN_REASONS | {
    Reason.LOW_CONFIDENCE: "unsure who answers",
    Reason.NOVEL: "out of scope",
    Reason.REVISIONS_EXHAUSTED: "review never passed",
    Reason.NO_ANSWER: "no answer found",
    Reason.ASKED_FOR_HUMAN: "wants a person",
    Reason.OVER_LIMIT: "over a limit",
    Reason.BUDGET: "over budget",
    Reason.LANGUAGE: "another language",
    Reason.DELIVERY_FAILED: "not delivered",
    Reason.OBSERVE: "observed only",
    Reason.SIDE_ANSWER: "third party answered",
}

BLANK = Content("")


def text(value: str, style: str = "") -> Content:
    """Textual reads a plain str as markup and passes escape sequences on, so no str may reach a widget but by here."""
    return Content.styled(printable(value), style) if style else Content(printable(value))


def line(value: str, style: str = "", limit: int = 300) -> Content:
    return text(one_line(value[: limit * 2], limit), style)


def stack(parts: Iterable[Content | None], gap: int = 0) -> Content:
    return Content("\n" * (gap + 1)).join(part for part in parts if part is not None)


def dotted(*parts: Content | None) -> Content:
    return text(" · ", DIM).join(part for part in parts if part)


def pill(label: str, colour: str) -> Content:
    return line(label, "bold").pad(1, 1).stylize(f"{colour} on {colour.split()[0]} 15%")


def clickable(label: Content, action: str) -> Content:
    """The app runs `action` on a click; it must be our own words. Textual's own @click would repaint the label."""
    return label.stylize(Style.from_meta({"action": action}))


def key_hint(key: str, label: str, action: str) -> Content:
    return clickable(Content.assemble(text(key, f"bold {ACCENT}"), " ", text(label)), action)


def who(actor: str) -> str:
    """Always says whether a person or the AI acted."""
    kind, _, role = actor.partition(":")
    return actor if actors.is_person(actor) else f"AI {role}" if kind == "ai" else "desk"
