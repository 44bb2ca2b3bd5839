"""guidance.md: what every role of a language model is told about the company, its tone and its goodwill."""

from pathlib import Path

from tickets.util.errors import DeskError
from tickets.util.text import open_text

_LONGEST = 20_000


def read_guidance(home: Path) -> str:
    """Returns the file's text, which is empty for a desk without one."""
    path = home / "guidance.md"
    if not path.exists():
        return ""
    try:
        with open_text(path) as file:
            text = file.read(_LONGEST + 1)
    except OSError as error:
        raise DeskError(f"{path} cannot be read: {error.strerror}.") from error
    if len(text) > _LONGEST:
        raise DeskError(f"{path} goes with every model call: keep it under {_LONGEST:,} characters.")
    return text.strip()
