"""One hit between complexes in full: which chains stand for each other, and how well each pair lies together."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array, runs
from alphabetkit.chains import Chains
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import QUERY, TARGET, Measures
from alphabetkit.output.columns import chains_of
from alphabetkit.output.writing import as_batch
from alphabetkit.searching.complex_hits import chain_ids
from alphabetkit.searching.hits import Hits
from alphabetkit.storage.database import Database

_HIT_COLUMNS = ("query", "target", "qlen", "tlen", "qtmscore", "ttmscore", "rmsd")
_HEADINGS = {
    "qchain": ("query", ""),
    "tchain": ("target", ""),
    "qlen": ("qlen", "d"),
    "tlen": ("tlen", "d"),
    "aligned": ("aligned", "d"),
    "identity": ("identical", ".0%"),
    "rmsd": ("RMSD in place", ".2f"),
    "rmsd_alone": ("RMSD alone", ".2f"),
}


@dataclass(frozen=True, eq=False, repr=False)
class ComplexAlignment:
    """Two complexes aligned. ``print`` shows it.

    Attributes:
        query, target: Their chains. The target's assigned ones come first.
        hit: The pair's values in some of the columns of ``search``, by name.
        table: A row for each pair of assigned chains. ``rmsd`` is under the complexes' ``motion``, and
            ``rmsd_alone`` is with just these two superposed.
        paths: For each row, ``(aligned, 2)`` residues of its two chains, from 0.
        motion: ``(3, 4)``: ``motion[:, :3] @ x + motion[:, 3]`` moves the target onto the query.
    """

    query: Chains
    target: Chains
    hit: dict[str, Any]
    table: pa.Table
    paths: list[Array]
    motion: Array

    def __str__(self) -> str:
        lines, hit = [], self.hit
        for side, chains in (("query", self.query), ("target", self.target)):
            assigned = set(self.table[side[0] + "chain"].to_pylist())
            left = ", ".join(each for each in chain_ids(chains) if each not in assigned)
            lines.append(
                f"{side:8}{hit[side]}: {len(assigned)} of {len(chains)} chains, "
                f"TM-score {hit[side[0] + 'tmscore']:.3f}" + (f"; no partner for {left}" if left else "")
            )
        lines += [f"aligned {sum(map(len, self.paths))} residues, RMSD {hit['rmsd']:.2f} Å", ""]
        columns = [
            [heading, *(format(value, style) for value in self.table[name].to_pylist())]
            for name, (heading, style) in _HEADINGS.items()
        ]
        padded = ([cell.rjust(max(map(len, cells))) for cell in cells] for cells in columns)
        return "\n".join([*lines, *map("  ".join, zip(*padded, strict=True))])

    def __repr__(self) -> str:
        return f"<ComplexAlignment of {self.hit['query']} and {self.hit['target']}: {len(self.table)} pairs of chains>"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def explained(hits: Hits) -> ComplexAlignment:
    """The first of the hits."""
    query, target = chains_of(hits, QUERY, 0), chains_of(hits, TARGET, 0)
    path, motion = hits.alignments.path(0), hits.measures["motion"][0]
    ours = query.offsets.searchsorted(path[:, QUERY], "right") - 1
    theirs = target.offsets.searchsorted(path[:, TARGET], "right") - 1
    moved = target.ca[path[:, TARGET]] @ motion[:, :3].T + motion[:, 3]
    squared = ((moved - query.ca[path[:, QUERY]]) ** 2).sum(axis=1)
    pairs = (path - np.column_stack([query.offsets[ours], target.offsets[theirs]])).astype(np.int32)
    spans = np.array([(own.start, own.stop) for own in runs(ours)])
    ours, theirs = ours[spans[:, 0]], theirs[spans[:, 0]]
    measures = Measures(
        Alignments(ours, theirs, np.zeros(len(spans)), spans, pairs), Database(query), Database(target)
    )
    table = {
        "qchain": np.array(chain_ids(query))[ours],
        "tchain": np.array(chain_ids(target))[theirs],
        "qlen": measures["query_length"],
        "tlen": measures["target_length"],
        "aligned": measures["aligned"],
        "identity": measures["identities"] / measures["aligned"],
        "rmsd": np.sqrt(np.add.reduceat(squared, spans[:, 0]) / measures["aligned"]),
        "rmsd_alone": measures["rmsd"],
    }
    hit = as_batch(hits, _HIT_COLUMNS).to_pylist()[0]
    return ComplexAlignment(query, target, hit, pa.table(table), np.split(pairs, spans[1:, 0]), motion)
