"""The `[knowledge]` section of desk.toml."""

from pydantic import Field

from tickets.settings import Section


class KnowledgeSettings(Section):
    search_model: bool = True
    """Search by meaning as well as by words. The model (23 MB) downloads once from huggingface.co."""
    confident: float = Field(0.7, gt=0, le=1)
    """How likely an article must be the right one before it is quoted. Higher answers less, and errs less."""
