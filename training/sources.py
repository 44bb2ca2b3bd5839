"""Reads the training text: the files under examples/, and the public rows."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from training.labels import ACTS, CATEGORIES, KINDS, WORKERS, Mail, Part

EXAMPLES = Path(__file__).parent / "examples"

_FILE_LABELS = {"asks-for-human": "human", "self-harm": "self_harm", "neutral": "none", "spam": "spam,novel"}
_FRAMES = {"hello", "bye", "footer", "log"}
_WANTING = {"do", "ask", "problem", "vague", "human"}
_ONE_HELD_OUT_IN = 8


@dataclass(frozen=True)
class Procedure:
    name: str
    examples: list[Part]
    lines: dict[str, list[Part]]
    """By what they do: `yes` asks for it, `ask`, `dont`, `maybe` and `did` only mention it, `other` is a near miss."""


def is_held_out(name: str) -> bool:
    """Whether a trade, a procedure or a public row is kept from the network, for fitting and measuring."""
    return zlib.crc32(name.lower().encode()) % _ONE_HELD_OUT_IN == 0


def _untagged(text: str, labels: set[str]) -> Part:
    """Text that was labelled as a whole, with nothing said of what its sentences do."""
    unknown = set(ACTS)
    if labels & (CATEGORIES | {"sensitive"}):
        labels = labels | {"sensitive"}
        unknown |= WORKERS | {"wants", "new"}
    elif labels & (WORKERS | {"human"}):
        labels = labels | {"wants"}
    else:
        unknown |= {"wants", "frame"}
    if len(labels & WORKERS) > 1:
        unknown.add("new")
    if "\n\n" in text:
        unknown |= {"subject", "frame"}
    return Part(text, frozenset(labels), frozenset(unknown))


def lines_in(path: Path) -> list[Part]:
    """A .txt file is named after its label; a .tsv line is labels, a tab, and the text. " | " starts a paragraph."""
    parts = []
    for line in filter(None, path.read_text("utf-8").splitlines()):
        names, text = line.split("\t", 1) if path.suffix == ".tsv" else (_FILE_LABELS.get(path.stem, path.stem), line)
        parts.append(_untagged(text.replace(" | ", "\n\n"), set(names.split(",")) - {"none"}))
    return parts


def lines_under(folder: str) -> list[Part]:
    return [part for path in sorted((EXAMPLES / folder).glob("*.t*")) for part in lines_in(path)]


def public_rows(path: Path, *, held_out: bool) -> list[Part]:
    parts = []
    for ticket in map(json.loads, path.read_text("utf-8").splitlines()):
        text = f"{ticket['subject']}\n\n{ticket['body']}".strip()
        if is_held_out(text) != held_out:
            continue
        part = _untagged(text, set(ticket["workers"]) or {ticket["escalate"]})
        unsaid = {"vague", "new", "frame"} if len(text) > 100 else {"vague"}
        unsaid |= CATEGORIES if "sensitive" in part.labels else set()
        parts.append(Part(text, part.labels, part.unknown | unsaid))
    return parts


def _blocks(folder: str) -> Iterator[tuple[str, list[tuple[set[str], str]]]]:
    """Yields each "= heading" with the "tags | text" lines under it."""
    for path in sorted((EXAMPLES / folder).glob("*.txt")):
        for block in ("\n" + path.read_text("utf-8")).split("\n= ")[1:]:
            heading, *lines = filter(None, block.splitlines())
            pairs = [line.split(" | ", 1) for line in lines]
            yield heading, [(set(tags.split()) - {"-"}, text) for tags, text in pairs]


def mails(*, held_out: bool) -> list[Mail]:
    """The mails that are tagged sentence by sentence. Each is headed by its trade."""
    found = []
    for trade, lines in _blocks("mails"):
        if is_held_out(trade) == held_out:
            of_mail = set().union(*(tags for tags, _ in lines))
            found.append([_sentence(text, tags, of_mail) for tags, text in lines])
    return found


def _sentence(text: str, tags: set[str], of_mail: set[str]) -> Part:
    if tags & _FRAMES:
        return Part(text, frozenset({"frame"}), frozenset({"thanks"}))
    labels, unknown = set(tags), set()
    if not tags & WORKERS and tags - {"thanks", "solved"}:
        unknown |= of_mail & WORKERS
    if "subject" in tags:
        unknown |= ACTS | {"wants"} | (of_mail & (WORKERS | CATEGORIES | KINDS))
        unknown |= {"sensitive"} if of_mail & CATEGORIES else set()
    if tags & CATEGORIES:
        labels.add("sensitive")
        unknown |= WORKERS | {"wants", "new"}
    if "spam" in tags:
        labels.add("novel")
        unknown |= ACTS | {"wants"}
    if "vague" in tags:
        unknown |= WORKERS
    if tags & _WANTING:
        labels.add("wants")
    elif tags & {"tried", "maybe", "dont"}:
        unknown.add("wants")
    return Part(text, frozenset(labels), frozenset(unknown - labels))


def procedures(*, held_out: bool) -> list[Procedure]:
    """Each is headed by its form, which is order, question or report, and by its name."""
    found = []
    for heading, lines in _blocks("requests"):
        form, name = heading.split(": ")
        if is_held_out(name) != held_out:
            continue
        by_tag: dict[str, list[Part]] = {}
        for (tag,), text in lines:
            by_tag.setdefault(tag, []).append(_request(text, tag, form, name))
        found.append(Procedure(name, by_tag.pop("example"), by_tag))
    return found


def _request(text: str, tag: str, form: str, name: str) -> Part:
    unknown = WORKERS | CATEGORIES | {"sensitive", "novel", "human", "vague", "new"}
    if tag in ("example", "yes") and form == "order":
        return Part(text, frozenset({"wants", "do"}), unknown | {"problem", "did", "tried"}, name)
    if tag in ("example", "yes"):
        return Part(text, frozenset({"wants"}), unknown | {"do", "ask", "problem", "did", "tried"}, name)
    if tag == "other":
        return Part(text, frozenset(), unknown | {"wants", "do", "ask", "problem", "did"})
    if tag == "ask":
        return Part(text, frozenset({"ask", "wants"}), unknown)
    return Part(text, frozenset({tag}), unknown | {"wants", "thanks", "solved", "problem"})
