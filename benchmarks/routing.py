"""Times the router, and measures what corrections teach it. Usage: python -m benchmarks.routing LABELLED.jsonl

The tickets arrive in a random order. Those that the router gets wrong are corrected and the rest approved, until there
are 50 corrections. Both routers are then scored on all the tickets that have not arrived.
"""

import json
import random
import statistics
import sys
import time
from pathlib import Path

from agents.routing import learning
from agents.routing.learning import Sample
from agents.routing.lessons import Corrections
from agents.routing.router import Router
from agents.settings.gate import GateSettings

CORRECTIONS = 50
ORDERS = 10


def speed(router: Router, texts: list[str]) -> None:
    times = []
    for text in texts:
        began = time.perf_counter()
        router.route(text)
        times.append(1000 * (time.perf_counter() - began))
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"{len(texts):,} tickets, one at a time: median {statistics.median(times):.0f} ms, p95 {p95:.0f} ms")


def percent_right(samples: list[Sample], lessons: Corrections) -> float:
    return 100 * statistics.mean(sample.is_routed_rightly(lessons) for sample in samples)


def gain(router: Router, samples: list[Sample], seed: int) -> tuple[float, float, float]:
    order = random.Random(seed).sample(samples, len(samples))
    wrong = [place for place, sample in enumerate(order, 1) if not sample.is_routed_rightly(Corrections())]
    if len(wrong) < 2 * CORRECTIONS:
        sys.exit(f"Only {len(wrong)} of these tickets are misrouted: too few to correct {CORRECTIONS} and then test.")
    arrived, rest = order[: wrong[CORRECTIONS - 1]], order[wrong[CORRECTIONS - 1] :]
    began = time.process_time()
    is_adopted = learning.contest(router, arrived).is_won
    lessons = learning.learn(router, arrived) if is_adopted else Corrections()
    return percent_right(rest, Corrections()), percent_right(rest, lessons), time.process_time() - began


def main(path: Path) -> None:
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    texts = [f"{row['subject']}\n\n{row['body']}".strip() for row in rows]
    router = Router(GateSettings())
    speed(router, texts)
    routine = [(text, row["workers"]) for text, row in zip(texts, rows, strict=True) if not row["escalate"]]
    samples = [learning.labelled(router, text, workers, seq) for seq, (text, workers) in enumerate(routine, 1)]
    before, after, seconds = zip(*(gain(router, samples, seed) for seed in range(ORDERS)), strict=True)
    gains = [new - old for old, new in zip(before, after, strict=True)]
    print(
        f"{CORRECTIONS} corrections: {statistics.mean(before):.1f}% exactly right before, "
        f"{statistics.mean(after):.1f}% after (over {ORDERS} orders, "
        f"gains of {min(gains):+.1f} to {max(gains):+.1f} points; {statistics.mean(seconds):.1f} s of CPU to fit)"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
