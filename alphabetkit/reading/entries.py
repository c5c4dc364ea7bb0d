"""From one file to its named entries."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import ATOMS, MAX_CHAIN_LENGTH
from alphabetkit.errors import AlphabetkitError
from alphabetkit.reading import formats
from alphabetkit.reading.atoms import CA, BadFile, ParsedModel
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.plddt import plddt_of
from alphabetkit.reading.polymers import protein_chains
from alphabetkit.reading.residues import SAME_PLACE, Residues, distances, residues_of
from alphabetkit.reading.sources import Source
from alphabetkit.reading.text import blaming, read_limited

RESIDUE = np.dtype(
    [("xyz", np.float32, (len(ATOMS), 3)), ("code", np.int64), ("plddt", np.float32), ("letter", np.uint8)],
    align=True,
)
NOT_A_STRUCTURE, NOT_CHOSEN, NEEDS_ISOLATION = "not a structure", "not chosen", "needs isolation"


class FileEntries(NamedTuple):
    """What a file gave, in values that can be sent between processes.

    Attributes:
        origin: As in ``Source``.
        outcome: The file's format, or one of the three constants above, or nothing for a bad file.
        error: A whole message, for a file that is bad or not chosen.
        names, lengths: One for each entry.
        residues: The entries end to end, as the bytes of ``RESIDUE``.
    """

    origin: str
    outcome: str = ""
    error: str = ""
    names: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()
    residues: bytes = b""


def read_entries(source: Source, options: ReadOptions, *, isolated: bool) -> FileEntries:
    """Never raises for a bad file. Foldcomp's decoder can crash on one, so it runs only in an ``isolated`` process."""
    origin = source.origin
    if source.error:
        return FileEntries(origin, error=source.error)
    try:
        with blaming(origin):
            with source.opened() as stream:
                head = stream.read(formats.HEAD_BYTES)
                found = formats.format_of(head)
                if found not in formats.PARSERS and not source.expected:
                    return FileEntries(origin, NOT_A_STRUCTURE)
                if found == formats.FOLDCOMP and not isolated:
                    return FileEntries(origin, NEEDS_ISOLATION)
                data = read_limited(stream, origin, head) if found in formats.PARSERS else head
            try:
                return _entries(
                    origin, str(found), list(formats.parse(data, found, options.wants_model)), options
                )
            except BadFile as error:
                return FileEntries(origin, error=f"{origin}: {error}")
    except AlphabetkitError as error:
        message = str(error)
        return FileEntries(origin, error=message if message.startswith(origin) else f"{origin}: {message}")


def _entries(origin: str, found: str, models: list[ParsedModel], options: ReadOptions) -> FileEntries:
    if not models:
        return FileEntries(origin, NOT_CHOSEN, f"{origin}: it has none of the models asked for")
    stem = formats.stem_of(origin.rpartition("/")[2])
    names, parts, ids = [], [], []
    for model in models:
        prefix = stem if options.models == "first" else f"{stem}_MODEL_{model.number}"
        chains = list(protein_chains(residues_of(model.atoms)))
        ids += [chain_id for chain_id, _ in chains]
        suffixes = _suffixes([chain_id for chain_id, _ in chains], model.several_chains)
        plddts = plddt_of([chain for _, chain in chains], model.atoms, model.claim)
        for (chain_id, chain), suffix, plddt in zip(chains, suffixes, plddts, strict=True):
            if options.chains is None or chain_id in options.chains:
                names.append(printable(prefix + suffix))
                parts.append(_packed(chain, chain_id, plddt))
    if not ids:
        raise BadFile("no protein chain: no two amino acids with a Cα")
    if not parts:
        listed = ", ".join(repr(chain_id) for chain_id in dict.fromkeys(ids))
        return FileEntries(
            origin, NOT_CHOSEN, f"{origin}: it has none of the chains asked for, only {listed}"
        )
    return FileEntries(
        origin, found, "", tuple(names), tuple(map(len, parts)), b"".join(p.tobytes() for p in parts)
    )


def printable(name: str) -> str:
    """A name that fits in one cell of one line: tabs, line ends and undecodable bytes become ``_``."""
    return (
        name
        if name.isprintable()
        else re.sub(r".", lambda m: m[0] if m[0].isprintable() else "_", name, flags=re.S)
    )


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


def _packed(chain: Residues, chain_id: str, plddt: Array | None) -> Array:
    length = len(chain.code)
    if length > MAX_CHAIN_LENGTH:
        raise BadFile(f"chain '{chain_id}' has {length:,} residues, past the limit of {MAX_CHAIN_LENGTH:,}")
    if 2 * np.count_nonzero(distances(chain.xyz[1:, CA], chain.xyz[:-1, CA]) < SAME_PLACE) >= length:
        raise BadFile(
            f"in chain '{chain_id}' most Cα are under {SAME_PLACE} Å from the next: "
            "are the coordinates placeholders, or in nanometres?"
        )
    packed = np.zeros(length, RESIDUE)
    packed["xyz"], packed["code"], packed["letter"] = chain.xyz[:, : len(ATOMS)], chain.code, chain.letter
    packed["plddt"] = np.nan if plddt is None else plddt
    return packed
