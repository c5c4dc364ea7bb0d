import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import alphabetkit as ak
import plain
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.pairs import align_pairs, measure_references
from alphabetkit.engine.realignment import realign
from alphabetkit.engine.scoring import Scoring
from alphabetkit.methods.schema import REALIGN_GRID

METHOD = {
    "gap_open": 6,
    "gap_extend": 0.5,
    "realign": {"letter_weight": 0.5},
    "channel": [{"scorer": "3di", "weight": 0.6}, {"scorer": "aa", "weight": 0.4}],
}


@pytest.fixture(scope="module")
def measures(builtin):
    """Of related pairs, unrelated ones and a chain with itself."""
    related = builtin.training_set()
    database = ak.Database(related.chains)
    pairs = np.array([*related.pairs[::40][:8], (0, 0), (0, 20), (5, 60)])
    aligner = Aligner(Scoring(ak.load_method(METHOD)), database, database)
    return Measures(aligner.align(*pairs.T.copy()), database, database, aligner)


def each(measures):
    found, chains = measures.alignments, measures.chains[0]
    return [(k, chains[found.queries[k]], chains[found.targets[k]], found.path(k)) for k in range(len(found))]


def cells(query, target, weights=(0.6, 0.4)):
    """Each channel's weighted scores."""
    scorers = [ak.get_scorer(name) for name in ("3di", "aa")]
    tracks = [
        [ak.encode_track(s.alphabet, ak.Chains.of([chain])) for chain in (query, target)] for s in scorers
    ]
    return [w * s.score(*pair).astype(float) for w, s, pair in zip(weights, scorers, tracks, strict=True)]


def test_lddts_equal_the_plain_ones(measures):
    for k, query, target, path in each(measures):
        ours = [measures[name][k] for name in ("lddt_query", "lddt_aligned", "lddt")]
        assert ours == pytest.approx(plain.lddts(query.ca, target.ca, path), abs=2e-3)
        whole, _, by_residue = plain.lddts(target.ca, query.ca, path[:, ::-1])
        assert [measures["lddt_target"][k], measures["lddt_reverse"][k]] == pytest.approx(
            [whole, by_residue], abs=2e-3
        )


def test_far_contacts_skip_neighbours_in_sequence(measures):
    for k, query, target, path in each(measures):
        squares = plain.distances(query.ca[path[:, 0]]) ** 2 + plain.distances(target.ca[path[:, 1]]) ** 2
        expected = ((squares < 2 * 15**2) & (path[:, None, 0] - path[:, 0] >= 12)).sum()
        assert measures["far_contacts"][k] == pytest.approx(expected, abs=1)


def test_rmsd_is_the_least_possible(measures):
    for k, query, target, path in each(measures):
        ours, theirs = (
            points - points.mean(axis=0) for points in (query.ca[path[:, 0]], target.ca[path[:, 1]])
        )
        assert measures["rmsd"][k] == pytest.approx(
            Rotation.align_vectors(ours, theirs)[1] / len(path) ** 0.5, abs=5e-3
        )


def test_the_motion_gives_the_tm_score(measures):
    for k, query, target, path in each(measures):
        rotation, shift = measures["motion"][k, :, :3], measures["motion"][k, :, 3]
        assert np.linalg.det(rotation) == pytest.approx(1)
        gaps = np.linalg.norm(target.ca[path[:, 1]] @ rotation.T + shift - query.ca[path[:, 0]], axis=1)
        scale = 1.24 * (len(target) - 15) ** (1 / 3) - 1.8
        assert measures["ttmscore"][k] == pytest.approx(
            (1 / (1 + (gaps / scale) ** 2)).sum() / len(target), abs=1e-4
        )


def test_tm_scores_of_reference_alignments_are_tm_aligns(builtin):
    tmtools = pytest.importorskip("tmtools")
    data = builtin.training_set()
    data = data.take(np.arange(0, len(data.pairs), 60))
    chains = [(data.chains[q], data.chains[t]) for q, t in data.pairs]
    theirs = [tmtools.tm_align(q.ca, t.ca, q.sequence, t.sequence).tm_norm_chain1 for q, t in chains]
    assert measure_references(data, ["qtmscore"])["qtmscore"] == pytest.approx(theirs, abs=3e-3)


def test_scores_by_channel_and_of_the_reversed_query(measures):
    for k, query, target, path in each(measures):
        scores = cells(query, target)
        assert measures["channel_scores"][k] == pytest.approx([each[tuple(path.T)].sum() for each in scores])
        selves = [
            np.diagonal(cells(c, c), axis1=1, axis2=2)[:, path[:, s]] for s, c in enumerate((query, target))
        ]
        assert measures["channel_self_scores"][k] == pytest.approx(np.mean(selves, axis=0).sum(axis=1))
        tenths = np.rint(10 * sum(scores)).astype(int)
        assert measures["score"][k] == pytest.approx(plain.best_score(tenths, 60, 5) / 10)
        assert measures["reverse_score"][k] == pytest.approx(plain.best_score(tenths[::-1], 60, 5) / 10)


def test_realignment_is_optimal_for_its_scores_and_superposes_better(measures):
    settings = measures.aligner.method.realign
    realigned = realign(measures)
    scales = np.full(len(measures.alignments), settings.distance)
    motions = measures.in_place(measures.superpose(scales, settings.seeding, 5)[1])
    for (k, query, target, path), motion in zip(each(realigned), motions, strict=True):
        gaps = np.linalg.norm(query.ca[:, None] - (target.ca @ motion[:, :3].T + motion[:, 3]), axis=2)
        scores = [
            settings.gain / (1 + (gaps / settings.distance) ** 2) - settings.offset,
            *cells(query, target, (0.3, 0.2)),
        ]
        steps = sum(np.rint(each / REALIGN_GRID) for each in scores).astype(int)
        best = plain.best_score(steps, 30, 1)
        assert realigned["realigned_score"][k] / REALIGN_GRID == pytest.approx(best, abs=2)
        assert plain.path_score(steps, path, 30, 1) == pytest.approx(best, abs=2)
    assert realigned["qtmscore"].mean() > measures["qtmscore"].mean()
    assert np.array_equal(realigned["initial_aligned"], measures["aligned"])


def test_pairs_come_back_in_the_order_given(builtin):
    pairs, method = np.array([(3, 1), (0, 2), (3, 3), (1, 0)]), ak.load_method(METHOD)
    together = align_pairs(method, builtin.database, pairs, ["score"])["score"]
    assert together.tolist() == [
        align_pairs(method, builtin.database, [pair], ["score"])["score"][0] for pair in pairs
    ]
