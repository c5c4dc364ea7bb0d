"""Letters and embeddings computed elsewhere, as alphabets that look their entries up by name."""

from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet, MatrixScorer, Scorer
from alphabetkit.errors import InputError
from alphabetkit.models import Model
from alphabetkit.reading.formats import stem_of
from alphabetkit.storage.names import NamePlaces, names_by_shard
from alphabetkit.storage.shard import Source
from alphabetkit.storage.stored import LookedUp
from alphabetkit.training_set import TrainingSet

_UNKNOWN = ord("X")
_IDENTITY = 0.35  # the share of aligned letters that are taken to be equal, where nothing was fitted
_SAMPLE = 1000
# What of a record's name a chain's may be, best first. Tools add descriptions, and name entries by their files' paths.
_KEYS: tuple[Callable[[str], str], ...] = (
    lambda name: name,
    lambda name: name.partition(" ")[0],
    lambda name: stem_of(name.rpartition("/")[2]),
    lambda name: stem_of(name.partition(" ")[0].rpartition("/")[2]),
)


class ImportedAlphabet(LookedUp):
    """Letters or vectors that were computed elsewhere, found by the entry's name."""

    def __init__(self, name: str, holders: Sequence[Source]) -> None:
        self.name, self._holders = name, holders
        self._shards = [(holder, index) for holder in holders for index in range(len(holder.sizes))]
        self._starts = offsets_of([size for holder in holders for size in holder.sizes])
        self._indexes: dict[object, NamePlaces] = {}
        tracks = [track for holder in holders for track in holder.stored if track.was_made_for(self)]
        if len({(track.size is None, track.symbols is None, track.shape) for track in tracks}) > 1:
            places = " and ".join(holder.origin for holder in holders)
            raise InputError(f"the track '{name}' is not of one kind and width in {places}")
        if tracks[0].symbols:
            symbols = [str(track.symbols) for track in tracks]
            self.symbols = symbols[0] if len(set(symbols)) == 1 else "".join(sorted(set("".join(symbols))))
            self.size = len(self.symbols)
        elif tracks[0].size is not None:
            self.size = max(track.size or 0 for track in tracks)
            self.parts = int(np.prod(tracks[0].shape))

    def encode(self, chains: Chains) -> Array:
        return np.concatenate([self._rows(chains, index) for index in range(len(chains))])

    def has(self, name: str) -> bool:
        """Whether there is an entry for a chain of this name."""
        return bool(self._places(name))

    def fit(self, data: TrainingSet, *, seed: int = 0) -> Model:
        """Nothing is learned, but a matrix must remember which letter each of its rows is for."""
        return Model(settings={"size": self.size, "symbols": self.symbols})

    def using(self, model: Model) -> Self:
        other = super().using(model)
        other.size, other.symbols = (
            model.settings.get(key, getattr(self, key)) for key in ("size", "symbols")
        )
        return other

    def identity_scorer(self) -> Scorer:
        """A scorer that needs no fitting: of equal letters, or of similar vectors."""
        if self.size is not None:
            return _identity_matrix_scorer(self, self.size)
        return _CosineScorer(
            self, max(self._holders, key=lambda holder: holder.residues).shard(0).track(self)
        )

    def _places(self, name: str) -> list[int]:
        for key in _KEYS:
            if key not in self._indexes:
                self._indexes[key] = NamePlaces(
                    list(map(key, names)) for names in names_by_shard(self._holders)
                )
            if places := self._indexes[key].of(name):
                return places
        return []

    def _rows(self, chains: Chains, index: int) -> Array:
        name, sequence = chains.names[index], chains.sequence[chains.span(index)]
        origins = " or ".join(holder.origin for holder in self._holders)
        subject = f"the track '{self.name}' of {origins}"
        found, failure = [], ""
        for place in self._places(name):
            number = int(self._starts.searchsorted(place, "right")) - 1
            holder, own_number = self._shards[number]
            shard = holder.shard(own_number)
            span = shard.chains.span(place - self._starts[number])
            known = shard.chains.sequence[span]
            if len(known) != len(sequence):
                hint = "; remove the start and end tokens" if len(known) == len(sequence) + 2 else ""
                failure = f"{subject} has {len(known)} residues for '{name}', and its chain has {len(sequence)}{hint}"
            elif ((known != sequence) & (known != _UNKNOWN) & (sequence != _UNKNOWN)).any():
                failure = f"{subject} has an entry named '{name}', but for another sequence"
            else:
                found.append(shard.track(self)[span])
        if not found:
            example = next(names_by_shard(self._holders))[0]
            raise InputError(
                failure or f"{subject} has no entry named '{name}'; its names are like '{example}'"
            )
        if not all(np.array_equal(rows, found[0]) for rows in found[1:]):
            raise InputError(f"{subject} has several different entries for '{name}'; rename one")
        return found[0]


def imported_alphabets(parts: Iterable[Source]) -> list[ImportedAlphabet]:
    """An alphabet for each name among the imported tracks that belong to no plugin, with the letters of them all."""
    holders: dict[str, list[Source]] = {}
    for part in dict.fromkeys(parts):
        for track in part.stored:
            if track.imported and not track.fingerprint:
                holders.setdefault(track.name, []).append(part)
    return [ImportedAlphabet(name, held) for name, held in holders.items()]


def _identity_matrix_scorer(alphabet: Alphabet, size: int) -> MatrixScorer:
    """One log-odds score for equal letters and one for unequal, in half-bits."""
    letters = max(size, 2)
    same = max(_IDENTITY, 1.5 / letters)
    match, mismatch = 2 * np.log2([same * letters, (1 - same) * letters / (letters - 1)])
    matrix = np.full((alphabet.parts, size, size), min(round(mismatch), -1), np.int8)
    matrix[:, np.arange(size), np.arange(size)] = round(match)
    return MatrixScorer(alphabet, matrix)


class _CosineScorer(Scorer):
    """The cosine of centred vectors, scaled so that unrelated residues score -2, give or take 2."""

    def __init__(self, alphabet: Alphabet, track: Array) -> None:
        self.alphabet, self.name = alphabet, alphabet.name
        sample = track[:: -(-len(track) // _SAMPLE)].astype(np.float32)
        self._mean = sample.mean(axis=0)
        points = self.prepare(sample)
        self._scale = np.float32(2 / max(float((points @ points.T).std()), 0.01))

    def prepare(self, track: Array) -> Array:
        points = track - self._mean
        return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), np.float32(1e-12))

    def score(self, first: Array, second: Array) -> Array:
        from alphabetkit.compute.network import dense_layer

        return dense_layer(first, self._scale * second.T, np.full(len(second), -2.0))
