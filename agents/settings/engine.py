"""The `[engine]` section of desk.toml."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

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
    """The model that plans and reviews, and that checks a reply which may go out alone."""


class WorkerRole(RoleSettings):
    model: str = Field("claude-haiku-5-5", min_length=1)
    """The model that answers the asks, and that checks a reply which a person will read."""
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
    provider: Literal["anthropic", "bedrock", "vertex", "foundry"] = "anthropic"
    """Who serves the model: anthropic (or a server like theirs), bedrock, vertex or foundry."""
    api_key_env: str = "ANTHROPIC_API_KEY"
    """The variable that holds the key. Unless you set it, bedrock and vertex use their cloud's own credentials."""
    workspace_id: str = Field("", pattern=r"^[A-Za-z0-9_-]*$")
    """The Anthropic workspace, for a key that is not tied to one."""
    region: str = Field("", pattern=r"^[a-z0-9-]*$")
    """The region, for bedrock and vertex."""
    project: str = Field("", pattern=r"^[a-z0-9.:-]*$")
    """The Google Cloud project, for vertex."""
    base_url: str = ""
    """A server of your own that speaks the Messages API, instead of the provider's. foundry needs it."""
    schema_in_prompt: bool = False
    """For a server that ignores structured output, as llama.cpp does: the prompt then holds the schema."""
    max_attempts: int = Field(4, ge=1)
    """Requests per model call, retries included."""
    timeout_seconds: float = Field(120, gt=0)
    """How long one request may take. A long answer is streamed, and may take five times this while it keeps coming."""
    max_conversation_chars: int = Field(40_000, ge=1000)
    """A longer conversation is shortened for the model, and the draft says so."""
    operator_language: str = Field("English", min_length=1, max_length=40)
    """Mail and drafts in any other language are shown with a translation into this one."""
    send_attachments: bool = False
    """Send the model the customer's screenshots and PDFs. The sensitive gate cannot read them first."""
    send_history: bool = False
    """Show workers the customer's recent tickets also where no model has had them, as after an import."""
    supervisor: SupervisorRole = SupervisorRole()
    worker: WorkerRole = WorkerRole()
    budget: BudgetSettings = BudgetSettings()
    prices: dict[str, Price] = {}

    @property
    def key_variable(self) -> str:
        """The variable to take the key from, if any. An Anthropic key is never sent to a cloud by default."""
        return self.api_key_env if self.provider == "anthropic" or "api_key_env" in self.model_fields_set else ""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = {"bedrock": ["region"], "vertex": ["region", "project"], "foundry": ["base_url", "api_key_env"]}
        for name in needed.get(self.provider, []):
            if name not in self.model_fields_set or not getattr(self, name):
                raise ValueError(f"the provider {self.provider} needs {name}")
        if self.workspace_id and self.provider != "anthropic":
            raise ValueError(f"the provider {self.provider} takes no workspace_id")
        return self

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
