"""The search model, which turns text into a vector. It downloads once; without it, words have to do."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from agents.encoder import Encoder, Floats
from agents.knowledge.settings import KnowledgeSettings
from agents.knowledge.words import keywords, sentences

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

Embed = Callable[[str], Floats]


def _fetch(name: str, report: Callable[[str], None]) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, name)
    if isinstance(cached, str):
        return Path(cached)
    report("Downloading the search model (23 MB, once)…")
    return Path(hf_hub_download(REPOSITORY, name, token=False))


def load_embedder(settings: KnowledgeSettings, report: Callable[[str], None]) -> Embed | None:
    if not settings.search_model:
        report("Search works on words alone: search_model is off in desk.toml.")
        return None
    try:
        model, tokenizer = (_fetch(name, report) for name in FILES)
    except Exception as error:
        report(f"Search works on words alone: its model could not be downloaded ({type(error).__name__}).")
        return None
    report("")
    encoder = Encoder(model, tokenizer, max_tokens=256)

    @lru_cache(4096)
    def embed(text: str) -> Floats:
        vector: Floats = encoder.run(text)[0].mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector))

    return embed


def similarity(embed: Embed | None, text: str, examples: Sequence[str]) -> float:
    """How near the text, or any sentence of it, comes to one of the examples: from 0 to 1."""
    parts = [text, *sentences(text)]
    if embed:
        return max(float(embed(part) @ embed(example)) for part in parts for example in examples)
    said = set(keywords(text))
    return max(len(said & wanted) / max(len(wanted), 2) for wanted in (set(keywords(e)) for e in examples))
