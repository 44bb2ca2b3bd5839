"""Keeps the index of the help centre in step with its files."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from agents.language.embeddings import Embed
from agents.tools.help_centre import articles
from agents.tools.help_centre.articles import SUFFIXES, Article, read_article
from agents.tools.help_centre.bm25 import term_codes
from agents.tools.help_centre.signs import IndexedArticle
from tickets.store.search_index import Row, SearchIndex
from tickets.util import files
from tickets.util.progress import Report, progress
from tickets.util.text import count, decode, one_line
from tickets.util.watch import stamps

# Raise the hundreds with any change to how an article is stemmed, embedded or packed: older rows are then made again.
VERSION = 200 + articles.VERSION
# Articles are saved this many at a time, so that an interrupted run goes on where it stopped.
_BATCH = 16


def indexed(source: str, article: Article, embed: Embed | None) -> IndexedArticle:
    """Returns the article with its terms and vectors."""
    texts = [article.in_context(passage) for passage in article.passages]
    headings = [f"{article.title}\n{passage.heading}".strip() for passage in article.passages]
    return IndexedArticle(
        source,
        article,
        terms=[term_codes(text) for text in texts],
        passage_vectors=np.array([embed(text) for text in texts] if embed else [], np.float32),
        heading_vectors=np.array([embed(text) for text in headings] if embed else [], np.float32),
    )


def _packed(made: IndexedArticle, stamp: str, digest: bytes) -> Row:
    """The terms are stored as the number in each passage, and then all of them."""
    lengths = np.array([len(codes) for codes in made.terms], np.uint32)
    terms = np.concatenate([lengths, *made.terms]).tobytes()
    vectors = np.array([made.passage_vectors, made.heading_vectors], np.float16).tobytes()
    return Row(made.source, VERSION, stamp, digest, made.article.model_dump_json(), terms, vectors)


def _unpacked(row: Row) -> IndexedArticle:
    article = Article.model_validate_json(row.article)
    size = len(article.passages)
    numbers = np.frombuffer(row.terms, np.uint32)
    terms = np.split(numbers[size:], np.cumsum(numbers[:size]))[:size]
    vectors = np.frombuffer(row.vectors, np.float16).astype(np.float32)
    passage_vectors, heading_vectors = vectors.reshape(2, size, len(vectors) // max(2 * size, 1))
    return IndexedArticle(row.source, article, terms, passage_vectors, heading_vectors)


def _includes(article_json: str) -> list[str]:
    # Few articles have any, and this runs for each of them at every look.
    return [] if '"includes":[]' in article_json else Article.model_validate_json(article_json).includes


class Index:
    def __init__(self, folder: Path, cache: Path, embed: Embed | None, report: Report) -> None:
        self._folder = folder
        self._cache = SearchIndex(cache)
        self._embed = embed
        self._report = report
        self._stamps: dict[str, str] | None = None
        self._unreadable: dict[str, str] = {}
        self._rows = {row.source: row for row in self._cache.load(VERSION)}

    def articles(self) -> list[IndexedArticle]:
        return [_unpacked(row) for row in self._rows.values()]

    def digest(self) -> str:
        """Returns a value that changes when any article does."""
        contents = sorted((source, row.stamp, bool(row.vectors)) for source, row in self._rows.items())
        return hashlib.sha256(repr(contents).encode()).hexdigest()[:16]

    def refresh(self, *, may_index: bool) -> bool:
        """Returns whether anything changed. With no change it costs one `stat` for each file."""
        own_stamps = stamps(self._folder, SUFFIXES, deep=True)
        found = self._with_includes(own_stamps)
        if found == self._stamps:
            return False
        if len(self._stale(found)) > _BATCH:
            # Another process may have read them since.
            self._rows = {row.source: row for row in self._cache.load(VERSION)}
            if not may_index and len(self._stale(found)) > _BATCH:
                self._rows = {source: row for source, row in self._rows.items() if self._is_usable(row, found)}
                return True
        self._unreadable = {}
        self._read_all(self._stale(found))
        if gone := self._rows.keys() - (found.keys() - self._unreadable.keys()):
            self._cache.save([], gone)
            self._rows = {source: row for source, row in self._rows.items() if source not in gone}
        self._stamps = self._with_includes(own_stamps)
        self._report(self._complaint())
        return True

    def _with_includes(self, own_stamps: dict[str, str]) -> dict[str, str]:
        """Returns stamps that also change with the files that each article was last found to include."""
        return {
            source: self._stamp(stamp, _includes(self._rows[source].article) if source in self._rows else [])
            for source, stamp in own_stamps.items()
        }

    def _stamp(self, stamp: str, includes: list[str]) -> str:
        included = (self._folder / name for name in includes)
        return "|".join(
            [stamp.partition("|")[0], *(str(path.exists() and path.stat().st_mtime_ns) for path in included)]
        )

    def _stale(self, found: dict[str, str]) -> list[tuple[str, str]]:
        return [(source, stamp) for source, stamp in found.items() if not self._is_fresh(source, stamp)]

    def _is_fresh(self, source: str, stamp: str) -> bool:
        row = self._rows.get(source)
        return row is not None and row.stamp == stamp and self._is_complete(row)

    def _is_usable(self, row: Row, found: dict[str, str]) -> bool:
        return row.source in found and self._is_fresh(row.source, found[row.source])

    def _is_complete(self, row: Row) -> bool:
        return bool(row.vectors) or not row.terms or not self._embed

    def _read_all(self, stale: list[tuple[str, str]]) -> None:
        if len(stale) <= _BATCH:
            self._keep([self._read(*file) for file in stale])
            return
        with (
            progress(f"Indexing {count(len(stale), 'article')}", self._report) as advance,
            ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool,
        ):
            for start in range(0, len(stale), _BATCH):
                batch = stale[start : start + _BATCH]
                self._keep(list(pool.map(lambda file: self._read(*file), batch)))
                advance((start + len(batch)) / len(stale))

    def _keep(self, read: list[Row | None]) -> None:
        if rows := [row for row in read if row]:
            self._cache.save(rows)
            self._rows = self._rows | {row.source: row for row in rows}

    def _read(self, source: str, stamp: str) -> Row | None:
        """Returns None for a file that cannot be read: one bad article must not stop every ticket."""
        try:
            source.encode()
            data = files.read_bytes(self._folder / source)
        except (OSError, UnicodeError) as error:
            self._unreadable[source] = getattr(error, "strerror", "its name is not UTF-8")
            return None
        digest, known = hashlib.sha256(data).digest(), self._rows.get(source)
        if known and known.digest == digest and self._is_complete(known) and not _includes(known.article):
            return known._replace(stamp=stamp)
        article = read_article(source, decode(data), self._folder)
        return _packed(indexed(source, article, self._embed), self._stamp(stamp, article.includes), digest)

    def _complaint(self) -> str:
        if not self._unreadable:
            return ""
        source, why = min(self._unreadable.items())
        skipped = count(len(self._unreadable), "article")
        return one_line(f"Search leaves out {skipped} that it cannot read, such as knowledge/{source}: {why}.")
