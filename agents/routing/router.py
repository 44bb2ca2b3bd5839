"""Scores a text with the fine-tuned encoder: which workers, how sure, and whether a person must see it."""

import json
import math
from functools import lru_cache
from pathlib import Path

from agents.encoder import Encoder
from agents.knowledge.words import sentences
from agents.routing.models import Flag, Routing, Topic
from agents.routing.settings import GateSettings
from agents.workers import Worker

MODEL = Path(__file__).parent / "model"
WORKERS = ("billing", "technical", "account")
CATEGORIES = ("security", "legal", "harassment", "privacy", "self_harm")

Scores = dict[str, float]


class Router:
    def __init__(self, settings: GateSettings, home: Path | None = None) -> None:
        self._settings = settings
        self._encoder = Encoder(MODEL / "router.onnx", MODEL / "tokenizer.json", max_tokens=256)
        self._labels: list[str] = json.loads((MODEL / "labels.json").read_text())
        self.route = lru_cache(256)(self._route)

    def refresh(self, workers: dict[str, Worker]) -> None:
        self.route.cache_clear()

    def _score(self, text: str) -> Scores:
        logits = self._encoder.run(text)[0]
        return {label: 1 / (1 + math.exp(-logit)) for label, logit in zip(self._labels, logits, strict=True)}

    def _route(self, text: str) -> Routing:
        whole = self._score(text)
        parts = {sentence: self._score(sentence) for sentence in sentences(text)} or {text: whole}
        ranked = sorted(WORKERS, key=lambda name: -whole[name])
        workers = [name for name in ranked if whole[name] >= 0.5] or ranked[:1]
        confidence = math.prod(whole[name] if name in workers else 1 - whole[name] for name in WORKERS)

        def loudest(label: str) -> str:
            return max(parts, key=lambda sentence: parts[sentence][label])

        worst = loudest("sensitive")
        is_sensitive = whole["sensitive"] >= self._settings.threshold or parts[worst]["sensitive"] >= 0.97
        return Routing(
            workers=workers,
            confidence=confidence * (1 - whole["novel"]),
            scores={name: round(whole[name], 3) for name in ranked},
            topics=_topics(workers, parts),
            sensitive=Flag(category=max(CATEGORIES, key=parts[worst].__getitem__), quote=worst)
            if is_sensitive
            else None,
            wants_human=loudest("human") if whole["human"] >= 0.5 else "",
            novel=whole["novel"] >= 0.5,
        )


def _topics(workers: list[str], parts: dict[str, Scores]) -> list[Topic]:
    topics = []
    for worker in workers:
        lead = max(parts, key=lambda sentence: parts[sentence][worker])
        own = [sentence for sentence, scores in parts.items() if sentence == lead or scores[worker] >= 0.5]
        topics.append(Topic(worker=worker, quote=" ".join(own), lead=lead))
    return sorted(topics, key=lambda topic: list(parts).index(topic.lead))
