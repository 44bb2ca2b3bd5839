"""The router's training mails: the project's own examples, public data, and mails composed from both."""

import json
import random
from dataclasses import dataclass, replace
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"
WORKERS = ("billing", "technical", "account")
CATEGORIES = ("security", "legal", "harassment", "privacy", "self_harm")
LABELS = (*WORKERS, "novel", "human", "foreign", "sensitive", *CATEGORIES)

PUBLIC_PER_EPOCH = 1900
COMPOSED_PER_EPOCH = 3200

_FILE_LABELS = {"asks-for-human": "human", "self-harm": "self_harm", "neutral": "none"}
_GREETINGS = ("Hi,", "Hello,", "Hello there,", "Dear Sir or Madam,", "Hi team,", "Good afternoon,", "Hey,", "Hi all,")
_LINKS = (
    *("Also,", "Separately,", "By the way,", "And", "Secondly,", "Another question:", "Oh, and", "Next,", "Finally,"),
    *("While I'm writing,", "Unrelated, but", "P.S.", "One other thing:", "In addition,", "For what it's worth,"),
)
_JOINS = (", and ", ", but ", "; ", " ", " - ", ", also ", ", ")


@dataclass(frozen=True)
class Part:
    """A stretch of a mail. Each of its labels is true of at least one of its sentences, and no other is true of any."""

    text: str
    labels: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    """Labels that the part says nothing about; they carry no loss."""


Mail = list[Part]


def merged(parts: list[Part], joint: str = " ") -> Part:
    labels = frozenset().union(*(part.labels for part in parts))
    unknown = frozenset().union(*(part.unknown for part in parts)) - labels
    return Part(joint.join(part.text for part in parts), labels, unknown)


def _part(text: str, names: str) -> Part:
    labels = frozenset(names.split(",")) - {"none"}
    if strange := labels - set(LABELS):
        raise ValueError(f"There is no label called {min(strange)}: {text}")
    text = text.replace(" | ", "\n\n")
    if labels & set(CATEGORIES):
        return Part(text, labels | {"sensitive"}, frozenset(WORKERS))
    return Part(text, labels)


def _read(path: Path) -> list[Part]:
    """A .txt file is named after its label; a .tsv line is labels, a tab, and the text. " | " starts a paragraph."""
    lines = filter(None, path.read_text("utf-8").splitlines())
    if path.suffix == ".txt":
        return [_part(line, _FILE_LABELS.get(path.stem, path.stem)) for line in lines]
    return [_part(text, names) for names, text in (line.split("\t", 1) for line in lines)]


def _folder(name: str) -> list[Part]:
    return [part for path in sorted((EXAMPLES / name).glob("*.t*")) for part in _read(path)]


def _public(ticket: dict) -> Part:
    text = f"{ticket['subject']}\n\n{ticket['body']}".strip()
    if ticket["escalate"] == "sensitive":
        return Part(text, frozenset({"sensitive"}), frozenset(WORKERS + CATEGORIES))
    return Part(text, frozenset(ticket["workers"] or ["novel"]))


def _kind(part: Part) -> str:
    for label in ("foreign", "sensitive", "novel", "human"):
        if label in part.labels:
            return label
    return "multi" if len(part.labels) > 1 else min(part.labels, default="neutral")


def _by_kind(parts: list[Part]) -> dict[str, list[Part]]:
    return {kind: [part for part in parts if _kind(part) == kind] for kind in sorted(set(map(_kind, parts)))}


class Corpus:
    def __init__(self, public: Path, seed: int) -> None:
        self._rng = random.Random(seed)
        foreign = [replace(part, labels=part.labels | {"foreign"}) for part in _folder("foreign")]
        self._posts = _folder("posts")
        self.own = _folder(".") + self._posts + foreign
        self.public = [_public(json.loads(line)) for line in public.read_text("utf-8").splitlines()]
        self._own, self._public = _by_kind(self.own), _by_kind(self.public)
        self._subjects = _by_kind(_read(EXAMPLES / "frames/subjects.tsv"))
        self._signatures = _read(EXAMPLES / "frames/signatures.tsv")

    def epoch(self) -> list[Mail]:
        """Every own example, a sample of the public rows, and mails composed afresh."""
        # The public rows are mostly billing and far-off questions; these shares even that out.
        shares = {"billing": 0.3, "account": 0.17, "technical": 0.1, "sensitive": 0.2, "novel": 0.15, "multi": 0.08}
        public = [
            part
            for kind, share in shares.items()
            for part in self._rng.sample(self._public[kind], round(share * PUBLIC_PER_EPOCH))
        ]
        alone = [[self._mistyped(part)] for part in self.own + self._own["foreign"] + public]
        return alone + [self._framed(self._asks()) for _ in range(COMPOSED_PER_EPOCH)]

    def _pick(self, kind: str, public_share: float = 0.0) -> Part:
        source = self._public if self._rng.random() < public_share else self._own
        return self._rng.choice(source[kind])

    def _routine(self, count: int) -> list[Part]:
        kinds = self._rng.sample(WORKERS, count) if self._rng.random() < 0.8 else self._rng.choices(WORKERS, k=count)
        return [self._pick(kind, public_share=0.3) for kind in kinds]

    def _asks(self) -> list[Part]:
        rng, dice = self._rng, self._rng.random()
        if dice < 0.22:
            return [self._pick("sensitive", public_share=0.15), *self._routine(rng.choice((0, 1, 1, 2)))]
        if dice < 0.29:
            return [self._pick("novel")]
        if dice < 0.32:
            return [self._pick("human"), *self._routine(rng.randint(0, 1))]
        if dice < 0.34:
            return [self._pick("neutral")]
        if dice < 0.40:
            return [self._pick("multi")]
        if dice < 0.43:
            return [self._pick("foreign"), self._pick("foreign")]
        if dice < 0.51:
            # A few words on another matter are easily lost beside a long post.
            post = rng.choice(self._posts)
            other = rng.choice([kind for kind in WORKERS if kind not in post.labels])
            return [post, min((self._pick(other, public_share=0.5) for _ in range(3)), key=lambda part: len(part.text))]
        return self._routine(rng.choice((1, 1, 1, 1, 2, 2, 2, 2, 3)))

    def _framed(self, asks: list[Part]) -> Mail:
        """The asks as people send them: among asides, run together, under a subject and above a signature."""
        rng = self._rng
        parts = asks + [self._pick("neutral") for _ in range(rng.choice((0, 0, 1, 1, 2, 3)))]
        rng.shuffle(parts)
        mail = [self._mistyped(parts[0])]
        for part in map(self._mistyped, parts[1:]):
            dice = rng.random()
            if dice < 0.15:
                mail[-1] = merged([replace(mail[-1], text=mail[-1].text.rstrip(".?!")), part], rng.choice(_JOINS))
            else:
                mail.append(replace(part, text=f"{rng.choice(_LINKS)} {part.text}") if dice < 0.35 else part)
        if rng.random() < 0.3:
            mail.insert(0, Part(rng.choice(_GREETINGS)))
        if rng.random() < 0.4:
            subject = rng.choice(self._subjects.get(_kind(rng.choice(asks)), []) + self._subjects["neutral"])
            mail.insert(0, Part(subject.text, unknown=subject.labels))
        if rng.random() < 0.2:
            mail.append(rng.choice(self._signatures))
        return mail

    def _mistyped(self, part: Part) -> Part:
        dice, at = self._rng.random(), self._rng.randrange(len(part.text))
        if dice < 0.1 and len(part.text) > 20:
            return replace(part, text=part.text[:at] + part.text[at + 1 :])
        if dice < 0.25:
            return replace(part, text=part.text.rstrip(".?!").replace("'", ""))
        return part
