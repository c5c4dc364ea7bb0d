"""The four things that a plugin can add: Alphabet, Scorer, Combiner and Ranker."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.errors import PluginError, suggest
from alphabetkit.models import Model, digest
from alphabetkit.training_set import TrainingSet

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ALPHABET_SIZE = 16_384
Need = Literal["sequence", "ca", "backbone"]
_remembered_digest = lru_cache(typed=True)(digest)  # a fingerprint is asked for at every use of a track


class Component:
    """What the four kinds share: a name, and perhaps fitted parameters. The docstring's first line describes it.

    Attributes:
        name: What methods and commands call it.
        version: Raising it discards stored tracks and fits. Most edits that change results are noticed without it.
        shipped: The model file that comes with the plugin, if there is one.
    """

    kind: ClassVar[str]
    name: str
    version: int = 1
    shipped: Path | None = None
    _model: Model | None = None
    _parameters: Mapping[str, Any] = MappingProxyType({})

    @property
    def has_model(self) -> bool:
        """Whether it has parameters, shipped or given to ``using``."""
        return self._model is not None or self.shipped is not None

    @property
    def can_fit(self) -> bool:
        """Whether the class defines its own ``fit``."""
        return sum("fit" in vars(base) for base in type(self).__mro__) > 1

    @property
    def model(self) -> Model:
        """The model given to ``using``, or else the shipped one."""
        if self._model is None:
            if self.shipped is None:
                raise PluginError(
                    f"the {self.kind} '{self.name}' is not fitted: run 'alphabetkit train {self.name}' "
                    "and name the model file that it writes"
                )
            self._model = Model.load(self.shipped)
        return self._model

    def using(self, model: Model) -> Self:
        """A copy with other parameters. Whatever ``cached_property`` derived from the old ones is dropped."""
        other = self._copy()
        other._model = model
        return other

    @property
    def parameters(self) -> Mapping[str, Any]:
        """Those that were given to ``with_parameters``."""
        return self._parameters

    def with_parameters(self, /, **values: Any) -> Self:
        """A copy with other values for attributes that its own class declares as numbers, strings or booleans."""
        reserved = {name for base in KINDS.values() for name in dir(base)} | {"name"}
        declared = {name: getattr(type(self), name) for name in dir(type(self)) if name not in reserved}
        defaults = {k: v for k, v in declared.items() if k[0] != "_" and isinstance(v, int | float | str)}
        subject, other = f"the {self.kind} '{self.name}'", self._copy()
        for key, value in values.items():
            if key not in defaults:
                hint = suggest(key, defaults) if defaults else "It has none."
                raise PluginError(f"{subject} has no parameter '{key}'. {hint}")
            if type(value) is not type(defaults[key]) and {type(value), type(defaults[key])} != {int, float}:
                raise PluginError(f"{subject}: {key}: expected a value like {defaults[key]!r}, got {value!r}")
            setattr(other, key, value)
        other._parameters = {**self._parameters, **values}
        return other

    def _copy(self) -> Self:
        other = copy.copy(self)
        for key in vars(self):
            if isinstance(getattr(type(self), key, None), cached_property):
                del vars(other)[key]
        return other

    @property
    def fingerprint(self) -> str:
        """A hash of the name, the version, the model and any parameters, by which tracks and fits find it."""
        own = _remembered_digest(self.name, self.version, self.model.fingerprint if self.has_model else None)
        return digest(own, dict(self._parameters)) if self._parameters else own

    @property
    def description(self) -> str:
        """The line that ``alphabetkit plugins`` shows."""
        return (self.__doc__ or "").strip().partition("\n")[0]


class Alphabet(Component):
    """Turns each residue into a letter or a vector.

    Attributes:
        size: The number of letters, or None for vectors.
        parts: The letters that each residue gets, each one of ``size`` and scored by its own matrix.
        symbols: A character for each letter in FASTA, or None for the default ones.
        needs: What ``encode`` reads: ``sequence``, ``ca``, or ``backbone`` for N, Cα, C, O and Cβ.
        parallel: Whether several threads may call ``encode`` at once.
        min_tm, homologs_only: The reference alignments that ``train`` gives it: those that reach this TM-score,
            inside a superfamily or, by default, a fold.
    """

    kind = "alphabet"
    size: int | None = None
    parts: int = 1
    symbols: str | None = None
    needs: tuple[Need, ...] = ("backbone",)
    parallel: bool = False
    min_tm: float = 0.6
    homologs_only: bool = False

    def encode(self, chains: Chains) -> Array:
        """The track: integers ``(residues,)``, or ``(residues, parts)``, or vectors ``(residues, d)``."""
        raise NotImplementedError

    def fit(self, data: TrainingSet, *, seed: int = 0) -> Model:
        """Optional. Further keyword arguments are its settings; ``train`` adds the substitution matrix."""
        return Model()

    def picture(self) -> "Figure | None":
        """Optional: a drawing of what the letters stand for."""
        return None


class Scorer(Component):
    """Scores each residue of one track against each of another, in half-bits. Several threads call it at once.

    Attributes:
        alphabet: What makes the tracks.
    """

    kind = "scorer"
    alphabet: Alphabet

    def prepare(self, track: Array) -> Array:
        """Optional: expand stored rows, one for one, into what ``score`` takes. Given a few chains at a time."""
        return track

    def score(self, first: Array, second: Array) -> Array:
        """``(len(first), len(second))`` floats in half-bits. ``second`` may hold several chains end to end."""
        raise NotImplementedError

    def fit(self, data: TrainingSet, *, seed: int = 0) -> Model:
        """Optional. Further keyword arguments are its settings."""
        return Model()

    @property
    def fingerprint(self) -> str:
        return digest(super().fingerprint, self.alphabet.fingerprint)


class MatrixScorer(Scorer):
    """A substitution matrix, which the engine runs on its vector path.

    Args:
        alphabet: Any alphabet of letters.
        matrix: ``(size, size)`` or ``(parts, size, size)`` in half-bits, rows for the query's letters.
        name: By default the alphabet's.
    """

    def __init__(self, alphabet: Alphabet, matrix: Array, name: str | None = None) -> None:
        self.alphabet, self.name = alphabet, name or alphabet.name
        matrix = np.asarray(matrix)
        self.matrices = matrix[None] if matrix.ndim == 2 else matrix
        expected = (alphabet.parts, alphabet.size, alphabet.size)
        if self.matrices.shape != expected or not np.isfinite(matrix).all():
            raise PluginError(
                f"the matrix of '{self.name}': expected finite scores of shape {expected}, got {matrix.shape}"
            )

    def score(self, first: Array, second: Array) -> Array:
        first, second = (track.reshape(len(track), self.alphabet.parts) for track in (first, second))
        parts = [matrix[first[:, k]].take(second[:, k], axis=1) for k, matrix in enumerate(self.matrices)]
        return np.asarray(np.sum(parts, axis=0, dtype=np.float32))

    @cached_property
    def fingerprint(self) -> str:
        """Also covers the matrices."""
        return digest(super().fingerprint, Model({"matrices": self.matrices}).fingerprint)

    @property
    def description(self) -> str:
        return f"A substitution matrix for the alphabet '{self.alphabet.name}'."


class Combiner(Component):
    """Joins the channels' scores into one matrix, cell by cell. Several threads call it at once."""

    kind = "combiner"

    def combine(self, scores: Sequence[Array], weights: Sequence[float]) -> Array:
        """One float matrix from an unweighted one for each channel, all of one shape and in half-bits."""
        raise NotImplementedError

    def fit(
        self, scores: Sequence[Array], weights: Sequence[float], aligned: Array, *, seed: int = 0
    ) -> Model:
        """Optional. Each channel's ``(pairs,)`` scores, of residues that are ``aligned`` in a reference and of as
        many drawn at random. Further keyword arguments are its settings."""
        return Model()


class WeightedSum(Combiner):
    """The weighted sum of the channels, fused into the kernel where all of them are matrices."""

    name = "weighted-sum"

    def combine(self, scores: Sequence[Array], weights: Sequence[float]) -> Array:
        total = scores[0] * np.float32(weights[0])
        for matrix, weight in zip(scores[1:], weights[1:], strict=True):
            total += matrix * np.float32(weight)
        return total


class Ranker(Component):
    """Turns an alignment's measures into the key that hits are sorted by. Several threads call it at once.

    Attributes:
        measures: The names of those that ``rank`` reads. No others are computed.
        follows_score: Whether a higher score always gives a higher key, so that only the best scores need tracing.
    """

    kind = "ranker"
    measures: tuple[str, ...] = ()
    follows_score: bool = False

    def rank(self, measures: Mapping[str, Array]) -> Array:
        """``(hits,)`` keys, larger for better hits, each from that hit's measures alone."""
        raise NotImplementedError

    def fit(self, measures: Mapping[str, Array], levels: Array, weights: Array, *, seed: int = 0) -> Model:
        """Optional. ``levels`` is 0 for a hit in another fold, 1 in the same fold, 2 superfamily, 3 family.

        A ``fit`` that takes ``queries`` also gets each hit's query. Further keyword arguments are its settings.
        """
        return Model()


KINDS: dict[str, Any] = {base.kind: base for base in (Alphabet, Scorer, Combiner, Ranker)}
