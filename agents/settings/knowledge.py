"""The `[knowledge]` section of desk.toml."""

from pydantic import Field

from tickets.settings import Section


class KnowledgeSettings(Section):
    search_model: bool = True
    """Search by meaning as well as by words. The model (23 MB) downloads once from huggingface.co."""
    confident: float = Field(0.7, gt=0, le=1)
    """How likely an article must be the right one for a draft with no warning. Higher answers less, and errs less."""
    guess: float = Field(0.4, gt=0, le=1)
    """From this chance up to `confident`, the draft is flagged as a guess. If you set only `confident`, the desk
    never guesses."""

    @property
    def least_chance(self) -> float:
        """Returns the chance below which no article is quoted."""
        if "confident" in self.model_fields_set and "guess" not in self.model_fields_set:
            return self.confident
        return min(self.guess, self.confident)
