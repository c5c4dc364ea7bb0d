"""Rebuild the dataset that ships in the wheel.

    python benchmarks/builtin_set.py DOMAINS.parquet OUTPUT

DOMAINS.parquet is the SCOPe set (docs/datasets.md), a row for each domain: ``sccs``, ``split``, ``source``,
``entry``, ``sequence`` and ``backbone`` (the x, then y, then z of N, Cα, C and O, in 0.01 Å). SCOPe's labels only
guide the choice of domains: all that is written comes from ``alphabetkit.dataset``.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.datasets.tmalign import tm_align

Row = dict[str, Any]
LENGTHS = range(55, 171)
FOLDS = {"test": 19, "validation": 5, "train": 13}
PER_FOLD, POOL, FROM_FAMILY = 8, 20, 5
SWAPS = 3000
# Below the defaults: among so few targets, nearly every method finds a superfamily joined at 0.65.
THRESHOLDS = (0.75, 0.6, 0.52)


def worth(tmscores: Array) -> float:
    """The queries that these domains would give, each weighing more the farther its superfamily is from it."""
    same = [np.linalg.matrix_power(tmscores >= threshold, PER_FOLD) for threshold in THRESHOLDS]
    sizes = np.column_stack([members.sum(axis=1) for members in same])
    queries = np.flatnonzero((np.diff(sizes, prepend=1) > 0).all(axis=1))
    return sum(1 - tmscores[query, same[1][query] & ~same[0][query]].mean() for query in queries)


def best_of_fold(rows: list[Row]) -> tuple[float, list[Row]]:
    """The domains of one fold that are worth the most together, by random swaps in a pool from its large families."""
    families = grouped(rows, 0)
    pool = [row for family in families for row in family[:FROM_FAMILY]]
    pool = (pool + [row for family in families for row in family[FROM_FAMILY:]])[:POOL]
    first, second = np.triu_indices(len(pool), 1)
    tmscores = np.eye(len(pool))
    aligned = tm_align(as_chains(pool), np.column_stack([first, second]))
    tmscores[first, second] = tmscores[second, first] = [min(row[:2]) for row in aligned]
    rng, order, best = np.random.default_rng(0), np.arange(len(pool)), 0.0
    for _ in range(SWAPS):
        trial, places = order.copy(), [rng.integers(PER_FOLD), rng.integers(len(pool))]
        trial[places] = trial[places[::-1]]
        if (value := worth(tmscores[np.ix_(trial[:PER_FOLD], trial[:PER_FOLD])])) >= best:
            order, best = trial, value
    return best, [pool[k] for k in order[:PER_FOLD]]


def grouped(rows: Iterable[Row], up: int) -> list[list[Row]]:
    """The groups that are ``up`` levels above the family, the largest first."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["sccs"].rsplit(".", up)[0]].append(row)
    return sorted(groups.values(), key=len, reverse=True)


def choose(domains: Path) -> list[Row]:
    """Small domains whose coordinates may be passed on, at most one from a PDB chain."""
    table = pq.read_table(domains, filters=[("source", "=", "promod3")])
    small = [k for k, sequence in enumerate(table["sequence"].to_pylist()) if len(sequence) in LENGTHS]
    folds = grouped({row["entry"]: row for row in table.take(small).to_pylist()}.values(), 2)
    chosen = []
    for split, count in FOLDS.items():
        large = [rows for rows in folds if rows[0]["split"] == split and len(rows) >= PER_FOLD]
        ranked = sorted(map(best_of_fold, large[: count + 2]), key=lambda fold: -fold[0])
        chosen += [row for _, rows in ranked[:count] for row in rows]
    return sorted(chosen, key=lambda row: row["entry"])


def as_chains(rows: list[Row]) -> ak.Chains:
    chains = []
    for row in rows:
        n, ca, c, o = (np.reshape(row["backbone"], (3, -1, 4)) / 100).transpose(2, 1, 0)
        chains.append(ak.Chain(row["entry"], row["sequence"], {"n": n, "ca": ca, "c": c, "o": o}))
    return ak.Chains.of(chains)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("domains", "output"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    rows = choose(arguments.domains)
    # The SCOPe set's own splits keep the test folds away from what the shipped parameters were fitted on.
    # Where a computed fold joins several of them, only its commonest stays.
    folds = ak.dataset(as_chains(rows), thresholds=THRESHOLDS).folds.tolist()
    members = defaultdict(list)
    for row, fold in zip(rows, folds, strict=True):
        members[fold].append(row["split"])
    rows = [row for row, fold in zip(rows, folds, strict=True) if row["split"] == mode(members[fold])]
    splits = {row["entry"]: row["split"] for row in rows}
    print(ak.dataset(as_chains(rows), arguments.output, splits=splits, thresholds=THRESHOLDS))


if __name__ == "__main__":
    main()
