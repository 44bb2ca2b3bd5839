"""desk run."""

import logging
import os
import signal
import sys
import threading

import click

from desk.cli.common import current_home
from desk.home import Home


@click.command("run")
@click.option("--once", is_flag=True, help="Stop when nothing is due.")
@click.option("--until-stdin-closes", is_flag=True, hidden=True)
def command(once: bool, until_stdin_closes: bool) -> None:
    """Fetch, work, act and send, without a screen."""
    import asyncio

    logging.basicConfig(format="%(message)s")
    for package in ("desk", "agents", "tickets"):
        logging.getLogger(package).setLevel(logging.INFO)
    home = current_home()
    home.require_trusted_settings()
    asyncio.run(_run(home, once, until_stdin_closes))


async def _run(home: Home, once: bool, until_stdin_closes: bool) -> None:
    import asyncio

    from desk.service.loop import approvals_carried_out, serve
    from desk.service.stopping import DEADLINE_SECONDS

    loop, service = asyncio.get_running_loop(), asyncio.create_task(serve(home, once=once))
    # Python waits for its threads before it exits, and cannot interrupt one that is stuck in a tool or a long mail.
    deadline = threading.Timer(DEADLINE_SECONDS, os._exit, [0])
    deadline.daemon = True

    def stop(*_: object) -> None:
        if not deadline.is_alive():
            deadline.start()
            if not service.done():
                loop.call_soon_threadsafe(service.cancel)

    for number in (signal.SIGINT, signal.SIGTERM):
        # Not the loop's own handlers, which cannot run while it waits for the write lock.
        signal.signal(number, stop)

    def wind_down() -> None:
        loop.remove_reader(sys.stdin)
        loop.create_task(approvals_carried_out(home)).add_done_callback(stop)

    if until_stdin_closes:
        # The TUI holds the other end, so its service ends with it even when it is killed.
        loop.add_reader(sys.stdin, wind_down)
    await service
