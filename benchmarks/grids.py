"""Would a smaller radius or a coarser grid do for 3Dn?

    python benchmarks/grids.py DATASET

Each variant is fitted on the training split, and searches the validation queries against the training and
validation domains at 3Dn's gap costs. The test split is not used.
"""

import sys
from dataclasses import replace

import alphabetkit as ak
from alphabetkit.fitting.components import fit_alphabet

VARIANTS = {
    "the paper's": {},
    "another seed": {"seed": 1},
    "radius 9": {"radius": 9},
    "radius 12": {"radius": 12},
    "radius 18": {"radius": 18},
    "3 x 6 x 3": {"shells": 3, "azimuths": 6, "polars": 3},
    "2 x 4 x 2": {"shells": 2, "azimuths": 4, "polars": 2},
    "radius 12, 3 x 6 x 3": {"radius": 12, "shells": 3, "azimuths": 6, "polars": 3},
}


def main(folder: str) -> None:
    dataset = ak.load_dataset(folder)
    dataset = dataset.subset(dataset.indexes("train", "validation"))
    training, base = dataset.training_set(), ak.load_method("3dn")
    alphabets = {
        name: fit_alphabet(ak.get_alphabet("3dn"), training, **settings)
        for name, settings in VARIANTS.items()
    }
    methods = {
        name: replace(base, channels=(ak.Channel(ak.get_scorer(alphabet)),), calibration=None)
        for name, alphabet in alphabets.items()
    }
    result = ak.benchmark(dataset, methods, "validation", queries=dataset.queries("validation"))
    print(
        "| Variant | Bins | Bits a column | Family | Superfamily | Fold | Superfamily, against the paper's |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, alphabet in alphabets.items():
        bits = alphabet.model.record["matrices"][0]["mutual_information"]
        levels = " | ".join(
            f"{result.interval(name, level).mean:.3f}" for level in ("family", "superfamily", "fold")
        )
        change = result.difference(name, next(iter(VARIANTS)))
        print(f"| {name} | {alphabet.blur.grid.size} | {bits:.2f} | {levels} | {change:+.3f} |")


if __name__ == "__main__":
    main(sys.argv[1])
