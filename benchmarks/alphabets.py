"""The speed and the error of `bv`'s Jaccard similarity, and the cost of fitting 3Dn on a whole dataset.

    python benchmarks/alphabets.py DATASET [jaccard] [fit]

Needs the extras 'peers' and, for fit, 'train'.
"""

import argparse
import resource
import time
from collections.abc import Callable

import numpy as np
import pyopal
from scipy.spatial.distance import cdist

import alphabetkit as ak
from alphabetkit import compute, fitting, geometry


def seconds(work: Callable[..., object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def sample(chains: ak.Chains, count: int) -> ak.Chains:
    return chains.take(fitting.sample_indexes(len(chains), count))


def jaccard(dataset: ak.Dataset) -> None:
    """Cells a second on one core, and the error of the quantised similarity."""
    scorer, targets = ak.get_scorer("bv"), sample(dataset.chains, 512)
    queries = sample(targets, 24)
    giga = queries.residues * targets.residues / 1e9
    aligner, library = (
        pyopal.Aligner("BLOSUM62", 11, 1),
        pyopal.Database([chain.sequence for chain in targets]),
    )
    peer = giga / seconds(
        lambda: [aligner.align(query.sequence, library, mode="score") for query in queries], 3
    )
    print(f"pyopal, scores only: {peer:.2f} GCUPS")
    packed = scorer.prepare(ak.encode_track(scorer.alphabet, targets))
    own = np.split(scorer.prepare(ak.encode_track(scorer.alphabet, queries)), queries.offsets[1:-1])
    blocks = np.split(packed, targets.offsets[32:-1:32])
    scorer.score(own[0], blocks[0])
    rate = giga / seconds(lambda: [scorer.score(query, block).size for block in blocks for query in own])
    print(f"bv, the cells' scores: {rate:.3f} GCUPS (1/{peer / rate:.0f})")
    database = ak.Database(targets)
    ak.search(queries[0], database, method="bv", threads=1)
    rate = giga / seconds(
        lambda: ak.search(queries, database, method="bv", columns=["query", "target"], threads=1)
    )
    print(f"bv, a search that aligns every pair and ranks by lDDT: {rate:.3f} GCUPS (1/{peer / rate:.0f})")

    found = geometry.bin_neighbours(targets)
    # Residues with few neighbours have the largest errors, so the 300 with the fewest are added.
    chosen = np.union1d(fitting.sample_indexes(targets.residues, 1200), np.argsort(found.counts)[:300])
    transitions = scorer.blur.transitions().astype(float)[:, :-1]
    exact = (
        found.take(chosen).n_hot() @ transitions[:-1] + scorer.model.settings["arriving"] * transitions[-1]
    )
    distances, totals = cdist(exact, exact, "cityblock"), np.add.outer(*[exact.sum(axis=1)] * 2)
    errors = np.abs(
        compute.jaccard(packed[chosen], packed[chosen]) - (totals - distances) / (totals + distances)
    )
    print(f"Jaccard's error in {errors.size:,} pairs: mean {errors.mean():.4f}, largest {errors.max():.4f}")


def fit(dataset: ak.Dataset) -> None:
    taken = seconds(lambda: ak.train("3dn", dataset))
    print(
        f"fitting 3dn: {taken:.0f} s, peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB"
    )


if __name__ == "__main__":
    checks = {check.__name__: check for check in (fit, jaccard)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("checks", nargs="*", help="by default all")
    arguments = parser.parse_args()
    loaded = ak.load_dataset(arguments.dataset)
    for name in arguments.checks or checks:
        checks[name](loaded)
