"""Reads the YAML or TOML settings at the top of an article."""

import re
import tomllib
from typing import Any

import yaml

# Three dashes are also a rule, so YAML must open with a key or a comment.
_YAML = re.compile(
    r"\A\s*---[ \t]*\n(\s*(?:#.*\n\s*)*[\"']?\w[\w:. -]*[\"']?:(?s:.*?)\n|\s*)(?:---|\.\.\.)[ \t]*$", re.M
)
_TOML = re.compile(r"\A\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.M | re.S)
_SETTING = re.compile(r"^([\w-]+)[ \t]*[:=][ \t]*[\"']?(.*?)[\"']?[ \t]*$", re.M)

Settings = dict[str, Any]


def split(text: str) -> tuple[Settings, str]:
    """Returns the settings, and the text after them."""
    if found := _YAML.match(text):
        return parse(found[1], is_toml=False), text[found.end() :]
    if found := _TOML.match(text):
        return parse(found[1], is_toml=True), text[found.end() :]
    return {}, text


def parse(text: str, *, is_toml: bool) -> Settings:
    """Returns the settings in YAML or TOML. YAML's values stay text, so that a title such as "No" is kept."""
    try:
        settings = tomllib.loads(text) if is_toml else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        # A stray colon in the title must not make an internal article public, so each line is read by itself.
        return {name: value.partition(" #")[0] for name, value in _SETTING.findall(text)}
    return settings if isinstance(settings, dict) else {}


def value(settings: Settings, *names: str) -> str:
    """Returns the first of these settings that holds text, or "". A name may be a path, such as `params.product`."""
    for name in names:
        found: Any = settings
        for step in name.lower().split("."):
            found = (
                {str(key).lower(): inner for key, inner in found.items()}.get(step) if isinstance(found, dict) else None
            )
        if isinstance(found, str | int | float) and str(found).strip():
            # JSON's way to write an emoji, as two escapes, reaches us from YAML as two halves.
            return " ".join(str(found).encode("utf-16", "surrogatepass").decode("utf-16", "replace").split())
    return ""


def is_internal(source: str, settings: Settings) -> bool:
    """Whether the file at this path under knowledge/ is for staff alone."""
    in_folder = any(folder.lower().strip("_") == "internal" for folder in source.split("/")[:-1])
    is_marked = is_on(settings, "internal", "private", "hidden", "unlisted", "params.internal")
    # Mintlify shows such a page only to those who sign in and belong to one of its groups.
    is_marked = is_marked or (source.endswith(".mdx") and bool(settings.get("groups")))
    audience = value(settings, "visibility", "audience", "access").lower()
    return (
        in_folder or is_marked or is_off(settings, "public") or audience in ("internal", "private", "staff", "agents")
    )


def is_on(settings: Settings, *names: str) -> bool:
    return any(value(settings, name).lower() in ("true", "yes", "on", "1") for name in names)


def is_off(settings: Settings, *names: str) -> bool:
    return any(value(settings, name).lower() in ("false", "no", "off", "0") for name in names)
