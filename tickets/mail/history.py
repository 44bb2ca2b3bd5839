"""Separates what is new in a mail from the history that it quotes."""


def new_text(text: str) -> str:
    """Folds a block of `>` lines at the end, with the line that introduces it. Quotes above an answer stay."""
    lines = text.rstrip().splitlines()
    end = len(lines)
    while end and (lines[end - 1].startswith(">") or not lines[end - 1].strip()):
        end -= 1
    if 0 < end < len(lines) and lines[end - 1].rstrip().endswith(":"):
        end -= 1
    return "\n".join(lines[:end]).strip() or text.strip()
