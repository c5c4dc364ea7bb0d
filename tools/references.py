"""Write docs/commands.md from each command's --help, and docs/api.md from the public names' docstrings.

python tools/references.py
"""

import importlib
import inspect
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import typer

from alphabetkit.cli.app import build_app

DOCS = Path(__file__).parents[1] / "docs"
MODULES = (
    "alphabetkit",
    *(f"alphabetkit.{name}" for name in ("geometry", "fitting", "compute", "arrays", "reports.figures")),
)
NOTE = "<!-- Made by tools/references.py. Edit the source, and run it again. -->"
WIDTH = 110
CONSTANTS = {
    "Array": "The type of any NumPy array, for annotations.",
    "hookimpl": "The decorator that marks the hooks of an installed plugin.",
    "PAPER_GRID": "The Grid of the 3Dn paper's neighbourhoods.",
    "TOP_LEVEL": "The highest level that pack_levels takes.",
}

COMMANDS = """# Commands

Each command calls the [Python function](api.md) of the same name. Notices and progress bars go to standard error, and a
mistake gets a short message and a status other than 0. An output is replaced only once the new one is whole.

| Argument | May be |
|---|---|
| INPUT, QUERY, TARGET | A file, a folder, an archive, a database or one of its entries ([Inputs](inputs.md)) |
| METHOD | A name such as `default`, a TOML file, or scorers joined by `+` ([Methods](methods.md)) |
| DATASET | A folder or `scope40`; by default the built-in set ([Datasets](datasets.md)) |

Neither `--threads` nor `--scheduler` changes a result. The latter hands the work to
[a Dask cluster](scale.md#running-on-a-dask-cluster)."""

API = """# Python API

These are the public names; anything else may change. The package is typed, and its modules load on first use.
It prints nothing: notices go to the logger `alphabetkit`, and `show_progress()` turns on progress bars.
The modules after the first are for writing plugins and drawing figures."""


def commands() -> Iterator[str]:
    yield from (NOTE, COMMANDS)
    for name, command in typer.main.get_command(build_app()).commands.items():  # type: ignore[attr-defined]
        context = typer.Context(
            command, info_name=f"alphabetkit {name}", terminal_width=WIDTH, max_content_width=WIDTH
        )
        yield from (f"## {name}", block(command.get_help(context)))


def api() -> Iterator[str]:
    yield from (NOTE, API)
    for module in map(importlib.import_module, MODULES):
        yield f"## {module.__name__}"
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            yield from (f"### {name}", block("\n\n".join(described(name, getattr(module, name)))))


def described(name: str, value: Any) -> Iterator[str]:
    """Its call and its docstring, and then those of a class's own public members."""
    if name in CONSTANTS:
        yield f"{name}\n    {CONSTANTS[name]}"
        return
    yield entry(name, value)
    owners = [base for base in getattr(value, "__mro__", ()) if base.__module__.startswith("alphabetkit")]
    for member, found in {key: each for base in owners[::-1] for key, each in vars(base).items()}.items():
        is_code = inspect.isfunction(found) or isinstance(found, property | cached_property | classmethod)
        if is_code and not member.startswith("_"):
            yield entry(f"{name}.{member}", getattr(value, member))


def entry(name: str, value: Any) -> str:
    if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
        signature = inspect.signature(value)
        bare = [plain(each) for each in signature.parameters.values() if each.name != "self"]
        name += str(inspect.Signature(bare))
    call = textwrap.fill(name, WIDTH, subsequent_indent=" " * 8)
    return f"{call}\n{textwrap.indent(inspect.getdoc(value) or '', ' ' * 4)}"


def plain(parameter: inspect.Parameter) -> inspect.Parameter:
    """With no annotation, and no default that would print as an address."""
    is_simple = parameter.default is parameter.empty or " at 0x" not in repr(parameter.default)
    return parameter.replace(annotation=parameter.empty, default=parameter.default if is_simple else ...)


def block(text: str) -> str:
    return f"```text\n{text.rstrip()}\n```"


def pages() -> dict[Path, str]:
    return {DOCS / f"{page.__name__}.md": "\n\n".join(page()) + "\n" for page in (commands, api)}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
