"""Every command and public function, on ordinary and unusual inputs, each beside a peer or a measured floor.

    python benchmarks/interfaces.py DATASET REAL FOLDER [PATTERN ...] [--threads N]

DATASET must hold its structures as files in pdb/, and REAL predicted models in predicted/ and complexes in complexes/.
FOLDER keeps the inputs that are made from them, and the times so far.
Only rows whose names match a PATTERN (a regular expression) are run; with none, all that have no time yet. The table
is printed as Markdown. Needs the extras 'peers' and 'train', and Foldseek on the PATH.
"""

import argparse
import inspect
import json
import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from interfaces_commands import COMMANDS
from interfaces_functions import FUNCTIONS, UNTIMED
from interfaces_inputs import Inputs, Work
from processes import timed

import alphabetkit as ak
from alphabetkit import compute, fitting, geometry

PATIENCE = 3.0  # seconds; work is repeated, up to five times, until it has taken this long


def prepared(work: Work, inputs: Inputs) -> Callable[[], object]:
    """The work with its inputs made: a command line's ``{names}``, or a function's parameters."""
    if not isinstance(work, str):
        return partial(work, *(getattr(inputs, name) for name in inspect.signature(work).parameters))
    return partial(timed, *inputs.command(work))


def seconds(work: Work, inputs: Inputs) -> float:
    """The best time. A run that had to compile does not count, unless the row gives it an empty cache."""
    run, times = prepared(work, inputs), []
    while len(times) < 5 and sum(times) < PATIENCE:
        shutil.rmtree(inputs.out, ignore_errors=True)
        inputs.out.mkdir()
        kernels, start = set(inputs.kernels.rglob("*")), time.perf_counter()
        run()
        taken = time.perf_counter() - start
        times += [taken] * (kernels == set(inputs.kernels.rglob("*")))
    return min(times)


def shown(taken: float) -> str:
    return f"{float(f'{taken:.3g}'):g} s" if taken >= 0.1 else f"{float(f'{1000 * taken:.2g}'):g} ms"


def missing_rows() -> set[str]:
    """The public functions that no row calls. A command calls the function of its name."""
    public = {
        name
        for module in (ak, compute, fitting, geometry)
        for name in module.__all__
        if inspect.isfunction(getattr(module, name))
    }
    called = {word for row in COMMANDS for word in row.ours.replace("-", "_").split()}
    return public - called - UNTIMED - {name for row in FUNCTIONS for name in row.ours.__code__.co_names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    inputs = Inputs(
        options.dataset.resolve(), options.real.resolve(), options.folder.resolve(), options.threads
    )
    os.environ["NUMBA_CACHE_DIR"] = str(inputs.kernels)
    logging.disable(logging.WARNING)
    record, measure = inputs.folder / "times.json", cache(partial(seconds, inputs=inputs))
    times = json.loads(record.read_text()) if record.exists() else {}
    print("| Work | Time | Beside | Time | Ratio |\n|---|---|---|---|---|")
    for row in (*COMMANDS, *FUNCTIONS):
        if options.patterns and not any(re.search(pattern, row.name) for pattern in options.patterns):
            continue
        if options.patterns or row.name not in times:
            times[row.name] = measure(row.ours), measure(row.peer.work)
            record.write_text(json.dumps(times, indent=1))
        ours, theirs = times[row.name]
        ratio = f"{float(f'{ours / theirs:.2g}'):g}"
        print(f"| {row.name} | {shown(ours)} | {row.peer.name} | {shown(theirs)} | {ratio} |", flush=True)
    if missing := missing_rows():
        sys.exit(f"no row times {', '.join(sorted(missing))}")


if __name__ == "__main__":
    main()
