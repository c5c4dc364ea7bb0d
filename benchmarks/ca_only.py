"""How much sensitivity a method keeps when the queries are reduced to their Cα.

usage: python benchmarks/ca_only.py DATASET [--method NAME] [--split test]
"""

import argparse

import alphabetkit as ak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("dataset")
    parser.add_argument("--method", default="default")
    parser.add_argument("--split", default="test")
    given = parser.parse_args()
    data = ak.load_dataset(given.dataset)
    chosen = data.queries(given.split)
    whole = data.chains.take(chosen)
    queries = {
        "whole": whole,
        "ca-only": ak.Chains(whole.names, whole.offsets, whole.sequence, {"ca": whole.ca}),
    }
    hits = {
        name: ak.search(chains, data.database, method=given.method, columns="query,target")
        for name, chains in queries.items()
    }
    print(ak.benchmark(data, split=given.split, hits=hits, queries=chosen))


if __name__ == "__main__":
    main()
