"""From a pydantic model to the schema that the API enforces, and from the model's text back."""

from functools import cache
from typing import Any, TypeVar

import anthropic
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from agents.engines.claude.wire import Json

M = TypeVar("M", bound=BaseModel)

# Models may change the capitalisation of an enum's value or a worker's name.
_LOWER_CASE = ("decision", "kind", "concern", "worker", "depends_on")


class Invalid(Exception):
    """The message says what is wrong, for the model and for a person."""


@cache
def schema_of(output: type[BaseModel]) -> Json:
    return anthropic.transform_schema(_slim(output.model_json_schema()))


def _slim(schema: Json) -> Json:
    """Without titles and defaults, which cost tokens. Every field is required, as the API allows few optional ones."""
    slim = {key: value for key, value in schema.items() if key not in ("title", "default")}
    for key in slim.keys() & {"properties", "$defs"}:
        slim[key] = {name: _slim(inner) for name, inner in slim[key].items()}
    return slim | {"required": list(slim["properties"])} if "properties" in slim else slim


def parse(output: type[M], text: str) -> M:
    """A server that enforces no schema often wraps the object in prose or a code block, which is let pass."""
    try:
        return output.model_validate(_lowered(from_json(text[max(text.find("{"), 0) : text.rfind("}") + 1])))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        raise Invalid("; ".join(faults)) from None
    except ValueError:
        raise Invalid("it is not one JSON object") from None


def _lowered(value: Any, key: str = "") -> Any:
    match value:
        case dict():
            return {name: _lowered(inner, name) for name, inner in value.items()}
        case list():
            return [_lowered(inner, key) for inner in value]
        case str() if key in _LOWER_CASE:
            return value.lower()
    return value
