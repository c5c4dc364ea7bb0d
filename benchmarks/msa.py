"""The time of `msa` beside that of its members' all-against-all search, as a superfamily is grown.

    python benchmarks/msa.py DATASET [--superfamily a.1.1] [--members 100 1000] [--sample 0]

The superfamily is grown as in synthetic.py. Times are CPU seconds on one thread, from chains in memory, after a first
run that compiles. With --sample, the search's time is estimated from so many of its queries.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from synthetic import ATOMS, bent

import alphabetkit as ak


def grown(parents: ak.Chains, count: int) -> ak.Chains:
    """The parents, and then bent copies of them with half their amino acids drawn again."""
    random, members = np.random.default_rng(0), list(parents)[:count]
    for place in range(len(members), count):
        parent = parents[place % len(parents)]
        letters = np.frombuffer(parent.sequence.encode(), np.uint8).copy()
        redrawn = random.permutation(len(letters))[: len(letters) // 2]
        letters[redrawn] = random.choice(parents.sequence, len(redrawn))
        xyz = bent(np.concatenate([parent.atoms[name] for name in ATOMS]).astype(float), random)
        atoms = dict(zip(ATOMS, np.split(xyz, len(ATOMS)), strict=True))
        members.append(ak.Chain(f"{parent.name}~{place}", letters.tobytes().decode(), atoms))
    return ak.Chains.of(members)


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(*arguments, threads=1)
    return time.process_time() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path, help="a folder with pdb/ and labels.tsv")
    parser.add_argument("--superfamily", default="a.1.1")
    parser.add_argument("--members", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--sample", type=int, default=0)
    options = parser.parse_args()
    labels = dict(line.split("\t") for line in (options.dataset / "labels.tsv").read_text().splitlines())
    files = sorted((options.dataset / "pdb").iterdir())
    parents = ak.read_chains(
        [f for f in files if labels[f.stem].startswith(f"{options.superfamily}.")], threads=1
    )
    for function in (ak.msa, lambda chains, threads: ak.search(chains, chains, threads=threads)):
        timed(function, grown(parents, 64))
    print("members\tlength\tmsa\tsearch\tratio\tcolumns\tunrelated\tcopies' residues in place")
    for count in options.members:
        chains = grown(parents, count)
        aligning, family = timed(ak.msa, chains)
        queries = chains[:: count // options.sample] if 0 < options.sample < count else chains
        searching = timed(ak.search, queries, chains)[0] * count / len(queries)
        in_place = [
            family.columns(name) == family.columns(name.partition("~")[0])
            for name in chains.names
            if "~" in name
        ]
        figures = chains.lengths.mean(), aligning, searching, aligning / searching
        print(
            count,
            *(f"{figure:.2f}" for figure in figures),
            len(family.occupancy),
            len(family.unrelated),
            f"{np.concatenate(in_place).mean():.3f}" if in_place else "",
            sep="\t",
            flush=True,
        )


if __name__ == "__main__":
    main()
