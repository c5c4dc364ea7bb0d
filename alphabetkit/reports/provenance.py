"""What a reader needs to make a report again."""

import platform
import shlex
import sys
from importlib import metadata
from pathlib import Path

from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.benchmarking.text import Cells
from alphabetkit.components import hooks
from alphabetkit.methods.fits import roles_of
from alphabetkit.models import Model, digest

_LIBRARIES = ("numpy", "scipy", "numba")


def making(result: Benchmark) -> Cells:
    """The command, the versions and the data."""
    plugins = (point.dist for point in metadata.entry_points(group=hooks.PROJECT))
    versions = {plugin.name: plugin.version for plugin in plugins if plugin}
    versions |= {"Python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES}
    data = result.dataset
    structures = Model({"sequence": data.chains.sequence, **data.chains.atoms}).fingerprint
    return [
        ["command", _command()],
        ["versions", ", ".join(f"{name} {version}" for name, version in versions.items())],
        [
            "dataset",
            f"{data.name}, fingerprint {digest(structures, data.labels.tolist(), data.splits.tolist())}",
        ],
    ]


def fingerprints(result: Benchmark) -> Cells:
    rows = [["method", "role", "component", "fingerprint"]]
    for name, method in result.methods.items():
        rows += [[name, role, each.name, each.fingerprint] for role, each in roles_of(method).items()]
        if method.prefilter and method.calibration:
            rows.append([name, "calibration", "", method.calibration.model.fingerprint])
    return rows


def _command() -> str:
    """Another program's arguments are left out, since they may be private."""
    program, *arguments = sys.argv or [""]
    if Path(program).name == "alphabetkit" or Path(program).parts[-2:] == ("alphabetkit", "__main__.py"):
        return shlex.join(["alphabetkit", *arguments])
    return f"Python: {Path(program).name or 'an interactive session'}"
