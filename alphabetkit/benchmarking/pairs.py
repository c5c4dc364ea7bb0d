"""How good a method's alignments are, on pairs that are known to match."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from alphabetkit.datasets.labelled import Dataset
from alphabetkit.engine.pairs import align_pairs, measure_references
from alphabetkit.methods.method import Method

REFERENCE = "TM-align"
MAX_PAIRS = 2000
_MEASURE = "lddt_query"


def pair_quality(
    methods: Mapping[str, Method], dataset: Dataset, split: str, threads: int | None
) -> pa.Table:
    """The lDDT over the query of each method's alignment, and of the reference, for a sample of the pairs."""
    references = dataset.training_set(split)
    sample = np.random.default_rng(0).permutation(len(references.pairs))[:MAX_PAIRS]
    references = references.take(np.sort(sample))
    pairs = dataset.indexes(split)[references.pairs]
    measured = {
        name: align_pairs(method, dataset.database, pairs, (_MEASURE,), threads=threads)[_MEASURE]
        for name, method in methods.items()
    }
    measured[REFERENCE] = measure_references(references, (_MEASURE,))[_MEASURE]
    names, lengths = np.array(dataset.chains.names)[pairs], dataset.chains.lengths[pairs]
    about = {
        "query": names[:, 0],
        "target": names[:, 1],
        "class": dataset.classes[pairs[:, 0]],
        "length_ratio": lengths.min(axis=1) / lengths.max(axis=1),
    }
    return pa.concat_tables(
        pa.table({"method": [name] * len(pairs), **about, "lddt": lddt.astype(float)})
        for name, lddt in measured.items()
    )
