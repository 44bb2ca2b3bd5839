"""Writes the settings out from their models: as a commented desk.toml, and as the manual's page."""

import json
from collections.abc import Iterator, Mapping
from typing import get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from desk.config import Config
from tickets.mail.settings import InboxSettings
from tickets.settings import DeskSettings

Table = tuple[str, dict[str, FieldInfo]]

# Their defaults are off, so that an upgrade changes nothing in what an older desk sends.
_ON_IN_NEW_DESKS = {"html_replies": True}


def _model_in(annotation: object) -> type[BaseModel] | None:
    candidates = (annotation, *get_args(annotation))
    return next((kind for kind in candidates if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def tables(model: type[BaseModel] = Config, path: str = "") -> Iterator[Table]:
    """Each TOML table with its plain keys. NAME stands for a name of the user's choice."""
    if keys := {name: field for name, field in model.model_fields.items() if not _model_in(field.annotation)}:
        yield path, keys
    for name, field in model.model_fields.items():
        # An inbox's own `imap` and `smtp` take the same keys as the top-level tables, which are listed once.
        if model is not InboxSettings and (inner := _model_in(field.annotation)):
            suffix = ".NAME" if get_origin(field.annotation) is dict else ""
            yield from tables(inner, f"{path}.{name}{suffix}".lstrip("."))


def _default(field: FieldInfo) -> str | None:
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {json.dumps(item)}" for key, item in value.items()) + "}"
    return None if value is None else json.dumps(to_jsonable_python(value), ensure_ascii=False)


def _description(field: FieldInfo) -> str:
    return " ".join((field.description or "").split())


def commented_settings(chosen: Mapping[str, Mapping[str, object]] | None = None) -> str:
    """Returns a desk.toml in which all is commented out but the chosen values, which are given by table and key."""
    defaults = DeskSettings()
    chosen = {"desk": {"address": defaults.address, "name": defaults.name}, **(chosen or {})}
    chosen["desk"] = {**chosen["desk"], **_ON_IN_NEW_DESKS}
    lines = ["# Every setting has a default. To change one, remove the # before it and before its [table]."]
    for path, keys in tables():
        values = chosen.get(path, {})
        lines += ["", f"[{path}]" if values else f"# [{path}]"]
        for name, field in keys.items():
            lines.append(f"## {_description(field)}")
            if name in values:
                lines.append(f"{name} = {json.dumps(values[name], ensure_ascii=False)}")
            else:
                lines.append(f"# {name} = {_default(field) or '...'}")
    return "\n".join(lines) + "\n"


def settings_page() -> str:
    lines = ["# Settings", "", "Every key of `desk.toml`. `make docs` writes this page from the settings' models."]
    for path, keys in tables():
        lines += ["", f"## `[{path}]`", "", "| Key | Default | Meaning |", "|---|---|---|"]
        for name, field in keys.items():
            default = "required" if field.is_required() else f"`{value}`" if (value := _default(field)) else "not set"
            lines.append(f"| `{name}` | {default} | {_description(field)} |")
    return "\n".join(lines) + "\n"
