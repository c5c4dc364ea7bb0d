"""The check that a command makes on its output before it starts to work."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from alphabetkit.atomic import DATABASE, DATASET, kind_of, refuse_other_kind, refuse_overwriting
from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.listing import files_in, format_at
from alphabetkit.storage.database import Database
from alphabetkit.storage.folders import is_database_folder
from alphabetkit.storage.foldseek.names import files_of, is_foldseek
from alphabetkit.storage.opening import named_letters
from alphabetkit.storage.pieces import named_piece

_QUOTED_MODEL = re.compile(r"""["']([^"'\n]+\.npz)["']""")


def check_output(output: object, inputs: Iterable[object], kind: str | None = None) -> None:
    """Stop if writing ``output`` would destroy an input, or a file of another kind. A stream or None passes.

    Args:
        inputs: All that the command reads: structures, databases, ``NAME=FILE``, a method, a dataset, labels.
        kind: What is written, as ``atomic`` names it; None for a table, a page or other text.
    """
    if not isinstance(output, str | os.PathLike) or not Path(output).exists():
        return
    inputs = list(inputs)
    refuse_overwriting_inputs(output, inputs)
    if Path(output).is_dir() and kind not in (DATABASE, DATASET):
        raise InputError(f"{output}: expected a file to write, found a folder")
    refuse_other_kind(output, kind)
    if kind_of(Path(output)):
        refuse_overwriting(output, (file for item in inputs for file in _read_through(item)))


def refuse_overwriting_inputs(output: str | os.PathLike[str] | None, inputs: Iterable[object]) -> None:
    """Stop if ``output`` is an input: one that is named, an open database, or a structure in a named folder."""
    if output is None or not Path(output).exists():
        return
    is_read = formats.has_structure_suffix(str(output)) or format_at(output) in (
        *formats.PARSERS,
        formats.TAR,
    )
    for item in inputs:
        if isinstance(item, Database):
            origins = [part.origin for part in item.parts]
            refuse_overwriting(output, [*origins, *(file for each in origins for file in files_of(each))])
        elif named := named_piece(item):
            refuse_overwriting_inputs(output, named[:1])
        elif isinstance(item, str | os.PathLike) and is_foldseek(item):
            refuse_overwriting(output, files_of(os.fspath(item)))
        elif named := named_letters(item):
            refuse_overwriting(output, files_in(named[1]) if Path(named[1]).is_dir() else [named[1]])
        elif isinstance(item, str | os.PathLike) and is_database_folder(item):
            refuse_overwriting(output, [item, *files_in(item)])
        elif is_read and isinstance(item, str | os.PathLike) and Path(item).is_dir():
            refuse_overwriting(output, files_in(item))
        else:
            refuse_overwriting(output, [item])


def _read_through(item: object) -> Iterable[object]:
    """The files of a folder, and the models that a method names."""
    if isinstance(item, Mapping):
        return _QUOTED_MODEL.findall(repr(item))
    if not isinstance(item, str | os.PathLike):
        return ()
    path = Path(item)
    if path.suffix.lower() == ".toml" and path.is_file():
        return [path.parent / name for name in _QUOTED_MODEL.findall(path.read_text("utf-8", "replace"))]
    return files_in(path) if path.is_dir() else ()
