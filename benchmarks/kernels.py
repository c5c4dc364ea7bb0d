"""Cell rates on a dataset's real lengths, beside pyopal and parasail in the same run.

    python benchmarks/kernels.py DATASET [--queries N]

Each rate is the best of three, over a sample of queries against every chain.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import parasail
import pyopal

import alphabetkit as ak
from alphabetkit.engine.scoring import Scoring
from alphabetkit.fitting import sample_indexes
from alphabetkit.searching.prefilter import Queries, Scanner
from alphabetkit.searching.running import ranked_hits


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("--queries", type=int, default=32)
    options = parser.parse_args()
    database = ak.load_dataset(options.dataset).database
    chains, method = database.chains, ak.load_method("3di+3dn+aa")
    queries, texts = sample_indexes(len(chains), options.queries), [chain.sequence for chain in chains]
    scanner, letters = Scanner(Scoring(method), database), Queries.of(Scoring(method), database.take(queries))
    opal, opal_targets = pyopal.Aligner(gap_open=10, gap_extend=1), pyopal.Database(sorted(texts, key=len))

    def with_pyopal() -> None:
        for query in queries:
            opal.align(texts[query], opal_targets, algorithm="sw")

    def with_parasail() -> None:
        for query in queries:
            profile = parasail.profile_create_16(texts[query], parasail.blosum62)
            for text in texts:
                parasail.sw_trace_striped_profile_16(profile, text, 10, 1)

    def protocol(threads: int) -> Callable[[], object]:
        return lambda: list(ranked_hits(method, database, database, chosen=queries, threads=threads))

    def scores(threads: int) -> Callable[[], object]:
        return lambda: scanner.shortlists(letters, 1000, threads)

    runs = {
        "pyopal, one alphabet": (with_pyopal, None),
        "scores, three alphabets": (scores(1), "pyopal, one alphabet"),
        "scores, two threads": (scores(2), "scores, three alphabets"),
        "parasail, traceback": (with_parasail, None),
        "scores, traceback and lDDT": (protocol(1), "parasail, traceback"),
        "the same, two threads": (protocol(2), "scores, traceback and lDDT"),
    }
    best = dict.fromkeys(runs, np.inf)
    for _ in range(3):
        for name, (run, _) in runs.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    cells = chains.lengths[queries].sum() * chains.residues
    for name, (_, peer) in runs.items():
        ratio = f"{best[peer] / best[name]:5.2f} × {peer}" if peer else ""
        print(f"{name:28}{cells / best[name] / 1e9:6.1f} GCUPS  {ratio}")


if __name__ == "__main__":
    main()
