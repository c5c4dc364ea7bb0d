"""How many of a dataset's reference pairs ``alphabetkit dataset`` would align if it had no labels.

python benchmarks/likely_pairs.py DATASET
"""

import sys

import numpy as np

import alphabetkit as ak
from alphabetkit.datasets.computed import likely_pairs
from alphabetkit.datasets.defaults import NEIGHBOURS, THRESHOLDS


def main() -> None:
    data = ak.load_dataset(sys.argv[1])
    likely = {tuple(pair) for pair in likely_pairs(data.chains, NEIGHBOURS, THRESHOLDS[-1]).tolist()}
    print(f"{len(likely):,} pairs, {2 * len(likely) / len(data) / (len(data) - 1):.1%} of all")
    rows = data.alignments.to_pylist()
    pairs = [sorted(data.name_index.find(row[side]) for side in ("query", "target")) for row in rows]
    found = np.array([tuple(pair) in likely for pair in pairs])
    tmscores = np.array([min(row["qtmscore"], row["ttmscore"]) for row in rows])
    for threshold in THRESHOLDS:
        print(f"TM-score of {threshold} or more: {found[tmscores >= threshold].mean():.1%} of the pairs")


if __name__ == "__main__":
    main()
