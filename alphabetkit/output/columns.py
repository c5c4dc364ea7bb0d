"""The columns of a table of hits. Those that Foldseek also has keep its names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import Chains
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.errors import InputError, suggest
from alphabetkit.searching.complex_hits import ComplexHits, assigned_chains
from alphabetkit.searching.hits import Hits

type Values = Array | list[str]

TEXT, INTEGER, DECIMAL, SCIENTIFIC = "%s", "%.0f", "%.3f", "%.3E"
ROTATION, SHIFT = ",".join(["%.5f"] * 9), ",".join(["%.5f"] * 3)  # a row of numbers in one cell
_SMALLEST_FIRST = {"evalue", "pvalue", "rmsd", "mismatch", "gapopen", "qstart", "qend", "tstart", "tend"}
_UNKNOWN = ord("X")


def chains_of(hits: Hits, side: int, row: int) -> Chains:
    """One side of one hit: its chain, or the chains of its complex."""
    if not isinstance(hits, ComplexHits):
        return hits.measures.chains[side].take([hits.measures.indexes[side][row]])
    if side == QUERY:
        return hits.chains[QUERY]
    targets, first = hits.chains[TARGET], hits.alignments.targets[row]
    return targets.take(slice(*targets.offsets.searchsorted(hits.targets.offsets[first : first + 2])))


def _alnlen(hits: Hits) -> Array:
    return hits.measures["query_span"] + hits.measures["target_span"] - hits.measures["aligned"]


def _position(hits: Hits, side: int, end: bool) -> Array:
    """From 1, and inclusive."""
    name = ("query", "target")[side]
    return hits.measures[f"{name}_start"] + (hits.measures[f"{name}_span"] if end else 1)


def _author_numbers(hits: Hits, side: int, end: bool) -> list[str]:
    chains, rows = hits.measures.chains[side], hits.measures.starts(side) + _position(hits, side, end) - 1
    residues = zip(chains.numbers[rows].tolist(), chains.insertions[rows].tolist(), strict=True)
    return [f"{number}{chr(code) if code else ''}" for number, code in residues]


def _names(hits: Hits, side: int) -> list[str]:
    names = hits.measures.chains[side].names
    return [names[index] for index in hits.measures.indexes[side].tolist()]


def _sequences(hits: Hits, side: int) -> list[str]:
    chains = hits.measures.chains[side]
    return [chains.sequence[chains.span(index)].tobytes().decode() for index in hits.measures.indexes[side]]


def _gapped(hits: Hits, side: int) -> list[str]:
    """All the paths in one pass. Each aligned pair brings the residues skipped before it, as in ``layout``."""
    paths, firsts = hits.alignments, offsets_of(hits.measures["aligned"])
    pairs = paths.pairs[paths.path_rows(np.arange(len(hits)))]
    steps = np.diff(pairs, axis=0, prepend=pairs[:1])
    steps[firsts[:-1]] = 1
    edges, own = offsets_of(steps.sum(axis=1) - 1), offsets_of(steps[:, side])
    after = np.arange(own[-1]) - own[:-1].repeat(steps[:, side])
    columns = (edges[:-1] + (steps[:, QUERY] - 1) * (side == TARGET)).repeat(steps[:, side]) + after
    columns[own[1:] - 1] = edges[1:] - 1
    rows = hits.measures.starts(side).repeat(np.diff(firsts)) + pairs[:, side] - steps[:, side] + 1
    letters = np.full(edges[-1], ord("-"), np.uint8)
    letters[columns] = hits.measures.chains[side].sequence[rows.repeat(steps[:, side]) + after]
    text = letters.tobytes().decode()
    return [text[first:end] for first, end in pairwise(edges[firsts].tolist())]


def _headers(hits: Hits, side: int) -> list[str]:
    """The name and then the description, as in Foldseek."""
    named = zip(_names(hits, side), descriptions(hits, side), strict=True)
    return [f"{name} {description}" if description else name for name, description in named]


def descriptions(hits: Hits, side: int) -> list[str]:
    known = hits.measures.chains[side].descriptions
    return [known[index] for index in hits.measures.indexes[side].tolist()]


def _taxa(hits: Hits) -> Array:
    return hits.measures.chains[TARGET].taxa[hits.measures.indexes[TARGET]]


def _identities(hits: Hits) -> Array:
    """NaN where an entry came as other letters alone, so that all its amino acids are unknown."""
    counts = hits.measures["identities"].astype(float)
    for k in np.flatnonzero(counts == 0):
        for chains, indexes in zip(hits.measures.chains, hits.measures.indexes, strict=True):
            if (chains.sequence[chains.span(indexes[k])] == _UNKNOWN).all():
                counts[k] = np.nan
    return counts


def _pvalues(hits: Hits) -> Array:
    return np.exp2(-hits.bits) if hits.method.calibration else np.full(len(hits), np.nan)


def _probabilities(hits: Hits) -> Array:
    calibration = hits.method.calibration
    return calibration.probabilities(hits.bits) if calibration else np.full(len(hits), np.nan)


def layout(path: Array) -> Array:
    """``(columns, 2)`` positions in query and target from a path's aligned pairs, with −1 opposite a gap."""
    skipped = np.diff(path, axis=0, prepend=path[:1] - 1) - 1
    kinds = np.repeat(
        np.tile([0, 1, 2], len(path)), np.column_stack([skipped, np.ones(len(path), int)]).ravel()
    )
    present = np.column_stack([kinds != 1, kinds != 0])
    return np.where(present, path[:1] + present.cumsum(axis=0) - 1, -1)


def cigar(columns: Array) -> str:
    """From a ``layout``: M takes a residue of each, I of the query, D of the target."""
    kinds = (columns[:, TARGET] < 0) + 2 * (columns[:, QUERY] < 0)
    starts = np.flatnonzero(np.diff(kinds, prepend=-1))
    runs = zip(np.diff(starts, append=len(kinds)).tolist(), kinds[starts].tolist(), strict=True)
    return "".join(f"{count}{'MID'[kind]}" for count, kind in runs)


@dataclass(frozen=True)
class Column:
    """``style`` is its format as text. ``measures`` are those that it needs and that may be refused."""

    style: str
    values: Callable[[Hits], Values]
    measures: tuple[str, ...] = ()


def _measure(name: str, style: str = DECIMAL) -> Column:
    return Column(style, lambda hits: hits.measures[name], (name,))


def _motion(part: Any, style: str) -> Column:
    def values(hits: Hits) -> Array:
        return hits.measures["motion"][:, :, part].reshape(len(hits), style.count("%"))

    return Column(style, values, ("motion",))


def _sided(side: int) -> dict[str, Column]:
    name = ("query", "target")[side]
    return {
        name: Column(TEXT, lambda hits: _names(hits, side)),
        f"{name[0]}header": Column(TEXT, lambda hits: _headers(hits, side)),
        f"{name[0]}chains": Column(TEXT, lambda hits: assigned_chains(hits, side)),
        f"{name[0]}start": Column(INTEGER, lambda hits: _position(hits, side, False)),
        f"{name[0]}end": Column(INTEGER, lambda hits: _position(hits, side, True)),
        f"{name[0]}authstart": Column(TEXT, lambda hits: _author_numbers(hits, side, False)),
        f"{name[0]}authend": Column(TEXT, lambda hits: _author_numbers(hits, side, True)),
        f"{name[0]}len": _measure(f"{name}_length", INTEGER),
        f"{name[0]}cov": Column(
            DECIMAL, lambda hits: hits.measures[f"{name}_span"] / hits.measures[f"{name}_length"]
        ),
        f"{name[0]}seq": Column(TEXT, lambda hits: _sequences(hits, side)),
        f"{name[0]}aln": Column(TEXT, lambda hits: _gapped(hits, side)),
        f"{name[0]}lddt": _measure(f"lddt_{name}"),
        f"{name[0]}plddt": _measure(f"{name}_plddt"),
        f"{name[0]}tmscore": _measure(f"{name[0]}tmscore"),
    }


COLUMNS = {
    **_sided(QUERY),
    **_sided(TARGET),
    "fident": Column(DECIMAL, lambda hits: _identities(hits) / _alnlen(hits)),
    "pident": Column(DECIMAL, lambda hits: 100 * _identities(hits) / _alnlen(hits)),
    "nident": Column(INTEGER, _identities),
    "alnlen": Column(INTEGER, _alnlen),
    "mismatch": Column(INTEGER, lambda hits: hits.measures["aligned"] - _identities(hits)),
    "gapopen": _measure("gaps", INTEGER),
    "cigar": Column(TEXT, lambda hits: [cigar(layout(hits.alignments.path(k))) for k in range(len(hits))]),
    "score": _measure("score"),
    "key": Column("%.6g", lambda hits: hits.keys),
    "bits": Column(DECIMAL, lambda hits: hits.bits),
    "pvalue": Column(SCIENTIFIC, _pvalues),
    "evalue": Column(SCIENTIFIC, lambda hits: hits.evalues),
    "prob": Column(DECIMAL, _probabilities),
    "lddt": _measure("lddt"),
    "alntmscore": _measure("alntmscore"),
    "rmsd": _measure("rmsd"),
    "u": _motion(slice(3), ROTATION),
    "t": _motion(3, SHIFT),
    "taxid": Column(INTEGER, _taxa),
    "taxname": Column(TEXT, lambda hits: list(map(hits.targets.taxonomy.name, _taxa(hits).tolist()))),
    "taxlineage": Column(TEXT, lambda hits: list(map(hits.targets.taxonomy.lineage, _taxa(hits).tolist()))),
}


@dataclass(frozen=True)
class Merit:
    """A column of numbers as a function of hits, for a ``Selection``. Larger is better."""

    name: str

    def __post_init__(self) -> None:
        numbers = [name for name, each in COLUMNS.items() if each.style not in (TEXT, ROTATION, SHIFT)]
        if self.name not in numbers:
            raise InputError(
                f"sort: expected a column of numbers, got '{self.name}'. {suggest(self.name, numbers)}"
            )

    def __call__(self, hits: Hits) -> Array:
        values = np.asarray(COLUMNS[self.name].values(hits), float)
        return -values if self.name in _SMALLEST_FIRST else values


def column_names(columns: str | Sequence[str], more: Sequence[str] = ()) -> list[str]:
    """Checked names, from a list or from one string with commas. The caller has ``more`` columns of its own."""
    names = [name.strip().lower() for name in (columns.split(",") if isinstance(columns, str) else columns)]
    for name in names or [""]:
        if name not in COLUMNS and name not in more:
            raise InputError(f"no column is named '{name}'. {suggest(name, [*COLUMNS, *more])}")
    return names
