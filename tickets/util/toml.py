"""Reads a TOML file that a person wrote into a pydantic model, with errors that name the file and the line."""

import difflib
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from tickets.util import files
from tickets.util.errors import DeskError
from tickets.util.text import decode

M = TypeVar("M", bound=BaseModel)

# The slips that people make most, which tomllib describes only as an invalid value.
_SLIPS = {
    r"=\s*+\[?[“”„‘’]|=\s*+[\"'][^\"']*[“”‘’]\s*+$": "Use straight quotation marks, not curly ones.",
    r"=\s*+-?\d[\d.]*+,\d": "Write the number with a decimal point and no grouping, as in 1234.50.",
    r"=\s*+(?i:true|false|yes|no|on|off)\s*+(?:#|$)": "Write true or false, in lower case.",
    r'=\s*+"[^"]*\\[^"\\]': "Put text that holds a backslash in single quotation marks.",
    r"=\s*+[^\s\"'\[{\d+-]": "Put text in quotation marks.",
    "\xa0": "The line holds a no-break space; type it again.",
}


def load(path: Path, model: type[M], defaults: Mapping[str, object] | None = None) -> M:
    return parse(path, files.read_bytes(path), model, defaults)


def parse(path: Path, data: bytes, model: type[M], defaults: Mapping[str, object] | None = None) -> M:
    """Like `load`, for a file that has been read already."""
    text = _text(data)
    try:
        return model.model_validate({**(defaults or {}), **tomllib.loads(text)})
    except tomllib.TOMLDecodeError as error:
        raise DeskError(_describe_syntax(path, text, str(error))) from error
    except RecursionError:
        raise DeskError(f"{path} nests its lists or tables hundreds deep.") from None
    except ValidationError as error:
        # A misspelt key also makes its right spelling "missing"; the misspelling is the one to report.
        fault = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        keys = [key for key in fault["loc"] if isinstance(key, str)]
        raise DeskError(f"{where(path, keys, text)}: {_describe(model, keys, fault)}") from error


def _text(data: bytes) -> str:
    return re.sub(r"\r+\n?", "\n", decode(data))


def _describe_syntax(path: Path, text: str, error: str) -> str:
    lines = text.rstrip().split("\n")
    problem, _, place = error.partition(" (at ")
    number = min(int(found[0]), len(lines)) if (found := re.search(r"\d+", place)) else len(lines)
    advice = next((f" {fix}" for slip, fix in _SLIPS.items() if re.search(slip, lines[number - 1][:1000])), "")
    return f"{path}, line {number}: It is not valid TOML ({problem[0].lower()}{problem[1:]}).{advice}"


def where(path: Path, keys: Sequence[str], text: str | None = None) -> str:
    """The file, and the line on which the nested key stands if it is there."""
    lines = (text or _text(files.read_bytes(path))).split("\n")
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
