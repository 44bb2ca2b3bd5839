"""Runs desk's commands in processes that are killed at a chosen write.

A write is a transaction that changed something, or a file being synced. Each gives two moments: just before it takes
effect, and just after. Importing the SDKs takes seconds, so one parent does that and forks a child for each command.
"""

import gc
import importlib
import itertools
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

KILLED = -signal.SIGKILL


class Killer:
    def __init__(self, environment):
        self._parent = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, home, *arguments, at=None):
        """Returns the exit code. `at` counts moments from 0; a command with fewer than that runs to its end."""
        print(json.dumps([at, "--home", str(home.path), *map(str, arguments)]), file=self._parent.stdin, flush=True)
        return int(self._parent.stdout.readline())

    def close(self):
        self._parent.communicate()


def _arm(at):
    from tickets.store import Store

    moments, transaction, fsync = itertools.count(), Store.transaction, os.fsync

    def moment():
        if next(moments) == at:
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def fatal_transaction(store):
        is_outer, changes = not store.db.conn.in_transaction, store.db.conn.total_changes
        with transaction(store):
            yield
            if wrote := is_outer and store.db.conn.total_changes != changes:
                moment()
        if wrote:
            moment()

    def fatal_fsync(descriptor):
        moment()
        fsync(descriptor)
        moment()

    Store.transaction, os.fsync = fatal_transaction, fatal_fsync


def _warm_up():
    """Does once what each child would otherwise spend most of its time on."""
    from agents.routing import router
    from desk.config import Config

    for name in ("agents.engines.claude.engine", "desk.service.loop", "desk.service.dispatch", "tickets.importers.run"):
        importlib.import_module(name)
    router.Router(Config().gate).route("Where is my invoice?")
    gc.freeze()


def _run_and_exit(at):
    from desk.cli import main

    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    _arm(at)
    try:
        main()
    except SystemExit as ending:
        if ending.code:
            raise
    os._exit(0)


def _serve():
    _warm_up()
    for line in sys.stdin:
        at, *sys.argv[1:] = json.loads(line)
        if not (child := os.fork()):
            _run_and_exit(at)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
