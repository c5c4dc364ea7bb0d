"""``align``: one pair of structures, with the reasons why they match."""

import logging
import math
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack, overload

from alphabetkit.atomic import STRUCTURE, suffix_of, writing_to
from alphabetkit.engine.measures import TARGET
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource
from alphabetkit.output.alignment import Alignment, explained
from alphabetkit.output.columns import chains_of
from alphabetkit.output.superposed import check_structure_name, write_superposed
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.running import run_job
from alphabetkit.searching.selection import Merit
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.opening import Inputs, listed
from alphabetkit.workflows.request import Request

if TYPE_CHECKING:
    from alphabetkit.complexes.alignment import ComplexAlignment

_log = logging.getLogger(__name__)


class _Options(TypedDict, total=False):
    """So that the overloads need not each list them."""

    method: MethodSource
    refine: bool
    output: str | os.PathLike[str] | None
    superposed: str | os.PathLike[str] | None
    options: ReadOptions | None
    target_options: ReadOptions | None
    threads: int | None


@overload
def align(
    query: Inputs, target: Inputs, *, complexes: Literal[False] = False, **named: Unpack[_Options]
) -> Alignment: ...
@overload
def align(
    query: Inputs, target: Inputs, *, complexes: Literal[True], **named: Unpack[_Options]
) -> "ComplexAlignment": ...
@overload
def align(
    query: Inputs, target: Inputs, *, complexes: bool, **named: Unpack[_Options]
) -> "Alignment | ComplexAlignment": ...
def align(
    query: Inputs,
    target: Inputs,
    *,
    method: MethodSource = "default",
    refine: bool = False,
    complexes: bool = False,
    output: str | os.PathLike[str] | None = None,
    superposed: str | os.PathLike[str] | None = None,
    options: ReadOptions | None = None,
    target_options: ReadOptions | None = None,
    threads: int | None = None,
) -> "Alignment | ComplexAlignment":
    """Align two structures as ``search`` would. Of several chains, the best pair is taken.

    Args:
        query, target, method, refine, options, target_options, threads: As in ``search``.
        complexes: Compare whole files: assign their chains, and superpose them together.
        output: An ``.html`` file for a page with the alignment and the superposition.
        superposed: A ``.pdb`` or ``.cif`` file for the target, moved onto the query: every atom of its PDB or
            mmCIF file, or from other inputs its backbone.

    Returns:
        An ``Alignment``, or with ``complexes`` a ``ComplexAlignment``. ``print`` shows either.

    >>> import alphabetkit as ak
    >>> chain = ak.load_dataset().chains[0]
    >>> round(ak.align(chain, chain).hit["qtmscore"], 2)
    1.0
    """
    request = Request(
        listed(query),
        listed(target),
        method=method,
        max_hits=1,
        evalue=math.inf,
        complexes=complexes,
        refine=refine,
        options=options,
        target_options=target_options,
    )
    if output is not None and suffix_of(output) not in (".html", ".htm"):
        raise InputError(f"{output}: expected a name that ends in .html for the page")
    if superposed is not None:
        check_structure_name(superposed)
    check_output(output, request.inputs)
    check_output(superposed, request.inputs, STRUCTURE)
    with request.opened(threads=threads) as job:
        if superposed is not None and not (job.queries.has_coordinates and job.targets.has_coordinates):
            raise InputError("superposing needs coordinates, and some entries hold only letters")
        alignment: Alignment | ComplexAlignment
        if complexes:
            from alphabetkit.complexes import alignment as of_complexes  # it imports scipy
            from alphabetkit.workflows.complexes import run_complexes

            best = _best(run_complexes(job, lambda hits: hits, threads=threads), lambda hits: hits.keys)
            alignment = of_complexes.explained(best)
        else:
            best = _best(run_job(job, lambda hits: hits, threads=threads), lambda hits: hits.bits)
            alignment = explained(best)
            if (pairs := len(job.queries) * len(job.targets)) > 1:
                _log.info("this is the best of %d pairs of chains", pairs)
        if output is not None:
            from alphabetkit.output import page

            with writing_to(output) as stream:
                piece = page.as_piece(best, text=str(alignment))
                page.write_page([[piece[best.alignments.queries[0]]]], stream)
        if superposed is not None:
            assert alignment.motion is not None
            if not write_superposed(chains_of(best, TARGET, 0), alignment.motion, superposed, request.target):
                _log.info(
                    "%s gets only a backbone: there is no PDB or mmCIF file to take other atoms from",
                    superposed,
                )
    return alignment


def _best(groups: Iterable[Hits], merit: Merit) -> Hits:
    hits = max(groups, key=lambda hits: merit(hits).max(initial=-math.inf))
    if not len(hits):
        raise InputError(f"nothing aligns: under {hits.method.name} no part of the query matches the target")
    return hits.take(merit(hits).argmax(axis=0, keepdims=True))
