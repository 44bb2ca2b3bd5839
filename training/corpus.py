"""The network's training mails: the sources as they are, and mails composed afresh from them."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

from training import sources
from training.labels import ACTS, CATEGORIES, LABELS, WORKERS, Mail, Part, merged
from training.sources import Procedure

PUBLIC_PER_EPOCH = 1500
COMPOSED_PER_EPOCH = 1900
SPLICED_PER_EPOCH = 350
PROCEDURES_PER_CONTRAST = 3

_WORKERS = sorted(WORKERS)
# The public rows are mostly billing and far-off questions; these shares even that out.
_PUBLIC_SHARES = {"billing": 0.29, "account": 0.17, "technical": 0.1, "sensitive": 0.22, "novel": 0.14, "multi": 0.08}
_GREETINGS = ("Hi,", "Hello,", "Hello there,", "Dear Sir or Madam,", "Hi team,", "Good afternoon,", "Hey,", "Hi all,")
_LINKS = (
    *("Also,", "Separately,", "By the way,", "And", "Secondly,", "Another question:", "Oh, and", "Next,", "Finally,"),
    *("While I'm writing,", "Unrelated, but", "P.S.", "One other thing:", "In addition,", "For what it's worth,"),
)
_JOINS = (", and ", ", but ", "; ", " ", " - ", ", also ", ", ")


@dataclass(frozen=True)
class Contrast:
    """Mails, and for a few procedures the examples that those mails are to be told from or matched with."""

    mails: list[Mail]
    examples: dict[str, list[Part]]


def _kind(part: Part) -> str:
    for label in ("foreign", "sensitive", "novel", "human"):
        if label in part.labels:
            return label
    workers = part.labels & WORKERS
    return "multi" if len(workers) > 1 else min(workers, default="neutral")


def _by_kind(parts: list[Part]) -> dict[str, list[Part]]:
    grouped: dict[str, list[Part]] = {}
    for part in parts:
        grouped.setdefault(_kind(part), []).append(part)
    return grouped


def _with(part: Part, label: str) -> Part:
    return replace(part, labels=part.labels | {label}, unknown=part.unknown - {label})


def _foreign(part: Part) -> Part:
    """Nothing is taught of another language but that it is one, and whose work it looks like."""
    labels = (part.labels - CATEGORIES - {"sensitive"}) | {"foreign"}
    return Part(part.text, labels, part.unknown | (part.labels - labels))


class Corpus:
    def __init__(self, public: Path, seed: int) -> None:
        self._rng = random.Random(seed)
        self._posts = sources.lines_under("posts")
        self.own = sources.lines_under(".") + self._posts + list(map(_foreign, sources.lines_under("foreign")))
        self.mails = sources.mails(held_out=False)
        self.procedures = sources.procedures(held_out=False)
        self._own, self._public = _by_kind(self.own), _by_kind(sources.public_rows(public, held_out=False))
        self._subjects = _by_kind(sources.lines_in(sources.EXAMPLES / "frames/subjects.tsv"))
        signatures = sources.lines_in(sources.EXAMPLES / "frames/signatures.tsv")
        self._endings = [Part(part.text, frozenset({"frame"}), ACTS) for part in signatures]
        self._endings += [mail[-1] for mail in self.mails if "frame" in mail[-1].labels]
        self._routine_mails = [mail for mail in self.mails if _is_routine(mail)]
        self._asides = [part for mail in self._routine_mails for part in mail if not part.labels]

    def epoch(self) -> list[Mail]:
        """Every tagged mail, most own lines, a sample of the public rows, and mails composed afresh."""
        rng = self._rng
        lines = [part for part in self.own if "sensitive" in part.labels or rng.random() < 0.7]
        for kind, share in _PUBLIC_SHARES.items():
            lines += rng.sample(self._public[kind], round(share * PUBLIC_PER_EPOCH))
        short = [mail for mail in self.mails if len(mail) <= 3]
        return [
            *([self._mistyped(part)] for part in lines),
            *map(self._varied, self.mails + short),
            *(self._spliced() for _ in range(SPLICED_PER_EPOCH)),
            *(self._framed(self._asks()) for _ in range(COMPOSED_PER_EPOCH)),
        ]

    def contrasts(self) -> list[Contrast]:
        """Every line of every procedure once, half a procedure at a time."""
        halves = []
        for procedure in self.procedures:
            lines = [part for parts in procedure.lines.values() for part in parts]
            self._rng.shuffle(lines)
            count = round(len(lines) / 14)
            halves += [(procedure, lines[start::count]) for start in range(count)]
        self._rng.shuffle(halves)
        contrasts = []
        for start in range(0, len(halves), PROCEDURES_PER_CONTRAST):
            chosen = halves[start : start + PROCEDURES_PER_CONTRAST]
            mails = [self._around(line, procedure) for procedure, lines in chosen for line in lines]
            contrasts.append(Contrast(mails, {procedure.name: self._examples(procedure) for procedure, _ in chosen}))
        return contrasts

    def _examples(self, procedure: Procedure) -> list[Part]:
        pool = procedure.examples + self._rng.sample(procedure.lines["yes"], 1)
        return self._rng.sample(pool, self._rng.choice((2, 3, 3)))

    def _around(self, line: Part, procedure: Procedure) -> Mail:
        """The line alone, or as one sentence of a short mail."""
        rng = self._rng
        mail = [self._mistyped(line)]
        if rng.random() < 0.35:
            aside = rng.choice(procedure.lines["other"] if rng.random() < 0.3 else self._asides)
            mail.insert(rng.randint(0, 1), replace(aside, unknown=line.unknown | aside.unknown))
        if rng.random() < 0.3:
            # A subject names the matter whether or not the mail asks for it.
            title = procedure.name if rng.random() < 0.6 else rng.choice(self._subjects["neutral"]).text
            mail.insert(0, Part(title, frozenset({"subject"}), frozenset(LABELS) - {"subject", "frame", "spam"}))
        return mail

    def _varied(self, mail: Mail) -> Mail:
        """The mail with some of its frame left off, or with another's ending."""
        rng = self._rng
        kept = [part for part in mail if not part.labels & {"frame", "subject"} or rng.random() < 0.75] or mail
        if rng.random() < 0.1:
            kept = [*kept, rng.choice(self._endings)]
        return list(map(self._mistyped, kept))

    def _spliced(self) -> Mail:
        """A routine mail with something sensitive, or another ask, buried in it."""
        rng = self._rng
        mail = self._varied(rng.choice(self._routine_mails))
        asking = [at for at, part in enumerate(mail) if "wants" in part.labels]
        if rng.random() < 0.55:
            mail.insert(rng.choice(asking) + 1, self._pick("sensitive", public_share=0.2))
        else:
            mail.insert(asking[-1] + 1, _with(self._linked(self._routine(1)[0]), "new"))
        return mail

    def _pick(self, kind: str, public_share: float = 0.0) -> Part:
        source = self._public if self._rng.random() < public_share else self._own
        return self._rng.choice(source[kind])

    def _routine(self, count: int) -> list[Part]:
        rng = self._rng
        kinds = rng.sample(_WORKERS, count) if rng.random() < 0.8 else rng.choices(_WORKERS, k=count)
        return [self._pick(kind, public_share=0.35) for kind in kinds]

    def _asks(self) -> list[Part]:
        rng, dice = self._rng, self._rng.random()
        if dice < 0.2:
            return [self._pick("sensitive", public_share=0.25), *self._routine(rng.choice((0, 1, 1, 2)))]
        if dice < 0.26:
            return [self._pick("novel")]
        if dice < 0.29:
            return [self._pick("human"), *self._routine(rng.randint(0, 1))]
        if dice < 0.30:
            return [self._pick("neutral")]
        if dice < 0.36:
            return [self._pick("multi")]
        if dice < 0.40:
            return [self._pick("foreign"), self._pick("foreign")]
        if dice < 0.50:
            # A few words on another matter are easily lost beside a long post.
            post = rng.choice(self._posts)
            other = rng.choice([kind for kind in _WORKERS if kind not in post.labels])
            return [post, min((self._pick(other, public_share=0.5) for _ in range(3)), key=lambda part: len(part.text))]
        return self._routine(rng.choice((1, 1, 1, 2, 2, 2, 2, 2, 3)))

    def _framed(self, asks: list[Part]) -> Mail:
        """The asks as people send them: among asides, run together, under a subject and above a signature."""
        rng = self._rng
        parts = asks + [self._pick("neutral") for _ in range(rng.choice((0, 0, 0, 1, 1, 2)))]
        rng.shuffle(parts)
        mail = [self._mistyped(parts[0])]
        for part in map(self._mistyped, parts[1:]):
            if rng.random() < 0.15:
                joined = merged([replace(mail[-1], text=mail[-1].text.rstrip(".?!")), part], rng.choice(_JOINS))
                mail[-1] = replace(joined, unknown=joined.unknown | ({"new"} - joined.labels))
            elif part.labels & WORKERS and merged(mail).labels & WORKERS:
                mail.append(_with(self._linked(part), "new"))
            else:
                mail.append(self._linked(part))
        if rng.random() < 0.3:
            mail.insert(0, Part(rng.choice(_GREETINGS), frozenset({"frame"})))
        if rng.random() < 0.4:
            subject = rng.choice(self._subjects.get(_kind(rng.choice(asks)), []) + self._subjects["neutral"])
            mail.insert(0, Part(subject.text, frozenset({"subject"}), subject.labels | ACTS | {"wants"}))
        if rng.random() < 0.2:
            mail.append(rng.choice(self._endings))
        return mail

    def _linked(self, part: Part) -> Part:
        if self._rng.random() < 0.3:
            return replace(part, text=f"{self._rng.choice(_LINKS)} {part.text}")
        return part

    def _mistyped(self, part: Part) -> Part:
        dice, at = self._rng.random(), self._rng.randrange(len(part.text))
        if dice < 0.1 and len(part.text) > 20:
            return replace(part, text=part.text[:at] + part.text[at + 1 :])
        if dice < 0.22:
            return replace(part, text=part.text.rstrip(".?!").replace("'", ""))
        return part


def _is_routine(mail: Mail) -> bool:
    labels = merged(mail).labels
    return "wants" in labels and bool(labels & WORKERS) and not labels & {"sensitive", "novel", "vague"}
