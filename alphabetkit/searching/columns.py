"""The columns of a table of hits. Those that Foldseek also has keep its names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.measures import QUERY, TARGET, Measures
from alphabetkit.errors import InputError, suggest
from alphabetkit.methods.calibration import Calibration
from alphabetkit.searching.ranking import Found

Values: TypeAlias = Array | list[str]

TEXT, INTEGER, DECIMAL, SCIENTIFIC = "%s", "%d", "%.3f", "%.3E"


@dataclass(frozen=True, eq=False)
class Reported:
    """The hits that will be written, with all that their columns are made from."""

    found: Found

    @property
    def measures(self) -> Measures:
        return self.found.measures

    @property
    def calibration(self) -> Calibration | None:
        return self.found.stages.method.calibration

    def calibrated(self, meaning: Callable[[Calibration, Array], Array]) -> Array:
        bits = self.found.bits
        return meaning(self.calibration, bits) if self.calibration else np.full(len(bits), np.nan)

    @cached_property
    def alnlen(self) -> Array:
        return self.measures["query_span"] + self.measures["target_span"] - self.measures["aligned"]

    def position(self, side: int, end: bool) -> Array:
        """From 1, and inclusive."""
        name = ("query", "target")[side]
        return self.measures[f"{name}_start"] + (self.measures[f"{name}_span"] if end else 1)

    def author_numbers(self, side: int, end: bool) -> list[str]:
        chains, rows = self.measures.chains[side], self.measures.starts(side) + self.position(side, end) - 1
        residues = zip(chains.numbers[rows].tolist(), chains.insertions[rows].tolist(), strict=True)
        return [f"{number}{chr(code) if code else ''}" for number, code in residues]

    def names(self, side: int) -> list[str]:
        names = self.measures.chains[side].names
        return [names[index] for index in self.measures.indexes[side].tolist()]

    def sequences(self, side: int) -> list[str]:
        chains = self.measures.chains[side]
        return [
            chains.sequence[chains.span(index)].tobytes().decode() for index in self.measures.indexes[side]
        ]

    @cached_property
    def layouts(self) -> list[Array]:
        return [layout(self.measures.alignments.path(k)) for k in range(len(self.found.bits))]

    def gapped(self, side: int) -> list[str]:
        sequence, starts = self.measures.chains[side].sequence, self.measures.starts(side)
        return [
            np.where(columns[:, side] < 0, np.uint8(ord("-")), sequence[start + columns[:, side]])
            .tobytes()
            .decode()
            for start, columns in zip(starts, self.layouts, strict=True)
        ]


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
    values: Callable[[Reported], Values]
    measures: tuple[str, ...] = ()


def _measure(name: str, style: str = DECIMAL) -> Column:
    return Column(style, lambda hits: hits.measures[name], (name,))


def _motion(part: Any) -> Column:
    def values(hits: Reported) -> list[str]:
        return [
            ",".join(f"{x:.5f}" for x in motion[:, part].ravel().tolist())
            for motion in hits.measures["motion"]
        ]

    return Column(TEXT, values, ("motion",))


def _sided(side: int) -> dict[str, Column]:
    name = ("query", "target")[side]
    return {
        name: Column(TEXT, lambda hits: hits.names(side)),
        f"{name[0]}start": Column(INTEGER, lambda hits: hits.position(side, False)),
        f"{name[0]}end": Column(INTEGER, lambda hits: hits.position(side, True)),
        f"{name[0]}authstart": Column(TEXT, lambda hits: hits.author_numbers(side, False)),
        f"{name[0]}authend": Column(TEXT, lambda hits: hits.author_numbers(side, True)),
        f"{name[0]}len": _measure(f"{name}_length", INTEGER),
        f"{name[0]}cov": Column(
            DECIMAL, lambda hits: hits.measures[f"{name}_span"] / hits.measures[f"{name}_length"]
        ),
        f"{name[0]}seq": Column(TEXT, lambda hits: hits.sequences(side)),
        f"{name[0]}aln": Column(TEXT, lambda hits: hits.gapped(side)),
        f"{name[0]}lddt": _measure(f"lddt_{name}"),
        f"{name[0]}tmscore": _measure(f"{name[0]}tmscore"),
    }


COLUMNS = {
    **_sided(QUERY),
    **_sided(TARGET),
    "fident": Column(DECIMAL, lambda hits: hits.measures["identities"] / hits.alnlen),
    "pident": Column(DECIMAL, lambda hits: 100 * hits.measures["identities"] / hits.alnlen),
    "nident": _measure("identities", INTEGER),
    "alnlen": Column(INTEGER, lambda hits: hits.alnlen),
    "mismatch": Column(INTEGER, lambda hits: hits.measures["aligned"] - hits.measures["identities"]),
    "gapopen": _measure("gaps", INTEGER),
    "cigar": Column(TEXT, lambda hits: [cigar(columns) for columns in hits.layouts]),
    "score": _measure("score"),
    "key": Column("%.6g", lambda hits: hits.found.ranked.keys),
    "bits": Column(DECIMAL, lambda hits: hits.found.bits),
    "pvalue": Column(SCIENTIFIC, lambda hits: hits.calibrated(lambda _, bits: np.exp2(-bits))),
    "evalue": Column(SCIENTIFIC, lambda hits: hits.found.evalues),
    "prob": Column(DECIMAL, lambda hits: hits.calibrated(Calibration.probabilities)),
    "lddt": _measure("lddt"),
    "alntmscore": _measure("alntmscore"),
    "rmsd": _measure("rmsd"),
    "u": _motion(slice(3)),
    "t": _motion(3),
}


def column_names(columns: str | Sequence[str]) -> list[str]:
    """Checked names, from a list or from one string with commas."""
    names = [name.strip().lower() for name in (columns.split(",") if isinstance(columns, str) else columns)]
    for name in names or [""]:
        if name not in COLUMNS:
            raise InputError(f"no column is named '{name}'. {suggest(name, COLUMNS)}")
    return names
