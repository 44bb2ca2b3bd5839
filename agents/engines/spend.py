"""Prices, and what a ticket or a day has cost."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from typing import Any, Self

from agents.engines.protocol import Usage
from agents.settings.engine import EngineSettings, Price
from tickets import events
from tickets.store import Store
from tickets.store.journal import Entry
from tickets.util import clock
from tickets.util.text import count

# Anthropic's list prices of December 2026.
_PRICES = {
    **dict.fromkeys(("claude-fable-5-1", "claude-fable-5", "claude-mythos-5"), Price(input=10, output=50)),
    **dict.fromkeys(("claude-opus-5-6", "claude-opus-5-5"), Price(input=4, output=20)),
    **dict.fromkeys(("claude-opus-5", *(f"claude-opus-4-{n}" for n in (8, 7, 6, 5))), Price(input=5, output=25)),
    **dict.fromkeys(("claude-sonnet-5-6", "claude-sonnet-5-5", "claude-sonnet-5"), Price(input=2, output=10)),
    "claude-sonnet-4-6": Price(input=3, output=15),
    "claude-haiku-5-5": Price(input=0.10, output=0.50),
    "claude-haiku-4-5": Price(input=1, output=5),
}
_DEAREST = max(_PRICES.values(), key=lambda price: price.output)
# As in us.anthropic.claude-haiku-4-5-20251001-v1:0 and claude-haiku-4-5@20251001.
_CLAUDE = re.compile(r"claude-[a-z]+(?:-\d{1,2}(?!\d))+")
_LONG_PROMPT = {"claude-haiku-5-5": (100_000, 5)}
"""Above this many input tokens, the price is this many times as high."""
_CACHE_WRITE, _CACHE_READ = 1.25, 0.1
_TOKEN_FIELDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_DAY = "model_spend"


@dataclass(frozen=True)
class Spend:
    calls: int = 0
    tokens: int = 0
    micros: int = 0
    """Millionths of a US dollar, for the calls whose price is known."""
    unpriced: int = 0
    """The calls whose price is not."""
    assumed_micros: int = 0
    """What the caps count for those of them that went to a Claude model: the dearest price that is known."""

    @classmethod
    def of_call(cls, fields: Mapping[str, Any]) -> Self:
        """From the fields of a `model_called` event."""
        micros, tokens = fields["cost_micros"], sum(fields[name] for name in _TOKEN_FIELDS)
        assumed = 0
        if micros is None and _CLAUDE.search(fields["model"]):
            written = fields["output_tokens"]
            assumed = round((tokens - written) * _DEAREST.input + written * _DEAREST.output)
        return cls(1, tokens, micros or 0, int(micros is None), assumed)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.tokens + other.tokens,
            self.micros + other.micros,
            self.unpriced + other.unpriced,
            self.assumed_micros + other.assumed_micros,
        )

    @property
    def usd(self) -> float | None:
        return None if self.unpriced else self.micros / 1e6

    def __str__(self) -> str:
        cost = "cost unknown" if self.usd is None else f"${self.usd:,.{4 if self.usd < 1 else 2}f}"
        return f"{count(self.calls, 'model call')}, {count(self.tokens, 'token')}, {cost}"


def cost_micros(settings: EngineSettings, model: str, usage: Usage) -> int | None:
    listed = named[0] if (named := _CLAUDE.search(model)) else model
    price = settings.prices.get(model) or _PRICES.get(listed)
    if price is None:
        return None
    written, read = usage.cache_creation_input_tokens, usage.cache_read_input_tokens
    longest, surcharge = (0, 1) if model in settings.prices else _LONG_PROMPT.get(listed, (0, 1))
    micros = price.input * (usage.input_tokens + _CACHE_WRITE * written + _CACHE_READ * read)
    micros += price.output * usage.output_tokens
    return round(micros * (surcharge if usage.input_tokens + written + read > longest else 1))


def total(entries: Iterable[Entry]) -> Spend:
    return sum((Spend.of_call(entry.fields) for entry in entries if entry.kind == events.ModelCalled.kind), Spend())


def of_ticket(store: Store, ticket_id: int) -> Spend:
    return total(store.journal.entries(ticket_id, events.ModelCalled.kind))


def of_today(store: Store) -> Spend:
    """A running total, so that the cap is checked without reading the day's journal."""
    day, *figures = json.loads(store.meta.get(_DAY) or "[null]")
    return Spend(*figures) if day == clock.now().date().isoformat() else Spend()


def add_to_today(store: Store, spend: Spend) -> None:
    store.meta.set(_DAY, json.dumps([clock.now().date().isoformat(), *astuple(of_today(store) + spend)]))


def likely(settings: EngineSettings, requests: Iterable[str], *, planning_only: bool = False) -> Spend:
    """Returns a rough forecast for these tickets: a plan, a worker, a review and a check each, and nothing cached."""
    # Each call's model, its input besides the request, and a guess at its output with thinking.
    calls = [(settings.supervisor.model, 1100, 500)]
    if not planning_only:
        calls += [(settings.worker.model, 2000, 600), (settings.supervisor.model, 2000, 700)]
        calls.append((settings.worker.model, 1700, 700))
    spend = Spend()
    for request in requests:
        asked = min(len(request), settings.max_conversation_chars) // 4
        for model, overhead, output in calls:
            micros = cost_micros(settings, model, Usage(input_tokens=overhead + asked, output_tokens=output))
            spend += Spend(1, overhead + asked + output, micros or 0, int(micros is None))
    return spend
