"""How much an alignment's amino acids say of kinship, beyond what the composition around them explains."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments

_REACH = 10  # residues on either side that give a place its composition
_LONGEST_PERIOD = 24
_GAP_OPEN, _GAP_EXTEND = 6.0, 0.5  # bits


def sequence_evidence(aligner: Aligner, alignments: Alignments) -> Array:
    """The bits of each alignment's best stretch, by the method's alphabet of amino acids.

    A pair's odds are divided by those of a residue drawn from around its partner, so poly-Q gains nothing against
    poly-Q; and a pair gains nothing where either sequence only repeats itself.
    """
    scoring, bits = aligner.scoring, np.zeros(len(alignments))
    channel = scoring.sequence_channel
    assert channel is not None
    odds = np.exp2(scoring.scorers[channel].matrices[0].astype(np.float64) / 2)
    ours, theirs = aligner.queries.chains.offsets, aligner.targets.chains.offsets
    bounds = np.column_stack(
        [
            each[k + end]
            for each, k in ((ours, alignments.queries), (theirs, alignments.targets))
            for end in (0, 1)
        ]
    )
    letters = aligner.query_tracks[channel], aligner.target_tracks[channel]
    _best_stretches(alignments.spans, alignments.pairs, bounds, *letters, odds, bits)
    return bits


@inlined
def _gap_cost(length: int) -> float:
    return (length > 0) * (_GAP_OPEN + (length - 1) * _GAP_EXTEND)


@inlined
def _expected(odds: Array, letter: int, chain: Array, place: int) -> float:
    first, end, total = max(place - _REACH, 0), min(place + _REACH + 1, len(chain)), 0.0
    for k in range(first, end):
        total += odds[letter, chain[k]]
    return total / (end - first)


@inlined
def _repeats(chain: Array, place: int) -> bool:
    """Whether the three residues that end here also came shortly before."""
    found = False
    for k in range(max(place - _LONGEST_PERIOD, 2), place):
        found |= (
            (chain[k] == chain[place])
            & (chain[k - 1] == chain[place - 1])
            & (chain[k - 2] == chain[place - 2])
        )
    return found


@compiled
def _best_stretches(
    spans: Array, pairs: Array, bounds: Array, queries: Array, targets: Array, odds: Array, bits: Array
) -> None:
    for index in range(len(spans)):
        query, target = (
            queries[bounds[index, 0] : bounds[index, 1]],
            targets[bounds[index, 2] : bounds[index, 3]],
        )
        stretch = 0.0
        for k in range(spans[index, 0], spans[index, 1]):
            i, j, before = pairs[k, 0], pairs[k, 1], max(k - 1, spans[index, 0])
            stretch -= _gap_cost(i - pairs[before, 0] - 1) + _gap_cost(j - pairs[before, 1] - 1)
            expected = max(_expected(odds, query[i], target, j), _expected(odds, target[j], query, i))
            gain = np.log2(odds[query[i], target[j]] / expected)
            if _repeats(query, i) | _repeats(target, j):
                gain = min(gain, 0.0)
            stretch = max(stretch, 0.0) + gain
            bits[index] = max(bits[index], stretch)
