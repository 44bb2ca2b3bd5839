"""The `[knowledge]` section of desk.toml."""

from pydantic import Field

from tickets.settings import Section


class KnowledgeSettings(Section):
    search_model: bool = True
    """Search by meaning as well as by words. The model (23 MB) downloads once from huggingface.co."""
    margin: float = Field(0.08, ge=0)
    """How far the best article must lead the next before it is quoted. Higher answers less, and errs less."""
