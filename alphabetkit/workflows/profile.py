"""``profile``: from an alignment of structures to a query that stands for all of them."""

import os
import re

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.atomic import DATABASE
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.profiles import profiled
from alphabetkit.engine.scoring import Scoring
from alphabetkit.errors import InputError, suggest
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.reading.letters import read_fasta
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.database import Database
from alphabetkit.storage.files import write_database
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.opening import Inputs, listed, open_database, refuse_unused_tracks


def profile(
    alignment: str | os.PathLike[str],
    inputs: Inputs,
    *,
    output: str | os.PathLike[str] | None = None,
    method: MethodSource = "default",
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> Database:
    """A database of one entry, the alignment's first, that searches with the letters of all the members.

    Args:
        alignment: Aligned FASTA or A3M, under the entries' names. A row may be a stretch of its entry.
        inputs: The members' structures, as ``search`` takes them. Other entries are ignored.
        output: A file to save it in, which any search with the same alphabets takes as its query.
    """
    inputs = listed(inputs)
    check_output(output, [alignment, *inputs, method], DATABASE)
    records = read_fasta(alignment, whole_headers=True)
    database = open_database(inputs, options=options, threads=threads)
    scoring = Scoring(load_method(method, databases=[database]))
    refuse_unused_tracks(inputs, [database], scoring.method.alphabets)
    rows = dict[int, str]()
    for index, (_, row) in zip(
        _indexes([header for header, _ in records], database, alignment), records, strict=True
    ):
        rows.setdefault(index, "".join(row.split()))  # a query's hit on itself adds nothing
    members = database.take(list(rows))
    is_a3m = (
        str(alignment).lower().removesuffix(".gz").endswith(".a3m") or len(set(map(len, rows.values()))) > 1
    )
    first, *others = (
        _positions(row, members.chains.sequence[members.chains.span(k)], is_a3m, f"{alignment}: '{name}'")
        for k, (name, row) in enumerate(zip(members.chains.names, rows.values(), strict=True))
    )
    if widths := {len(other) for other in others} - {len(first)}:
        raise InputError(f"{alignment}: expected {len(first)} columns in each row, found {min(widths)}")
    paths = [np.column_stack([first, other])[(first >= 0) & (other >= 0)] for other in others]
    offsets, count = offsets_of([len(path) for path in paths]), len(paths)
    pairs = np.concatenate([np.empty((0, 2), np.int32), *paths])
    spans = np.column_stack([offsets[:-1], offsets[1:]])
    joined = Alignments(np.zeros(count, int), np.arange(1, count + 1), np.zeros(count), spans, pairs)
    made = profiled(scoring, members.take([0]), members, joined)
    if output is not None:
        write_database(made.chains, made.stored, output)
    return made


def _indexes(headers: list[str], database: Database, alignment: object) -> list[int]:
    """The entry that each header names: by all of it, or by as many of its first words as can be."""
    options = [[header.rsplit(" ", k)[0] for k in range(header.count(" ") + 1)] for header in headers]
    wanted, found = {name for names in options for name in names}, dict[str, int]()
    for k, start in enumerate(database.starts[:-1].tolist()):
        found |= {
            name: index for index, name in enumerate(database.shard(k).chains.names, start) if name in wanted
        }
    for names in (names for names in options if found.keys().isdisjoint(names)):
        hint = suggest(names[-1], database.shard(0).chains.names[:1000])
        raise InputError(f"{alignment}: '{names[-1]}' is not an entry of {database.origin}. {hint}")
    return [next(found[name] for name in names if name in found) for names in options]


def _positions(row: str, sequence: Array, is_a3m: bool, subject: str) -> Array:
    """For each column, the row's position in its entry, or −1."""
    start = sequence.tobytes().decode().find(re.sub(r"[-.]", "", row).upper())
    if start < 0:
        raise InputError(f"{subject}: expected the amino acids of that entry, or a stretch of them")
    is_residue = np.array([symbol not in "-." for symbol in row], bool)
    is_column = np.array([not (is_a3m and (symbol.islower() or symbol == ".")) for symbol in row], bool)
    return np.where(is_residue, start + is_residue.cumsum() - 1, -1)[is_column]
