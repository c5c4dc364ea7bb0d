"""The rankers that come with alphabetkit. Those in this file are formulas, and need no fitting."""

from collections.abc import Mapping

import numpy as np

from alphabetkit import Ranker, hookimpl
from alphabetkit.arrays import Array
from alphabetkit_rankers.network import Network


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
        quality = np.sqrt(measures["lddt"] * measures["alntmscore"])
        return (measures["score"] - measures["reverse_score"]) * quality


@hookimpl
def register_rankers() -> list[Ranker]:
    return [Score(), Lddt(), Coverage(), Foldseek(), Network()]
