"""Cuts an article's blocks into passages: the parts that search finds and that a reply can quote."""

import re
from dataclasses import dataclass, field
from itertools import islice

from agents.language.words import sentences
from agents.tools.help_centre.blocks import Block, without_empty_promises
from tickets.models import Model

# In characters. A section stays whole up to the first, and is otherwise cut into passages of about the second.
_WHOLE = 1200
_COMFORTABLE = 800
_PARAGRAPH = 400
# A run of steps stays whole up to this length, and so does a list or a listing with its introduction.
_LONGEST = 4000
_ITEM = re.compile(r"\n(?=- |\d+\. )")
_STEP = re.compile(r"(?:step \d+\b|\d+[.)] )", re.I)
_ANNOUNCES = re.compile(r":$|\b(?:below|following|these steps|as follows)\b[^.]{0,100}\.?$", re.I)
_PROMISES = re.compile(
    r":$|\b(?:(?:steps|instructions|options|sections?|examples?|guides?|table|list|see|listed|described) below"
    r"|(?:follow|use|try|take|complete) (?:these|the following) (?:steps|instructions))[^.]{0,60}\.?$",
    re.I,
)
_REFERS_BACK = re.compile(
    r"(?:this|that|these|those|it|they|then|next|finally|once|after(?:wards)?|now|otherwise|however|alternatively|or)\b"
    r"|.{0,200}\b(?:above\b(?! \d)|previous step)",
    re.I,
)
_NAVIGATION = re.compile(
    r"related(?: \w+)?|see also|(?:table of )?contents|(?:in|on) this (?:article|page)|further reading|learn more"
    r"|next steps?|what['’]s next\??",
    re.I,
)


class Passage(Model):
    heading: str
    """The headings above it, joined by " › ". Empty for the text right under the title."""
    text: str


@dataclass
class _Section:
    headings: list[str]
    blocks: list[Block] = field(default_factory=list)
    stays_whole: bool = False


def passages(body: list[Block]) -> list[Passage]:
    found = []
    sections = _cut_at_labels(_sections(without_empty_promises(body)))
    for section in _with_announced_parts(_with_steps_joined(sections)):
        for text in _texts(section):
            found.append(Passage(heading=" › ".join(section.headings), text=text))
    return found


def _sections(body: list[Block]) -> list[_Section]:
    sections = [_Section([])]
    above: list[Block] = []
    outside_folds: list[list[Block]] = []
    for block in body:
        if block.kind == "unfold":
            above = outside_folds.pop()
        elif block.kind in ("heading", "fold"):
            if block.kind == "fold":
                outside_folds.append(above)
            if block.level:
                above = [heading for heading in above if heading.level < block.level]
            above = [*above, block]
        else:
            sections[-1].blocks.append(block)
            continue
        headings = [heading.text for heading in above if heading.text]
        if headings != sections[-1].headings:
            sections.append(_Section(headings))
    return sections


def _cut_at_labels(sections: list[_Section]) -> list[_Section]:
    """In a section that is too long to send whole, lines in bold serve as headings."""
    cut = []
    for section in sections:
        is_cut = _length(section.blocks) > _WHOLE and sum(block.level > 0 for block in section.blocks) > 1
        cut.append(_Section(section.headings))
        for block in section.blocks:
            if is_cut and block.level:
                cut.append(_Section([*section.headings, block.text.removesuffix(":")]))
            else:
                cut[-1].blocks.append(block)
    return cut


def _with_steps_joined(sections: list[_Section]) -> list[_Section]:
    """Makes one section of "Step 1", "Step 2" and so on, with the text that leads up to them."""
    joined: list[_Section] = []
    position = 0
    while position < len(sections):
        run = _run_of_steps(sections, position)
        if not run:
            joined.append(sections[position])
            position += 1
            continue
        parent = run[0].headings[:-1]
        steps = _Section(parent, stays_whole=True)
        if joined and joined[-1].headings == parent and _length(joined[-1].blocks) < _PARAGRAPH:
            steps.blocks = joined.pop().blocks
        for step in run:
            steps.blocks += [Block("text", step.headings[-1]), *step.blocks]
        joined.append(steps)
        position += len(run)
    return joined


def _with_announced_parts(sections: list[_Section]) -> list[_Section]:
    """Gives a section that ends by announcing its subsections a copy of them, if they are short."""
    for position, section in enumerate(sections):
        if not (section.blocks and section.blocks[-1].kind == "text" and _ANNOUNCES.search(section.blocks[-1].text)):
            continue
        depth = len(section.headings)
        parts = []
        for part in islice(sections, position + 1, None):
            if part.headings[:depth] != section.headings or len(part.headings) == depth:
                break
            parts += [Block("text", part.headings[-1].rstrip(":") + ":"), *part.blocks]
        if parts and _length(section.blocks + parts) <= _WHOLE * 1.5:
            section.blocks += parts
            section.stays_whole = True
    return sections


def _run_of_steps(sections: list[_Section], start: int) -> list[_Section]:
    """Returns the sections under numbered headings that begin here, if they can be sent as one."""
    first = sections[start].headings
    if not first or not re.match(r"(?:step )?1\b", first[-1], re.I):
        return []
    run = []
    depth = len(first) - 1
    for section in sections[start:]:
        name = "".join(section.headings[depth : depth + 1])
        # Numbered questions are a FAQ.
        if section.headings[:depth] != first[:depth] or not _STEP.match(name) or name.endswith("?"):
            break
        run.append(section)
    return run if len(run) > 1 and sum(_length(section.blocks) for section in run) <= _LONGEST else []


def _length(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def _is_links(block: Block) -> bool:
    return block.link_length > 0.7 * len(re.sub(r"(?m)^ *(?:-|\d+\.) ", "", block.text))


def _texts(section: _Section) -> list[str]:
    if section.headings and _NAVIGATION.fullmatch(section.headings[-1]) and any(b.link_length for b in section.blocks):
        return []
    kept: list[Block] = []
    for block in section.blocks:
        if _is_links(block):
            _drop_announcement(kept)
        else:
            kept.append(block)
    _drop_announcement(kept)
    texts: list[str] = []
    is_whole = section.stays_whole or _length(kept) <= _WHOLE
    for unit in _units(kept):
        if texts and (is_whole or len(texts[-1]) + len(unit) <= _COMFORTABLE):
            texts[-1] += f"\n\n{unit}"
        else:
            texts.append(unit)
    return [text for text in texts if not (text.endswith("?") and len(sentences(text)) == 1)]


def _drop_announcement(blocks: list[Block]) -> None:
    """Removes a last sentence that announces something, since nothing follows it."""
    while blocks and blocks[-1].kind == "text" and _PROMISES.search(blocks[-1].text):
        text = blocks.pop().text
        last = "".join(sentences(text)[-1:])
        if last and text.endswith(last) and (rest := text.removesuffix(last).strip()):
            blocks.append(Block("text", rest))
            return


def _units(blocks: list[Block]) -> list[str]:
    """Returns the runs of blocks that make no sense apart, such as steps with their introduction and their code."""
    units: list[str] = []
    last_step = max((n for n, block in enumerate(blocks) if _STEP.match(block.text)), default=-1)
    in_steps = False
    for number, block in enumerate(blocks):
        for count, piece in enumerate(_pieces(block)):
            if not units or count:
                limit = 0
            elif block.kind != "text" or (in_steps and number <= last_step) or _ANNOUNCES.search(units[-1][-200:]):
                limit = _LONGEST
            else:
                limit = _WHOLE * 2 if _REFERS_BACK.match(piece) else 0
            if limit and (len(units[-1]) + len(piece) <= limit or len(units[-1]) < _PARAGRAPH):
                units[-1] += f"\n\n{piece}"
            else:
                units.append(piece)
        in_steps = in_steps or bool(_STEP.match(block.text))
    return units


def _pieces(block: Block) -> list[str]:
    """A wall of text becomes paragraphs, and an endless list or listing several."""
    if block.kind == "code":
        return _packed(block.text.split("\n"), "\n", _LONGEST)
    if block.kind == "list":
        return _packed(_ITEM.split(block.text), "\n", _LONGEST if block.text[0].isdigit() else _WHOLE * 2)
    if len(block.text) <= _PARAGRAPH * 1.5:
        return [block.text]
    lines = []
    for line in block.text.split("\n"):
        lines += _packed(sentences(line), " ", _PARAGRAPH)
    return _packed(lines, "\n", _PARAGRAPH)


def _packed(units: list[str], joint: str, limit: int) -> list[str]:
    packs: list[str] = []
    for unit in units:
        if packs and (len(packs[-1]) + len(unit) < limit or (packs[-1].endswith(":") and len(packs[-1]) < limit * 2)):
            packs[-1] += joint + unit
        else:
            packs.append(unit)
    return packs
