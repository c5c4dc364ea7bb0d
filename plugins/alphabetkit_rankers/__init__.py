"""The rankers that come with alphabetkit."""

from alphabetkit import Ranker, hookimpl
from alphabetkit_rankers.formulas import Coverage, Foldseek, Lddt, Score
from alphabetkit_rankers.network import Network


@hookimpl
def register_rankers() -> list[Ranker]:
    return [Score(), Lddt(), Coverage(), Foldseek(), Network()]
