"""One hit in full: its columns, what each channel gave it, and how it reads as text."""

import html
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.chains import Chain
from alphabetkit.components.interfaces import Scorer
from alphabetkit.engine.measures import QUERY, TARGET, Measures
from alphabetkit.methods.method import Channel
from alphabetkit.output.columns import layout
from alphabetkit.output.writing import as_batch
from alphabetkit.searching.hits import Hits
from alphabetkit.storage.stored import symbols_of

_HIT_COLUMNS = "query target qstart qend qlen tstart tend tlen alnlen fident gapopen cigar score bits pvalue"
_GEOMETRY_COLUMNS = "qlddt tlddt qtmscore ttmscore rmsd"
_BLOCK = 128  # a scorer gives whole matrices, so a path's scores are the diagonals of small ones
_LINE = 60
_SCORE_MARKS, _SCORE_EDGES = np.array(list("x .+#")), (-1, 0, 1, 2)
_LEGEND = "Weighted scores in half-bits: # above 2, + above 1, . above 0, x for -1 or less."
_DISTANCE_LEGEND = "Distances of superposed Cα are in Å, rounded down; 9 is 9 or more."

type _Row = tuple[str, Array, Array | None]  # its label, its cells, and the positions to print at its ends


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """Two chains aligned. ``print`` shows it.

    Attributes:
        method: Its name.
        hit: The pair's values in some of the columns of ``search``, by name.
        positions: ``(columns, 2)`` residues of query and target, from 0, with −1 opposite a gap.
        letters: For each alphabet of letters (and each of its parts, as ``name.1``), ``(columns, 2)`` strings.
        scores: For each channel, ``(columns,)`` weighted scores in half-bits, 0 at gaps.
        gap_cost: What all gaps cost together, in half-bits.
        motion: ``(3, 4)``: ``motion[:, :3] @ x + motion[:, 3]`` moves the target onto the query.
        distances: ``(columns,)`` Å between the Cα after that, NaN at gaps. Both are None without coordinates.
    """

    method: str
    query: Chain
    target: Chain
    hit: dict[str, Any]
    positions: Array
    letters: dict[str, Array]
    scores: dict[str, Array]
    gap_cost: float
    motion: Array | None
    distances: Array | None

    @property
    def table(self) -> pa.Table:
        """A row for each column of the alignment. Positions count from 1, and are null opposite a gap."""
        gaps = self.positions < 0
        columns = {}
        for name, values in {"position": self.positions + 1, **self.letters}.items():
            for side, prefix in enumerate(("query", "target")):
                columns[f"{prefix}_{name}"] = pa.array(values[:, side], mask=gaps[:, side])
        numbers = {f"score_{name}": scores for name, scores in self.scores.items()}
        numbers |= {} if self.distances is None else {"distance": self.distances}
        return pa.table(
            columns | {name: pa.array(values, mask=gaps.any(axis=1)) for name, values in numbers.items()}
        )

    @property
    def rows(self) -> tuple[str, str]:
        """The amino acids of the query and of the target, with ``-`` opposite a gap."""
        query, target = (
            "".join(chain.sequence[position] if position >= 0 else "-" for position in own.tolist())
            for chain, own in zip((self.query, self.target), self.positions.T, strict=True)
        )
        return query, target

    def compact(self, width: int = 80) -> str:
        """The summary, and the amino acids with their distances in lines of at most ``width``. No channels."""
        rows = _residue_rows(self)
        margins = max(len(label) for label, _, _ in rows) + 2 * len(str(self.positions.max() + 1)) + 3
        lines = _blocks(self, rows, max(10, (width - margins) // 10 * 10))
        legend = [] if self.distances is None else [_DISTANCE_LEGEND]
        return "\n".join([*_summary(self), "", *lines, *legend]).rstrip()

    def __str__(self) -> str:
        lines = _blocks(self, [*_residue_rows(self), *_channel_rows(self)], _LINE)
        legends = [_LEGEND] if self.distances is None else [_LEGEND, _DISTANCE_LEGEND]
        return "\n".join([*_summary(self), "", *_shares(self), "", *lines, *legends])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.compact(100))}</pre>"

    def __repr__(self) -> str:
        return f"<Alignment of {self.query.name} and {self.target.name}: {len(self.positions)} columns>"


def explained(hits: Hits) -> Alignment:
    """The first of the hits."""
    measures, method, positions = hits.measures, hits.method, layout(hits.alignments.path(0))
    query, target = (measures.chains[side][int(measures.indexes[side][0])] for side in (QUERY, TARGET))
    paired = (positions >= 0).all(axis=1)
    names, motion, distances = _HIT_COLUMNS.split(), None, None
    if query.atoms and target.atoms:
        names += _GEOMETRY_COLUMNS.split()
        motion = measures["motion"][0]
        moved = target.ca[positions[:, TARGET]] @ motion[:, :3].T + motion[:, 3]
        distances = np.where(paired, np.linalg.norm(moved - query.ca[positions[:, QUERY]], axis=1), np.nan)
    hit = as_batch(hits, names).to_pylist()[0]
    letters, scores, seen = {}, {}, Counter[str]()
    for channel in method.channels:
        scorer, alphabet = channel.scorer, channel.scorer.alphabet
        seen[scorer.name] += 1
        label = scorer.name if seen[scorer.name] == 1 else f"{scorer.name}({seen[scorer.name]})"
        rows = [_track_rows(measures, side, positions, channel) for side in (QUERY, TARGET)]
        scores[label] = np.where(paired, channel.weight * _along_path(scorer, *rows), 0)
        if alphabet.size is not None:
            symbols = np.array(list(symbols_of(alphabet) or map(str, range(alphabet.size))))
            codes = np.stack(rows, axis=-1).reshape(len(positions), alphabet.parts, 2)
            for part in range(alphabet.parts):
                name = label if alphabet.parts == 1 else f"{label}.{part + 1}"
                letters[name] = np.where(positions < 0, "-", symbols[codes[:, part]])
    gap_cost = hit["gapopen"] * method.gap_open + ((~paired).sum() - hit["gapopen"]) * method.gap_extend
    return Alignment(
        method.name, query, target, hit, positions, letters, scores, float(gap_cost), motion, distances
    )


def _track_rows(measures: Measures, side: int, positions: Array, channel: Channel) -> Array:
    """One side's track along the alignment. Opposite a gap stands a row that means nothing."""
    track = measures.databases[side].track(channel.scorer.alphabet)
    return track[measures.starts(side)[0] + np.maximum(positions[:, side], 0)]


def _along_path(scorer: Scorer, first: Array, second: Array) -> Array:
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK))
    matrices = (scorer.score(scorer.prepare(first[block]), scorer.prepare(second[block])) for block in blocks)
    return np.concatenate([np.diagonal(matrix) for matrix in matrices], dtype=float)


def _summary(alignment: Alignment) -> Iterator[str]:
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
    gaps = "1 gap" if hit["gapopen"] == 1 else f"{hit['gapopen']} gaps"
    yield f"columns {hit['alnlen']}: {hit['fident']:.0%} identical, {gaps}{rmsd}"


def _shares(alignment: Alignment) -> Iterator[str]:
    totals = {name: float(scores.sum()) for name, scores in alignment.scores.items()}
    whole, width = sum(totals.values()), max(map(len, [*totals, "channel"]))
    have_shares = whole > 0 and min(totals.values()) >= 0
    yield f"{'channel':{width}}  {'score':>8}  share"
    for name, total in totals.items():
        yield f"{name:{width}}  {total:8.1f}" + (f"  {total / whole:5.0%}" if have_shares else "")
    yield f"{'gaps':{width}}  {0 - alignment.gap_cost:8.1f}"


def _blocks(alignment: Alignment, rows: list[_Row], line: int) -> Iterator[str]:
    cell = max(int(np.strings.str_len(cells).max()) for _, cells, _ in rows)
    cell += cell > 1  # numbers need a space between them
    label_width, digits = max(len(label) for label, _, _ in rows), len(str(alignment.positions.max() + 1))
    for start in range(0, len(alignment.positions), line // cell):
        block = slice(start, start + line // cell)
        for label, cells, positions in rows:
            shown = [] if positions is None else [p + 1 for p in positions[block].tolist() if p >= 0]
            first, last = (shown[0], shown[-1]) if shown else ("", "")
            text = "".join(value.rjust(cell) for value in cells[block].tolist())
            yield f"{label:{label_width}} {first:>{digits}} {text} {last}".rstrip()
        yield ""


def _residue_rows(alignment: Alignment) -> list[_Row]:
    sides = zip(("query", "target"), alignment.rows, alignment.positions.T, strict=True)
    rows: list[_Row] = [(label, np.array(list(letters)), own) for label, letters, own in sides]
    if alignment.distances is not None:
        whole = np.minimum(np.nan_to_num(alignment.distances), 9).astype(int).astype("U1")
        rows.append(("distance", np.where(np.isnan(alignment.distances), " ", whole), None))
    return rows


def _channel_rows(alignment: Alignment) -> list[_Row]:
    paired, residues, rows = (
        (alignment.positions >= 0).all(axis=1),
        list(map(list, alignment.rows)),
        list[_Row](),
    )
    for channel, scores in alignment.scores.items():
        for name, letters in alignment.letters.items():
            if name.partition(".")[0] == channel and not np.array_equal(letters.T, residues):
                rows += [(f"{name} query", letters[:, 0], None), (f"{name} target", letters[:, 1], None)]
        marks = _SCORE_MARKS[np.digitize(scores, _SCORE_EDGES, right=True)]
        rows.append((f"{channel} score", np.where(paired, marks, " "), None))
    return rows
