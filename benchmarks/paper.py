"""The 3Dn paper's table and claims, measured on a dataset with SCOPe's labels.

    python benchmarks/paper.py DATASET [--cache FOLDER] [--table-only]

Each row's sensitivities are cached under its settings, its parameters and the data, so an interrupted run resumes.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.benchmarking.intervals import Interval, paired_interval
from alphabetkit.benchmarking.methods import method_rankings, query_sensitivity
from alphabetkit.benchmarking.sensitivity import found_before_false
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
# Each class, and the alphabet that the paper finds ahead on it, then the other.
CLASS_LEADERS = {"all-α": ("3dn", "3di"), "small": ("3dn", "3di"), "all-β": ("3di", "3dn")}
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

    def difference(self, first: str, second: str, chosen: Array | slice = slice(None)) -> Interval:
        folds = self.data.folds[self.data.queries("test")]
        higher, lower = (self.row(name)[chosen, SUPERFAMILY] for name in (first, second))
        return paired_interval(higher, lower, folds[chosen])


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
    classes = study.data.classes[study.data.queries("test")]
    for kind, (leader, other) in CLASS_LEADERS.items():
        if (classes == kind).any():
            yield above(
                f"{leader} above {other} on {kind}, test", study.difference(leader, other, classes == kind)
            )


def shared_information(data: ak.Dataset, first: str, second: str) -> Array:
    """For each test chain, the bits per residue that one alphabet tells of the other, by training frequencies."""
    alphabets = [ak.get_alphabet(name) for name in (first, second)]
    rows, columns = (data.database.track(alphabet) for alphabet in alphabets)
    training = np.repeat(data.splits == "train", data.chains.lengths)
    counts = np.ones([alphabet.size or 0 for alphabet in alphabets])
    np.add.at(counts, (rows[training], columns[training]), 1)
    bits = np.log2(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0)))[rows, columns]
    return (np.add.reduceat(bits, data.chains.offsets[:-1]) / data.chains.lengths)[data.indexes("test")]


def information_claims(data: ak.Dataset) -> Iterator[Claim]:
    for about, leader, other in (("aa", "3dn", "3di"), ("dihedral", "3di", "3dn")):
        bits = [shared_information(data, name, about) for name in (leader, other)]
        subject = (
            f"{leader} tells more of {about} than {other}: {bits[0].mean():.3f} and {bits[1].mean():.3f} bits"
        )
        yield above(subject, paired_interval(bits[0], bits[1], data.folds[data.indexes("test")]))


def whole_superfamily(method: ak.Method, data: ak.Dataset, queries: Array) -> Array:
    """The share of each query's superfamily, its family included, ahead of the first false positive."""
    rankings = method_rankings(method, data, queries, None)
    found = [
        found_before_false(data.groups.kinship(query, targets))[:2].sum() for query, targets, _ in rankings
    ]
    return np.array(found) / (data.groups.sizes[queries, SUPERFAMILY] - 1)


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
        return np.array([whole_superfamily(method, data, own) for method in (methods["3di"], refitted)])

    values, settings = np.empty((2, len(queries))), [method.ranking_settings() for method in methods.values()]
    for part in range(CROSS_VALIDATION_PARTS):
        inputs = (settings, queries.tolist(), parts.tolist())
        values[:, parts[queries] == part] = study.cached(f"part-{part + 1}", inputs, partial(held_out, part))
    by_name = dict(zip(methods, values, strict=True))
    for kind, (leader, other) in CLASS_LEADERS.items():
        own = data.classes[queries] == kind
        folds = data.folds[queries[own]]
        subject = f"{leader} above {other} on {kind}, cross-validated ({own.sum()} queries, {len(set(folds))} folds)"
        yield above(subject, paired_interval(by_name[leader][own], by_name[other][own], folds))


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", help="a dataset's folder, or scope40")
    parser.add_argument("--cache", type=Path, default=Path(".cache/paper"))
    parser.add_argument("--table-only", action="store_true", help="leave out the claims")
    arguments = parser.parse_args()
    ak.show_progress()
    study = Study(ak.load_dataset(arguments.dataset), arguments.cache)
    rows = [
        [name, *(f"{value:.3f}" for value in (*study.row(name).mean(axis=0), *published))]
        for name, published in PUBLISHED.items()
    ]
    print(aligned([["method", *LEVELS, *(f"published {level}" for level in LEVELS)], *rows]), flush=True)
    if not arguments.table_only:
        claims = (
            *table_claims(study),
            *information_claims(study.data),
            *cross_validated_claims(study),
            *combiner_claims(study),
        )
        cells = [[subject, f"{interval:+.3f}", verdict] for subject, interval, verdict in claims]
        print("\n" + aligned([["claim", "paired difference", "verdict"], *cells]))


if __name__ == "__main__":
    main()
