"""Alignments of families that curators have made, as references for a method's own."""

import os
import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.errors import InputError
from alphabetkit.reading.formats import has_structure_suffix, stem_of
from alphabetkit.reading.letters import read_fasta
from alphabetkit.reading.tables import read_table
from alphabetkit.storage.opening import open_database
from alphabetkit.training_set import TrainingSet

type Family = dict[Path, str]  # each member's structure file, and its row of the alignment

_FASTA = (".fasta", ".fa", ".afa")
_ROW = re.compile(r"[A-Za-z.-]+")


def read_curated(source: str | os.PathLike[str], threads: int | None = None) -> dict[str, TrainingSet]:
    """Each collection's pairs of members, with a family in the place of a fold.

    The source is a folder in which each aligned FASTA file is a family, beside its members' structures. Or it is a
    table of a family's folder, a member and its row; the first part of that folder's path then names a collection.
    """
    path, collections = Path(source), defaultdict[str, list[Family]](list)
    if path.is_dir():
        for file in sorted(each for each in path.rglob("*") if each.suffix.lower() in _FASTA):
            collections[path.resolve().name].append(_family(file, file.parent, read_fasta(file)))
    else:
        columns = {"family": ("folder",), "name": ("member",), "row": ("alignment", "sequence")}
        table = read_table(path, columns, is_data=lambda row: (path.parent / row["family"]).is_dir())
        families = defaultdict[str, list[tuple[str, str]]](list)
        for folder, name, row in zip(*(table[column] for column in columns), strict=True):
            families[folder].append((name, row))
        for folder, rows in families.items():
            *above, _ = Path(folder).parts or [""]
            collections[above[0] if above else path.stem].append(_family(path, path.parent / folder, rows))
    if not collections:
        raise InputError(
            f"{path}: expected aligned FASTA files, or a table of folders, names and rows; found none"
        )
    return {name: _references(families, threads) for name, families in collections.items()}


def _family(origin: Path, folder: Path, rows: list[tuple[str, str]]) -> Family:
    files = {stem_of(file.name): file for file in sorted(folder.glob("*")) if has_structure_suffix(file.name)}
    family = {}
    for name, text in rows:
        if not (file := files.get(name) or files.get(stem_of(name))):
            raise InputError(f"{origin}: expected a structure file for '{name}' in {folder}, found none")
        family[file] = "".join(text.split())
        if not _ROW.fullmatch(family[file]):
            raise InputError(f"{origin}: {name}: expected amino acids and '-', got '{family[file][:40]}'")
    if len(family) < max(len(rows), 2) or len(set(map(len, family.values()))) > 1:
        raise InputError(
            f"{origin}: expected two or more members in {folder}, each once and with rows of one length, "
            f"got rows of {', '.join(str(len(row)) for row in family.values())}"
        )
    return family


def _references(families: list[Family], threads: int | None) -> TrainingSet:
    files = list(dict.fromkeys(file for family in families for file in family))
    chains, places = open_database(files, threads=threads).chains, {file: k for k, file in enumerate(files)}
    if len(chains) != len(files):
        raise InputError(
            f"the curated families' {len(files):,} structure files: expected one chain in each, got {len(chains):,}"
        )
    groups, pairs, columns = np.zeros(len(files), np.int64), [], []
    for number, family in enumerate(families):
        # For each member and column, its row of ``chains``, or −1 if it is not aligned.
        residues: dict[int, Array] = {}
        for file, row in family.items():
            letters, index = np.array(list(row)), places[file]
            counted = np.char.isalpha(letters).cumsum()
            if counted[-1] != chains.lengths[index]:
                raise InputError(
                    f"{file}: expected the {counted[-1]} residues of its row in the alignment, "
                    f"got {chains.lengths[index]}"
                )
            residues[index] = np.where(np.char.isupper(letters), chains.offsets[index] + counted - 1, -1)
            groups[index] = number
        for pair in combinations(residues, 2):
            both = np.column_stack([residues[index] for index in pair])
            pairs.append(pair)
            columns.append(both[(both >= 0).all(axis=1)])
    return TrainingSet(
        chains, groups, np.array(pairs), offsets_of(list(map(len, columns))), np.concatenate(columns)
    )
