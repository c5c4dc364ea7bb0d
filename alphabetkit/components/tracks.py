"""Running an alphabet over many chains, holding it to its contract, and noticing if it says nothing."""

import numpy as np

from alphabetkit.arrays import Array, batches, frozen
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import MAX_ALPHABET_SIZE, Alphabet
from alphabetkit.compute.threads import ordered_map
from alphabetkit.errors import AlphabetkitError, InputError, PluginError
from alphabetkit.progress import progress

_BATCH_RESIDUES = 4096
_NEARLY_ALL = 0.8  # a chain's ends or its glycines may get a letter of their own whatever else is wrong
_SAMPLE_CHAINS = 8


def encode_track(alphabet: Alphabet, chains: Chains, *, threads: int | None = None) -> Array:
    """The read-only track of all chains: uint8 or uint16 letters, ``(residues,)`` or ``(residues, parts)``; or
    ``(residues, d)`` vectors."""
    if alphabet.size is not None and not 1 <= alphabet.size <= MAX_ALPHABET_SIZE:
        raise PluginError(
            f"the alphabet '{alphabet.name}': expected 1 to {MAX_ALPHABET_SIZE} letters, got {alphabet.size}"
        )
    if not chains.atoms and {"ca", "backbone"} & set(alphabet.needs):
        raise InputError(f"the alphabet '{alphabet.name}' needs coordinates, and the entries have none")
    if not len(chains):
        raise InputError("there are no chains to encode")
    parts = (chains.take(batch) for batch in batches(chains.lengths, _BATCH_RESIDUES))
    threads = threads if alphabet.parallel else 1
    track, done = None, 0
    with progress(f"Encoding {alphabet.name}", chains.residues) as advance:
        for rows in ordered_map(lambda part: _encode(alphabet, part), parts, threads):
            if track is None:
                track = np.empty((chains.residues, *rows.shape[1:]), rows.dtype)
            if rows.shape[1:] != track.shape[1:]:
                raise PluginError(f"the alphabet '{alphabet.name}' gave vectors of different widths")
            track[done : done + len(rows)] = rows
            done += len(rows)
            advance(len(rows))
    return frozen(np.asarray(track))


def _encode(alphabet: Alphabet, chains: Chains) -> Array:
    subject = f"the alphabet '{alphabet.name}'"
    try:
        rows = np.asarray(alphabet.encode(chains))
    except AlphabetkitError:
        raise
    except Exception as error:
        raise PluginError(f"{subject} failed: {type(error).__name__}: {error}") from error
    if alphabet.size is None:
        if rows.ndim != 2 or len(rows) != chains.residues or not np.isfinite(rows).all():
            raise PluginError(
                f"{subject} has no size, so expected finite vectors ({chains.residues}, d), got {rows.shape}"
            )
        return rows.astype(np.float32) if rows.dtype == np.float64 else rows
    shape = (chains.residues,) if alphabet.parts == 1 else (chains.residues, alphabet.parts)
    if rows.shape != shape or rows.dtype.kind not in "iub":
        raise PluginError(f"{subject}: expected integers of shape {shape}, got {rows.dtype} {rows.shape}")
    if rows.min() < 0 or rows.max() >= alphabet.size:
        raise PluginError(
            f"{subject}: expected letters from 0 to {alphabet.size - 1}, got {rows.min()} to {rows.max()}"
        )
    return rows.astype(np.uint8 if alphabet.size <= 256 else np.uint16)


def why_constant(alphabet: Alphabet, chains: Chains, track: Array) -> str | None:
    """A sentence, if the alphabet's ``track`` of these chains is constant, or nearly so for lack of Cβ."""
    rows = track.reshape(len(track), -1)
    step = -(-len(rows) // 1000)
    share = np.unique(rows[::step], axis=0, return_counts=True)[1].max() / len(rows[::step])
    if share < _NEARLY_ALL:
        return None
    is_constant = bool((rows == rows[0]).all())
    which, what = "every" if is_constant else "nearly every", "letter" if alphabet.size else "vector"
    gives = f"the alphabet '{alphabet.name}' gives {which} residue the same {what}"
    lacks_cb = bool(chains.atoms) and np.isnan(chains.cb).all()
    if lacks_cb and _reads_cb(alphabet, chains[:_SAMPLE_CHAINS]):
        return (
            f"{gives}, because it reads Cβ (chain.cb), which these structures lack; "
            "alphabetkit.geometry.virtual_cb places one from the backbone"
        )
    lacking = {
        "Cβ": lacks_cb,
        "amino acids": (chains.sequence == ord("X")).all(),
        "pLDDT": "plddt" not in chains.annotations,
    }
    absent = " or ".join(name for name, is_absent in lacking.items() if is_absent)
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
