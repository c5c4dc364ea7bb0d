"""An alphabet from a plain function of one chain."""

import logging
from collections.abc import Callable
from importlib import metadata
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array
from alphabetkit.chains import Chain, Chains
from alphabetkit.components import hooks
from alphabetkit.components.behaviour import BEHAVIOUR
from alphabetkit.components.catalog import register
from alphabetkit.components.interfaces import Alphabet, MatrixScorer, Need
from alphabetkit.definitions import describe
from alphabetkit.errors import AlphabetkitError, PluginError
from alphabetkit.models import Model, digest
from alphabetkit.training_set import TrainingSet

Encoder = Callable[[Chain], ArrayLike]
_log = logging.getLogger(__name__)


def alphabet(
    size: int | None = None,
    *,
    name: str | None = None,
    parts: int = 1,
    symbols: str | None = None,
    needs: tuple[Need, ...] = ("sequence", "backbone"),
    matrix: ArrayLike | None = None,
    parallel: bool = False,
    version: int | None = None,
) -> Callable[[Encoder], "FunctionAlphabet"]:
    """A decorator that makes a function of one ``Chain`` an alphabet, and registers it.

    The function returns an integer or a symbol for each residue, or with no ``size`` a vector. Inside an
    installed plugin nothing is registered: the plugin's hook returns the alphabet.

    Args:
        size: The number of letters. By default that of ``symbols``, and with neither the function gives vectors.
        name: By default the function's.
        matrix: ``(size, size)`` substitution scores in half-bits. By default they are fitted when first needed.
        version: By default a hash of the function's code and the values that it refers to, so that
            editing it discards its stored tracks.

    The other arguments are the attributes of ``Alphabet``.
    """
    if callable(size):
        raise PluginError("@alphabet: expected the number of letters, as in @alphabetkit.alphabet(size=20)")

    def decorate(function: Encoder) -> FunctionAlphabet:
        made = FunctionAlphabet(function, version)
        made.name = name or getattr(function, "__name__", "")
        made.size = len(symbols) if size is None and symbols else size
        made.parts, made.symbols, made.needs, made.parallel = parts, symbols, needs, parallel
        if matrix is not None:
            scores = MatrixScorer(made, np.asarray(matrix)).matrices
            made = made.using(Model({"matrix": scores}, kind="alphabet", name=made.name))
        return made if _is_in_plugin(function) else register(made)

    return decorate


class FunctionAlphabet(Alphabet):
    """What ``@alphabet`` returns. Calling it calls the function."""

    def __init__(self, function: Encoder, version: int | None) -> None:
        self.function, self.__doc__ = function, function.__doc__
        self._declared_version = version
        self._as_defined = None if version is not None else describe(function)

    def __call__(self, chain: Chain) -> ArrayLike:
        return self.function(chain)

    def encode(self, chains: Chains) -> Array:
        return np.concatenate([self._encode(chain) for chain in chains])

    def fit(self, data: TrainingSet, *, seed: int = 0) -> Model:
        """Nothing is learned, but a matrix remembers the code that it was counted with."""
        return Model(settings={"definition": self._definition()})

    def using(self, model: Model) -> Self:
        is_edited = model.settings.get("definition") not in (None, self._definition())
        if is_edited and BEHAVIOUR not in model.evidence:  # or else its letters tell whether the edit matters
            _log.warning("'%s' may have been edited since it was fitted; if so, fit it again", self.name)
        return super().using(model)

    @property
    def fingerprint(self) -> str:
        """Once fitted, it keeps the definition of that time. Bytecode differs between versions of Python, and the
        model's probe tells better than that whether an edit matters."""
        fitted = self.model.settings.get("definition") if self.has_model else None
        return digest(super().fingerprint, fitted or self._definition())

    def _definition(self) -> str:
        # A notebook may change a constant after the definition, so look again. Not into lists and
        # dictionaries: a function may keep a cache in them.
        now = self._as_defined and describe(self.function, containers=False)
        return digest(self.size, self._declared_version, self._as_defined, now)

    def _encode(self, chain: Chain) -> Array:
        subject = f"the alphabet '{self.name}', on {chain.name} ({len(chain)} residues)"
        try:
            result = self.function(chain)
        except AlphabetkitError:
            raise
        except Exception as error:
            raise PluginError(f"{subject}: {type(error).__name__}: {error}") from error
        if isinstance(result, str):
            if unknown := set(result) - set(self.symbols or ""):
                raise PluginError(
                    f"{subject}: expected the declared symbols ({self.symbols!r}), got {min(unknown)!r}"
                )
            result = [str(self.symbols).index(symbol) for symbol in result]
        rows = np.asarray(result)
        if rows.shape[:1] != (len(chain),):
            raise PluginError(f"{subject}: expected a row for each residue, got the shape {rows.shape}")
        return rows


def _is_in_plugin(function: Encoder) -> bool:
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    points = metadata.entry_points(group=hooks.PROJECT)
    return any(point.module.partition(".")[0] == package for point in points)
