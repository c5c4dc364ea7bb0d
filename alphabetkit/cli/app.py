"""The ``alphabetkit`` program: its commands, and how errors reach the user."""

import atexit
import gc
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from alphabetkit.atomic import naming
from alphabetkit.cli.foldseek import refuse_foldseeks_words
from alphabetkit.errors import AlphabetkitError
from alphabetkit.progress import show_progress

# Each command is the function of its name, in this module.
COMMANDS = {
    **dict.fromkeys(("search", "annotate", "align"), "searching"),
    **dict.fromkeys(("cluster", "msa", "profile"), "families"),
    **dict.fromkeys(("createdb", "download", "info", "entries", "export", "remove", "encode"), "databases"),
    **dict.fromkeys(("benchmark", "evaluate", "train", "tune", "calibrate", "dataset"), "measuring"),
    **dict.fromkeys(("plugins", "check", "new-plugin"), "plugins"),
}


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    """The program with these commands, whose modules it imports. Help is plain: rich would add half to its time."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback(help="Protein structure search with structural alphabets.")(_options)
    for command in commands:
        module = importlib.import_module(f"alphabetkit.cli.{COMMANDS[command]}")
        function = getattr(module, command.replace("-", "_"))
        app.command(command, short_help=function.__doc__.partition("\n")[0])(function)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print("alphabetkit", metadata.version("alphabetkit"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command that ``sys.argv`` names."""
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    atexit.register(gc.freeze)
    _open_standard_streams()
    _interrupt_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("alphabetkit: %(message)s"))
    logging.getLogger("alphabetkit").addHandler(handler)
    logging.getLogger("alphabetkit").setLevel(logging.INFO)
    show_progress()
    asked = tuple(command for command in sys.argv[1:2] if command in COMMANDS)
    try:
        try:
            app = build_app(asked or COMMANDS)
            refuse_foldseeks_words(sys.argv[1:], app)
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError, KeyboardInterrupt:  # the reader, such as head, or the user has had enough
        pass
    except (AlphabetkitError, OSError) as error:
        sys.exit(f"alphabetkit: error: {error}")
    except MemoryError:
        sys.exit("alphabetkit: error: out of memory; fewer --threads use less")


def _interrupt_on(*signals: int) -> None:
    """Make each signal act as Ctrl-C does: the program unwinds, which removes its partial files."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    @atexit.register
    def leave() -> None:
        if received:  # without tearing down libraries that an abandoned thread may be inside
            os._exit(128 + received[0])

    for number in signals:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)


def _open_standard_streams() -> None:
    """A closed stream is opened on nothing, or the next file would take its number. Writing to it still fails."""
    while (spare := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    encoding = sys.stdout.encoding if sys.stdout else None
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(_Stream(1)), encoding, "surrogateescape", line_buffering=True
    )
    sys.stderr = io.TextIOWrapper(_Stream(2), encoding, "backslashreplace", write_through=True)


class _Stream(io.FileIO):
    """Standard output, which fails once and by name, or standard error, whose failure is not the command's."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)

    def write(self, data: Any) -> int:
        try:
            with naming("standard output"):
                return super().write(data)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if self.fileno() == 1:
                raise
            return len(data)
