"""What a fit saw, kept so that it is known again in any dataset, whatever that calls its chains and folds."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.models import Model, packed, unpacked

SEEN = "seen"  # its key in a model's evidence
_WINDOW = 30  # so many identical amino acids in a row are no accident, nor a purification tag
_FACTORS = np.cumprod(np.full(_WINDOW, 0x9E3779B97F4A7C15, np.uint64))


def packed_seen(chains: Chains, scope_folds: Iterable[str] = ()) -> bytes:
    """Each chain is marked by a hash of the middle of its sequence, or failing that of its name and length."""
    marks = [
        windows[len(windows) // 2] if len(windows := _windows(chains, index)) else _named(chains, index)
        for index in range(len(chains))
    ]
    return packed({"marks": np.unique(np.array(marks, np.uint64)), "folds": np.unique([*scope_folds, ""])})


def seen_by(models: Iterable[Model]) -> tuple[Array, set[str]]:
    """The marks of the chains that these models were fitted on, and the SCOPe folds of those that have one."""
    records = [unpacked(model.evidence[SEEN]) for model in models if SEEN in model.evidence]
    marks = np.concatenate([np.empty(0, np.uint64), *(record["marks"] for record in records)])
    return marks, {fold for record in records for fold in record["folds"].tolist()}


def marks_in(chains: Chains) -> tuple[Array, Array]:
    """Every mark that these chains could have been given, also if they were cut otherwise, and the chain of each."""
    marks = [np.append(_windows(chains, index), _named(chains, index)) for index in range(len(chains))]
    return np.concatenate(marks), np.repeat(np.arange(len(chains)), list(map(len, marks)))


def _windows(chains: Chains, index: int) -> Array:
    """A hash of each stretch that is varied enough to be one protein's own."""
    sequence = chains.sequence[chains.span(index)]
    if len(sequence) < _WINDOW:
        return np.empty(0, np.uint64)
    windows = sliding_window_view(sequence, _WINDOW)
    is_varied = (windows[:, 1:] != windows[:, :-1]).sum(axis=1) > _WINDOW // 2
    return windows[is_varied].astype(np.uint64) @ _FACTORS


def _named(chains: Chains, index: int) -> np.uint64:
    text = f"{chains.names[index]} {chains.lengths[index]}".encode(errors="replace")
    return np.uint64(int.from_bytes(hashlib.sha256(text).digest()[:8]))
