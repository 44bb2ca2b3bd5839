"""Reads a TOML file that a person wrote into a pydantic model, with errors that name the file and the line."""

import difflib
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from tickets.errors import DeskError
from tickets.mail import charsets

M = TypeVar("M", bound=BaseModel)


def load(path: Path, model: type[M], defaults: Mapping[str, object] | None = None) -> M:
    text = charsets.decode(path.read_bytes())
    try:
        return model.model_validate({**(defaults or {}), **tomllib.loads(text)})
    except tomllib.TOMLDecodeError as error:
        raise DeskError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        # A misspelt key also makes its right spelling "missing"; the misspelling is the one to report.
        fault = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        keys = [key for key in fault["loc"] if isinstance(key, str)]
        raise DeskError(f"{where(path, keys, text)}: {_describe(model, keys, fault)}") from error


def where(path: Path, keys: Sequence[str], text: str | None = None) -> str:
    """The file, and the line on which the nested key stands if it is there."""
    lines = (text or charsets.decode(path.read_bytes())).splitlines()
    found = None
    for key in keys:
        names_it = re.compile(rf"\s*(?:\[+[^\]]*\b{re.escape(key)}\b|[\"']?{re.escape(key)}[\"']?\s*[=.])")
        found = next((number for number in range(found or 0, len(lines)) if names_it.match(lines[number])), found)
    return str(path) if found is None else f"{path}, line {found + 1}"


def _describe(model: type[BaseModel], keys: list[str], fault: Mapping[str, Any]) -> str:
    name = ".".join(keys)
    if fault["type"] == "missing":
        return f"{name} is missing."
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(keys[-1].lower(), _keys_of(model), 1)
        return f"{name} is not a known key" + (f"; did you mean {close[0]}?" if close else ".")
    message = str(fault["msg"]).removeprefix("Value error, ").rstrip(".")
    return f"{name}: {message}." if name else f"{message}."


def _keys_of(annotation: object) -> set[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return set(fields).union(*(_keys_of(field.annotation) for field in fields.values()))
    return set().union(*map(_keys_of, get_args(annotation)))
