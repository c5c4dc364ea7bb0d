"""3Dn and the blurry vectors that it is made from (Zerefa, Cool, Singh and Petti, doi 10.1101/2025.04.21.649886)."""

import alphabetkit as ak
from alphabetkit_3dn.alphabets import LargeThreeDn, OptimisedThreeDn, ThreeDn
from alphabetkit_3dn.blurring import Blur
from alphabetkit_3dn.scorer import BlurryVectors, NeighbourLists

__all__ = ["Blur", "BlurryVectors", "LargeThreeDn", "NeighbourLists", "OptimisedThreeDn", "ThreeDn"]


@ak.hookimpl
def register_alphabets() -> list[ak.Alphabet]:
    return [ThreeDn(), LargeThreeDn(), OptimisedThreeDn()]


@ak.hookimpl
def register_scorers() -> list[ak.Scorer]:
    return [BlurryVectors()]
