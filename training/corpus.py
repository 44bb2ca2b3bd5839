"""The network's training mails: the sources as they are, and mails composed afresh from them."""

import random
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from training import sources
from training.labels import ACTS, LABELS, WORKERS, Mail, Part, merged
from training.sources import Procedure

PUBLIC_PER_EPOCH = 2600
COMPOSED_PER_EPOCH = 2700
SPLICED_PER_EPOCH = 500
RUN_ONS = 400
RAMBLING = 350

_WORKERS = sorted(WORKERS)
# The public rows are mostly billing and far-off questions; these shares even that out.
_PUBLIC_SHARES = {"billing": 0.27, "account": 0.15, "technical": 0.08, "sensitive": 0.24, "novel": 0.1, "multi": 0.16}
# A wrong match costs most where the desk itself can carry the action out.
_REPEATS = {"refund a payment": 3, "cancel a subscription": 3}
_GREETINGS = ("Hi,", "Hello,", "Hello there,", "Dear Sir or Madam,", "Hi team,", "Good afternoon,", "Hey,", "Hi all,")
_LINKS = (
    *("Also,", "Separately,", "By the way,", "And", "Secondly,", "Another question:", "Oh, and", "Next,", "Finally,"),
    *("While I'm writing,", "Unrelated, but", "P.S.", "One other thing:", "In addition,", "For what it's worth,"),
)
# How people run two sentences together: what ends the first, and what opens the second.
_JOINTS = ((",", "and"), ("", "and"), (",", "but"), (";", ""), ("", ""), (" -", ""), (",", ""))
_JOINTS_OF_MATTERS = (*_JOINTS, (",", "and"), ("", "and"), (",", "also"), ("", "and also"), (",", "plus"))


@dataclass(frozen=True)
class Contrast:
    """A procedure's examples, and some mails that ask for it or only come near."""

    name: str
    examples: list[Part]
    mails: list[Mail]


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


def _as_new(part: Part) -> Part:
    return replace(part, labels=part.labels | {"new"}, unknown=part.unknown - {"new"})


def _body(mail: Mail) -> Mail:
    return [part for part in mail if not part.labels & {"frame", "subject"}]


def _is_routine(mail: Mail) -> bool:
    labels = merged(mail).labels
    return "wants" in labels and bool(labels & WORKERS) and not labels & {"sensitive", "novel", "vague", "thanks"}


def _telling_sentences(mails: list[Mail]) -> list[Part]:
    """Returns the sentences that can stand in another mail: each is all that makes its own sensitive, or a worker's."""
    found = []
    for mail in mails:
        for label in ("sensitive",) if "sensitive" in merged(mail).labels else _WORKERS:
            telling = [part for part in _body(mail) if label in part.labels]
            if len(telling) == 1 and telling[0].labels & {"sensitive", "wants"}:
                found += telling
    return [part for part in found if not part.labels & {"new", "vague"}]


def _as_post(mail: Mail) -> Part:
    post = merged(_body(mail))
    return Part(post.text, post.labels - {"new"}, post.unknown | (post.labels & {"new"}))


class Corpus:
    def __init__(self, public: Path, seed: int) -> None:
        self._rng = random.Random(seed)
        self._posts = sources.lines_under("posts")
        self.own = sources.lines_under(".") + self._posts + sources.foreign_lines()
        self.mails = sources.mails(held_out=False)
        self.procedures = sources.procedures(held_out=False)
        self._own = _by_kind(self.own + _telling_sentences(self.mails))
        self._public = _by_kind(sources.public_rows(public, held_out=False))
        self._subjects = _by_kind(sources.lines_in(sources.EXAMPLES / "frames/subjects.tsv"))
        signatures = sources.lines_in(sources.EXAMPLES / "frames/signatures.tsv")
        self._endings = [Part(part.text, frozenset({"frame"}), ACTS) for part in signatures]
        self._endings += [mail[-1] for mail in self.mails if "frame" in mail[-1].labels]
        self._routine_mails = [mail for mail in self.mails if _is_routine(mail)]
        self._asides = [part for mail in self._routine_mails for part in mail if part.labels <= {"did"}]

    def epoch(self) -> list[Mail]:
        """Returns every tagged mail, most own lines, a sample of the public rows, and mails composed afresh."""
        rng = self._rng
        lines = [part for part in self.own if "sensitive" in part.labels or rng.random() < 0.7]
        for kind, share in _PUBLIC_SHARES.items():
            lines += rng.sample(self._public[kind], round(share * PUBLIC_PER_EPOCH))
        return [
            *([self._mistyped(part)] for part in lines),
            *map(self._varied, self.mails),
            *(self._spliced() for _ in range(SPLICED_PER_EPOCH)),
            *(self._framed(self._asks()) for _ in range(COMPOSED_PER_EPOCH)),
        ]

    def rare_mails(self) -> list[Mail]:
        """Returns what an epoch lacks: long, brief and routine foreign mail, and two matters in one sentence."""
        brief = [mail for mail in self.mails if merged(mail).labels & {"thanks", "solved", "vague"} and len(mail) <= 3]
        run_ons = []
        for _ in range(RUN_ONS):
            first, second = (self._pick_short(kind) for kind in self._rng.sample(_WORKERS, 2))
            run_ons.append(self._run_together(first, _as_new(second)))
        long = [*self._long_mails(), *self._long_mails(), *(self._rambling() for _ in range(RAMBLING))]
        foreign = [[part] for part in self._own["foreign"] if "sensitive" not in part.labels]
        return [*long, *map(self._varied, brief + brief + foreign), *run_ons]

    def _rambling(self) -> Mail:
        """Returns one ask among many asides, half of the time with something sensitive among them."""
        rng = self._rng
        mail = [*self._routine(1), *(self._pick("neutral") for _ in range(rng.randint(2, 7)))]
        mail += rng.sample(self._asides, rng.randint(1, 5))
        if rng.random() < 0.5:
            mail.append(self._pick("sensitive", public_share=0.15))
        rng.shuffle(mail)
        return mail

    def _long_mails(self) -> list[Mail]:
        """Returns each long mail once. One in five has something sensitive added, in its own language."""
        rng, mails = self._rng, []
        for language, parts in sources.long_mails(held_out=False).items():
            sensitive = sources.sensitive_lines(language)
            for part in map(self._mistyped, parts):
                mails.append(rng.sample([part, rng.choice(sensitive)], 2) if rng.random() < 0.2 else [part])
        return mails

    def contrasts(self, procedures: int, mails_each: int) -> list[list[Contrast]]:
        """Returns every line and mail of every procedure, in groups that are told apart from each other."""
        rng, contrasts = self._rng, []
        for procedure in self.procedures:
            lines = [line for tagged in procedure.lines.values() for line in tagged]
            mails = [self._around(line, procedure) for line in lines * _REPEATS.get(procedure.name, 1)]
            mails += map(self._varied, procedure.mails)
            rng.shuffle(mails)
            count = round(len(mails) / mails_each)
            for start in range(count):
                pool = procedure.examples + rng.sample(procedure.lines["yes"], 1)
                contrasts.append(Contrast(procedure.name, rng.sample(pool, rng.choice((2, 3, 3))), mails[start::count]))
        rng.shuffle(contrasts)
        return [contrasts[at : at + procedures] for at in range(0, len(contrasts), procedures)]

    def _around(self, line: Part, procedure: Procedure) -> Mail:
        """Returns the line alone, or as one sentence or clause of a short mail."""
        rng = self._rng
        mail = [self._mistyped(line)]
        if rng.random() < 0.35:
            aside = rng.choice(procedure.lines["other"] if rng.random() < 0.25 else self._asides)
            mail.insert(rng.randint(0, 1), replace(aside, unknown=line.unknown | aside.unknown))
            if rng.random() < 0.3:
                mail = [self._as_one_sentence(*mail)]
        if rng.random() < 0.2:
            # A subject names the matter whether or not the mail asks for it.
            title = procedure.name if rng.random() < 0.6 else rng.choice(self._subjects["neutral"]).text
            mail.insert(0, Part(title, frozenset({"subject"}), frozenset(LABELS) - {"subject", "frame", "spam"}))
        return mail

    def _varied(self, mail: Mail) -> Mail:
        """Returns the mail with some of its frame left off or changed, and some sentences run together."""
        rng = self._rng
        kept = [part for part in mail if not part.labels & {"frame", "subject"} or rng.random() < 0.7] or mail
        if rng.random() < 0.08:
            kept = [*kept, rng.choice(self._endings)]
        varied = [self._mistyped(kept[0])]
        for before, part in pairwise(kept):
            part = self._mistyped(part)
            if "frame" in before.labels and rng.random() < 0.5:
                # The reader ends no sentence at a single line break, so a greeting or a sign-off runs on.
                varied[-1] = replace(part, text=f"{varied[-1].text} {part.text}")
            elif len(_body([before, part])) == 2 and rng.random() < (0.25 if "new" in part.labels else 0.06):
                varied[-1:] = self._run_together(varied[-1], part)
            else:
                varied.append(part)
        return varied

    def _spliced(self) -> Mail:
        """Returns a routine mail with something sensitive, or another matter, buried in it."""
        rng, dice = self._rng, self._rng.random()
        mail = list(rng.choice(self._routine_mails))
        places = [at + 1 for at, part in enumerate(mail) if not part.labels & {"frame", "subject"}]
        if dice < 0.4:
            mail.insert(rng.choice(places), self._pick("sensitive", public_share=0.25))
        else:
            first, *rest = self._routine(1) if dice < 0.8 else _body(rng.choice(self._routine_mails))
            mail[places[-1] : places[-1]] = [_as_new(self._linked(first)), *rest]
        return self._varied(mail)

    def _pick(self, kind: str, public_share: float = 0.0) -> Part:
        source = self._public if self._rng.random() < public_share else self._own
        return self._rng.choice(source[kind])

    def _pick_short(self, kind: str, public_share: float = 0.2) -> Part:
        return min((self._pick(kind, public_share) for _ in range(3)), key=lambda part: len(part.text))

    def _routine(self, count: int) -> list[Part]:
        rng = self._rng
        kinds = rng.sample(_WORKERS, count) if rng.random() < 0.8 else rng.choices(_WORKERS, k=count)
        return [self._pick(kind, public_share=0.35) for kind in kinds]

    def _asks(self) -> list[Part]:
        rng, dice = self._rng, self._rng.random()
        if dice < 0.17:
            return [self._pick("sensitive", public_share=0.35), *self._routine(rng.choice((0, 1, 1, 2)))]
        if dice < 0.22:
            return [self._pick("novel")]
        if dice < 0.25:
            return [self._pick("human"), *self._routine(rng.randint(0, 1))]
        if dice < 0.26:
            return [self._pick("neutral")]
        if dice < 0.30:
            return [self._pick("multi")]
        if dice < 0.34:
            return [self._pick("foreign"), self._pick("foreign")]
        if dice < 0.46:
            # A few words on another matter are easily lost beside a long post.
            post = rng.choice(self._posts) if rng.random() < 0.3 else _as_post(rng.choice(self._routine_mails))
            other = rng.choice([kind for kind in _WORKERS if kind not in post.labels] or _WORKERS)
            return [post, self._pick_short(other, public_share=0.5)]
        return self._routine(rng.choice((1, 1, 2, 2, 2, 2, 2, 2, 3, 3)))

    def _framed(self, asks: list[Part]) -> Mail:
        """Returns the asks as people send them: among asides, run together, under a subject and above a signature."""
        rng = self._rng
        parts = asks + [self._pick("neutral") for _ in range(rng.choice((0, 0, 0, 0, 1, 1, 2)))]
        rng.shuffle(parts)
        mail = [self._mistyped(parts[0])]
        for part in map(self._mistyped, parts[1:]):
            if part.labels & WORKERS and merged(mail).labels & WORKERS:
                part = _as_new(part)
            if rng.random() < 0.25:
                mail[-1:] = self._run_together(mail[-1], part)
            else:
                mail.append(self._linked(part))
        if rng.random() < 0.3:
            mail.insert(0, Part(rng.choice(_GREETINGS), frozenset({"frame"})))
        if rng.random() < 0.4:
            subject = rng.choice(self._subjects.get(_kind(rng.choice(asks)), []) + self._subjects["neutral"])
            mail.insert(0, Part(subject.text, frozenset({"subject"}), subject.labels | ACTS | {"wants"}))
        if rng.random() < 0.15:
            mail.append(rng.choice(self._endings))
        return mail

    def _run_together(self, first: Part, second: Part) -> Mail:
        """Returns two parts that read as one sentence. They stay two only if the second begins another matter."""
        if "new" not in second.labels:
            return [self._as_one_sentence(first, second)]
        ending, opening = self._rng.choice(_JOINTS_OF_MATTERS)
        first = replace(first, text=first.text.rstrip(".?!") + ending)
        return [first, replace(second, text=f"{opening} {second.text}".strip())]

    def _as_one_sentence(self, first: Part, second: Part) -> Part:
        ending, opening = self._rng.choice(_JOINTS)
        joined = merged([replace(first, text=first.text.rstrip(".?!")), second], f"{ending} {opening} ")
        return replace(joined, request=first.request or second.request)

    def _linked(self, part: Part) -> Part:
        if self._rng.random() < 0.3:
            return replace(part, text=f"{self._rng.choice(_LINKS)} {part.text}")
        return part

    def _mistyped(self, part: Part) -> Part:
        dice, at = self._rng.random(), self._rng.randrange(len(part.text))
        if dice < 0.1 and len(part.text) > 20:
            return replace(part, text=part.text[:at] + part.text[at + 1 :])
        if dice < 0.22:
            return replace(part, text=part.text.rstrip(".?!").replace("'", "") or part.text)
        return part
