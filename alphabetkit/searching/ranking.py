"""What happens to a candidate: it is aligned, realigned and ranked."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.components.interfaces import Ranker
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import Measures, check_measures
from alphabetkit.engine.realignment import realign
from alphabetkit.errors import AlphabetkitError, PluginError
from alphabetkit.methods.method import Method
from alphabetkit.storage.database import Database


def prepare(method: Method, queries: Database, targets: Database, threads: int | None) -> None:
    """Refuse what the method cannot do with these databases, and encode those of them that are one shard."""
    for database in (queries, targets):
        for alphabet in method.alphabets if database.is_one_shard else ():
            database.track(alphabet, threads=threads)
    check_measures(method.ranker.measures, f"the ranker '{method.ranker.name}'", method, queries, targets)
    if method.realign:
        check_measures(["motion"], f"the realignment of {method.name}", method, queries, targets)


def measured(aligner: Aligner, queries: Array, targets: Array) -> Measures:
    """The final alignments of the pairs ``(queries[k], targets[k])`` of indexes, in the same order."""
    return realign(Measures(aligner.align(queries, targets), aligner.queries, aligner.targets, aligner))


def rank_keys(ranker: Ranker, measures: Measures) -> Array:
    """Call a ranker with just the measures that it declares, and hold it to its contract."""
    count = len(measures.alignments)
    if not count:
        return np.empty(0)
    declared = measures.pick(ranker.measures)
    try:
        keys = np.asarray(ranker.rank(declared), np.float64)
    except AlphabetkitError:
        raise
    except Exception as error:
        raise PluginError(f"the ranker '{ranker.name}' failed: {type(error).__name__}: {error}") from error
    if keys.shape != (count,) or np.isnan(keys).any():
        raise PluginError(
            f"the ranker '{ranker.name}': expected {count} keys with no NaN, got the shape {keys.shape}"
        )
    return keys
