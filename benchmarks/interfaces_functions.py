"""The rows of ``interfaces.py`` that are calls in a running process. All use one thread, as their peers do."""

import tomllib
from pathlib import Path

import gemmi
import mini3di
import numpy as np
import pyopal
import tmtools
from interfaces_inputs import Peer, Row
from matplotlib.figure import Figure
from scipy.cluster.vq import kmeans2, vq
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import alphabetkit as ak
from alphabetkit import compute, fitting, geometry

# Declarations, and arithmetic on a few numbers.
UNTIMED = {
    *(
        "alphabet",
        "register",
        "checks_for",
        "compiled",
        "inlined",
        "progress",
        "show_progress",
        "import_extra",
    ),
    *("letter_names", "most_neighbours", "sample_indexes"),
}


def sequence_search(queries: ak.Chains, targets: ak.Chains) -> None:
    library = pyopal.Database([chain.sequence for chain in targets])
    for query in queries:
        pyopal.Aligner().align(query.sequence, library, algorithm="sw")


def with_mini3di(some: ak.Chains) -> None:
    encoder = mini3di.Encoder()
    for chain in some:
        encoder.encode_atoms(chain.ca, chain.cb, chain.n, chain.c)


def with_tm_align(pair: ak.Chains) -> None:
    tmtools.tm_align(pair[0].ca, pair[1].ca, pair[0].sequence, pair[1].sequence)


def plots(count: int, path: Path) -> None:
    figure = Figure()
    for axes in figure.subplots(1, count):
        axes.plot(np.arange(100))
    figure.savefig(path / "plots.png")


def read_all(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        path.read_bytes()


def encoding(name: str) -> Row:
    return Row(
        f"`encode_track` {name}, 500 domains",
        lambda some: ak.encode_track(ak.get_alphabet(name), some, threads=1),
        MINI3DI,
    )


def searching(method: str) -> Row:
    return Row(
        f"`search` by `{method}`, two against 500",
        lambda pair, some_database: ak.search(pair, some_database, method=method, threads=1),
        Peer("pyopal, scores only", lambda pair, some: sequence_search(pair, some)),
    )


MINI3DI = Peer("mini3di", with_mini3di)
PYOPAL = Peer("pyopal, scores only", lambda pair, chains: sequence_search(pair.take([0]), chains))
COPYING = Peer("copying the backbone", lambda chains: np.stack([chains.n, chains.ca, chains.c]))
GATHERING = Peer(
    "gathering aligned letters", lambda training, training_letters: training_letters[training.columns]
)
DISTANCES = Peer("SciPy's distances", lambda blurry: cdist(blurry, blurry, "cityblock"))
SORTING = Peer("sorting them", lambda points: np.sort(points[:, 0]))
BUILTIN = Path(ak.__file__).parent / "datasets" / "builtin"
REGISTRY = Path(__file__).parents[1] / "registry.toml"

FUNCTIONS = [
    Row(
        "`read_chains`, one structure",
        lambda one: ak.read_chains(one, threads=1),
        Peer("gemmi", lambda one: gemmi.read_structure(str(one))),
    ),
    Row(
        "`read_chains`, 3,000 peptides",
        lambda peptides: ak.read_chains(peptides, threads=1),
        Peer("gemmi", lambda peptides: [gemmi.read_structure(str(path)) for path in peptides.iterdir()]),
    ),
    Row(
        "`read_chains`, the assembly",
        lambda assembly: ak.read_chains(assembly, threads=1),
        Peer("gemmi", lambda assembly: gemmi.read_structure(str(assembly))),
    ),
    Row(
        "`open_database` and all its chains",
        lambda db: ak.open_database(db).chains.n.sum(),
        Peer("reading the bytes", lambda db: read_all(db.parent)),
    ),
    Row(
        "`import_track`, the set's FASTA",
        lambda letters: ak.import_track("imported", letters),
        Peer("splitting the lines", lambda letters: letters.read_text().split()),
    ),
    Row(
        "`load_dataset` and `training_set`",
        lambda: ak.load_dataset().training_set(),
        Peer("reading the bytes", lambda: read_all(BUILTIN)),
    ),
    Row(
        "`load_method`, `get_scorer` and `save_method`",
        lambda out: (ak.get_scorer("3di"), ak.save_method(ak.load_method(), out / "method.toml")),
        Peer("parsing the registry", lambda: tomllib.loads(REGISTRY.read_text())),
    ),
    Row(
        "`search`, one against the open set",
        lambda one, database: ak.search(one, database, threads=1),
        PYOPAL,
    ),
    Row(
        "`search_batches`, the same",
        lambda one, database: list(ak.search_batches(one, database, threads=1)),
        PYOPAL,
    ),
    Row("`show`, the same", lambda one, database: ak.show(ak.search(one, database, threads=1)), PYOPAL),
    *map(searching, ("default", "3di+3dn+aa", "bv")),
    Row("`align`", lambda pair: ak.align(pair[0], pair[1], threads=1), Peer("TM-align", with_tm_align)),
    *map(encoding, ("dihedral", "3di", "3dn", "3dn-256", "vqvae", "3dx", "3dx-fine")),
    Row(
        "`sharpen_matrices`, built-in set",
        lambda training: ak.sharpen_matrices(ak.get_scorer("3di"), training, threads=1),
        Peer("pyopal, all against all", lambda training: sequence_search(training.chains, training.chains)),
    ),
    Row(
        "`write_report`",
        lambda result, out: ak.write_report(result, out / "report.html"),
        Peer("drawing 12 plots", lambda out: plots(12, out)),
    ),
    Row(
        "`draw_letters`, `draw_neighbourhoods`",
        lambda training, training_letters, out: (
            geometry.draw_letters(training.chains, training_letters, 20).savefig(out / "letters.png"),
            geometry.draw_neighbourhoods(np.ones((4, 1000))).savefig(out / "bins.png"),
        ),
        Peer("drawing 24 plots", lambda out: plots(24, out)),
    ),
    Row(
        "`virtual_cb`, `residue_frames`, `torsions`, `torsion_vectors`",
        lambda chains: [
            function(chains)
            for function in (
                geometry.virtual_cb,
                geometry.residue_frames,
                geometry.torsions,
                geometry.torsion_vectors,
            )
        ],
        COPYING,
    ),
    Row(
        "`find_neighbours` and `bin_neighbours`, a chain of 35,000",
        lambda titin_chain: (
            geometry.find_neighbours(titin_chain.ca, titin_chain.offsets, 15),
            geometry.bin_neighbours(titin_chain),
        ),
        Peer(
            "SciPy's k-d tree",
            lambda titin_chain: KDTree(titin_chain.ca).query_pairs(15, output_type="ndarray"),
        ),
    ),
    Row(
        "`nearest_neighbour`, the same",
        lambda titin_chain: geometry.nearest_neighbour(titin_chain.ca, titin_chain.offsets),
        Peer("SciPy's k-d tree", lambda titin_chain: KDTree(titin_chain.ca).query(titin_chain.ca, 2)),
    ),
    Row(
        "`dense_layer`, 100,000 × 64 × 128",
        lambda points: compute.dense_layer(points, points[:128].T, points[:128, 0]),
        Peer("BLAS", lambda points: points @ points[:128].T + points[:128, 0]),
    ),
    Row(
        "`nearest_centre`, the same",
        lambda points: compute.nearest_centre(points, points[:128]),
        Peer("SciPy", lambda points: vq(points, points[:128])),
    ),
    Row(
        "`assign_clusters`, the same",
        lambda points: fitting.assign_clusters(points, points[:128], threads=1),
        Peer("SciPy", lambda points: vq(points, points[:128])),
    ),
    Row(
        "`kmeans`, 20,000 points",
        lambda points: fitting.kmeans(points[:20_000], 32, threads=1),
        Peer("SciPy", lambda points: kmeans2(points[:20_000], 32, 30, minit="points", seed=0)),
    ),
    Row(
        "`find_landmarks`, 2,000 blurry vectors",
        lambda blurry: fitting.find_landmarks(blurry, 20, threads=1),
        DISTANCES,
    ),
    Row(
        "`pack_vectors`, `pack_levels` and `jaccard`, the same",
        lambda blurry: compute.jaccard(
            compute.pack_vectors(blurry, 1), compute.pack_levels(blurry.astype(np.uint16))
        ),
        DISTANCES,
    ),
    Row(
        "`ordered_map`, 1,000 items on 2 threads",
        lambda points: list(compute.ordered_map(np.sort, points.reshape(1000, -1), 2)),
        Peer("`map`", lambda points: list(map(np.sort, points.reshape(1000, -1)))),
    ),
    Row(
        "`substitution_matrix`, `karlin_altschul` and `aligned_only`, built-in set",
        lambda training, training_letters: (
            fitting.karlin_altschul(*fitting.substitution_matrix(training_letters, training, 20)),
            fitting.aligned_only(training),
        ),
        GATHERING,
    ),
    Row(
        "`count_pairs`, `merge_letters` and `mutual_information`",
        lambda training, training_letters: (
            counts := fitting.count_pairs(training_letters[training.columns], 20),
            fitting.merge_letters(counts, 10),
            fitting.mutual_information(counts),
        ),
        GATHERING,
    ),
    Row(
        "`log_odds_table`, built-in set",
        lambda training, training_letters: fitting.log_odds_table(
            lambda a, b: np.equal.outer(training_letters[a], training_letters[b]) / 2, training, threads=1
        ),
        Peer(
            "the similarities alone",
            lambda training, training_letters: [
                np.equal.outer(*(training_letters[training.chains.span(k)] for k in pair)) / 2
                for pair in training.pairs
            ],
        ),
    ),
    Row("`look_up`, 100,000 values", lambda points: fitting.look_up(points[0], points[:, :1]), SORTING),
    Row(
        "`ranking_loss`, 100,000 hits",
        lambda points: fitting.ranking_loss(
            points[:, 0], np.arange(len(points)) // 100, points[:, 1] < 0.2, points[:, 2]
        ),
        SORTING,
    ),
]
