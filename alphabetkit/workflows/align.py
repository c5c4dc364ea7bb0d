"""``align``: one pair of structures, with the reasons why they match."""

import logging
import math
import os

from alphabetkit.engine.measures import TARGET
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.output.alignment import Alignment, explained
from alphabetkit.output.superposed import check_structure_name, write_superposed
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching.plan import Job
from alphabetkit.searching.running import run_job
from alphabetkit.searching.selection import Selection
from alphabetkit.storage.opening import (
    Inputs,
    listed,
    open_database,
    refuse_overwriting_inputs,
    refuse_unused_tracks,
)

_log = logging.getLogger(__name__)


def align(
    query: Inputs,
    target: Inputs,
    *,
    method: MethodSource = "default",
    superposed: str | os.PathLike[str] | None = None,
    options: ReadOptions | None = None,
    target_options: ReadOptions | None = None,
    threads: int | None = None,
) -> Alignment:
    """Align two structures as ``search`` would. Of several chains, the best pair is taken.

    Args:
        query, target, method, options, target_options: As in ``search``.
        superposed: A ``.pdb`` or ``.cif`` file for the target, moved onto the query: every atom of its PDB or
            mmCIF file, or from other inputs its backbone.
    """
    query, target = listed(query), listed(target)
    if superposed is not None:
        check_structure_name(superposed)
        refuse_overwriting_inputs(superposed, [*query, *target])
    queries = open_database(query, options=options, threads=threads)
    targets = open_database(target, options=target_options, threads=threads)
    if superposed is not None and not (queries.has_coordinates and targets.has_coordinates):
        raise InputError("superposing needs coordinates, and some entries hold only letters")
    job = Job(load_method(method, databases=[queries, targets]), queries, targets, Selection(max_hits=1))
    refuse_unused_tracks([*query, *target], [queries, targets], job.method.alphabets)
    groups = run_job(job, lambda hits: hits, threads=threads)
    hits = max(groups, key=lambda hits: hits.bits.max(initial=-math.inf))
    if not len(hits):
        raise InputError(f"nothing aligns: under {job.method.name} no pair of residues scores above 0")
    best = hits.take(hits.bits.argmax(axis=0, keepdims=True))
    alignment = explained(best)
    if len(queries) * len(targets) > 1:
        _log.info("this is the best of %d pairs of chains", len(queries) * len(targets))
    if superposed is not None and alignment.motion is not None:
        write_superposed(
            best.measures.chains[TARGET].take(best.measures.indexes[TARGET]),
            alignment.motion,
            superposed,
            target,
        )
    return alignment
