"""Sensitivity when each target is a chain of two or three domains, beside Foldseek on the same files.

    python benchmarks/joined_domains.py DATASET [--split test]

Every domain is put in one chain, touching the one before it. A hit is true if the chain holds a domain of the query's
fold, and then finds all such domains. Chains that hold the query itself are left out of its count.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from processes import timed
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import alphabetkit as ak
from alphabetkit.output.superposed import write_superposed

CONTACT = 5.0  # Å between the nearest Cα of two domains


def join(domains: list[ak.Chain], random: np.random.Generator) -> ak.Chain:
    placed: list[dict] = []
    for domain in domains:
        turn, direction = Rotation.random(rng=random).as_matrix(), Rotation.random(rng=random).as_matrix()[0]
        atoms = {name: (xyz - domain.ca.mean(axis=0)) @ turn for name, xyz in domain.atoms.items()}
        if placed:
            tree = KDTree(np.concatenate([each["ca"] for each in placed]))
            shifts = (placed[-1]["ca"].mean(axis=0) + step * direction for step in range(10, 1000))
            shift = next(shift for shift in shifts if tree.query(atoms["ca"] + shift)[0].min() > CONTACT)
            atoms = {name: xyz + shift for name, xyz in atoms.items()}
        placed.append(atoms)
    whole = {name: np.concatenate([each[name] for each in placed]) for name in placed[0]}
    return ak.Chain("joined", "".join(domain.sequence for domain in domains), whole)


def sensitivity(hits: Path, data: ak.Dataset, queries: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
    ranked: dict[int, dict[int, None]] = {query: {} for query in queries}
    for line in hits.read_text().splitlines():
        query, target = map(int, line.split()[:2])
        ranked[query][target] = None
    home, shares = {domain: own for own in members for domain in own}, []
    for query, targets in ranked.items():
        found = np.zeros(4)
        for target in targets:
            levels = data.groups.kinship(query, members[target])
            if not levels.any():
                break
            found += np.bincount(levels, minlength=4) * (query not in members[target])
        possible = np.bincount(
            data.groups.kinship(query, np.setdiff1d(np.arange(len(data)), home[query])), minlength=4
        )
        divisors = np.maximum(possible + np.array([0, 1, 1, 0]), 1)  # as published
        shares.append((found / divisors)[:0:-1])
    return np.mean(shares, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    data, random = ak.load_dataset(options.dataset), np.random.default_rng(0)
    queries, cuts = data.queries(options.split), np.cumsum(random.integers(2, 4, len(data)))
    members = np.split(random.permutation(len(data)), cuts[cuts < len(data) - 1])
    with tempfile.TemporaryDirectory() as name:
        folder, still = Path(name), np.eye(3, 4)
        for query in queries:
            write_superposed(data.chains.take([query]), still, folder / "queries" / f"{query}.pdb")
        for k, own in enumerate(members):
            chain = join([data.chains[domain] for domain in own], random)
            write_superposed(ak.Chains.of([chain]), still, folder / "targets" / f"{k}.pdb")
        sides, hits = (folder / "queries", folder / "targets"), folder / "hits.tsv"
        commands = {"default": ["alphabetkit", "search", *sides, "-o", hits]}
        if shutil.which("foldseek"):
            commands["Foldseek"] = ["foldseek", "easy-search", *sides, hits, folder / "tmp"]
        print(f"{len(queries)} queries against {len(members)} chains: family, superfamily, fold")
        for tool, command in commands.items():
            seconds, _ = timed(*command)
            print(
                f"{tool:10}",
                *(f"{x:.3f}" for x in sensitivity(hits, data, queries, members)),
                f"{seconds:.0f} s",
            )


if __name__ == "__main__":
    main()
