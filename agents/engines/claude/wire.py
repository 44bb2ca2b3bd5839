"""What comes back from the Messages API."""

import base64
from typing import Any, Self

from pydantic import model_validator

from agents.engines.protocol import Usage
from tickets.models import Model

Json = dict[str, Any]
_NEEDED = {"text": ("text",), "tool_use": ("id", "name")}


class Response(Model):
    content: list[Json]
    """Kept exactly as it came: a thinking block must go back unchanged."""
    stop_reason: str
    stop_details: Json | None = None
    usage: Usage

    @model_validator(mode="after")
    def _has_whole_blocks(self) -> Self:
        for block in self.content:
            if not all(isinstance(block.get(key), str) for key in ("type", *_NEEDED.get(str(block.get("type")), ()))):
                raise ValueError("a content block is incomplete")
        return self

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def tool_calls(self) -> list[Json]:
        return [block for block in self.content if block["type"] == "tool_use"]


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def file_block(media_type: str, data: bytes) -> Json:
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": "image" if media_type.startswith("image/") else "document", "source": source}
