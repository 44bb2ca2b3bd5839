"""The `desk` command. Each command's module is imported only when it runs or is listed."""

import gc
import importlib
import os
import pkgutil
import sys
from pathlib import Path

import click

from desk.cli import commands
from tickets.util.errors import DeskError
from tickets.util.text import one_line

_MODULES = {module.name.rstrip("_"): module.name for module in pkgutil.iter_modules(commands.__path__)}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _MODULES:
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{_MODULES[name]}").command
        return command


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--home", envvar="DESK_HOME", type=click.Path(path_type=Path), metavar="DIR", help="The desk's folder.")
@click.version_option(package_name="desk")
@click.pass_context
def desk(context: click.Context, home: Path | None) -> None:
    """A support desk in the terminal. With no command it opens the screen and works on tickets meanwhile."""
    if context.invoked_subcommand is None:
        from desk.cli.common import current_home, open_screen

        open_screen(current_home())


def _hasten() -> None:
    """Tunes the whole process, so it belongs to the command and not to the library."""
    # Importing and drawing make many objects and few cycles; by default Python looks for cycles after every 700.
    gc.set_threshold(20_000)
    # Textual waits for the next frame before it draws, which at its default of 60 is half the time that a key takes.
    os.environ.setdefault("TEXTUAL_FPS", "250")
    # sqlite-utils imports these if it can, only to learn their types. That is a tenth of the start-up.
    hidden = [name for name in ("numpy", "pandas") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    importlib.import_module("sqlite_utils")
    for name in hidden:
        del sys.modules[name]


def main() -> None:
    _hasten()
    from tickets.store.faults import explained

    try:
        with explained(Path("desk.db")):
            desk(prog_name="desk")
    except DeskError as error:
        sys.exit(one_line(str(error)))
    except BrokenPipeError:
        # The reader went away, as `head` does. Without this Python complains again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        sys.exit(one_line(f"{error.filename}: {error.strerror}." if error.filename else f"{error}."))
