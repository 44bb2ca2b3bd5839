"""What a check yields."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from tickets.util.errors import DeskError


class State(StrEnum):
    OK = "ok"
    NOTE = "note"
    """Worth knowing, but the desk works."""
    FAULT = "fault"


@dataclass(frozen=True)
class Diagnosis:
    check: str
    state: State
    detail: str


class Note(str):
    """A check returns a sentence when all is well, a Note when there is more to know, and raises on a fault."""


def examine(name: str, check: Callable[[], str]) -> Diagnosis:
    """Whatever goes wrong is this check's fault alone, so that the others still run."""
    try:
        detail = check()
    except DeskError as error:
        return Diagnosis(name, State.FAULT, str(error))
    except OSError as error:
        return Diagnosis(name, State.FAULT, f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except Exception as error:
        return Diagnosis(name, State.FAULT, f"The check broke off with {type(error).__name__}: {error}")
    return Diagnosis(name, State.NOTE if isinstance(detail, Note) else State.OK, detail)
