"""Running a component in another process, without pickling it."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.authoring.probes import run
from alphabetkit.authoring.scripts import run_script, script_of
from alphabetkit.components.catalog import THIS_PROCESS, find, plugins
from alphabetkit.components.interfaces import Component
from alphabetkit.errors import PluginError
from alphabetkit.models import Model

_SECONDS = 300


def run_elsewhere(component: Component, inputs: Sequence[Array]) -> Array:
    """The result of ``run`` from a new interpreter with other hash seeds. A component that was
    defined on the spot, as in a notebook, can only be run in a fork."""
    installed = {(entry.kind, entry.name) for entry in plugins() if entry.package != THIS_PROCESS}
    script = script_of(component)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "inputs.npz", *inputs)
        if script or (
            (component.kind, component.name) in installed
            and type(find(component.name, component.kind)) is type(component)
        ):
            _spawn(component, folder, script)
        else:
            _fork(component, folder)
        if (folder / "error").exists():
            raise PluginError((folder / "error").read_text("utf-8"))
        if not (folder / "result.npy").exists():
            raise PluginError(f"the other process crashed, or gave no result in {_SECONDS} s")
        return np.load(folder / "result.npy")


def _spawn(component: Component, folder: Path, script: str | None) -> None:
    if component.has_model:
        replace(component.model, kind=component.kind, name=component.name).save(folder / "model.npz")
    command = [
        sys.executable,
        "-P",
        "-m",
        __name__,
        component.kind,
        component.name,
        str(folder),
        script or "",
    ]
    with suppress(subprocess.TimeoutExpired):  # it then leaves no result
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "random"}, timeout=_SECONDS, check=False)


def _fork(component: Component, folder: Path) -> None:
    child = multiprocessing.get_context("fork").Process(target=_report, args=(lambda: component, folder))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork")  # a deadlock is among the things checked for
        child.start()
    child.join(_SECONDS)
    child.kill()
    child.join()


def _report(get_component: Callable[[], Component], folder: Path) -> None:
    try:
        with np.load(folder / "inputs.npz") as inputs:
            np.save(folder / "result.npy", run(get_component(), list(inputs.values())), allow_pickle=False)
    except Exception as error:
        (folder / "error").write_text("".join(traceback.format_exception_only(error)).strip(), "utf-8")


def _load(kind: str, name: str, folder: str, script: str) -> Component:
    if script:
        run_script(Path(script))
    model = Path(folder, "model.npz")
    return find(Model.load(model) if model.exists() else name, kind)


if __name__ == "__main__":
    _report(lambda: _load(*sys.argv[1:]), Path(sys.argv[3]))
