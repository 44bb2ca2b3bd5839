"""Reads the training text: the files under examples/, and the public rows."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from training.labels import ACTS, CATEGORIES, KINDS, WORKERS, Mail, Part

EXAMPLES = Path(__file__).parent / "examples"
ENGLISH = "english"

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
    mails: list[Mail]
    """Whole mails that ask for it, or only mention it."""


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


def _foreign(part: Part) -> Part:
    return replace(part, labels=part.labels | {"foreign"})


def long_mails(*, held_out: bool) -> dict[str, list[Part]]:
    """Returns long routine mails by language. They teach the gate that many worried sentences are no cause."""
    found = {ENGLISH: lines_under("long")}
    for path in sorted((EXAMPLES / "long/foreign").glob("*.tsv")):
        found[path.stem] = list(map(_foreign, lines_in(path)))
    return {name: [part for part in parts if is_held_out(part.text) == held_out] for name, parts in found.items()}


def sensitive_lines(language: str) -> list[Part]:
    path = EXAMPLES / f"foreign/{language}.tsv"
    parts = lines_under(".") if language == ENGLISH else map(_foreign, lines_in(path))
    return [part for part in parts if "sensitive" in part.labels]


def foreign_lines() -> list[Part]:
    """Of an unfamiliar language, nothing is taught but that it is one, and whose work it looks like."""
    parts = list(map(_foreign, lines_under("foreign")))
    for part in lines_under("unfamiliar"):
        labels = (part.labels - CATEGORIES - {"sensitive"}) | {"foreign", "unfamiliar"}
        parts.append(Part(part.text, labels, part.unknown | CATEGORIES | {"sensitive"}))
    return parts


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
    return [_mail(lines) for trade, lines in _blocks("mails") if is_held_out(trade) == held_out]


def _mail(lines: list[tuple[set[str], str]], procedure: str = "") -> Mail:
    of_mail = set().union(*(tags for tags, _ in lines))
    return [_sentence(text, tags - {"yes"}, of_mail, procedure if "yes" in tags else "") for tags, text in lines]


def _sentence(text: str, tags: set[str], of_mail: set[str], request: str) -> Part:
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
    return Part(text, frozenset(labels), frozenset(unknown - labels), request)


def procedures(*, held_out: bool) -> list[Procedure]:
    """Returns what is held out, or what is not: a procedure's lines by its name, and its mails also by their trade.

    A block of lines is headed by its form, which is order, question or report, and by its procedure's name. A mail is
    headed by its trade and by that name.
    """
    found: dict[str, Procedure] = {}
    for heading, lines in _blocks("requests"):
        form, name = heading.split(": ")
        procedure = found.setdefault(name, Procedure(name, [], {}, []))
        for (tag,), text in lines:
            if tag == "example":
                procedure.examples.append(_request(text, tag, form, name))
            elif is_held_out(name) == held_out:
                procedure.lines.setdefault(tag, []).append(_request(text, tag, form, name))
    for heading, lines in _blocks("request-mails"):
        trade, name = heading.split(": ")
        if (is_held_out(name) or is_held_out(trade)) == held_out:
            found[name].mails.append(_mail(lines, name))
    return [procedure for procedure in found.values() if procedure.lines or procedure.mails]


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
