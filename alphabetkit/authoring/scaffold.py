"""Writing a new plugin package from the files in ``template/``."""

import os
import re
import tempfile
from importlib.util import find_spec
from pathlib import Path
from string import Template

from alphabetkit.components.catalog import names
from alphabetkit.errors import InputError

# What is valid at once as a component's name, a distribution's and part of a module's.
_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_-]{0,62}[A-Za-z0-9])?")
_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "module.py": "$module/__init__.py",
    "test.py": "tests/test_$module.py",
}


def new_plugin(name: str, *, parent: str | os.PathLike[str] = ".") -> Path:
    """Write a package that registers the alphabet ``name``, in the new folder ``parent/name``, and return that."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r}: expected a name of up to 64 letters, digits, - and _, with a letter or digit at each end"
        )
    module = "alphabetkit_" + name.lower().replace("-", "_")
    folder = Path(parent, name)
    if folder.exists():
        raise InputError(f"{folder} already exists; choose another name")
    if name in names("alphabet", "scorer") or find_spec(module):
        raise InputError(f"the name '{name}' is taken by an installed plugin; choose another")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        for source, target in _FILES.items():
            text = Path(__file__).with_name("template").joinpath(f"{source}.txt").read_text("utf-8")
            path = Path(scratch, name, Template(target).substitute(module=module))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(name=name, module=module), "utf-8")
        Path(scratch, name).rename(folder)
    return folder
