"""Fills in what an article takes from elsewhere: other files, and the site's variables."""

import posixpath
import re
from pathlib import Path

from agents.tools.help_centre import front_matter
from agents.tools.help_centre.components import NOT_SHOWN, attributes
from agents.tools.help_centre.front_matter import Settings, value
from tickets.util.files import open_bytes
from tickets.util.text import decode

INCLUDE = re.compile(
    r"""(?:\{%-?|\{\{[<%]) *(?:include(?:_relative|-markdown)?|render|readfile|partial) +"""
    r"""(?:\w+=)?["']?(?P<tag>[^\s"'{}]+)["']?"""
    r"""(?P<arguments>(?:"[^"]*"|[^{}"])*?)(?:[>%]\}\}|%\})"""
    r"""|(?<!-)-+8<-+ +"(?P<snippet>[^"\n]+)"|<!-- *@include: *(?P<comment>\S+?) *-->"""
    r"""|<Snippet +file="(?P<file>[^"\n]+)" */>|<(?P<component>[A-Z]\w*)(?P<props>\s[^<>]*)?/>""",
    re.M,
)
_IMPORTED = re.compile(r"""^import +(\w+) +from +["']([^"'\n]+\.mdx?)["']""", re.M)
_IMPORTED_NAMES = re.compile(r"""^import +\{([\w\s,]*)\} *from +["']([^"'\n]+\.mdx?)["']""", re.M)
_CAPTURED = re.compile(r"\{%-? *capture +(\w+) *-?%\}((?:(?!\{%-? *(?:end)?capture).)*)", re.S)
_DEFINED = re.compile(r"""(?:^export +const|\{%-? *(?:assign|set)) +(\w+) *= *(?:["']([^"'\n]*)["']|(\d+\b))""", re.M)
_VARIABLE = re.compile(
    r"""\{\{-? *(?P<name>[$.]?[A-Za-z_][\w.-]*|["'][^"'{}\n]*["']) *(?P<filter>\|[^{}\n]*)?-?\}\}"""
    r"""|\{\{[<%] *param +"?(?P<param>[\w.-]+)"? *[>%]\}\}|\{% *(?:data +|\$)(?P<data>[\w.-]+) *%\}"""
    r"""|(?<![={])\{(?P<expression>[A-Za-z_][\w.]*)\}|<code class="expression">(?P<gitbook>[\w.]+)</code>"""
)
_SCOPE = re.compile(
    r"^[$.]?(?:(?:site|page|space|frontmatter|props|include|config|extra|params|meta|vars|data)\.)*", re.I
)
_INCLUDE_FOLDERS = ("", "_includes", "includes", "snippets", "_snippets", "_partials")
_SITE_FILES = ("_config.yml", "mkdocs.yml", "hugo.toml", "hugo.yaml", "config.toml", ".gitbook/vars.yaml")
# Files that include each other would otherwise never end.
_MOST_INCLUDES = 100
_LARGEST = 200_000


def _definitions(text: str) -> Settings:
    return {name: words or number for name, words, number in _DEFINED.findall(text)}


class Includes:
    """What one article takes from the rest of knowledge/. Nothing outside that folder is read."""

    def __init__(self, source: str, settings: Settings, folder: Path | None) -> None:
        self._source = source
        self._settings = settings
        self._folder = folder
        self._site_settings: dict[str, Settings] = {}
        self._left = _MOST_INCLUDES
        self.files: dict[str, str] = {}
        """The text of each file that was read."""
        self.missing: list[str] = []

    def imported(self, text: str) -> dict[str, str]:
        """Returns the Markdown files that MDX imports, by the name of the component that shows each."""
        return dict(_IMPORTED.findall(text))

    def included(self, tag: re.Match[str], imported: dict[str, str]) -> tuple[str, Settings] | None:
        """Returns the text that a tag stands for, with the values that it passes. None if it is no include."""
        name = tag["tag"] or tag["snippet"] or tag["comment"] or tag["file"]
        if not (name := name or imported.get(tag["component"])):
            return None
        given: Settings = attributes(tag["arguments"] or tag["props"] or "")
        # Jekyll's themes pass a call-out's words to a template that is only their frame.
        if words := value(given, "content", "text"):
            return dict(_CAPTURED.findall(tag.string)).get(words, words).strip(), {}
        self._left -= 1
        found = self._find(name) if self._left >= 0 else None
        if found is None:
            self.missing.append(name)
            return NOT_SHOWN, {}
        return front_matter.split(found)[1].strip("\n"), given

    def with_variables(self, text: str, given: Settings) -> str:
        defined = self._imported_values(text) | _definitions(text)
        return _VARIABLE.sub(lambda variable: self._variable(variable, defined | given), text)

    def _imported_values(self, text: str) -> Settings:
        """Returns the variables that MDX imports from a snippet. One that is not found stands as its name."""
        values: Settings = {}
        for names, file in _IMPORTED_NAMES.findall(text):
            exported = _definitions(self._find(file) or "")
            for name in re.findall(r"\w+", names):
                if name not in exported and f"{{{name}}}" in text:
                    self.missing.append(name)
                values[name] = exported.get(name, f"[{name}]")
        return values

    def _variable(self, variable: re.Match[str], defined: Settings) -> str:
        written = next(filter(None, variable.group("name", "param", "data", "expression", "gitbook")))
        name = _SCOPE.sub("", written)
        before = variable.string[max(variable.start() - 6, 0) : variable.start()]
        is_address = before.endswith(("](", "]: ", 'href="', 'src="'))
        if written[0] in "\"'":
            return "#" if is_address else written[1:-1]
        if variable["expression"] and name == written:
            return value(defined, name) or variable[0]
        if found := value(self._settings | defined, name, f"params.{name}", f"vars.{name}") or self._site_variable(
            name
        ):
            return found
        if is_address:
            return "#"
        # An article about mail templates may well tell the reader to type {{first_name}}.
        if variable[0] == "{{" + name + "}}":
            return variable[0]
        self.missing.append(written)
        return f"[{re.sub(r'[_-]', ' ', name.rpartition('.')[2])}]"

    def _site_variable(self, name: str) -> str:
        for file in _SITE_FILES:
            if found := value(self._settings_in(file), name, f"params.{name}", f"extra.{name}"):
                return found
        table, _, key = name.partition(".")
        return value(self._settings_in(f"_data/{table}.yml"), key)

    def _settings_in(self, file: str) -> Settings:
        if file not in self._site_settings:
            self._site_settings[file] = front_matter.parse(self._read(file) or "", is_toml=file.endswith(".toml"))
        return self._site_settings[file]

    def _find(self, name: str) -> str | None:
        """Looks beside the article, and then under every ending of the path, since the site's root is unknown."""
        parts = name.split("/")
        paths = [posixpath.join(posixpath.dirname(self._source), name)]
        for start in range(len(parts)):
            paths += [posixpath.join(folder, *parts[start:]) for folder in _INCLUDE_FOLDERS]
        for path in paths:
            for file in (path, f"{path}.md"):
                is_prose = file.endswith((".md", ".mdx", ".markdown", ".html", ".txt"))
                if is_prose and (text := self._read(posixpath.normpath(file))) is not None:
                    # Including a page must not be a way to quote what is internal.
                    return None if front_matter.is_internal(file, front_matter.split(text)[0]) else text
        return None

    def _read(self, name: str) -> str | None:
        if name not in self.files and self._folder and not name.startswith(("..", "/")):
            try:
                with open_bytes(self._folder / name) as file:
                    self.files[name] = decode(file.read(_LARGEST)).replace("\r\n", "\n")
            except (OSError, ValueError):
                return None
        return self.files.get(name)
