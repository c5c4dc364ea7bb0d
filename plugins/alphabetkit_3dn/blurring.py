"""Blurry vectors: a neighbourhood as it is expected to look in a related structure."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

import alphabetkit as ak
from alphabetkit import compute, fitting, geometry
from alphabetkit.arrays import Array

_CHUNK = 512  # residues blurred at a time, so that their vectors stay in the cache


class Blur:
    """The blurring of a fitted model of this plugin.

    Attributes:
        grid: The bins.
        top: The entry, in neighbours, that the highest 16-bit level stands for. Hardly any is larger.
    """

    def __init__(self, model: ak.Model) -> None:
        self.grid = geometry.Grid(**model.settings["grid"])
        self.top: float = model.settings["top"]
        self._model = model
        rows = self.transitions()[:, :-1] * (compute.TOP_LEVEL / self.top)
        rows[-1] *= model.settings["arriving"]
        levels = np.rint(np.minimum(rows, compute.TOP_LEVEL)).astype(np.uint16)
        self._table = geometry.BinTable(levels[:-1], levels[-1])

    def transitions(self) -> Array:
        """``(bins + 1, bins + 1)``: the chance that a neighbour moves from a bin to a bin. The last is outside."""
        return _transitions(self._model["moves"], self.grid.size)

    def vectors(self, found: "geometry.Neighbourhoods", residues: Array | None = None) -> Array:
        """``(residues, bins)`` float32 blurry vectors, in neighbours, of all residues or those chosen."""
        chosen = found if residues is None else found.take(residues)
        levels = self.levels(chosen.offsets, chosen.bins)[:, : self.grid.size]
        return levels * np.float32(self.top / compute.TOP_LEVEL)

    def levels(self, offsets: Array, bins: Array) -> Array:
        """The blurry vectors of lists of bins as uint16 levels, padded with zeros."""
        return self._table.sums(offsets, bins)

    def packed(self, offsets: Array, bins: Array) -> Iterator[Array]:
        """The same as ``compute.jaccard`` takes them, some hundred residues at a time."""
        for start in range(0, max(len(offsets) - 1, 1), _CHUNK):
            yield compute.pack_levels(self.levels(offsets[start : start + _CHUNK + 1], bins), self.grid.size)


def fit_blur(found: "geometry.Neighbourhoods", data: ak.TrainingSet, seed: int) -> ak.Model:
    """The part of a model that ``Blur`` reads."""
    from alphabetkit_3dn.moves import count_moves

    grid = found.grid
    # A count is known only to within its square root, so rounding that halves the file and loses nothing real.
    moves = np.rint(np.sqrt(count_moves(found, data)[np.triu_indices(grid.size + 1)])).astype(np.uint16)
    transitions = _transitions(moves, grid.size)
    # As many neighbours come in from outside as go out, so that blurring keeps their mean number.
    neighbours = np.bincount(found.bins, minlength=grid.size)
    leaving = (neighbours * transitions[:-1, -1]).sum() / data.chains.residues
    settings = {"grid": asdict(grid), "arriving": round(float(leaving), 3)}
    sample = found.take(fitting.sample_indexes(data.chains.residues, 20_000, seed))
    table = geometry.BinTable(transitions[:-1, :-1], leaving * transitions[-1, :-1])
    peaks = table.sums(sample.offsets, sample.bins).max(axis=1)
    settings["top"] = round(max(1.1 * float(np.quantile(peaks, 0.999)), 0.1), 2)
    return ak.Model({"moves": moves}, settings)


def _transitions(moves: Array, bins: int) -> Array:
    counts = np.zeros((bins + 1, bins + 1), np.float32)
    counts[np.tri(bins + 1, dtype=bool).T] = moves.astype(np.float32) ** 2
    counts = np.maximum(counts, counts.T)
    unseen = np.flatnonzero(~counts.any(axis=1))
    counts[unseen, unseen] = 1  # with nothing known of a bin, its neighbours stay in it
    return counts / counts.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
