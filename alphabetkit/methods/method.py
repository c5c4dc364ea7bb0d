"""A method with its components found: what the engine runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from alphabetkit.components.interfaces import Alphabet, Combiner, MatrixScorer, Ranker, Scorer, WeightedSum
from alphabetkit.errors import MethodError
from alphabetkit.methods.calibration import Calibration
from alphabetkit.methods.schema import DEFAULT_GRID, REALIGN_GRID, Prefilter, Realign
from alphabetkit.models import Model

FITTED_FOR = "fitted_for"


@dataclass(frozen=True)
class Channel:
    """A scorer and its weight. ``reference`` is the name that finds the scorer again, if there is one."""

    scorer: Scorer
    weight: float = 1.0
    reference: str | None = None


@dataclass(frozen=True, eq=False)
class Method:
    """Made by ``load_method``. Its fields are the keys of the TOML form."""

    name: str
    channels: tuple[Channel, ...]
    gap_open: float
    gap_extend: float
    ranker: Ranker
    combiner: Combiner = field(default_factory=WeightedSum)
    grid: float = DEFAULT_GRID
    prefilter: Prefilter | None = None
    realign: Realign | None = None
    calibration: Calibration | None = None
    description: str = ""
    prefilter_channels: tuple[Channel, ...] = ()
    gap_factor: Alphabet | None = None

    def __post_init__(self) -> None:
        _check_gaps(self.name, self.gap_open, self.gap_extend, self.grid)
        _check_gaps(f"{self.name}: prefilter", *self.scan_settings)
        if self.realign:
            _check_gaps(f"{self.name}: realign", self.realign.gap_open, self.realign.gap_extend, REALIGN_GRID)
        for stage in ("realign",) if self.prefilter_channels else ("prefilter", "realign"):
            if getattr(self, stage) and not self.has_matrix:
                raise MethodError(f"{self.name}: {stage}: expected a channel with a substitution matrix")
        for scorer in (c.scorer for c in self.prefilter_channels if not isinstance(c.scorer, MatrixScorer)):
            raise MethodError(f"{self.name}: prefilter: expected substitution matrices, got '{scorer.name}'")
        if self.gap_factor and self.gap_factor.size is not None:
            raise MethodError(
                f"{self.name}: gap_factor: expected an alphabet of vectors with one number a residue, "
                f"but '{self.gap_factor.name}' gives letters"
            )
        if self.ranker.has_model:
            self._check_fit("ranker", self.ranker.model, self.alignment_settings())
        if self.calibration:
            self._check_fit("calibration", self.calibration.model, self.ranking_settings())

    @property
    def alphabets(self) -> list[Alphabet]:
        """All that it reads, each once."""
        read = [channel.scorer.alphabet for channel in (*self.channels, *self.prefilter_channels)]
        return list({each.fingerprint: each for each in (*read, self.gap_factor) if each}.values())

    @property
    def has_matrix(self) -> bool:
        """Whether any channel is a substitution matrix."""
        return any(isinstance(channel.scorer, MatrixScorer) for channel in self.channels)

    @property
    def sums_matrices(self) -> bool:
        """Whether the scores are looked up inside the kernel, with no dense matrix."""
        matrices = all(isinstance(channel.scorer, MatrixScorer) for channel in self.channels)
        return matrices and type(self.combiner) is WeightedSum

    @property
    def scan_is_exact(self) -> bool:
        """Whether scoring a pair with no traceback can give its alignment's score."""
        return self.sums_matrices and not self.gap_factor

    @property
    def scan_settings(self) -> tuple[float, float, float]:
        """The gap costs and grid of the prefilter."""
        own, given = (self.gap_open, self.gap_extend, self.grid), self.prefilter or Prefilter()
        chosen = given.gap_open, given.gap_extend, given.grid
        gap_open, gap_extend, grid = (
            ours if theirs is None else theirs for ours, theirs in zip(own, chosen, strict=True)
        )
        return gap_open, gap_extend, grid

    def with_settings(
        self,
        *,
        weights: Sequence[float] | None = None,
        gap_open: float | None = None,
        gap_extend: float | None = None,
    ) -> "Method":
        """A copy with other weights or gap costs, and so with no calibration."""
        weights = [channel.weight for channel in self.channels] if weights is None else weights
        return replace(
            self,
            channels=tuple(replace(c, weight=float(w)) for c, w in zip(self.channels, weights, strict=True)),
            gap_open=float(self.gap_open if gap_open is None else gap_open),
            gap_extend=float(self.gap_extend if gap_extend is None else gap_extend),
            calibration=None,
        )

    def alignment_settings(self) -> dict[str, Any]:
        """All that decides the measures that the ranker sees. A fitted ranker records it.

        The realignment's margin is left out like the prefilter, since it saves time and hardly moves a key.
        """
        return {
            "channels": [[c.scorer.name, c.weight, c.scorer.fingerprint] for c in self.channels],
            "combiner": self.combiner.name,
            "gap_open": [self.gap_open, self.gap_factor.fingerprint] if self.gap_factor else self.gap_open,
            "gap_extend": self.gap_extend,
            "grid": self.grid,
            "realign": self.realign and self.realign.model_dump(exclude={"margin"}),
        }

    def ranking_settings(self) -> dict[str, Any]:
        """All that decides a pair's key. A calibration records it."""
        return self.alignment_settings() | {"ranker": [self.ranker.name, self.ranker.fingerprint]}

    def _check_fit(self, key: str, model: Model, settings: dict[str, Any]) -> None:
        for setting, fitted in model.settings.get(FITTED_FOR, {}).items():
            if settings.get(setting) != fitted:
                remedy = "calibrate" if key == "calibration" else f"train {model.name} --method"
                raise MethodError(
                    f"{self.name}: {key}: it was fitted for {setting} = {fitted}, and this method has "
                    f"{settings.get(setting)}. Take it out, and fit a new one with 'alphabetkit {remedy}'"
                )


def _check_gaps(subject: str, gap_open: float, gap_extend: float, grid: float) -> None:
    if not (round(gap_open / grid) > 0 and 0 <= gap_extend <= gap_open):
        raise MethodError(
            f"{subject}: expected gap costs with gap_open ≥ the grid's step ({grid:g}) and "
            f"0 ≤ gap_extend ≤ gap_open, got {gap_open:g} and {gap_extend:g}"
        )
