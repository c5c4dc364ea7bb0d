"""Sensitivity against time: ours beside whichever of Foldseek and Reseek are on the PATH.

    python benchmarks/peers.py DATASET FOLDER [--threads N] [--only ROW ...]

DATASET must hold its structures as files in pdb/. Each tool searches all against all from its own database, as a
whole process with its default limits, and is scored on the test split from those same hits. FOLDER gets the hits,
times.json and peers.png; rows that it already has are not run again.
"""

import argparse
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from processes import timed

METHODS = ("default", "structure", "sensitive")


def searches(structures: Path, folder: Path, threads: int) -> Iterator[tuple[str, list[list], list]]:
    """Each row's name, the commands that prepare it, and the one that is timed."""
    both = ["--threads", threads]
    for name in METHODS:
        db = folder / f"{name}.db"
        search = ["alphabetkit", "search", db, db, "--method", name, *both]
        one = [
            "alphabetkit",
            "search",
            min(structures.iterdir()),
            db,
            "--method",
            name,
        ]  # compiles, if need be
        create = ["alphabetkit", "createdb", structures, "-o", db, "--method", name, *both]
        yield name, [create, one], [*search, "-o", folder / f"{name}.tsv"]
    if shutil.which("foldseek"):
        db = folder / "foldseek_db"
        search = ["foldseek", "easy-search", db, db, folder / "Foldseek.tsv", folder / "tmp", *both]
        yield "Foldseek", [["foldseek", "createdb", structures, db, *both]], search
    if shutil.which("reseek"):
        db = folder / "reseek.bca"
        for mode in ("-fast", "-sensitive"):
            output = ["-output", folder / f"Reseek {mode}.tsv", "-columns", "query+target+pvalue"]
            search = ["reseek", "-search", db, mode, "-threads", threads, *output]
            yield f"Reseek {mode}", [["reseek", "-convert", structures, "-bca", db]], search


def report(dataset: Path, folder: Path, times: dict[str, list[float]]) -> None:
    # Imported only now, because a child's peak memory starts from its parent's.
    from matplotlib.figure import Figure

    import alphabetkit as ak

    by_bits, by_pvalue = {"column": 12, "ascending": False}, {"column": 3, "ascending": True}
    hits = {
        name: ak.HitTable(folder / f"{name}.tsv", **(by_pvalue if name.startswith("Reseek") else by_bits))
        for name in times
    }
    result = ak.benchmark(dataset, hits=hits)
    print(result)
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for axes, level in zip(figure.subplots(1, 3), ("family", "superfamily", "fold"), strict=True):
        for (name, (seconds, _)), marker in zip(times.items(), "o^Dsv", strict=False):
            colour = "#0072B2" if name in METHODS else "#D55E00"
            axes.plot(seconds, result.sensitivity(name, level).mean(), marker, color=colour, label=name)
        axes.margins(0.15)
        axes.set(xlim=(0, None), xlabel="seconds, all against all", title=f"{level} sensitivity")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(folder / "peers.png", dpi=100)
    for name, (seconds, memory) in times.items():
        ratio = f"{seconds / times['Foldseek'][0]:.3f} of Foldseek's time" if "Foldseek" in times else ""
        print(f"{name:18} {seconds:7.1f} s {memory:6.0f} MB  {ratio}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    record = options.folder / "times.json"
    times = json.loads(record.read_text()) if record.exists() else {}
    for name, preparations, search in searches(options.dataset / "pdb", options.folder, options.threads):
        if name not in times and name in (options.only or [name]):
            for command in preparations:
                timed(*command)
            times[name] = timed(*search)
            record.write_text(json.dumps(times))
    report(options.dataset, options.folder, times)


if __name__ == "__main__":
    main()
