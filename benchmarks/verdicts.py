"""Whether ``evaluate`` tells a real gain from none: 3Dx, random letters and a copy of 3Di, each added to 3di+aa.

    python benchmarks/verdicts.py [DATASET] [--seeds N ...] [--threads N]

A seed draws the random letters and the copy's order of letters, and is also given to ``evaluate``.
"""

import argparse
import zlib

import numpy as np

import alphabetkit as ak


def candidates(seed: int) -> list[ak.Alphabet]:
    order = np.random.default_rng(seed).permutation(20)

    @ak.alphabet(20, needs=("sequence",))
    def noise(chain: ak.Chain) -> np.ndarray:
        return np.random.default_rng([seed, zlib.crc32(chain.sequence.encode())]).integers(
            20, size=len(chain)
        )

    @ak.alphabet(20)
    def copy(chain: ak.Chain) -> np.ndarray:
        return order[ak.get_alphabet("3di").encode(ak.Chains.of([chain]))]

    return [ak.get_alphabet("3dx"), noise, copy]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", nargs="?")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    data = ak.load_dataset(arguments.dataset)
    for seed in arguments.seeds:
        for alphabet in candidates(seed):
            [verdict] = ak.evaluate(
                alphabet, data, baselines="3di+aa", seed=seed, threads=arguments.threads
            ).verdicts
            print(f"seed {seed}: {verdict} Over its controls: {verdict.gain_over_controls:+.3f}", flush=True)


if __name__ == "__main__":
    main()
