"""The check on the help centre: how many articles it has, and what is left out of it and why."""

from collections import defaultdict

from agents.tools.help_centre.articles import SUFFIXES, read_article
from desk.doctor.findings import Note
from desk.home import Home
from tickets.util.text import count, decode
from tickets.util.watch import stamps

# Articles that someone could expect to be read. Pictures and a site's own files are not worth naming.
_OTHER_DOCUMENTS = (".adoc", ".doc", ".docx", ".odt", ".pdf", ".rst", ".rtf", ".txt")
_MOST_NAMED = 20


def help_centre(home: Home) -> str:
    folder = home.path / "knowledge"
    articles = internal = 0
    left_out: dict[str, list[str]] = defaultdict(list)
    gaps = []
    for name in stamps(folder, SUFFIXES + _OTHER_DOCUMENTS, deep=True):
        if name.lower().endswith(_OTHER_DOCUMENTS):
            left_out["it is not Markdown or HTML"].append(name)
            continue
        article = read_article(name, decode((folder / name).read_bytes()), folder)
        if article.left_out:
            left_out[article.left_out].append(name)
            continue
        articles += 1
        internal += article.internal
        gaps += [f"{missing} in {name}" for missing in article.missing]
    said = [f"{count(articles, 'article')}{f', {internal} of them internal' if internal else ''}."]
    if not articles:
        said = [f"No articles, so most tickets will escalate: put some in {folder}, or run `desk knowledge add URL`."]
    said += [f"Left out, as {why}: {_named(names)}." for why, names in left_out.items()]
    if gaps:
        said.append(f"Includes and variables that were not found: {_named(gaps)}.")
    return Note(" ".join(said)) if left_out or gaps or not articles else said[0]


def _named(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
