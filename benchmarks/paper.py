"""The 3Dn paper's table and claims, measured on a dataset with SCOPe's labels.

    python benchmarks/paper.py DATASET [--cache FOLDER] [--parts NAME ...]

Each row's sensitivities are cached under its settings, its parameters and the data, so an interrupted run resumes.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import entr

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.benchmarking.intervals import Interval, paired_interval
from alphabetkit.benchmarking.methods import method_rankings, query_sensitivity
from alphabetkit.benchmarking.scores import found_before_false
from alphabetkit.benchmarking.text import aligned
from alphabetkit.components.catalog import get_combiner
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.fitting.components import fit_alphabet
from alphabetkit.models import digest

# Zerefa, Cool, Singh and Petti (doi 10.1101/2025.04.21.649886), on their own test folds of SCOPe40.
PUBLISHED = {
    "aa": (0.636, 0.176, 0.006),
    "dihedral": (0.751, 0.316, 0.035),
    "3dn": (0.814, 0.393, 0.085),
    "3di": (0.830, 0.431, 0.108),
    "3dn+aa": (0.836, 0.400, 0.069),
    "3di+dihedral": (0.839, 0.450, 0.115),
    "3dn+dihedral": (0.850, 0.453, 0.103),
    "3di+aa": (0.864, 0.491, 0.133),
    "3di+3dn": (0.874, 0.495, 0.151),
    "3di+3dn+dihedral": (0.873, 0.512, 0.150),
    "3di+3dn+aa": (0.885, 0.518, 0.152),
    "bv": (0.886, 0.503, 0.121),
    "vqvae": (0.756, 0.333, 0.053),
    "3dn-mi": (0.804, 0.385, 0.077),
}
SUPERFAMILY = LEVELS.index("superfamily")
LEVEL_WITHIN = 0.02  # two methods are "about level" if their means are this close
# For each class: the alphabet that the paper finds ahead on it, the other, and the levels at which it does.
CLASS_LEADERS = {
    "all-α": ("3dn", "3di", LEVELS[:1]),
    "small": ("3dn", "3di", LEVELS),
    "all-β": ("3di", "3dn", LEVELS[:2]),
}
CROSS_VALIDATION_PARTS = 3
GAPS_TRIED = ((3, 0.25), (6, 0.5), (10, 0.5), (14, 1))

Claim = tuple[str, Interval, str]  # what is compared, the difference, and the verdict


@dataclass
class Study:
    data: ak.Dataset
    cache: Path

    def cached(self, name: str, inputs: object, compute: Callable[[], Array]) -> Array:
        about = digest(inputs, self.data.chains.names, self.data.labels.tolist(), self.data.splits.tolist())
        path = self.cache / f"{name}-{about}.npy"
        if not path.exists():
            print(f"Measuring {name}", file=sys.stderr)
            values = compute()
            with replacing(path) as stream:
                np.save(stream, values)
        return np.load(path)

    def sensitivity(self, method: ak.Method, data: ak.Dataset, queries: Array) -> Array:
        inputs = (method.ranking_settings(), data.chains.names, queries.tolist())
        return self.cached(method.name, inputs, lambda: query_sensitivity(method, data, queries))

    def row(self, name: str) -> Array:
        """``(test queries, 3)``."""
        return self.sensitivity(ak.load_method(name), self.data, self.data.queries("test"))

    def difference(self, first: str, second: str) -> Interval:
        folds = self.data.folds[self.data.queries("test")]
        higher, lower = (self.row(name)[:, SUPERFAMILY] for name in (first, second))
        return paired_interval(higher, lower, folds)


def above(subject: str, interval: Interval) -> Claim:
    return (
        subject,
        interval,
        "holds" if interval.low > 0 else "reversed" if interval.high < 0 else "not shown",
    )


def few_of_each_fold(data: ak.Dataset, indexes: Array, most: int) -> Array:
    """Folds are what the intervals resample, so further queries of one fold add little but time."""
    shuffled = np.random.default_rng(0).permutation(indexes)
    folds = data.folds[shuffled]
    return np.sort(np.concatenate([shuffled[folds == fold][:most] for fold in np.unique(folds)]))


def table_claims(study: Study) -> Iterator[Claim]:
    for single in ("3di", "3dn"):
        yield above(f"3di+3dn above {single}", study.difference("3di+3dn", single))
    level = study.difference("3di+3dn", "3di+aa")
    yield (
        "3di+3dn about level with 3di+aa",
        level,
        "holds" if abs(level.mean) <= LEVEL_WITHIN else "does not hold",
    )
    yield above("bv above 3dn", study.difference("bv", "3dn"))
    rivals = sorted(
        PUBLISHED.keys() - {"bv", "3di+3dn+aa"}, key=lambda name: -study.row(name)[:, SUPERFAMILY].mean()
    )
    for rival in rivals[:3]:
        yield above(f"3di+3dn+aa above {rival}", study.difference("3di+3dn+aa", rival))


def class_claims(study: Study) -> Iterator[Claim]:
    data, tested = study.data, study.data.queries("test")
    for kind, (leader, other, levels) in CLASS_LEADERS.items():
        if len(queries := tested[data.classes[tested] == kind]):
            higher, lower = (
                study.sensitivity(ak.load_method(name), data, queries) for name in (leader, other)
            )
            for column, level in enumerate(levels):
                interval = paired_interval(higher[:, column], lower[:, column], data.folds[queries])
                yield above(f"{leader} above {other} on {kind}, {level}, test", interval)


def disagreements(study: Study) -> Iterator[Claim]:
    """The paper has two alphabets under 3Dn that we do not. These are the suspected causes, on validation."""
    data = study.data.fitting_subset("train", "validation")
    queries = data.queries("validation")

    def compared(subject: str, method: ak.Method) -> Claim:
        plain, own = (
            study.sensitivity(each, data, queries)[:, SUPERFAMILY] for each in (ak.load_method("3dn"), method)
        )
        shares = np.bincount(data.database.track(method.alphabets[0])) / data.chains.residues
        about = f"{np.exp(entr(shares).sum()):.1f} letters in effect"
        return above(f"3dn above {subject} ({about})", paired_interval(plain, own, data.folds[queries]))

    for name in ("3dn-mi", "vqvae"):
        yield compared(name, ak.load_method(name))
    path = study.cache / "vqvae-without-revival.npz"
    if not path.exists():
        ak.train("vqvae", data, output=path, revive=False)
    collapsed = replace(
        ak.load_method("vqvae"), channels=(ak.Channel(ak.get_scorer(path)),), calibration=None
    )
    yield compared("vqvae whose unused codes are left", collapsed)


def shared_information(data: ak.Dataset, first: str, second: str) -> Array:
    """For each test chain, the bits per residue that one alphabet tells of the other, by training frequencies."""
    alphabets = [ak.get_alphabet(name) for name in (first, second)]
    rows, columns = (data.database.track(alphabet) for alphabet in alphabets)
    training = np.repeat(data.splits == "train", data.chains.lengths)
    counts = np.ones([alphabet.size or 0 for alphabet in alphabets])
    np.add.at(counts, (rows[training], columns[training]), 1)
    bits = np.log2(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0)))[rows, columns]
    return (np.add.reduceat(bits, data.chains.offsets[:-1]) / data.chains.lengths)[data.indexes("test")]


def information_claims(study: Study) -> Iterator[Claim]:
    data = study.data
    for about, leader, other in (("aa", "3dn", "3di"), ("dihedral", "3di", "3dn")):
        bits = [shared_information(data, name, about) for name in (leader, other)]
        subject = (
            f"{leader} tells more of {about} than {other}: {bits[0].mean():.3f} and {bits[1].mean():.3f} bits"
        )
        yield above(subject, paired_interval(bits[0], bits[1], data.folds[data.indexes("test")]))


def nested_shares(method: ak.Method, data: ak.Dataset, queries: Array) -> Array:
    """``(queries, 3)``: the share of the family, the whole superfamily and the whole fold that is ahead of the first
    false positive. NaN where the query has no such relative."""
    rankings = method_rankings(method, data, queries, None)
    found = [
        found_before_false(data.groups.kinship(query, targets)).cumsum() for query, targets, _ in rankings
    ]
    relatives = data.groups.sizes[queries] - 1
    return np.array(found) / np.where(relatives, relatives, np.nan)


def cross_validated_claims(study: Study) -> Iterator[Claim]:
    """Hardly a small protein has relatives at all three levels, so any with one in its superfamily is a query."""
    data = study.data.subset(study.data.indexes("train", "validation"))
    eligible = (data.groups.sizes[:, SUPERFAMILY] > 1) & np.isin(data.classes, list(CLASS_LEADERS))
    queries = few_of_each_fold(data, np.flatnonzero(eligible), 4)
    parts = np.random.default_rng(0).permutation(data.folds.max() + 1)[data.folds] % CROSS_VALIDATION_PARTS
    methods = {name: ak.load_method(name) for name in ("3di", "3dn")}

    def held_out(part: int) -> Array:
        alphabet = fit_alphabet(
            ak.get_alphabet("3dn"), data.subset(np.flatnonzero(parts != part)).training_set("all")
        )
        refitted = replace(methods["3dn"], channels=(ak.Channel(ak.get_scorer(alphabet)),), calibration=None)
        own = queries[parts[queries] == part]
        return np.array([nested_shares(method, data, own) for method in (methods["3di"], refitted)])

    values, settings = (
        np.empty((2, len(queries), 3)),
        [method.ranking_settings() for method in methods.values()],
    )
    for part in range(CROSS_VALIDATION_PARTS):
        inputs = (settings, queries.tolist(), parts.tolist())
        values[:, parts[queries] == part] = study.cached(
            f"levels-{part + 1}", inputs, partial(held_out, part)
        )
    by_name = dict(zip(methods, values, strict=True))
    for kind, (leader, other, levels) in CLASS_LEADERS.items():
        for column, level in enumerate(levels):
            own = (data.classes[queries] == kind) & ~np.isnan(values[0, :, column])
            folds = data.folds[queries[own]]
            subject = f"{leader} above {other} on {kind}, {level}, cross-validated"
            interval = paired_interval(by_name[leader][own, column], by_name[other][own, column], folds)
            yield above(f"{subject} ({own.sum()} queries, {len(set(folds))} folds)", interval)


def combiner_claims(study: Study) -> Iterator[Claim]:
    """The geometric mean runs on dense matrices, so each split is searched only against itself, by a sample.
    Each combiner gets the gap costs that suit it best on validation."""

    def within(split: str, method: ak.Method) -> tuple[Array, Array]:
        data = study.data.subset(study.data.indexes(split))
        queries = few_of_each_fold(data, data.queries(), 6)
        return study.sensitivity(method, data, queries)[:, SUPERFAMILY], data.folds[queries]

    results, described = [], []
    for name in ("geometric-mean", "weighted-sum"):
        method = replace(ak.load_method("3di+3dn"), name=name, combiner=get_combiner(name), calibration=None)
        tried = [
            method.with_settings(gap_open=opening, gap_extend=extension) for opening, extension in GAPS_TRIED
        ]
        best = max(tried, key=lambda each: within("validation", each)[0].mean())
        values, folds = within("test", best)
        results.append(values)
        described.append(f"{name} (gaps {best.gap_open:g}, {best.gap_extend:g}: {values.mean():.3f})")
    yield above(" above ".join(described), paired_interval(results[0], results[1], folds))


CLAIMS = {
    "methods": table_claims,
    "information": information_claims,
    "classes": class_claims,
    "cross-validation": cross_validated_claims,
    "disagreements": disagreements,
    "combiners": combiner_claims,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", help="a dataset's folder, or scope40")
    parser.add_argument("--cache", type=Path, default=Path(".cache/paper"))
    parser.add_argument("--parts", nargs="+", choices=["table", *CLAIMS], default=["table", *CLAIMS])
    arguments = parser.parse_args()
    ak.show_progress()
    study = Study(ak.load_dataset(arguments.dataset), arguments.cache)
    if "table" in arguments.parts:
        rows = [
            [name, *(f"{value:.3f}" for value in (*study.row(name).mean(axis=0), *published))]
            for name, published in PUBLISHED.items()
        ]
        print(aligned([["method", *LEVELS, *(f"published {level}" for level in LEVELS)], *rows]), flush=True)
    for part in (part for part in arguments.parts if part in CLAIMS):
        cells = [[subject, f"{interval:+.3f}", verdict] for subject, interval, verdict in CLAIMS[part](study)]
        print("\n" + aligned([[part, "paired difference", "verdict"], *cells]), flush=True)


if __name__ == "__main__":
    main()
