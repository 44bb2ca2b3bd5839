"""Prices, and what a ticket or a day has cost."""

import json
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
    "claude-opus-5-6": Price(input=4, output=20),
    "claude-sonnet-5-6": Price(input=2, output=10),
    "claude-sonnet-5-5": Price(input=2, output=10),
    "claude-sonnet-5": Price(input=2, output=10),
    "claude-haiku-5-5": Price(input=0.10, output=0.50),
    "claude-haiku-4-5-20251001": Price(input=1, output=5),
}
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

    @classmethod
    def of_call(cls, fields: Mapping[str, Any]) -> Self:
        """From the fields of a `model_called` event."""
        micros = fields["cost_micros"]
        return cls(1, sum(fields[name] for name in _TOKEN_FIELDS), micros or 0, int(micros is None))

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.tokens + other.tokens,
            self.micros + other.micros,
            self.unpriced + other.unpriced,
        )

    @property
    def usd(self) -> float | None:
        return None if self.unpriced else self.micros / 1e6

    def __str__(self) -> str:
        cost = "cost unknown" if self.usd is None else f"${self.usd:,.{4 if self.usd < 1 else 2}f}"
        return f"{count(self.calls, 'model call')}, {count(self.tokens, 'token')}, {cost}"


def cost_micros(settings: EngineSettings, model: str, usage: Usage) -> int | None:
    price = settings.prices.get(model) or _PRICES.get(model)
    if price is None:
        return None
    written, read = usage.cache_creation_input_tokens, usage.cache_read_input_tokens
    longest, surcharge = (0, 1) if model in settings.prices else _LONG_PROMPT.get(model, (0, 1))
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
    """A rough forecast for tickets with these texts: a plan, one worker and one review each, and nothing cached."""
    # Each call's model, its input besides the request, and a guess at its output with thinking.
    calls = [(settings.supervisor.model, 1100, 500)]
    if not planning_only:
        calls += [(settings.worker.model, 2000, 600), (settings.supervisor.model, 2000, 700)]
    spend = Spend()
    for request in requests:
        asked = min(len(request), settings.max_conversation_chars) // 4
        for model, overhead, output in calls:
            micros = cost_micros(settings, model, Usage(input_tokens=overhead + asked, output_tokens=output))
            spend += Spend(1, overhead + asked + output, micros or 0, int(micros is None))
    return spend
