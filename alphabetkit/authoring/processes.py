"""Running a component in another process, without pickling it."""

import multiprocessing
import signal
import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from alphabetkit.arrays import Array
from alphabetkit.atomic import scratch_folder
from alphabetkit.authoring.probes import run
from alphabetkit.components.catalog import THIS_PROCESS, find, plugins, run_script, script_of
from alphabetkit.components.interfaces import Component
from alphabetkit.compute.processes import WorkerError, Workers, outcome
from alphabetkit.errors import PluginError
from alphabetkit.models import Model

_SECONDS = 300


def run_elsewhere(component: Component, inputs: Sequence[Array]) -> Array:
    """The result of ``run`` from a new interpreter with other hash seeds. A component that was
    defined on the spot, as in a notebook, can only be run in a fork."""
    installed = {(entry.kind, entry.name) for entry in plugins() if entry.package != THIS_PROCESS}
    script = script_of(component)
    can_be_loaded = script or (
        (component.kind, component.name) in installed
        and type(find(component.name, component.kind)) is type(component)
    )
    try:
        return _spawn(component, inputs, script) if can_be_loaded else _fork(component, inputs)
    except WorkerError as error:
        raise PluginError(str(error)) from None


def _spawn(component: Component, inputs: Sequence[Array], script: Path | None) -> Array:
    with scratch_folder() as folder, closing(Workers(_load_and_run, PYTHONHASHSEED="random")) as worker:
        model = folder / "model.npz"
        if component.has_model:
            replace(component.model, kind=component.kind, name=component.name).save(model)
        return worker(component.kind, component.name, model, script, inputs)


def _load_and_run(kind: str, name: str, model: Path, script: Path | None, inputs: Sequence[Array]) -> Array:
    signal.alarm(_SECONDS)  # ends a process that hangs
    if script:
        run_script(script)
    return run(find(Model.load(model) if model.exists() else name, kind), inputs)


def _fork(component: Component, inputs: Sequence[Array]) -> Array:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sender.send(outcome(run, component, inputs))
    )
    with sender, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork")  # a deadlock is among the things checked for
        child.start()
    try:
        if not receiver.poll(_SECONDS):
            raise WorkerError(f"the other process gave no result in {_SECONDS} s")
        result, failure = receiver.recv()
    except EOFError:
        failure = "the other process crashed"
    finally:
        child.kill()
        child.join()
    if failure:
        raise WorkerError(failure)
    return result
