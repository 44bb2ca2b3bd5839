"""Times every contestant in the same way. The peers' environment has no desk, so this imports none of it."""

import json
import statistics
import sys
import time


def read_job():
    return json.load(sys.stdin)


async def time_tickets(handle, tickets, apart=lambda: 0.0):
    """Prints the median seconds per ticket, leaving out the first, which warms up. `apart` is CPU time not counted."""
    samples = []
    for ticket in tickets:
        before = time.perf_counter(), time.process_time(), apart()
        await handle(ticket)
        after = time.perf_counter(), time.process_time(), apart()
        wall, cpu, aside = (end - start for start, end in zip(before, after, strict=True))
        samples.append((wall, cpu - aside, aside))
    medians = map(statistics.median, zip(*samples[1:], strict=True))
    print(json.dumps(dict(zip(("wall", "cpu", "apart"), medians, strict=True))))
