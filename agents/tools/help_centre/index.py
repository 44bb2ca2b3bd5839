"""Keeps the index of the help centre in step with its files."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from agents.language.embeddings import Embed
from agents.tools.help_centre.articles import read_article
from agents.tools.help_centre.ranking import term_codes
from tickets.store.search_index import Row, SearchIndex
from tickets.util.progress import Report, progress
from tickets.util.text import count, decode, one_line
from tickets.util.watch import stamps

# Raise it with any change to how an article is cut, stemmed or embedded: older rows are then made again.
VERSION = 1
# Articles are saved this many at a time, so that an interrupted run goes on where it stopped.
_BATCH = 16
_TITLE_WEIGHT = 3


class Index:
    def __init__(self, folder: Path, cache: Path, embed: Embed | None, report: Report) -> None:
        self._folder = folder
        self._cache = SearchIndex(cache)
        self._embed = embed
        self._report = report
        self._stamps: dict[str, str] | None = None
        self._unreadable: dict[str, str] = {}
        self.rows = {row.source: row for row in self._cache.load(VERSION)}

    def refresh(self) -> bool:
        """True if anything changed. With no change it costs one `stat` for each file."""
        found = stamps(self._folder, ".md", deep=True)
        if found == self._stamps:
            return False
        self._unreadable = {}
        self._read_all([(source, stamp) for source, stamp in found.items() if not self._is_fresh(source, stamp)])
        if gone := self.rows.keys() - (found.keys() - self._unreadable.keys()):
            self._cache.save([], gone)
            self.rows = {source: row for source, row in self.rows.items() if source not in gone}
        self._stamps = found
        self._report(self._complaint())
        return True

    def _is_fresh(self, source: str, stamp: str) -> bool:
        row = self.rows.get(source)
        return row is not None and row.stamp == stamp and self._is_complete(row)

    def _is_complete(self, row: Row) -> bool:
        return bool(row.vectors) or not self._embed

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
            self.rows |= {row.source: row for row in rows}

    def _read(self, source: str, stamp: str) -> Row | None:
        """None for a file that cannot be read: one bad article must not stop every ticket."""
        try:
            source.encode()
            data = (self._folder / source).read_bytes()
        except (OSError, UnicodeError) as error:
            self._unreadable[source] = getattr(error, "strerror", "its name is not UTF-8")
            return None
        digest, known = hashlib.sha256(data).digest(), self.rows.get(source)
        if known and known.digest == digest and self._is_complete(known):
            return known._replace(stamp=stamp)
        article = read_article(source, decode(data))
        text = "\n".join([article.title] * _TITLE_WEIGHT + [f"{p.heading}\n{p.text}" for p in article.passages])
        vectors = [self._embed(article.in_context(passage)) for passage in article.passages] if self._embed else []
        packed = np.array(vectors, np.float16).tobytes()
        return Row(source, VERSION, stamp, digest, article.model_dump_json(), term_codes(text).tobytes(), packed)

    def _complaint(self) -> str:
        if not self._unreadable:
            return ""
        source, why = min(self._unreadable.items())
        skipped = count(len(self._unreadable), "article")
        return one_line(f"Search leaves out {skipped} that it cannot read, such as knowledge/{source}: {why}.")
