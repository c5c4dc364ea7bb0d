"""An alignment as text."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from alphabetkit.arrays import Array

if TYPE_CHECKING:
    from alphabetkit.searching.pairwise import Alignment

_LINE = 60
_SCORE_MARKS, _SCORE_EDGES = np.array(list("x .+#")), (-1, 0, 1, 2)
_LEGEND = "Weighted scores in half-bits: # above 2, + above 1, . above 0, x for -1 or less."


def alignment_text(alignment: "Alignment") -> str:
    return "\n".join([*_summary(alignment), "", *_shares(alignment), "", *_blocks(alignment)])


def _summary(alignment: "Alignment") -> Iterator[str]:
    hit = alignment.hit
    for side in ("query", "target"):
        start, end, length = (hit[side[0] + name] for name in ("start", "end", "len"))
        geometry = ""
        if "rmsd" in hit:
            geometry = f", TM-score {hit[side[0] + 'tmscore']:.3f}, lDDT {hit[side[0] + 'lddt']:.3f}"
        yield f"{side:8}{hit[side]}: residues {start}-{end} of {length}{geometry}"
    significance = (
        "" if math.isnan(hit["pvalue"]) else f", {hit['bits']:.1f} bits, P-value {hit['pvalue']:.1e}"
    )
    yield f"method  {alignment.method}: score {hit['score']:.1f}{significance}"
    rmsd = f", RMSD {hit['rmsd']:.2f} Å" if "rmsd" in hit else ""
    yield f"columns {hit['alnlen']}: {hit['fident']:.0%} identical, {hit['gapopen']} gaps{rmsd}"


def _shares(alignment: "Alignment") -> Iterator[str]:
    totals = {name: float(scores.sum()) for name, scores in alignment.scores.items()}
    whole, width = sum(totals.values()), max(map(len, [*totals, "channel"]))
    yield f"{'channel':{width}}  {'score':>8}  share"
    for name, total in totals.items():
        yield f"{name:{width}}  {total:8.1f}" + (f"  {total / whole:5.0%}" if whole > 0 else "")
    yield f"{'gaps':{width}}  {0 - alignment.gap_cost:8.1f}"


def _blocks(alignment: "Alignment") -> Iterator[str]:
    rows = _rows(alignment)
    cell = max(int(np.strings.str_len(cells).max()) for _, cells, _ in rows)
    cell += cell > 1  # numbers need a space between them
    label_width, digits = max(len(label) for label, _, _ in rows), len(str(alignment.positions.max() + 1))
    for start in range(0, len(alignment.positions), _LINE // cell):
        block = slice(start, start + _LINE // cell)
        for label, cells, positions in rows:
            shown = [] if positions is None else [p + 1 for p in positions[block].tolist() if p >= 0]
            first, last = (shown[0], shown[-1]) if shown else ("", "")
            text = "".join(value.rjust(cell) for value in cells[block].tolist())
            yield f"{label:{label_width}} {first:>{digits}} {text} {last}".rstrip()
        yield ""
    yield _LEGEND
    if alignment.distances is not None:
        yield "Distances between Cα after superposition, in whole Å rounded down; 9 is 9 or more."


def _rows(alignment: "Alignment") -> list[tuple[str, Array, Array | None]]:
    """Each row's label, its cells, and the positions to print at its ends."""
    positions = alignment.positions
    paired = (positions >= 0).all(axis=1)
    residues = [
        np.where(own < 0, "-", np.array(list(chain.sequence))[own])
        for chain, own in zip((alignment.query, alignment.target), positions.T, strict=True)
    ]
    rows: list[tuple[str, Array, Array | None]] = [("query", residues[0], positions[:, 0])]
    rows.append(("target", residues[1], positions[:, 1]))
    if alignment.distances is not None:
        whole = np.minimum(np.nan_to_num(alignment.distances), 9).astype(int).astype("U1")
        rows.append(("distance", np.where(paired, whole, " "), None))
    for channel, scores in alignment.scores.items():
        for name, letters in alignment.letters.items():
            if name.partition(".")[0] == channel and not np.array_equal(letters.T, residues):
                rows += [(f"{name} query", letters[:, 0], None), (f"{name} target", letters[:, 1], None)]
        marks = _SCORE_MARKS[np.digitize(scores, _SCORE_EDGES, right=True)]
        rows.append((f"{channel} score", np.where(paired, marks, " "), None))
    return rows
