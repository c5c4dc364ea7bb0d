"""Noticing an alphabet that says the same of every residue, and finding out why."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.components.tracks import encode_track
from alphabetkit.errors import AlphabetkitError

_NEARLY_ALL = 0.8  # a chain's ends or its glycines may get a letter of their own whatever else is wrong
_SAMPLE_CHAINS = 8


def why_constant(alphabet: Alphabet, chains: Chains, track: Array) -> str | None:
    """A sentence, if the alphabet's ``track`` of these chains is constant, or nearly so for lack of Cβ."""
    rows = track.reshape(len(track), -1)
    step = -(-len(rows) // 1000)
    share = np.unique(rows[::step], axis=0, return_counts=True)[1].max() / len(rows[::step])
    if share < _NEARLY_ALL:
        return None
    is_constant = bool((rows == rows[0]).all())
    gives = (
        f"the alphabet '{alphabet.name}' gives {'every' if is_constant else 'nearly every'} residue the same "
    )
    gives += "letter" if alphabet.size else "vector"
    if chains.atoms and np.isnan(chains.cb).all() and _reads_cb(alphabet, chains[:_SAMPLE_CHAINS]):
        return (
            f"{gives}, because it reads Cβ (chain.cb), which these structures lack; "
            "alphabetkit.geometry.virtual_cb places one from the backbone"
        )
    lacking = {"amino acids": (chains.sequence == ord("X")).all(), "pLDDT": "plddt" not in chains.annotations}
    absent = " or ".join(
        ["Cβ"] * bool(chains.atoms and np.isnan(chains.cb).all()) + [k for k in lacking if lacking[k]]
    )
    hint = f" in these structures, which have no {absent}" if absent else ""
    return f"{gives}{hint}; look at its units and thresholds" if is_constant else None


def _reads_cb(alphabet: Alphabet, chains: Chains) -> bool:
    from alphabetkit.geometry.backbone import virtual_cb

    whole = Chains(chains.names, chains.offsets, chains.sequence, {**chains.atoms, "cb": virtual_cb(chains)})
    try:
        without, given = (encode_track(alphabet, each, threads=1) for each in (chains, whole))
    except AlphabetkitError:
        return False
    return bool((without != given).mean() > 1 - _NEARLY_ALL)
