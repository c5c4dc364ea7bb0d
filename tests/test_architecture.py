"""Imports point one way, and the built-in plugins use only what anyone's may."""

import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("errors", "arrays", "atomic", "progress", "chains", "training_set", "models", "definitions"),
    *("compute", "geometry", "components", "fitting", "reading", "storage", "datasets"),
    *(
        "methods",
        "building",
        "engine",
        "searching",
        "output",
        "clustering",
        "families",
        "complexes",
        "workflows",
        "benchmarking",
        "training",
        "reports",
        "authoring",
        "cli",
        "__main__",
    ),
]
PUBLIC = ("alphabetkit", "alphabetkit.compute", "alphabetkit.geometry", "alphabetkit.fitting")
CORE = sorted(
    path for path in (ROOT / "alphabetkit").rglob("*.py") if path != ROOT / "alphabetkit" / "__init__.py"
)
PLUGINS = sorted((ROOT / "plugins").rglob("*.py"))


def imports(path):
    """Each (module, name) that the file imports, at any depth."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", alias.name) for alias in node.names)


def exports(module):
    return {name for _, name in imports(ROOT.joinpath(*module.split("."), "__init__.pyi"))}


@pytest.mark.parametrize("path", CORE, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_core_imports_only_earlier_layers(path):
    layer = path.relative_to(ROOT).parts[1].removesuffix(".py")
    for module, name in imports(path):
        assert not module.startswith("alphabetkit_"), "the core knows no plugin"
        parts = [*module.split("."), name]
        if parts[0] == "alphabetkit":
            used = (
                parts[1] if parts[1] in LAYERS else "authoring"
            )  # the public names reach all but the command line
            assert LAYERS.index(used) <= LAYERS.index(layer), f"{layer} imports {module}"


@pytest.mark.parametrize("path", PLUGINS, ids=lambda path: str(path.relative_to(ROOT)))
def test_built_in_plugins_use_only_public_names(path):
    own = path.relative_to(ROOT).parts[1]
    for module, name in imports(path):
        package = module.partition(".")[0]
        if package == "alphabetkit" and module != "alphabetkit.arrays":
            assert module in PUBLIC
            assert name is None or name in exports(module) or f"{module}.{name}" in PUBLIC
        assert package == own or not package.startswith("alphabetkit_")


def test_every_built_in_plugin_comes_in_by_entry_point():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(project["entry-points"]["alphabetkit"].values()) == {path.parent.name for path in PLUGINS}
