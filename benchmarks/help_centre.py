"""What a large help centre costs: once, at each start, and for each ticket.

python -m benchmarks.help_centre [ARTICLES]
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from agents.language.embeddings import load_embedder
from agents.language.words import words
from agents.settings.knowledge import KnowledgeSettings
from agents.tools.help_centre.search import HelpCentre

EXAMPLES = Path(__file__).parent.parent / "training/examples/technical.txt"


def cpu_seconds(work: Callable[[], object], times: int = 1) -> float:
    began = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - began) / times


def main(articles: int) -> None:
    vocabulary, chance = words(EXAMPLES.read_text()), random.Random(0)

    def prose(length: int) -> str:
        return " ".join(chance.choices(vocabulary, k=length)).capitalize()

    def write(path: Path) -> None:
        path.write_text(f"# {prose(6)}\n\n{prose(40)}.\n\n## {prose(4)}\n\n{prose(60)}.\n")

    settings = KnowledgeSettings()
    embed = load_embedder(settings, lambda _: None)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "knowledge").mkdir()
        for number in range(articles):
            write(home / f"knowledge/{number}.md")

        def start() -> HelpCentre:
            centre = HelpCentre(home, embed, settings, "", lambda _: None)
            centre.refresh()
            return centre

        first, later, centre = cpu_seconds(start), cpu_seconds(start), start()

        def edit() -> None:
            write(home / "knowledge/0.md")
            centre.refresh()

        print(f"{articles:,} articles of two sections and 110 words; CPU time")
        print(f"first start              {first:8.1f} s")
        print(f"every later start        {later:8.2f} s   ({first / later:,.0f} times as fast)")
        print(f"looking for edits        {1000 * cpu_seconds(centre.refresh, 20):8.0f} ms a ticket")
        print(f"taking up one edit       {1000 * cpu_seconds(edit, 5):8.0f} ms")
        print(f"a search                 {1000 * cpu_seconds(lambda: centre.search(prose(40)), 20):8.0f} ms")
        print(f"index.db                 {(home / 'index.db').stat().st_size / 1e6:8.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
