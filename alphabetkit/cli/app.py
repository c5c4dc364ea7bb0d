"""The ``alphabetkit`` program: its commands, and how errors reach the user."""

import atexit
import gc
import importlib
import logging
import os
import sys

import typer

from alphabetkit.errors import AlphabetkitError
from alphabetkit.progress import show_progress

# Each is the function of that name in the module of that name.
COMMANDS = (
    "search",
    "createdb",
    "encode",
    "align",
    "benchmark",
    "evaluate",
    "train",
    "tune",
    "calibrate",
    "dataset",
    "plugins",
    "check",
    "new-plugin",
)


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """The program with these commands, whose modules it imports. Help is plain: rich would add half to its time."""
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(help="Protein structure search with structural alphabets.")(lambda: None)
    for command in commands:
        name = command.replace("-", "_")
        function = getattr(importlib.import_module(f"alphabetkit.cli.{name}"), name)
        app.command(command, short_help=function.__doc__.partition("\n")[0])(function)
    return app


def main() -> None:
    """Run the command that ``sys.argv`` names."""
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    atexit.register(gc.freeze)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("alphabetkit: %(message)s"))
    logging.getLogger("alphabetkit").addHandler(handler)
    logging.getLogger("alphabetkit").setLevel(logging.INFO)
    show_progress()
    asked = tuple(command for command in sys.argv[1:2] if command in COMMANDS)
    try:
        build_app(asked or COMMANDS)()
    except BrokenPipeError:  # the reader, such as head, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (AlphabetkitError, OSError) as error:
        sys.exit(f"alphabetkit: error: {error}")
    except MemoryError:
        sys.exit("alphabetkit: error: out of memory; fewer --threads use less")
