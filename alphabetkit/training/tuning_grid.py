"""The 3Dn paper's search: alignment quality over a grid, then sensitivity over a shortlist."""

from itertools import product

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.progress import progress
from alphabetkit.training.tuning_trials import Settings, Trials

MAX_GRID_CHANNELS = 3
_NEAR_BEST = 0.997


def paper_grid(channels: int) -> list[Settings]:
    """68 pairs of gap costs, with 1, 5 or 15 sets of weights for one, two or three channels."""
    tenths = range(3 if channels == 2 else 2, 11)
    weights = [tuple(t / 10 for t in parts) for parts in product(tenths, repeat=channels) if sum(parts) == 10]
    gaps = [
        (float(cost), halves / 2) for cost in range(2, 21, 2) for halves in range(7) if halves / 2 <= cost
    ]
    return [Settings(chosen, *costs) for chosen in weights for costs in gaps]


def shortlist(grid: list[Settings], quality: Array) -> list[Settings]:
    """From ``(settings, 2)`` measures: the gap costs between the two optima if they share their weights,
    and otherwise all that come near either."""
    first, second = (grid[best] for best in quality.argmax(axis=0))
    if first.weights != second.weights:
        best = quality.max(axis=0)
        near = (best - quality <= (1 - _NEAR_BEST) * np.abs(best)).any(axis=1)
        return [grid[index] for index in np.flatnonzero(near)]
    low, high = np.sort([first[1:], second[1:]], axis=0)
    return [s for s in grid if s.weights == first.weights and (low <= s[1:]).all() and (high >= s[1:]).all()]


def grid_search(trials: Trials) -> Settings:
    grid = paper_grid(len(trials.method.channels))
    candidates = shortlist(grid, trials.alignment_quality(grid))
    with progress("Searching with the shortlist", len(candidates)) as advance:
        for settings in candidates:
            trials.sensitivity(settings)
            advance(1)
    return max(candidates, key=trials.sensitivity)
