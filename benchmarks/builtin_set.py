"""Rebuild the dataset that ships in the wheel.

    python benchmarks/builtin_set.py DOMAINS.parquet OUTPUT [--cache FILE]

DOMAINS.parquet is the SCOPe set (docs/datasets.md), a row for each domain: ``sccs``, ``split``, ``source``,
``entry``, ``sequence`` and ``backbone`` (the x, then y, then z of N, Cα, C and O, in 0.01 Å). SCOPe's labels only
guide the choice of domains. The groups that are written come from TM-scores, as in ``alphabetkit.dataset``.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.datasets.computed import computed_labels, likely_pairs
from alphabetkit.datasets.folder import write_folder
from alphabetkit.datasets.groups import Groups
from alphabetkit.datasets.references import Row, reference_table, tm_align

Domain = dict[str, Any]
# These come first and in their order, so that examples find the same chains in every release.
FIRST = Path(__file__).parents[1] / "tests" / "data" / "small_set"
LENGTHS = range(55, 181)
# For each split: the most domains of one SCOPe fold, and the most in all, from the largest folds down.
LIMITS = {"test": (28, 620), "validation": (24, 170), "train": (14, 230)}
THRESHOLDS, NEIGHBOURS = (0.75, 0.6, 0.52), 16


def grouped(domains: Iterable[Domain], up: int) -> list[list[Domain]]:
    """The groups that are ``up`` levels above the family, the largest first."""
    groups = defaultdict(list)
    for domain in domains:
        groups[domain["sccs"].rsplit(".", up)[0]].append(domain)
    return sorted(groups.values(), key=len, reverse=True)


def varied(fold: list[Domain]) -> list[Domain]:
    """Two of each family in turn: a query needs one close relative, and the remote ones make the set hard."""
    pairs = [[family[k : k + 2] for k in range(0, len(family), 2)] for family in grouped(fold, 0)]
    return [domain for turn in zip_longest(*pairs, fillvalue=[]) for pair in turn for domain in pair]


def choose(path: Path, first: ak.Dataset) -> list[Domain]:
    """Small domains whose coordinates may be passed on, at most one from a PDB chain."""
    table = pq.read_table(path, filters=[("source", "=", "promod3")])
    small = [k for k, sequence in enumerate(table["sequence"].to_pylist()) if len(sequence) in LENGTHS]
    domains = table.take(small).to_pylist()
    known = {(domain["entry"], domain["sequence"]): domain for domain in domains}
    chosen = {chain.name: known[chain.name, chain.sequence] for chain in first.chains}
    for split, (per_fold, most) in LIMITS.items():
        for fold in grouped((domain for domain in domains if domain["split"] == split), 2):
            for domain in varied(fold):
                inside = sum(chosen.get(other["entry"]) is other for other in fold)
                if inside < per_fold and sum(other["split"] == split for other in chosen.values()) < most:
                    chosen.setdefault(domain["entry"], domain)
    return list(chosen.values())


def as_chains(domains: list[Domain]) -> ak.Chains:
    chains = []
    for domain in domains:
        n, ca, c, o = (np.reshape(domain["backbone"], (3, -1, 4)) / 100).transpose(2, 1, 0)
        chains.append(ak.Chain(domain["entry"], domain["sequence"], {"n": n, "ca": ca, "c": c, "o": o}))
    return ak.Chains.of(chains)


def aligned(chains: ak.Chains, pairs: Array, cache: Path) -> list[Row]:
    known = json.loads(cache.read_text()) if cache.exists() else {}
    keys = np.array([f"{chains.names[a]} {chains.names[b]}" for a, b in pairs])
    missing = np.flatnonzero([key not in known for key in keys])
    for start in range(0, len(missing), 2000):
        part = missing[start : start + 2000]
        known |= zip(keys[part].tolist(), tm_align(chains, pairs[part], 1), strict=True)
        cache.write_text(json.dumps(known))
    return [tuple(known[key]) for key in keys]


def undivided(splits: Array, links: Array, protected: int) -> Array:
    """A mask of the chains to keep, so that no link joins two splits. Those with the most such links go first."""
    kept = np.ones(len(splits), bool)
    links = links[splits[links[:, 0]] != splits[links[:, 1]]]
    while len(links := links[kept[links].all(axis=1)]):
        counts = np.bincount(links.ravel(), minlength=len(kept))
        kept[np.argmax(counts * np.where(np.arange(len(kept)) < protected, 1e-6, 1))] = False
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("domains", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cache", type=Path, default=Path(".cache/tm-align.json"))
    arguments = parser.parse_args()
    arguments.cache.parent.mkdir(parents=True, exist_ok=True)
    first = ak.load_dataset(FIRST)
    domains = choose(arguments.domains, first)
    chains, splits = as_chains(domains), np.array([domain["split"] for domain in domains])
    pairs = likely_pairs(chains, NEIGHBOURS, THRESHOLDS[-1])
    print(f"Aligning {len(pairs):,} pairs of {len(chains):,} domains", flush=True)
    rows = aligned(chains, pairs, arguments.cache)
    scores = np.array([min(row[:2]) for row in rows])

    # The SCOPe set's own splits keep the test folds away from what the shipped parameters were fitted on.
    kept = undivided(splits, pairs[scores >= THRESHOLDS[-1]], len(first))
    usable = np.flatnonzero(kept[pairs].all(axis=1))
    chains, splits, pairs = chains.take(kept), splits[kept], (kept.cumsum() - 1)[pairs[usable]]
    labels = computed_labels(chains, pairs, scores[usable], THRESHOLDS)
    references = reference_table(chains, labels, pairs, [rows[k] for k in usable])
    by_name = [dict(zip(chains.names, each.tolist(), strict=True)) for each in (labels, splits)]
    record = {"groups": "computed", "thresholds": THRESHOLDS, "neighbours": NEIGHBOURS}
    write_folder(arguments.output, chains, *by_name, references, record)
    print(ak.load_dataset(arguments.output), "\nThe largest fold:", Groups.of(labels).sizes[:, 2].max())


if __name__ == "__main__":
    main()
