"""What comes back from the Messages API: a response, or a fault."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from tickets.models import Model

Json = dict[str, Any]
_Tokens = Annotated[int, BeforeValidator(lambda number: number or 0), Field(ge=0, lt=2**40)]
_NEEDED = {"text": ("text",), "tool_use": ("id", "name")}


class Usage(Model):
    input_tokens: _Tokens = 0
    output_tokens: _Tokens = 0
    cache_read_input_tokens: _Tokens = 0
    cache_creation_input_tokens: _Tokens = 0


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


class Fault(Exception):
    """A call that gave nothing usable."""

    def __init__(
        self, cause: str, said: str = "", *, passing: bool = False, lasting: bool = False, retry_after: float = 0
    ) -> None:
        super().__init__(f"{cause} It said: {said}" if said else cause)
        self.cause = cause
        """Our own words only, so fit for a banner. What the server `said` may quote the customer."""
        self.passing = passing
        """Another attempt may succeed."""
        self.lasting = lasting
        """Every call will fail until a person mends the key, the settings or the account."""
        self.retry_after = retry_after


class Overflow(Fault):
    def __init__(self, said: str = "") -> None:
        super().__init__("The ticket does not fit in the model's context window.", said)


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}
