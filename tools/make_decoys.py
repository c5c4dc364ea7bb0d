"""How the panel of decoys was made: one domain from each of the largest training folds.

    python tools/make_decoys.py DOMAINS.parquet

The table has a row for each SCOPe domain, with its sccs, split, sequence, source, entry and backbone (x, then y,
then z of N, Cα, C and O, in 0.01 Å). Only rows cut from ProMod3's structure database are used, named by PDB entry.
"""

import sys
from collections import defaultdict

import numpy as np
import pyarrow.parquet as pq

from alphabetkit import Model
from alphabetkit.arrays import offsets_of
from alphabetkit.searching.decoys import PANEL

FOLDS = 448
LONGEST = 400


def main(table: str) -> None:
    folds = defaultdict(list)
    for row in pq.read_table(table).to_pylist():
        if row["split"] == "train" and row["source"] == "promod3" and len(row["sequence"]) <= LONGEST:
            folds[row["sccs"].rsplit(".", 2)[0]].append(row)
    random = np.random.default_rng(0)
    largest = sorted(folds.values(), key=lambda rows: (-len(rows), random.random()))[:FOLDS]
    chosen = [sorted(rows, key=lambda row: len(row["sequence"]))[len(rows) // 2] for rows in largest]
    xyz = np.hstack([np.reshape(row["backbone"], (3, -1)) for row in chosen])
    xyz -= np.repeat(
        [np.reshape(row["backbone"], (3, -1))[:, 0] for row in chosen],
        [len(row["backbone"]) // 3 for row in chosen],
        axis=0,
    ).T
    steps = np.diff(xyz, axis=1, prepend=0)
    assert np.abs(steps).max() < 2**15
    arrays = {
        "steps": steps.astype(np.int16),
        "offsets": offsets_of([len(row["sequence"]) for row in chosen]),
        "sequence": np.frombuffer("".join(row["sequence"] for row in chosen).encode(), np.uint8),
    }
    source = {"source": "PDB coordinates (CC0), from ProMod3's structure database"}
    Model(arrays, {"names": [row["entry"] for row in chosen]}, "decoys", "decoys", source).save(PANEL)


if __name__ == "__main__":
    main(sys.argv[1])
