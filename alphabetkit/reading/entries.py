"""From one file to its named entries."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import ATOMS, MAX_CHAIN_LENGTH, Chains
from alphabetkit.reading import formats
from alphabetkit.reading.atoms import CA, OTHER, BadFile, Block, Flaws, changes, indexes_of
from alphabetkit.reading.headers import Molecule
from alphabetkit.reading.models import chosen_models
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.plain_pdb import PlainChain
from alphabetkit.reading.plddt import plddt_of
from alphabetkit.reading.polymers import LONGEST_CA_STEP, protein_chains
from alphabetkit.reading.residues import RESIDUE, SAME_PLACE, Residues, distances, packed, residues_of

NOT_A_STRUCTURE, NOT_CHOSEN, NEEDS_ISOLATION = "not a structure", "not chosen", "needs isolation"
# The PDB's name for an assembly, whose models are the parts of one complex. Docking poses are rigid copies too.
_ASSEMBLY = re.compile(r"\.pdb\d+(\.\w+)?$", re.IGNORECASE)


class FileEntries(NamedTuple):
    """What a file gave, in values that can be sent between processes.

    Attributes:
        origin: As in ``Source``.
        outcome: The file's format, or one of the three constants above, or nothing for a bad file.
        error: A whole message, for a file that is bad or not chosen.
        names, lengths, files, molecules: One for each entry. The chains of one complex share one of ``files``.
        residues: The entries end to end, as the bytes of ``RESIDUE``.
        has_more_models: Whether further conformations were left out, as they are by default.
    """

    origin: str
    outcome: str = ""
    error: str = ""
    names: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()
    residues: bytes = b""
    files: tuple[str, ...] = ()
    molecules: tuple[Molecule, ...] = ()
    has_more_models: bool = False


class _Entry(NamedTuple):
    model: str
    suffix: str
    chain_id: str
    molecule: Molecule
    residues: Array


def entries_of(origin: str, stem: str, found: str, blocks: list[Block], options: ReadOptions) -> FileEntries:
    """The entries in parsed blocks, whose names start with ``stem``. Raises ``BadFile``."""
    chosen = [chosen_models(block, options.models) for block in blocks]
    if not blocks:
        raise BadFile("it has no atoms")
    if not any(chosen):
        return FileEntries(origin, NOT_CHOSEN, f"{origin}: it has none of the models asked for")
    read: list[tuple[str, list[_Entry]]] = []
    for block, numbers in zip(blocks, chosen, strict=True):
        is_numbered = options.models != "first" or len(numbers) > 1
        if entries := [e for k in numbers for e in _model_entries(block, k, f"_MODEL_{k}" * is_numbered)]:
            read.append((block.name, entries))
    if not read:
        raise BadFile("no protein chain: no two bonded amino acids with a Cα")
    left = options.models == "first" and sum(map(len, chosen)) < sum(len(b.edges) - 1 for b in blocks)
    return _named(origin, stem, found, read, options)._replace(has_more_models=left)


def entries_of_plain(origin: str, stem: str, chain: PlainChain, options: ReadOptions) -> FileEntries:
    _refuse_long(chain.chain_id, len(chain.residues))
    return _named(origin, stem, "PDB", [("", [_Entry("", "", *chain)])], options)


def _named(
    origin: str, stem: str, found: str, read: list[tuple[str, list[_Entry]]], options: ReadOptions
) -> FileEntries:
    """The chains that were asked for, of those that were ``read`` from each block."""
    kept = [
        (printable(stem + suffix + entry.model), entry)
        for (_, entries), suffix in zip(read, _suffixes([name for name, _ in read], False), strict=True)
        for entry in entries
        if options.chains is None or entry.chain_id in options.chains
    ]
    if not kept:
        listed = ", ".join(dict.fromkeys(repr(entry.chain_id) for _, entries in read for entry in entries))
        return FileEntries(
            origin, NOT_CHOSEN, f"{origin}: it has none of the chains asked for, only {listed}"
        )
    files, entries = tuple(file for file, _ in kept), [entry for _, entry in kept]
    names = tuple(file + printable(entry.suffix) for file, entry in kept)
    if _ASSEMBLY.search(origin[-20:]):
        files = (printable(stem),) * len(kept)
    molecules = tuple(_informative(entry.molecule, stem) for entry in entries)
    residues = b"".join(entry.residues.tobytes() for entry in entries)
    found = "PQR" if ".pqr" in origin[-8:].lower() else found  # so that it gives way to its twin
    lengths = tuple(len(entry.residues) for entry in entries)
    return FileEntries(origin, found, "", names, lengths, residues, files, molecules)


def _informative(molecule: Molecule, stem: str) -> Molecule:
    """Some programs give the file's name for a title."""
    text = molecule.description
    is_name = stem in text and formats.file_stem(text) == stem
    return Molecule("" if is_name else printable(text), molecule.taxon)


def _model_entries(block: Block, number: int, model: str) -> list[_Entry]:
    atoms = block.model(number)
    several_chains = bool(np.count_nonzero(changes(atoms.chain)))
    if len(backbone := indexes_of(atoms.kind != OTHER)) < len(atoms.kind):
        atoms = atoms.take(backbone)
    chains = [each for each in protein_chains(residues_of(atoms)) if _is_chain(*each, block.flaws)]
    plddts = plddt_of([chain for _, chain in chains], atoms, block.claim)
    suffixes = _suffixes([chain_id for chain_id, _ in chains], several_chains)
    entries = []
    for (chain_id, chain), suffix, plddt in zip(chains, suffixes, plddts, strict=True):
        header = block.header(int(chain.piece[len(chain.piece) // 2]))
        molecule = header.chains.get(chain_id, header.others)
        entries.append(_Entry(model, suffix, chain_id, molecule, packed(chain, plddt)))
    return entries


def printable(name: str) -> str:
    """A name that fits in one cell of one line: tabs, line ends and undecodable bytes become ``_``."""
    return name if name.isprintable() else "".join(each if each.isprintable() else "_" for each in name)


def _suffixes(ids: list[str], several_chains: bool) -> list[str]:
    """``_A`` for a chain with an id, ``_A-2`` for the next with the same, and ``_1``, ``_2`` for those with none."""
    if len(ids) == 1 and not (several_chains and ids[0]):
        return [""]
    seen: Counter[str] = Counter()
    suffixes = []
    for chain_id in ids:
        seen[chain_id] += 1
        while not chain_id and str(seen[""]) in ids:
            seen[""] += 1
        count = seen[chain_id]
        suffixes.append(
            f"_{count}" if not chain_id else f"_{chain_id}" if count == 1 else f"_{chain_id}-{count}"
        )
    return suffixes


def _is_chain(chain_id: str, chain: Residues, flaws: Flaws) -> bool:
    """False for amino acids of which no two are bonded. A chain that cannot be used is refused."""
    flaws.refuse(chain.xyz[:, : len(ATOMS)])
    _refuse_long(chain_id, length := len(chain.code))
    steps = distances(chain.xyz[1:, CA], chain.xyz[:-1, CA])
    if 2 * np.count_nonzero(steps < SAME_PLACE) >= length:
        raise BadFile(
            f"in chain '{chain_id}' most Cα are under {SAME_PLACE} Å from the next: "
            "are the coordinates placeholders, or in nanometres?"
        )
    return bool(steps[0] < LONGEST_CA_STEP or steps.min() < LONGEST_CA_STEP)


def _refuse_long(chain_id: str, length: int) -> None:
    if length > MAX_CHAIN_LENGTH:
        raise BadFile(f"chain '{chain_id}' has {length:,} residues, past the limit of {MAX_CHAIN_LENGTH:,}")


def joined(files: Sequence[FileEntries]) -> Chains:
    """The entries of good files, as they were read."""
    offsets = offsets_of([length for file in files for length in file.lengths])
    names = [name for file in files for name in file.names]
    xyz = np.empty((len(ATOMS), offsets[-1], 3), np.float32)
    codes, letters = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.uint8)
    plddt = np.empty(offsets[-1], np.float32)
    start = 0
    for first in range(0, len(files), 32):  # a few at a time, which stay in the cache
        residues = np.frombuffer(b"".join(file.residues for file in files[first : first + 32]), RESIDUE)
        rows = slice(start, start + len(residues))
        xyz.view("V12")[:, rows] = residues["xyz"].view("V12").swapaxes(0, 1)
        codes[rows], letters[rows], plddt[rows] = residues["code"], residues["letter"], residues["plddt"]
        start = rows.stop
    molecules = [molecule for file in files for molecule in file.molecules]
    return Chains(
        names,
        offsets,
        letters,
        dict(zip(ATOMS, xyz, strict=True)),
        codes >> 8,
        codes & 255,
        plddt,
        descriptions=[molecule.description for molecule in molecules],
        taxa=[molecule.taxon for molecule in molecules],
        files=[name for file in files for name in file.files],
    )
