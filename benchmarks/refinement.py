"""How near --refine comes to TM-align's scores, and how much faster it is, on one thread.

    python benchmarks/refinement.py DATASET [--splits validation test] [--queries 150] [--method default]

It takes all the reference alignments of some queries of a dataset, and times TM-align (tmtools) on every tenth.
"""

import argparse
import time

import numpy as np
import tmtools

import alphabetkit as ak
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.refinement import refined
from alphabetkit.methods.loading import load_method
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--splits", nargs="+", default=["validation", "test"])
    parser.add_argument("--queries", type=int, default=150)
    parser.add_argument("--method", default="default")
    given = parser.parse_args()
    data = ak.load_dataset(given.dataset)
    rows = data.alignments.to_pylist()
    reference = {(data.chains.index(row["query"]), data.chains.index(row["target"])): row for row in rows}
    queries = np.intersect1d(
        [query for query, _ in reference], np.concatenate([data.indexes(s) for s in given.splits])
    )
    queries = set(np.random.default_rng(0).permutation(queries)[: given.queries].tolist())
    entries, pairs = np.unique(sorted(pair for pair in reference if pair[0] in queries), return_inverse=True)
    database, pairs = data.database.take(entries), pairs.reshape(-1, 2)
    before = Search(Job(load_method(given.method), database, database), database).compared(*pairs.T).measures

    refined(Measures(before.alignments.take(np.arange(20)), database, database))  # loads the kernels
    start = time.process_time()
    after = Measures(refined(before), database, database)
    ours = (time.process_time() - start) / len(pairs)
    start, chains = time.process_time(), database.chains
    for query, target in ((chains[a], chains[b]) for a, b in pairs[::10]):
        tmtools.tm_align(query.ca.astype(float), target.ca.astype(float), query.sequence, target.sequence)
    theirs = (time.process_time() - start) / len(pairs[::10])

    names = "qtmscore", "ttmscore"
    wanted = np.array(
        [[reference[a, b][name] for name in names] for a, b in entries[np.column_stack(before.indexes)]]
    )
    for label, measures in (("as found", before), ("refined", after)):
        scores = np.column_stack([measures[name] for name in names])
        near = ((wanted - scores).max(axis=1) <= 0.02).sum() / len(pairs)
        missed = (scores[wanted[:, 0] >= 0.5, 0] < 0.5).mean()
        print(
            f"{label}: both scores at most 0.02 under {near:.3f}; mean difference {(scores - wanted).mean():+.3f}; "
            f"qtmscore falls under 0.5 for {missed:.3f}"
        )
    print(
        f"{len(pairs)} pairs: {ours * 1e3:.1f} ms each, TM-align {theirs * 1e3:.1f} ms, {theirs / ours:.0f} times"
    )


if __name__ == "__main__":
    main()
