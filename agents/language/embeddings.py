"""The search model, which turns text into a vector. It downloads once; without it, words have to do."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from agents.language.encoder import Floats, load_encoder
from agents.language.words import terms
from agents.settings.knowledge import KnowledgeSettings
from tickets.util.errors import DeskError
from tickets.util.progress import Report
from tickets.util.text import one_line

Embed = Callable[[str], Floats]


class NoModel(DeskError):
    def __init__(self, why: str) -> None:
        super().__init__(f"Search works on words alone: {why}.")


def load_embedder(settings: KnowledgeSettings, report: Report) -> Embed:
    if not settings.search_model:
        raise NoModel("search_model is off in desk.toml")
    from agents.language.download import cached_model, download_model

    try:
        model, tokenizer = cached_model() or download_model(report)
    except DeskError as error:
        raise NoModel(f"its model could not be downloaded ({error}); the next start tries again") from error
    try:
        encoder = load_encoder(model, tokenizer, max_tokens=256)
    except Exception as error:  # ONNX Runtime's errors have no narrower base.
        raise NoModel(f"its model does not load ({one_line(str(error), 120)}); delete {model.parents[3]}") from error

    @lru_cache(4096)
    def embed(text: str) -> Floats:
        vector: Floats = encoder.run(text)[0].mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector))

    return embed


def embedder_if_here(settings: KnowledgeSettings) -> Embed | None:
    """Returns the model if it has been downloaded. For a person who is waiting: it never asks the hub."""
    from agents.language.download import cached_model

    return load_embedder(settings, lambda _: None) if settings.search_model and cached_model() else None


def likeness(embed: Embed | None, text: str, other: str) -> float:
    """How much two short texts are about the same thing: from 0 to 1."""
    if embed:
        return max(float(embed(text) @ embed(other)), 0.0)
    said, wanted = set(terms(text)), set(terms(other))
    return len(said & wanted) / max(min(len(said), len(wanted)), 2)
