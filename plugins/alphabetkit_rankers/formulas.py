"""Rankers that need no fitting."""

from collections.abc import Mapping

import numpy as np

from alphabetkit import Ranker
from alphabetkit.arrays import Array


class Score(Ranker):
    """The Smith–Waterman score. It needs no coordinates."""

    name = "score"
    measures = ("score",)
    follows_score = True

    def rank(self, measures: Mapping[str, Array]) -> Array:
        return measures["score"]


class Lddt(Ranker):
    """lDDT over the whole query, as in the 3Dn paper."""

    name = "lddt"
    measures = ("lddt_query",)

    def rank(self, measures: Mapping[str, Array]) -> Array:
        return measures["lddt_query"]


class Coverage(Ranker):
    """Score × lDDT of the aligned residues × √(lDDT over the query × over the target): for whole domains."""

    name = "coverage"
    measures = ("score", "lddt_query", "lddt_target", "lddt_aligned")

    def rank(self, measures: Mapping[str, Array]) -> Array:
        whole = np.sqrt(measures["lddt_query"] * measures["lddt_target"])
        return measures["score"] * measures["lddt_aligned"] * whole


class Foldseek(Ranker):
    """Foldseek's formula: (score − the reversed query's score) × √(lDDT × TM-score)."""

    name = "foldseek"
    measures = ("score", "reverse_score", "lddt", "alntmscore")

    def rank(self, measures: Mapping[str, Array]) -> Array:
        return (measures["score"] - measures["reverse_score"]) * np.sqrt(
            measures["lddt"] * measures["alntmscore"]
        )
