"""What a hit must have to link two entries."""

import math
from dataclasses import dataclass, replace
from typing import Any

from alphabetkit.clustering import defaults
from alphabetkit.clustering.coverage import Coverage
from alphabetkit.engine.measures import check_measures
from alphabetkit.errors import InputError
from alphabetkit.methods.calibration import Calibration
from alphabetkit.methods.method import Method
from alphabetkit.output.columns import Merit
from alphabetkit.searching.plan import Job, require_calibration
from alphabetkit.searching.selection import Selection
from alphabetkit.storage.database import Database


@dataclass(frozen=True)
class Thresholds:
    """None stands for one that the user left to us."""

    evalue: float | None = None
    bits: float | None = None
    coverage: float | None = None
    tmscore: float | None = None
    identity: float | None = None

    def __post_init__(self) -> None:
        for option, value in (("evalue", self.evalue), ("min_bits", self.bits)):
            if value is not None and not value >= 0:
                raise InputError(f"{option}: expected 0 or more, got {value}")
        for name in ("coverage", "tmscore", "identity"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise InputError(f"min_{name}: expected a share from 0 to 1, got {value}")

    def completed(self, method: Method, communities: bool) -> "Thresholds":
        """With the defaults that suit the method."""
        bits, coverage, tmscore = (
            (defaults.COMMUNITY_BITS, defaults.COMMUNITY_COVERAGE, defaults.COMMUNITY_TMSCORE)
            if communities
            else (defaults.BITS, defaults.COVERAGE, defaults.TMSCORE)
        )
        done = replace(self, coverage=coverage) if self.coverage is None else self
        if method.calibration and self.evalue is None and self.bits is None:
            return replace(done, bits=bits)
        if not method.calibration and self.tmscore is None and self.identity is None:
            return replace(done, tmscore=tmscore)
        return done

    def job(self, method: Method, entries: Database) -> Job:
        if self.bits:
            require_calibration(method, "a limit on bits")
        if self.tmscore:
            subject = (
                "a limit on TM-scores, which a method with no calibration has unless min_identity is given,"
            )
            check_measures(["qtmscore"], "min_tmscore" if method.calibration else subject, method, entries)
        if method.calibration and self.evalue is None:
            method = replace(method, calibration=_for_a_typical_query(method.calibration))
        least = {
            "bits": self.bits,
            "fident": self.identity,
            "qtmscore": self.tmscore,
            "ttmscore": self.tmscore,
        }
        floors: list[tuple[Any, float]] = [(Merit(column), floor) for column, floor in least.items() if floor]
        if self.coverage:
            floors.append((Coverage(self.coverage), self.coverage))
        evalue = math.inf if self.evalue is None else self.evalue
        return Job(method, entries, entries, Selection(evalue=evalue, floors=tuple(floors)), by_domains=False)


def _for_a_typical_query(calibration: Calibration) -> Calibration:
    """With one baseline for all. Searching the decoys for each entry's own would take most of the time."""
    model = calibration.model
    shift = model["baseline_weight"] * calibration.scaled(model["baseline_range"]).mean()
    changed = {"knots": model["knots"] + shift, "baseline_weight": 0 * model["baseline_weight"]}
    return Calibration(replace(model, arrays={**model.arrays, **changed}))
