import numpy as np
import pytest

import alphabetkit as ak
import plain_geometry as plain
from alphabetkit import compute, fitting, geometry
from alphabetkit.fitting.components import fit_alphabet, fit_scorer
from alphabetkit_3dn import optimising
from alphabetkit_3dn.lists import pack_lists, unpack_lists
from alphabetkit_3dn.moves import count_moves

SMALL = {"sample": 600, "letters": 5, "shells": 2, "azimuths": 4, "polars": 3, "radius": 12}


@pytest.fixture(scope="module")
def data(builtin):
    data = builtin.training_set()
    return fitting.aligned_only(data.take(fitting.sample_indexes(len(data.pairs), 40)))


def exact_vectors(component, chains):
    transitions = component.blur.transitions().astype(float)
    arriving = component.model.settings["arriving"]
    return geometry.bin_neighbours(chains).n_hot() @ transitions[:-1, :-1] + arriving * transitions[-1, :-1]


def test_moves_are_counted_over_all_pairs_of_columns(data):
    pair = fitting.aligned_only(data.take(np.array([0])))
    found = geometry.bin_neighbours(pair.chains)
    bins = np.full((pair.chains.residues,) * 2, 1000)
    bins[found.owners, found.rows] = found.bins
    expected = np.zeros((1001, 1001), int)
    np.add.at(expected, tuple(bins[np.ix_(side, side)] for side in pair.columns.T), 1)
    expected[1000, 1000] = 0
    assert np.array_equal(count_moves(found, pair.take(np.array([0, 0]))), 2 * (expected + expected.T))


def test_blurring_keeps_the_mean_number_of_neighbours(data):
    blur = fit_alphabet(ak.get_alphabet("3dn"), data, **SMALL).blur
    found = geometry.bin_neighbours(data.chains, blur.grid)
    assert blur.vectors(found).sum() == pytest.approx(len(found.rows), rel=0.005)


@pytest.mark.parametrize(("name", "size"), [("3dn", 20), ("3dn-mi", 20), ("3dn-256", 256)])
def test_a_letter_is_the_most_similar_landmark(chains, name, size):
    alphabet, batch = ak.get_alphabet(name), plain.damaged(chains.take([0, 1]))
    similarities = plain.jaccard(exact_vectors(alphabet, batch), alphabet.landmarks)
    shortfall = (
        similarities.max(axis=1) - similarities[np.arange(batch.residues), ak.encode_track(alphabet, batch)]
    )
    assert alphabet.size == size and shortfall.max() < 0.01 and (shortfall == 0).mean() > 0.9


def test_the_quantised_jaccard_is_within_a_hundredth(chains):
    scorer, counts = ak.get_scorer("bv"), geometry.bin_neighbours(chains).counts
    by_count = np.argsort(counts)
    chosen = np.concatenate([by_count[:100], by_count[:: len(counts) // 150]])  # the sparsest are the hardest
    track = ak.encode_track(scorer.alphabet, chains)
    packed, exact = scorer.prepare(track)[chosen], exact_vectors(scorer, chains)[chosen]
    similarities = compute.jaccard(packed, packed)
    assert np.abs(similarities - plain.jaccard(exact, exact)).max() < 0.01
    assert np.array_equal(scorer.score(packed, packed), fitting.look_up(scorer.model["scores"], similarities))
    assert track[0].nbytes == 184


def test_bv_fits_on_another_grid(data):
    scorer = fit_scorer(ak.get_scorer("bv"), data, radius=12, shells=2)
    packed = scorer.prepare(ak.encode_track(scorer.alphabet, data.chains))
    scores = scorer.score(*(packed[side] for side in data.columns[::10].T))
    assert np.diag(scores).mean() > 2 and scores.mean() < -1
    assert scorer.alphabet.fingerprint != ak.get_scorer("bv").alphabet.fingerprint


def test_the_gradient_equals_that_of_jax(data):
    import jax
    import jax.numpy as jnp

    alphabet = ak.get_alphabet("3dn")
    aligned = geometry.bin_neighbours(data.chains).take(data.columns[::8].ravel())
    vectors = alphabet.blur.vectors(aligned)[:, None]

    def objective(landmarks):
        soft = jax.nn.softmax(
            100 * jnp.minimum(vectors, landmarks).sum(2) / jnp.maximum(vectors, landmarks).sum(2)
        )
        joint = (soft[::2].T @ soft[1::2] + soft[1::2].T @ soft[::2]) / len(soft)
        shares = joint.sum(0)
        return (joint * jnp.log(joint / jnp.outer(shares, shares))).sum() - (
            shares * jnp.log(shares)
        ).sum() / 20

    expected = np.ravel(jax.jit(jax.grad(objective))(alphabet.landmarks))
    found = optimising.gradient(alphabet.landmarks, alphabet.blur, aligned).ravel()
    assert np.linalg.norm(found - expected) < 0.2 * np.linalg.norm(expected)  # the similarities are quantised


def test_optimising_raises_the_information_with_any_threads(builtin):
    data = builtin.training_set()
    start = fit_alphabet(ak.get_alphabet("3dn"), data, **SMALL).model
    one, two = (
        fit_alphabet(ak.get_alphabet("3dn-mi"), data, threads=n, steps=60, **SMALL).model for n in (1, 2)
    )
    assert one.fingerprint == two.fingerprint
    assert one.record["matrices"][0]["mutual_information"] > start.record["matrices"][0]["mutual_information"]


@pytest.mark.parametrize(
    "grid", [geometry.PAPER_GRID, geometry.Grid(30, 1, 2, 1), geometry.Grid(8, 8, 16, 8)]
)
@pytest.mark.parametrize("scale", [1, 0.3])
def test_packed_lists_keep_every_neighbour(builtin, grid, scale):
    chain = builtin.chains[builtin.chains.lengths.argmax()]
    shrunk = ak.Chain("x", chain.sequence, {name: scale * xyz for name, xyz in chain.atoms.items()})
    found = geometry.bin_neighbours(ak.Chains.of([shrunk]), grid)
    offsets, bins = unpack_lists(pack_lists(found))
    assert np.array_equal(offsets, found.offsets)
    assert np.array_equal(*(each[np.lexsort((each, found.owners))] for each in (bins, found.bins)))
