"""Fit every shipped parameter again from a dataset folder, in place.

    python tools/regenerate.py DATASET [--components NAME ...] [--methods NAME ...]

With neither option: the backbone model and each component that ships one, then each named method's ranker and
calibration. A method must be redone after any of its channels.
"""

import argparse
import subprocess
import sys

import alphabetkit as ak
from alphabetkit.components.catalog import is_model_path
from alphabetkit.methods.loading import FITTED_FOLDER, build_method, registry
from alphabetkit.reading.backbone import SHIPPED_BACKBONE
from alphabetkit.reading.backbone_fitting import fit_backbone
from alphabetkit.searching.decoys import save_letters


def refit_method(name: str, data: ak.Dataset) -> None:
    table = dict(registry()[name])
    calibration = table.pop("calibration")
    if not calibration.startswith(f"{name}."):  # it shares another method's fits
        return
    if is_model_path(table["ranker"]):
        unfitted = build_method(table | {"ranker": "network"}, name, FITTED_FOLDER)
        path = FITTED_FOLDER / table["ranker"]
        ak.train("network", data, method=unfitted, output=path)
    ak.calibrate(build_method(table, name, FITTED_FOLDER), data).calibration.model.save(
        FITTED_FOLDER / calibration
    )


def main() -> None:
    own = [entry.component for entry in ak.plugins() if entry.package.startswith("alphabetkit ")]
    fittable = {each.name: each for each in own if each and each.shipped and each.can_fit}
    components = ["backbone", *fittable]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("--components", nargs="+", default=[], choices=components)
    parser.add_argument("--methods", nargs="+", default=[], choices=list(registry()))
    options = parser.parse_args()
    if not options.components and not options.methods:
        options.components, options.methods = components, list(registry())
    data = ak.load_dataset(options.dataset)
    for name in options.components:
        print("fitting", name, flush=True)
        if name == "backbone":
            fit_backbone(data.training_set()).save(SHIPPED_BACKBONE)
        else:
            ak.train(name, data, output=fittable[name].shipped)
    if options.components and options.methods:  # this process may still hold the old models
        subprocess.run([sys.executable, __file__, options.dataset, "--methods", *options.methods], check=True)
        return
    save_letters(ak.load_method({**registry()["default"], "ranker": "score", "calibration": None}).alphabets)
    for name in options.methods:
        print("ranking and calibrating", name, flush=True)
        refit_method(name, data)


if __name__ == "__main__":
    main()
