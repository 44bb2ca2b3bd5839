"""Makes the SDK's client for the provider that desk.toml names."""

import os
from typing import Any

import anthropic
import httpx2

from agents.settings.engine import EngineSettings

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex

_HOSTED = "https://api.anthropic.com"
# The SDK obeys these even beside explicit arguments. They can replace the key, or send it elsewhere.
_OVERRIDES = ("ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL")


def make_client(settings: EngineSettings, key: str, transport: httpx2.AsyncBaseTransport | None) -> Client:
    """Where the settings name no variable for a key, Bedrock and Vertex use their cloud's own credentials."""
    for name in _OVERRIDES:
        os.environ.pop(name, None)
    # A key that is left out would be searched for in the environment and in profiles on disk.
    given = (key or "unset") if settings.key_variable else None
    common: dict[str, Any] = {
        "max_retries": 0,
        "timeout": settings.timeout_seconds,
        "open_telemetry": False,
        "http_client": httpx2.AsyncClient(transport=transport, trust_env=False, limits=httpx2.Limits()),
    }
    base_url = settings.base_url or None
    match settings.provider:
        case "anthropic":
            return anthropic.AsyncAnthropic(api_key=given, base_url=base_url or _HOSTED, **common)
        case "bedrock":
            return anthropic.AsyncAnthropicBedrock(
                api_key=given, aws_region=settings.region, base_url=base_url, **common
            )
        case "vertex":
            return anthropic.AsyncAnthropicVertex(
                access_token=given, region=settings.region, project_id=settings.project, base_url=base_url, **common
            )
        case "foundry":
            return anthropic.AsyncAnthropicFoundry(api_key=given, base_url=settings.base_url, **common)
