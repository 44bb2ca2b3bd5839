"""The `[engine]` section of desk.toml."""

import re
from typing import Literal

from pydantic import Field, field_validator

from tickets.settings import Section

_ADDRESS = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/[^\s?#]*)?")


class RoleSettings(Section):
    model: str
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    """low, medium, high, xhigh or max. When it is not set, the model decides."""
    max_tokens: int = Field(8192, ge=1)
    """The longest answer, thinking included. One that is cut off is asked for once more, with twice this."""


class SupervisorRole(RoleSettings):
    model: str = Field("claude-sonnet-5-6", min_length=1)
    """The model that plans, reviews and makes the independent check."""


class WorkerRole(RoleSettings):
    model: str = Field("claude-haiku-5-5", min_length=1)
    """The model that answers the asks."""
    max_tool_rounds: int = Field(3, ge=0)
    """How often a worker may look more up before it must answer."""


class Price(Section):
    input: float = Field(ge=0, allow_inf_nan=False)
    """US dollars for a million input tokens of the model NAME. It replaces a built-in price."""
    output: float = Field(ge=0, allow_inf_nan=False)
    """US dollars for a million output tokens."""


class BudgetSettings(Section):
    ticket_usd: float = Field(1, ge=0)
    """What one ticket may cost before a person must look. Their approval, revision or retry starts a new count."""
    ticket_tokens: int = Field(300_000, ge=0)
    """The same in tokens, which also holds when the price is unknown."""
    day_usd: float = Field(50, ge=0)
    """What the whole desk may spend in a day (UTC)."""
    day_tokens: int = Field(50_000_000, ge=0)
    """The same in tokens."""


class EngineSettings(Section):
    kind: Literal["local", "claude"] = "local"
    """local needs no key, and no data leaves the machine. claude sends tickets to a language model."""
    api_key_env: str = "ANTHROPIC_API_KEY"
    """The variable that holds the key; the only place a key is taken from."""
    base_url: str = ""
    """A server of your own that speaks the Messages API, instead of Anthropic's."""
    schema_in_prompt: bool = False
    """For a server that ignores structured output, as llama.cpp does: the prompt then holds the schema."""
    max_attempts: int = Field(4, ge=1)
    """Requests per model call, retries included."""
    timeout_seconds: float = Field(120, gt=0)
    """How long one request may take."""
    max_conversation_chars: int = Field(40_000, ge=1000)
    """A longer conversation is shortened for the model, and the draft says so."""
    supervisor: SupervisorRole = SupervisorRole()
    worker: WorkerRole = WorkerRole()
    budget: BudgetSettings = BudgetSettings()
    prices: dict[str, Price] = {}

    @field_validator("api_key_env")
    @classmethod
    def _a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("give the name of an environment variable, not the key itself")
        return name

    @field_validator("base_url")
    @classmethod
    def _an_address(cls, url: str) -> str:
        if url and not _ADDRESS.fullmatch(url):
            raise ValueError("give an address like http://127.0.0.1:8080, without a user name or password")
        return url
