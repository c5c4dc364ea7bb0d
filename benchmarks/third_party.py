"""How fast a third party's alphabets of 20 and 4,096 letters search, as a ratio to 3Di in the same run.

    python benchmarks/third_party.py [DATASET] [--queries N] [--threads N]

All are plain Python functions: 3Di's own letters, and Cα distances along the chain in 20 and 4,096 clusters. Tracks
are encoded before the clock starts, as they are in a database. Each time is CPU time, the better of two runs.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

import alphabetkit as ak
from alphabetkit.fitting import sample_indexes
from alphabetkit.fitting.embeddings import fit_embedding
from alphabetkit.methods.method import Channel

PROTOCOLS = {
    "by score": {"ranker": "score"},
    "prefilter, coverage": {"ranker": "coverage", "prefilter": {"candidates": 300}},
    "every pair, lDDT": {"ranker": "lddt"},
}


@ak.alphabet(needs=("ca",))
def spans(chain: ak.Chain) -> np.ndarray:
    """Distances to the Cα from 2 to 5 residues away."""
    others = np.clip(np.arange(len(chain))[:, None] + [-5, -4, -3, -2, 2, 3, 4, 5], 0, len(chain) - 1)
    return np.linalg.norm(chain.ca[others] - chain.ca[:, None], axis=2)


@ak.alphabet(size=20)
def copy(chain: ak.Chain) -> np.ndarray:
    return ak.get_alphabet("3di").encode(ak.Chains.of([chain]))


def seconds(method: ak.Method, queries: ak.Database, targets: ak.Database, threads: int | None) -> float:
    started = time.process_time()
    ak.search(queries, targets, method=method, max_hits=300, threads=threads)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", nargs="?")
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    data = ak.load_dataset(options.dataset)
    scorers = {"3di": ak.get_scorer("3di"), "copy": ak.get_scorer("copy", training=data.training_set)}
    for size in (20, 4096):
        scorers[f"{size} letters"] = ak.get_scorer(fit_embedding(spans, data.training_set(), letters=size))
    for scorer in scorers.values():
        data.database.track(scorer.alphabet)
    queries = data.database.take(sample_indexes(len(data), options.queries))
    print(f"{len(queries)} queries against {len(data)} structures; seconds, and speed relative to 3di")
    for protocol, keys in PROTOCOLS.items():
        base = ak.load_method({"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": "3di"}], **keys})
        methods = [replace(base, channels=(Channel(scorer),)) for scorer in scorers.values()]
        runs = [
            [seconds(method, queries, data.database, options.threads) for method in methods] for _ in range(2)
        ]
        best = np.min(runs, axis=0)
        cells = (
            f"{name} {spent:.2f} ({best[0] / spent:.2f})" for name, spent in zip(scorers, best, strict=True)
        )
        print(f"{protocol:20}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main()
