"""TM-align on many pairs. tmtools holds the GIL, so batches run in processes of their own."""

import marshal
import subprocess
import sys
from itertools import groupby

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.chains import Chains
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.errors import AlphabetkitError, InputError, import_extra
from alphabetkit.progress import progress

MIN_LENGTH, MAX_LENGTH = 5, 5000
_BATCH_CELLS = 4_000_000  # a few seconds, against a fraction of one to start a process

Row = tuple[float, float, float, str]  # the TM-score over the query and over the target, the RMSD, the CIGAR
_Job = tuple[dict[int, bytes], list[list[int]]]  # the Cα of some chains, and pairs of those


def tm_align(chains: Chains, pairs: Array, threads: int | None = None) -> list[Row]:
    """A row for each of ``(pairs, 2)`` indexes, of chains with ``MIN_LENGTH`` residues or more."""
    import_extra("tmtools", "train")
    for index in np.unique(pairs[chains.lengths[pairs] > MAX_LENGTH])[:1]:
        raise InputError(
            f"{chains.names[index]} has {chains.lengths[index]:,} residues, past the limit of {MAX_LENGTH:,} for "
            "reference alignments; cut it into domains, or leave it out"
        )
    parts = batches(chains.lengths[pairs].prod(axis=1), _BATCH_CELLS)
    jobs = (
        (
            {index: chains.ca[chains.span(index)].tobytes() for index in np.unique(pairs[part]).tolist()},
            pairs[part].tolist(),
        )
        for part in parts
    )
    workers = min(thread_count(threads), max(len(parts), 1))
    rows: list[Row] = []
    with progress("TM-align", len(pairs)) as advance:
        for done in ordered_map(_align if workers == 1 else _align_elsewhere, jobs, workers):
            rows += done
            advance(len(done))
    return rows


def _align(job: _Job) -> list[Row]:
    tmtools = import_extra("tmtools", "train")
    traces = {
        index: np.frombuffer(ca, np.float32).reshape(-1, 3).astype(float) for index, ca in job[0].items()
    }
    rows = []
    for query, target in ((traces[first], traces[second]) for first, second in job[1]):
        result = tmtools.tm_align(query, target, "A" * len(query), "A" * len(target))
        steps = (
            "D" if x == "-" else "I" if y == "-" else "M"
            for x, y in zip(result.seqxA, result.seqyA, strict=True)
        )
        cigar = "".join(f"{len(list(run))}{step}" for step, run in groupby(steps))
        rows.append(
            (round(result.tm_norm_chain1, 4), round(result.tm_norm_chain2, 4), round(result.rmsd, 2), cigar)
        )
    return rows


def _align_elsewhere(job: _Job) -> list[Row]:
    # Unlike multiprocessing, this neither forks a program that has threads nor imports the user's script again.
    start = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
    command = [sys.executable, "-c", start, *map(str, sys.path)]
    worker = subprocess.run(command, input=marshal.dumps(job), capture_output=True, check=False)
    if worker.returncode:
        cause = worker.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise AlphabetkitError(f"TM-align failed: {cause or f'its process ended with {worker.returncode}'}")
    return marshal.loads(worker.stdout)


def serve() -> None:
    marshal.dump(_align(marshal.loads(sys.stdin.buffer.read())), sys.stdout.buffer)
