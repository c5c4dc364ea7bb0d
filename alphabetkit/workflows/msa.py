"""``msa``: the multiple alignment of a family: search → library → merge along a guide tree → refine → write."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from alphabetkit.atomic import Output, writing_to
from alphabetkit.building.recipe import AlphabetReference
from alphabetkit.building.temporary import opened
from alphabetkit.errors import InputError
from alphabetkit.families import files
from alphabetkit.families.alignment import MultipleAlignment, check_form, codes_of, require_coordinates
from alphabetkit.families.library import library_of, refined
from alphabetkit.families.merging import columns_of
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.methods.method import Method
from alphabetkit.reading.formats import has_structure_suffix
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.database import Database
from alphabetkit.storage.opening import Inputs, listed, origin_of, refuse_unused_tracks

MAX_MEMBERS = 10_000
_NAMED = 20  # the most unrelated members that the warning lists
_log = logging.getLogger(__name__)


def msa(
    inputs: Inputs,
    *,
    method: MethodSource = "default",
    output: Output | None = None,
    alphabet: AlphabetReference | None = None,
    tree: Output | None = None,
    distances: Output | None = None,
    lddt: Output | None = None,
    superposed: str | os.PathLike[str] | None = None,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> MultipleAlignment:
    """Align a family. Every residue of every member gets a column, and members that are not related are named.

    Args:
        inputs: The members, as anything that ``open_database`` takes.
        method, options, threads: As in ``search``.
        output: For the alignment: A3M or a page if its name ends in ``.a3m`` or ``.html``, and otherwise FASTA.
        alphabet: Write this alphabet's letters there, in place of amino acids.
        tree: For the tree, in Newick.
        distances, lddt: For tables of the distances between members, and of each column's lDDT.
        superposed: A new or empty folder for the members' structures, in one frame.

    Example:
        >>> import alphabetkit as ak
        >>> chains = ak.load_dataset().chains
        >>> family = ak.msa(chains[[chains.names.index(name) for name in ("1ash_A", "1mba_A", "1btn_A")]])
        >>> family.unrelated
        ['1btn_A']
    """
    inputs = listed(inputs)
    check_form(output, alphabet)
    files.check_outputs([output, tree], [distances, lddt], superposed, [*inputs, method, alphabet])
    _refuse_too_many_files(inputs)
    # With no method, so that nothing is encoded until the members have been counted.
    with opened(inputs, options=options, threads=threads) as database:
        if not 2 <= len(database) <= MAX_MEMBERS:
            raise InputError(
                f"{database.origin}: expected 2 to {MAX_MEMBERS:,} members to align, got {len(database):,}"
            )
        members, loaded = database.take(slice(None)), load_method(method, databases=[database])
        refuse_unused_tracks(inputs, [database], loaded.alphabets)
        _check_names(members)
        codes_of(members, alphabet, threads)  # to refuse an unfit alphabet before the work
        if lddt is not None or superposed is not None:
            require_coordinates(members, "superposing" if lddt is None else "lDDT")
        family = _aligned(loaded, members, threads)
    _warn_of(family.unrelated, len(members))
    if output is not None:
        family.write(output, alphabet)
    if tree is not None:
        with writing_to(tree) as stream:
            stream.write(family.tree.encode())
    if distances is not None:
        files.write_distances(family, distances)
    if lddt is not None:
        files.write_lddt(family, lddt)
    if superposed is not None:
        files.write_structures(family, superposed, inputs)
    return family


def _refuse_too_many_files(inputs: Sequence[object]) -> None:
    paths = [each for each in inputs if isinstance(each, str | os.PathLike) and Path(each).exists()]
    structures = (file.path for file in find_files(paths) if has_structure_suffix(file.path))
    if next(islice(structures, MAX_MEMBERS, None), None):
        raise InputError(
            f"{origin_of(list(map(str, paths)))}: expected 2 to {MAX_MEMBERS:,} members to align, "
            f"got over {MAX_MEMBERS:,} structure files"
        )


def _check_names(members: Database) -> None:
    [(name, count)] = Counter(members.chains.names).most_common(1)
    if count > 1:
        raise InputError(
            f"{members.origin}: expected a name of its own for each member, got {count} of '{name}'"
        )


def _warn_of(unrelated: list[str], members: int) -> None:
    names = ", ".join(unrelated[:_NAMED])
    if len(unrelated) > _NAMED:
        names += f" and {len(unrelated) - _NAMED:,} more"
    if len(unrelated) == members - 1:
        _log.warning("no sign that any two members are related, so do not trust the alignment of %s", names)
    elif unrelated:
        _log.warning("no sign of a relation to the rest, so do not trust these rows: %s", names)


def _aligned(method: Method, members: Database, threads: int | None) -> MultipleAlignment:
    """The work is done in the order of the names, so that the order of the input breaks no ties."""
    order = np.argsort(members.chains.names)
    by_name, back = members.take(order), np.argsort(order)
    library = library_of(method, by_name, threads)
    columns = columns_of(library, by_name.offsets)
    if by_name.has_coordinates and method.has_matrix:
        for _ in range(1 if method.realign else 2):  # such a search has made the first round
            library = refined(library, columns, method, by_name, threads)
            columns = columns_of(library, by_name.offsets)
    is_related = library.groups == 0
    centre = np.where(is_related, library.similarity[:, is_related].sum(axis=1), 0).argmax()
    return MultipleAlignment(members, columns.take(back), is_related[back], int(order[centre]), threads)
