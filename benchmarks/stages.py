"""What each stage and channel contributes, by cross-validation grouped by fold.

    python benchmarks/stages.py DATASET FOLDER [ROW ...]

The training and validation folds are dealt into two halves. Alphabets, rankers and calibrations are fitted on one,
and the other's queries are searched against both; the test split is left out altogether. FOLDER keeps the fits and
each row's results, so a second run is quick.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import alphabetkit as ak
from alphabetkit.benchmarking.intervals import mean_over_folds
from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.components.catalog import get_ranker
from alphabetkit.methods.loading import registry

FITTED = {"3dx": ("3dx", {}), "3dx-fine": ("3dx-fine", {}), "3dx-log-odds": ("3dx", {"sharpen": False})}
CANDIDATES = 300  # for rows with no calibration, and so no rounds


def variant(name: str, *dropped: str, **changed: object) -> dict:
    table = {**registry()[name], "ranker": "network", **changed}
    table["channel"] = [channel for channel in table["channel"] if channel["scorer"] not in dropped]
    return {key: value for key, value in table.items() if key not in dropped}


def rows() -> dict[str, dict]:
    first_stage = ("realign", "calibration")
    log_odds = [{"scorer": "3dx-log-odds", "weight": 0.2}, registry()["default"]["channel"][1]]
    return {
        "3di+aa, by score": variant("3di+aa", "calibration", ranker="score", prefilter={}),
        "3dx+aa with log-odds, by score": variant("default", *first_stage, ranker="score", channel=log_odds),
        "sharpened matrices": variant("default", *first_stage, ranker="score"),
        "Foldseek's formula": variant("default", *first_stage, ranker="foldseek"),
        "network": variant("default", *first_stage),
        "default": variant("default"),
        "structure": variant("structure"),
        "sensitive": variant("sensitive"),
    }


def halves(data: ak.Dataset) -> list[ak.Dataset]:
    """Each half is held out once. Folds are dealt back and forth, those with most queries first."""
    data = data.subset(data.indexes("train", "validation"))
    order = np.lexsort((-np.bincount(data.folds), -np.bincount(data.folds, data.groups.is_query)))
    half = np.array([0, 1, 1, 0])[np.argsort(order) % 4][data.folds]
    return [replace(data, splits=np.where(half == held, "validation", "train")) for held in (0, 1)]


def fitted(table: dict, data: ak.Dataset, folder: Path, settings: dict) -> ak.Method:
    def model(scorer: str) -> str:
        path = folder / f"{scorer}.npz"
        if scorer in FITTED and not path.exists():
            ak.train(FITTED[scorer][0], data, output=path, **FITTED[scorer][1])
        return str(path) if scorer in FITTED else scorer

    channels = [{**channel, "scorer": model(channel["scorer"])} for channel in table["channel"]]
    method = ak.load_method({**table, "channel": channels, "calibration": None})
    if method.ranker.can_fit:
        method = replace(method, ranker=get_ranker(ak.train(method.ranker, data, method=method, **settings)))
    return ak.calibrate(method, data.subset(data.indexes("train"))) if "calibration" in table else method


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*")
    options = parser.parse_args()
    parts = halves(ak.load_dataset(options.dataset))
    folds = np.concatenate([data.folds[data.queries("validation")] for data in parts])
    print(
        f"{len(folds)} queries from {len(set(folds))} folds. Family, superfamily, fold: over queries | over folds"
    )
    for name in options.rows or rows():
        table, results = rows()[name], []
        for k, data in enumerate(parts):
            path = options.folder / str(k) / f"{name}.npy"
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                settings = ak.load_method(name).ranker.model.record["settings"] if name in registry() else {}
                method = fitted(table, data, path.parent, settings)
                limit = {} if method.calibration else {"max_hits": CANDIDATES}
                np.save(path, query_sensitivity(method, data, data.queries("validation"), **limit))
            results.append(np.load(path))
        levels = np.concatenate(results).T
        by_fold = (f"{mean_over_folds(level, folds):.3f}" for level in levels)
        print(f"{name:32}", *(f"{level.mean():.3f}" for level in levels), "|", *by_fold, flush=True)


if __name__ == "__main__":
    main()
