"""Ways to pick the pairs worth scoring: what each keeps of the sensitivity, and how fast it is.

    python benchmarks/prefilters.py DATASET FOLDER

Cross-validated as in stages.py, whose FOLDER it shares. A hit counts if 3dx+aa, ranked by Foldseek's formula, finds it
before the first false one. It is kept if fewer than some share of the other folds' targets get as high a first score.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from stages import fitted, halves, rows

import alphabetkit as ak
from alphabetkit.arrays import Array, batches, offsets_of, rows_of
from alphabetkit.compute import compiled
from alphabetkit.engine.scanning import scan_scores
from alphabetkit.engine.scoring import Scoring
from alphabetkit.engine.seeds import Seeds
from alphabetkit.engine.sketch import Sketch
from alphabetkit.engine.tables import MatrixScores
from alphabetkit.searching.running import ranked_hits

SHARES = np.array([0.01, 0.02, 0.04, 0.08])
NO_GAPS = 127
PATTERNS, BAND_BITS, SPACING = 8, 3, 2048  # seeds for each residue; diagonals in a band; room between targets

Filter = Callable[[Array], Array]  # from queries to their scores against every target


def streamed(score: Callable[..., Array], scoring: Scoring, database: ak.Database) -> Filter:
    """``score`` takes the queries' letters and offsets, and the targets' letters, starts and lengths."""
    letters, order = scoring.letters(database), np.argsort(-database.lengths)
    targets = letters, database.offsets[order], database.lengths[order]

    def scores(queries: Array) -> Array:
        rows = letters[rows_of(database.offsets, queries)]
        return score(rows, offsets_of(database.lengths[queries]), *targets)[:, np.argsort(order)]

    return scores


def sketched(scoring: Scoring, database: ak.Database, *, shifts: bool = True) -> Filter:
    def score(letters: Array, offsets: Array, *targets: Array) -> Array:
        sketch = Sketch(scoring.weighted, letters, offsets)
        sketch.table.gap_open = sketch.table.gap_open if shifts else NO_GAPS
        return sketch.scores(*targets)

    return streamed(score, scoring, database)


def scored(scoring: Scoring, database: ak.Database, *, gap_open: int) -> Filter:
    return streamed(partial(scan_scores, MatrixScores(scoring.weighted, gap_open, 1, 1)), scoring, database)


def with_substitutes(scoring: Scoring, database: ak.Database) -> Filter:
    return streamed(lambda *both: Seeds(scoring.seeding, *both[:2]).scores(*both[2:]), scoring, database)


def seeded(scoring: Scoring, database: ak.Database, *, size: int, span: int) -> Filter:
    """Exact spaced seeds of ``size`` letters within ``span`` residues, from an index of the targets.

    A pair scores its best two neighbouring bands of diagonals, and a seed the bits by which it is rarer than 2⁻¹⁰.
    """
    letters, sizes = scoring.letters(database)[:], [len(matrix) for _, matrix in scoring.weighted]
    random, codes, first = np.random.default_rng(0), [], 0
    for _ in range(PATTERNS):
        places, columns = np.divmod(random.choice(span * len(sizes), size, replace=False), len(sizes))
        parts = [np.roll(letters[:, column], -place) for place, column in zip(places, columns, strict=True)]
        codes.append(first + np.ravel_multi_index(parts, np.take(sizes, columns)))
        first += np.take(sizes, columns).prod()
    seeds = np.column_stack(codes)
    counts = np.bincount(seeds.ravel(), minlength=first)
    weights = np.rint(4 * (np.log2(len(seeds) / counts.clip(1)) - 10).clip(0)).astype(np.int16)
    room = SPACING * np.arange(len(database))
    places = (np.arange(len(seeds)) + np.repeat(room, database.lengths)).astype(np.int32)
    index = offsets_of(counts), places[np.argsort(seeds.ravel(), kind="stable") // PATTERNS], weights
    starts = database.offsets[:-1] + room

    def scores(query: int) -> Array:
        bands = np.zeros((places[-1] + 2 * SPACING) >> BAND_BITS, np.int16)
        count_seeds(seeds[database.chains.span(query)], *index, bands)
        return np.maximum.reduceat(bands[:-1] + bands[1:], starts >> BAND_BITS)

    return lambda queries: np.array([scores(query) for query in queries])


@compiled
def count_seeds(seeds: Array, firsts: Array, places: Array, weights: Array, bands: Array) -> None:
    for row in range(len(seeds)):
        for seed in seeds[row]:
            weight = weights[seed]
            for k in range(firsts[seed], firsts[seed + 1] if weight else 0):
                bands[np.uint64((places[np.uint64(k)] + len(seeds) - row) >> BAND_BITS)] += weight


def filters(ours: ak.Method, database: ak.Database) -> Iterator[tuple[str, Filter]]:
    one, papers, several = (Scoring(ak.load_method(each)) for each in ("3di", "3di+3dn+aa", ours))
    yield "exact seeds, 3di", seeded(one, database, size=5, span=8)
    yield "exact seeds, 3di+3dn+aa", seeded(papers, database, size=4, span=3)
    yield "exact seeds, 3dx+aa", seeded(several, database, size=3, span=3)
    yield "seeds with substitutes, 3dx", with_substitutes(several, database)
    for name, scoring in {"3di": one, "3di+3dn+aa": papers, "3dx+aa": several}.items():
        yield f"ungapped, {name}", scored(scoring, database, gap_open=NO_GAPS)
        yield f"ungapped windows, {name}", sketched(scoring, database, shifts=False)
        yield f"sketch, {name}", sketched(scoring, database)
    yield "every pair scored, 3dx+aa", scored(several, database, gap_open=5)


def wanted(method: ak.Method, data: ak.Dataset, queries: Array) -> Iterator[tuple[Array, float]]:
    """For each query, the hits that make its superfamily sensitivity, and what each adds to it."""
    for query, targets, _ in ranked_hits(method, data.database, data.database, chosen=queries, max_hits=300):
        targets = targets[targets != query]
        kinship, (family, superfamily, _) = (
            data.groups.kinship(query, targets),
            data.groups.sizes[query],
        )
        yield targets[(kinship == 2) & np.logical_and.accumulate(kinship > 0)], 1 / (superfamily - family + 1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    kept, seconds, whole, cells = {}, {}, 0.0, 0
    for half, data in enumerate(halves(ak.load_dataset(options.dataset))):
        (options.folder / str(half)).mkdir(parents=True, exist_ok=True)
        method = fitted(rows()["Foldseek's formula"], data, options.folder / str(half), {})
        queries, lengths = data.queries("validation")[::2], data.chains.lengths
        hits = list(wanted(method, data, queries))
        whole += sum(len(targets) * worth for targets, worth in hits)
        cells += int(lengths[queries].sum()) * int(lengths.sum())
        for name, score in filters(method, data.database):
            score(queries[:1])  # compiles
            start = time.process_time()
            scores = np.vstack([score(queries[run]) for run in batches(lengths[queries], 8192)])
            seconds[name] = seconds.get(name, 0) + time.process_time() - start
            for query, own, (targets, worth) in zip(queries, scores / lengths**0.25, hits, strict=True):
                ahead = (own[data.folds != data.folds[query]] >= own[targets, None]).mean(axis=1)
                kept[name] = kept.get(name, 0) + worth * (ahead[:, None] <= SHARES).sum(axis=0)
    print(f"{'':32} GCUPS", *(f"{share:5.0%}" for share in SHARES))
    for name, each in kept.items():
        print(f"{name:32} {cells / seconds[name] / 1e9:5.0f}", *(f"{share:.3f}" for share in each / whole))


if __name__ == "__main__":
    main()
